// Package auth has the credentials of HTTP clients: fixed tokens, and the grants behind OAuth. Only hashes are stored.
package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

// Prefix starts every secret, so that scanners and people recognise one.
const Prefix = "dpy_"

const maxName = 100

// ErrNameTaken is how a Store refuses a second token of one name.
var ErrNameTaken = errors.New("the token's name is taken")

// Store keeps tokens by the hash of their secret. Tokens and RemoveToken also cover grants, which share their names.
type Store interface {
	AddToken(hash string, token api.Token) error
	Token(hash string) (token api.Token, found bool, err error)
	Tokens() ([]api.Token, error)
	RemoveToken(name string) (found bool, err error)
}

// Tokens manages the tokens in a store.
type Tokens struct{ Store Store }

// Create stores a token and returns its secret, which cannot be had again.
func (t Tokens) Create(token api.Token) (secret string, err error) {
	if !ValidName(token.Name) {
		return "", api.Errorf(api.InvalidArgument, "%s cannot be a token's name; use a short one such as chatgpt", text.Quote(token.Name))
	}
	if _, err := api.ParseRole(string(token.Role)); err != nil {
		return "", err
	}
	secret = Prefix + rand.Text()
	token.CreatedAt, token.Projects = facts.Now(), slices.Compact(slices.Sorted(slices.Values(token.Projects)))
	err = t.Store.AddToken(Hash(secret), token)
	if errors.Is(err, ErrNameTaken) {
		return "", api.Errorf(api.Conflict, "there is already a token %s; choose another name, or revoke it first", text.Quote(token.Name))
	}
	return secret, err
}

// ValidName reports whether a token or grant can have a name.
func ValidName(name string) bool {
	return strings.TrimSpace(name) != "" && len(name) <= maxName && !strings.ContainsFunc(name, unicode.IsControl)
}

// Revoke ends a token or grant at once.
func (t Tokens) Revoke(name string) error {
	found, err := t.Store.RemoveToken(name)
	if err == nil && !found {
		return api.Errorf(api.NotFound, "there is no token %s; `deputy token list` shows them", text.Quote(name))
	}
	return err
}

// Authenticate returns who holds a secret.
func (t Tokens) Authenticate(secret string) (caller api.Caller, known bool, err error) {
	token, known, err := t.Store.Token(Hash(secret))
	return token.Caller(), known, err
}

// Hash needs no salt or stretching, since a secret is 128 random bits.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
