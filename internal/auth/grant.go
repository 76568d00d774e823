package auth

import (
	"slices"
	"time"

	"github.com/deputy/deputy/internal/api"
)

// Grant is the owner's consent to one OAuth client, with every secret that
// rests on it. It is stored in this form, and ends with its last secret.
type Grant struct {
	api.Token
	ID       string `json:"id"`
	ClientID string `json:"client_id"`

	// Codes has the authorization code until it is used. The client must then repeat RedirectURI and answer Challenge.
	Codes       Secrets `json:"codes,omitempty"`
	RedirectURI string  `json:"redirect_uri"`
	Challenge   string  `json:"challenge"`

	Access  Secrets `json:"access,omitempty"`
	Refresh Secrets `json:"refresh,omitempty"`
	// Family is the hash of the part that all its refresh tokens share. By that, an old one is known without being kept.
	Family string `json:"family,omitempty"`
}

// Secret is a code or token that was issued.
type Secret struct {
	Hash      string    `json:"hash"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (s Secret) expired() bool { return !time.Now().Before(s.ExpiresAt) }

// Secrets are in the order of their issue.
type Secrets []Secret

// Find returns the record of a secret that has not expired.
func (s Secrets) Find(secret string) (Secret, bool) {
	hash := Hash(secret)
	for _, issued := range s {
		if issued.Hash == hash && !issued.expired() {
			return issued, true
		}
	}
	return Secret{}, false
}

// Prune forgets the expired secrets, and reports whether any other is left.
func (g *Grant) Prune() (alive bool) {
	for _, secrets := range []*Secrets{&g.Codes, &g.Access, &g.Refresh} {
		*secrets = slices.DeleteFunc(*secrets, Secret.expired)
		alive = alive || len(*secrets) > 0
	}
	return alive
}

// End takes all its secrets away.
func (g *Grant) End() { g.Codes, g.Access, g.Refresh = nil, nil, nil }
