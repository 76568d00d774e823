package oauth

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/deputy/deputy/internal/auth"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/text"
)

const (
	maxClientName = 80
	maxClientID   = 2048 // it travels in a URL
)

// client is a registration. It is not stored: its id spells it out. So no number
// of registrations fills the disk or pushes another out, and none expires.
//
// The id needs no signature. Anyone may register anything, so making one up gains
// nothing, and a grant belongs to the very id that the owner consented to.
type client struct {
	id           string
	secretHash   string // empty for a public client
	name         string
	redirectURIs []string
}

// registration is the request and the reply of RFC 7591.
type registration struct {
	Name          string   `json:"client_name,omitempty"`
	RedirectURIs  []string `json:"redirect_uris"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`

	ID              string `json:"client_id"`
	IssuedAt        int64  `json:"client_id_issued_at"`
	Secret          string `json:"client_secret,omitempty"`
	SecretExpiresAt *int64 `json:"client_secret_expires_at,omitempty"`
}

// register replaces what it cannot offer with what it can, as the RFC allows.
func register(w http.ResponseWriter, r *http.Request, _ *config.Config) error {
	var asked registration
	if json.NewDecoder(r.Body).Decode(&asked) != nil {
		return refuse("invalid_client_metadata", "send a JSON object of at most 64 KB, with redirect_uris as an array of strings")
	}
	if len(asked.RedirectURIs) == 0 || slices.ContainsFunc(asked.RedirectURIs, unsafeRedirect) {
		return refuse("invalid_redirect_uri", "give redirect_uris that are https, or http on loopback, in ASCII and with no user or fragment")
	}
	reply := registration{
		Name: text.Line(asked.Name, maxClientName), RedirectURIs: asked.RedirectURIs, AuthMethod: "none",
		GrantTypes: grantTypes, ResponseTypes: responseTypes, IssuedAt: time.Now().Unix(),
	}
	secretHash := ""
	if slices.Contains(secretMethods, asked.AuthMethod) {
		reply.AuthMethod, reply.Secret, reply.SecretExpiresAt = asked.AuthMethod, auth.Prefix+rand.Text(), new(int64(0))
		secretHash = auth.Hash(reply.Secret)
	}
	lines := append([]string{rand.Text()[:8], secretHash, reply.Name}, reply.RedirectURIs...)
	if reply.ID = base64.RawURLEncoding.EncodeToString([]byte(strings.Join(lines, "\n"))); len(reply.ID) > maxClientID {
		return refuse("invalid_client_metadata", fmt.Sprintf("the redirect_uris are too many or too long; keep them under %d bytes in all", maxClientID/2))
	}
	writeJSON(w, http.StatusCreated, reply)
	return nil
}

// parseClient trusts an id no more than register trusts a request.
func parseClient(id string) (c client, ok bool) {
	data, err := base64.RawURLEncoding.DecodeString(id)
	lines := strings.Split(string(data), "\n")
	if err != nil || len(id) > maxClientID || len(lines) < 4 || slices.ContainsFunc(lines[3:], unsafeRedirect) {
		return client{}, false
	}
	return client{id: id, secretHash: lines[1], name: text.Line(lines[2], maxClientName), redirectURIs: lines[3:]}, true
}

// authenticateClient returns the client that sent a form.
func authenticateClient(r *http.Request) (client, error) {
	id, secret, _ := r.BasicAuth() // neither has a character that would be escaped
	c, known := parseClient(cmp.Or(id, r.Form.Get("client_id")))
	switch {
	case !known:
		return c, refuse("invalid_client", "the client_id is missing or unknown; register again")
	case c.secretHash != "" && c.secretHash != auth.Hash(cmp.Or(secret, r.Form.Get("client_secret"))):
		return c, refuse("invalid_client", "the client_secret is missing or wrong; send the one from the registration")
	}
	return c, nil
}

// unsafeRedirect reports whether a code sent there could be read on the way, or the owner be misled about where it goes.
func unsafeRedirect(uri string) bool {
	u, err := url.Parse(uri)
	if err != nil || u.Hostname() == "" || u.User != nil || !config.IsPlainHost(u.Host) ||
		strings.ContainsFunc(uri, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII || r == '#' || r == '\\' }) {
		return true
	}
	return u.Scheme != "https" && (u.Scheme != "http" || !config.IsLoopback(u.Hostname()))
}

// returnsTo reports whether uri is exactly one of the client's.
func (c client) returnsTo(uri string) bool {
	return !unsafeRedirect(uri) && slices.ContainsFunc(c.redirectURIs, func(own string) bool { return anyPort(own) == anyPort(uri) })
}

// anyPort drops the port of a loopback URI, since a program there listens on whichever is free (RFC 8252).
func anyPort(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "http" || u.Port() == "" {
		return uri
	}
	return strings.Replace(uri, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
}
