package oauth

import (
	"cmp"
	"errors"
	"net/http"

	oautherrors "github.com/go-oauth2/oauth2/v4/errors"

	"github.com/deputy/deputy/internal/auth"
	"github.com/deputy/deputy/internal/config"
)

// token trades a code or a refresh token for new tokens.
func (s *Server) token(w http.ResponseWriter, r *http.Request, settings *config.Config) error {
	c, err := readClientForm(r)
	if err = cmp.Or(err, checkResource(r.Form["resource"], settings.PublicURL)); err != nil {
		return err
	}
	var secret string
	switch r.Form.Get("grant_type") {
	case "authorization_code":
		if secret = r.Form.Get("code"); secret == "" || r.Form.Get("code_verifier") == "" {
			return refuse("invalid_request", "send both code and code_verifier")
		}
	case "refresh_token":
		if secret = r.Form.Get("refresh_token"); secret == "" {
			return refuse("invalid_request", "send the refresh_token")
		}
	default:
		return refuse("unsupported_grant_type", "set grant_type to authorization_code or refresh_token")
	}

	var reply any
	refused := refuse("invalid_grant", "the code or token is unknown, expired or revoked; sign in again")
	err = s.store.ChangeGrant(grantID(secret), func(grant *auth.Grant) {
		switch _, current := grant.Refresh.Find(secret); {
		case grant.ClientID != c.id:
		case grant.Resource != settings.PublicURL.Endpoint():
			refused = refuse("invalid_grant", "the grant is for another address than the public_url now; sign in again")
		case !current && inFamily(grant, secret):
			// Two parties hold this grant's tokens, and there is no telling which is the client.
			s.log.Warn("signed a client out, since it used an old refresh token", "name", grant.Name)
			grant.End()
			refused = refuse("invalid_grant", "this refresh token was already replaced, so the grant has ended; sign in again")
		default:
			reply, refused = exchange(r, c, grant)
		}
	})
	if err = cmp.Or(err, refused); err == nil {
		writeJSON(w, http.StatusOK, reply)
	}
	return err
}

// exchange refuses a used code but leaves its tokens alone: with PKCE only the
// client itself can repeat that request, and ChatGPT repeats requests.
func exchange(r *http.Request, c client, grant *auth.Grant) (reply any, err error) {
	r.Form.Del("scope") // or the library would grant whatever is asked
	if r.Form.Get("redirect_uri") == "" {
		r.Form.Set("redirect_uri", grant.RedirectURI) // optional since OAuth 2.1
	}
	grant.Prune()
	library := protocol(c, grant)
	grantType, request, err := library.ValidationTokenRequest(r)
	if err != nil {
		return nil, err
	}
	issued, err := library.GetAccessToken(r.Context(), grantType, request)
	if errors.Is(err, oautherrors.ErrInvalidGrant) {
		return nil, refuse("invalid_grant", "the code or token is used or expired, or the code_verifier or redirect_uri is not the one it was issued for; sign in again")
	} else if err != nil {
		return nil, err
	}
	return library.GetTokenData(issued), nil
}

// revoke is RFC 7009. Either kind of token ends the whole grant, and an unknown one is no error.
func (s *Server) revoke(w http.ResponseWriter, r *http.Request, _ *config.Config) error {
	c, err := readClientForm(r)
	secret := r.Form.Get("token")
	switch {
	case err != nil:
		return err
	case secret == "":
		return refuse("invalid_request", "send the token to revoke")
	}
	err = s.store.ChangeGrant(grantID(secret), func(grant *auth.Grant) {
		if _, isAccess := grant.Access.Find(secret); grant.ClientID == c.id && (isAccess || inFamily(grant, secret)) {
			s.log.Info("a client signed out", "name", grant.Name)
			grant.End()
		}
	})
	if err == nil {
		w.WriteHeader(http.StatusOK)
	}
	return err
}

func readClientForm(r *http.Request) (client, error) {
	if err := readForm(r); err != nil {
		return client{}, err
	}
	return authenticateClient(r)
}

// inFamily reports whether a secret is, or ever was, a refresh token of the grant.
func inFamily(grant *auth.Grant, secret string) bool {
	return auth.Hash(familyOf(secret)) == grant.Family
}
