package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-oauth2/oauth2/v4"
	oautherrors "github.com/go-oauth2/oauth2/v4/errors"
	"github.com/go-oauth2/oauth2/v4/manage"
	"github.com/go-oauth2/oauth2/v4/models"
	"github.com/go-oauth2/oauth2/v4/server"

	"github.com/deputy/deputy/internal/auth"
)

const (
	codeLife    = 5 * time.Minute
	accessLife  = time.Hour
	refreshLife = 90 * 24 * time.Hour
	// refreshGrace is how long a refresh token works after its first use: ChatGPT
	// sends requests twice, and a client whose reply was lost tries again.
	refreshGrace = 2 * time.Minute
	// maxSecrets of each kind keep a grant small, however often its client refreshes.
	maxSecrets = 32
)

// protocol sets the library up for one request of an authenticated client. It
// works on a grant in memory, so all that it changes is stored at once or not at all.
func protocol(c client, grant *auth.Grant) *server.Server {
	l := &ledger{grant: grant}
	manager := manage.NewManager()
	manager.MapClientStorage(l)
	manager.MapTokenStorage(l)
	manager.MapAuthorizeGenerate(codeMaker{l})
	manager.MapAccessGenerate(tokenMaker{l})
	manager.SetAuthorizeCodeExp(codeLife)
	manager.SetAuthorizeCodeTokenCfg(&manage.Config{AccessTokenExp: accessLife, RefreshTokenExp: refreshLife, IsGenerateRefresh: true})
	manager.SetRefreshTokenCfg(&manage.RefreshingConfig{
		AccessTokenExp: accessLife, RefreshTokenExp: refreshLife, IsGenerateRefresh: true, IsResetRefreshTime: true, IsRemoveRefreshing: true,
	})
	manager.SetValidateURIHandler(func(_, uri string) error { // its own takes any subdomain
		if !c.returnsTo(uri) {
			return oautherrors.ErrInvalidGrant
		}
		return nil
	})
	s := server.NewServer(&server.Config{
		TokenType:                   "Bearer",
		AllowedResponseTypes:        []oauth2.ResponseType{oauth2.Code},
		AllowedGrantTypes:           []oauth2.GrantType{oauth2.AuthorizationCode, oauth2.Refreshing},
		AllowedCodeChallengeMethods: []oauth2.CodeChallengeMethod{oauth2.CodeChallengeS256},
		ForcePKCE:                   true,
	}, manager)
	s.ClientInfoHandler = func(*http.Request) (id, secret string, err error) { return c.id, "", nil }
	return s
}

// ledger is the library's storage: the hashes in one grant.
type ledger struct {
	grant  *auth.Grant
	family string // of the refresh token that was presented
}

func (l *ledger) GetByID(_ context.Context, id string) (oauth2.ClientInfo, error) {
	return &models.Client{ID: id}, nil
}

func (l *ledger) Create(_ context.Context, t oauth2.TokenInfo) error {
	g := l.grant
	if t.GetCode() != "" {
		g.Codes, g.RedirectURI, g.Challenge = add(nil, t.GetCode(), t.GetCodeExpiresIn()), t.GetRedirectURI(), t.GetCodeChallenge()
		return nil
	}
	g.Access, g.Refresh = add(g.Access, t.GetAccess(), t.GetAccessExpiresIn()), add(g.Refresh, t.GetRefresh(), t.GetRefreshExpiresIn())
	g.Family = auth.Hash(familyOf(t.GetRefresh()))
	return nil
}

// add makes room by dropping the second oldest. The oldest may be a refresh token whose duplicates are still arriving.
func add(secrets auth.Secrets, secret string, life time.Duration) auth.Secrets {
	if len(secrets) >= maxSecrets {
		secrets = slices.Delete(secrets, 1, 2)
	}
	return append(secrets, auth.Secret{Hash: auth.Hash(secret), ExpiresAt: time.Now().UTC().Add(life)})
}

func (l *ledger) GetByCode(_ context.Context, code string) (oauth2.TokenInfo, error) {
	issued, found := l.grant.Codes.Find(code)
	if !found {
		return nil, oautherrors.ErrInvalidAuthorizeCode
	}
	return &models.Token{
		ClientID: l.grant.ClientID, Scope: scope, RedirectURI: l.grant.RedirectURI,
		Code: code, CodeCreateAt: issued.ExpiresAt.Add(-codeLife), CodeExpiresIn: codeLife,
		CodeChallenge: l.grant.Challenge, CodeChallengeMethod: string(oauth2.CodeChallengeS256),
	}, nil
}

func (l *ledger) RemoveByCode(context.Context, string) error {
	l.grant.Codes = nil
	return nil
}

func (l *ledger) GetByRefresh(_ context.Context, refresh string) (oauth2.TokenInfo, error) {
	if _, found := l.grant.Refresh.Find(refresh); !found {
		return nil, oautherrors.ErrInvalidRefreshToken
	}
	l.family = familyOf(refresh)
	return &models.Token{ClientID: l.grant.ClientID, Scope: scope, Refresh: refresh}, nil
}

// RemoveByRefresh is called once the successor is there. The first use of a token leaves
// all before that successor only the grace. A duplicate changes nothing, since the
// client may keep either reply; whichever it uses next retires the other.
func (l *ledger) RemoveByRefresh(_ context.Context, refresh string) error {
	deadline, secrets := time.Now().UTC().Add(refreshGrace), l.grant.Refresh
	if used, found := secrets.Find(refresh); found && !used.ExpiresAt.After(deadline) {
		return nil
	}
	for i := range len(secrets) - 1 {
		if secrets[i].ExpiresAt.After(deadline) {
			secrets[i].ExpiresAt = deadline
		}
	}
	return nil
}

func (l *ledger) GetByAccess(_ context.Context, access string) (oauth2.TokenInfo, error) {
	if _, found := l.grant.Access.Find(access); !found {
		return nil, oautherrors.ErrInvalidAccessToken
	}
	return &models.Token{ClientID: l.grant.ClientID, Scope: scope, Access: access}, nil
}

func (l *ledger) RemoveByAccess(_ context.Context, access string) error {
	l.grant.Access = slices.DeleteFunc(l.grant.Access, func(s auth.Secret) bool { return s.Hash == auth.Hash(access) })
	return nil
}

// A code or access token is dpy_GRANT.RANDOM, and a refresh token dpy_GRANT.FAMILY.RANDOM.
type (
	codeMaker  struct{ *ledger }
	tokenMaker struct{ *ledger }
)

func (m codeMaker) Token(context.Context, *oauth2.GenerateBasic) (string, error) {
	return extend(auth.Prefix + m.grant.ID), nil
}

func (m tokenMaker) Token(context.Context, *oauth2.GenerateBasic, bool) (access, refresh string, err error) {
	start := auth.Prefix + m.grant.ID
	return extend(start), extend(cmp.Or(m.family, extend(start))), nil
}

func extend(start string) string { return start + "." + rand.Text() }

func familyOf(refresh string) string { return refresh[:max(0, strings.LastIndexByte(refresh, '.'))] }
