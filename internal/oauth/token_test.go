package oauth_test

import (
	"encoding/base64"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deputy/deputy/internal/oauth/oauthtest"
	tk "github.com/deputy/deputy/internal/testkit"
)

const (
	pastGrace = 2*time.Minute + time.Second
	day       = 24 * time.Hour
)

func TestAnAuthorizationCode(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		code := s.Allow("chat", "reviewer").Get("code")
		for change, want := range map[string]string{
			"code=" + code + "X": "invalid_grant",
			"code=dpy_":          "invalid_grant",
			"client_id=" + s.register().Query["client_id"][0]: "invalid_grant",
			"redirect_uri=https://chat.example/other":         "invalid_grant",
			"client_id=unknown":                               "invalid_client",
			"code_verifier=":                                  "invalid_request",
			"code=a&code=b":                                   "invalid_request",
			"resource=https://other.example/mcp":              "invalid_target",
			"grant_type=client_credentials":                   "unsupported_grant_type",
			"grant_type=password&username=a&password=b":       "unsupported_grant_type",
		} {
			refused(t, s.Redeem(code, change), want)
		}
		s.restart()
		tokens := s.Tokens(s.Redeem(code, "redirect_uri="))
		tk.Equal(t, "scope and life", []any{tokens.Scope, tokens.Seconds}, []any{"offline_access", 3600})
		refused(t, s.Redeem(code), "invalid_grant")
		tk.Equal(t, "the first reply counts after a duplicate", s.admits(tokens), true)

		code = s.Allow("guessed", "reviewer").Get("code")
		refused(t, s.Redeem(code, "code_verifier="+strings.Repeat("x", 43)), "invalid_grant")
		refused(t, s.Redeem(code), "invalid_grant")

		code = s.Allow("late", "reviewer").Get("code")
		time.Sleep(5 * time.Minute)
		refused(t, s.Redeem(code), "invalid_grant")
		tk.Equal(t, "grants", s.names(), []string{"chat"})
	})
}

func TestAnOldRefreshTokenEndsTheGrant(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		first := s.SignIn("chat", "reviewer")
		last := first
		for range 3 {
			last = s.Tokens(s.Refresh(last))
			time.Sleep(pastGrace)
		}
		s.restart()
		// Nobody else can end it: not with its id, its access token, or as another client.
		refused(t, s.Refresh(oauthtest.Tokens{Refresh: last.Access}), "invalid_grant")
		refused(t, s.Refresh(oauthtest.Tokens{Refresh: last.Access + ".X"}), "invalid_grant")
		refused(t, s.register().Refresh(first), "invalid_grant")
		tk.Equal(t, "before the reuse", s.admits(last), true)

		tk.Contains(t, s.Refresh(first).Body, "invalid_grant", "already replaced")
		tk.Equal(t, "after the reuse", s.admits(last), false)
		refused(t, s.Refresh(last), "invalid_grant")
		tk.Equal(t, "grants", s.names(), nil)
	})
}

func TestEitherReplyToADuplicateRefreshMayBeKept(t *testing.T) {
	for kept := range 2 {
		withSite(t, func(t *testing.T, s *site) {
			first := s.SignIn("chat", "reviewer")
			replies := []oauthtest.Tokens{s.Tokens(s.Refresh(first))}
			time.Sleep(2*time.Minute - time.Second)
			replies = append(replies, s.Tokens(s.Refresh(first)))
			tk.Equal(t, "the access token", s.admits(replies[kept]), true)
			time.Sleep(day)
			next := s.Tokens(s.Refresh(replies[kept]))

			time.Sleep(pastGrace)
			refused(t, s.Refresh(replies[1-kept]), "invalid_grant")
			tk.Equal(t, "after the other was used too", s.admits(next), false)
		})
	}
}

func TestDuplicatesDoNotProlongTheGrace(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		first := s.SignIn("chat", "reviewer")
		for range 2 {
			s.Tokens(s.Refresh(first))
			time.Sleep(time.Minute)
		}
		refused(t, s.Refresh(first), "invalid_grant")
	})
}

func TestManyRefreshesKeepTheGrantSmall(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		first := s.SignIn("chat", "reviewer")
		replies := make([]oauthtest.Reply, 50)
		var all sync.WaitGroup
		for i := range replies {
			all.Go(func() { replies[i] = s.Refresh(first) })
		}
		all.Wait()
		for _, reply := range replies {
			s.Tokens(reply)
		}
		last := s.Tokens(s.Refresh(first, "scope=admin"))
		tk.Equal(t, "the scope", last.Scope, "offline_access")
		tk.Equal(t, "the last reply counts", s.admits(last), true)
		grant, _, err := s.db.Grant(strings.Split(strings.TrimPrefix(last.Access, "dpy_"), ".")[0])
		tk.Check(t, err)
		tk.Equal(t, "secrets", []int{len(grant.Access), len(grant.Refresh)}, []int{32, 32})
	})
}

func TestWhatExpires(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		used, idle := s.SignIn("used", "reviewer"), s.SignIn("idle", "reviewer")
		s.Allow("never redeemed", "reviewer")
		time.Sleep(time.Hour - time.Second)
		tk.Equal(t, "within the hour", s.admits(idle), true)
		time.Sleep(time.Second)
		tk.Equal(t, "after the hour", s.admits(idle), false)
		for range 3 {
			time.Sleep(89 * day)
			used = s.Tokens(s.Refresh(used))
		}
		tk.Check(t, s.db.RemoveExpiredGrants())
		tk.Equal(t, "grants", s.names(), []string{"used"})
		refused(t, s.Refresh(idle), "invalid_grant")
		tk.Equal(t, "the client can sign in again", s.admits(s.SignIn("idle", "reviewer")), true)
	})
}

func TestAGrantIsForOneAddress(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		tokens, code := s.SignIn("chat", "reviewer"), s.Allow("pending", "reviewer").Get("code")
		refused(t, s.Refresh(tokens, "resource=https://other.example/mcp"), "invalid_target")
		s.settings.PublicURL = "https://other.example"
		tk.Equal(t, "at another address", s.admits(tokens), false)
		refused(t, s.Refresh(tokens, "resource=https://other.example/mcp"), "invalid_grant")
		refused(t, s.Redeem(code, "resource="), "invalid_grant")
	})
}

func TestRevocation(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		a, b := s.SignIn("a", "reviewer"), s.SignIn("b", "reviewer")
		refused(t, s.Revoke(""), "invalid_request")
		for _, reply := range []oauthtest.Reply{s.Revoke("unknown"), s.Revoke(a.Access + "X"), s.register().Revoke(a.Refresh)} {
			tk.Equal(t, reply.Body, reply.Status, 200)
		}
		tk.Equal(t, "grants", s.names(), []string{"a", "b"})
		tk.Equal(t, "statuses", []int{s.Revoke(a.Access).Status, s.Revoke(b.Refresh).Status}, []int{200, 200})
		for _, tokens := range []oauthtest.Tokens{a, b} {
			tk.Equal(t, "admitted", s.admits(tokens), false)
			refused(t, s.Refresh(tokens), "invalid_grant")
		}
	})
}

func TestAClientWithASecretAndALoopbackPort(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		var registered struct {
			ID     string `json:"client_id"`
			Secret string `json:"client_secret"`
		}
		reply := s.post("/oauth/register", `{"redirect_uris":["http://127.0.0.1:1111/cb"],"token_endpoint_auth_method":"client_secret_post"}`)
		tk.Check(t, json.Unmarshal([]byte(reply.Body), &registered))
		s.Query.Set("client_id", registered.ID)
		s.Query.Set("redirect_uri", "http://127.0.0.1:2222/cb")
		code, secret := s.Allow("chat", "reviewer").Get("code"), "client_secret="+registered.Secret
		refused(t, s.Redeem(code), "invalid_client")
		refused(t, s.Redeem(code, secret+"X"), "invalid_client")
		refused(t, s.Redeem(code, secret, "redirect_uri=http://127.0.0.1:1111/cb"), "invalid_grant")
		tokens := s.Tokens(s.Redeem(code, secret))

		// Without the secret's hash, the id is another client's.
		spelled, err := base64.RawURLEncoding.DecodeString(registered.ID)
		tk.Check(t, err)
		lines := strings.Split(string(spelled), "\n")
		lines[1] = ""
		refused(t, s.Refresh(tokens, "client_id="+base64.RawURLEncoding.EncodeToString([]byte(strings.Join(lines, "\n")))), "invalid_grant")

		basic := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(registered.ID+":"+registered.Secret))
		form := "grant_type=refresh_token&refresh_token=" + tokens.Refresh
		refused(t, s.post("/oauth/token?"+form, "", basic), "invalid_request")
		s.Tokens(s.post("/oauth/token", form, basic, "Content-Type: application/x-www-form-urlencoded"))
	})
}

func TestStrangersStoreNothing(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		tokens := s.SignIn("chat", "reviewer")
		before := tk.Read(t, s.file)
		for range 100 {
			stranger := s.register()
			stranger.Enter("WRONG")
			stranger.Refresh(tokens)
			stranger.Revoke(tokens.Access)
		}
		for body, want := range map[string]string{
			`{}`: "invalid_redirect_uri",
			`{"redirect_uris":["http://chat.example/"]}`:                                    "invalid_redirect_uri",
			`{"redirect_uris":"https://chat.example/"}`:                                     "invalid_client_metadata",
			`{"redirect_uris":["https://chat.example/` + strings.Repeat("x", 2000) + `"]}`:  "invalid_client_metadata",
			`{"redirect_uris":["https://chat.example/"` + strings.Repeat(" ", 1<<16) + `]}`: "invalid_client_metadata",
		} {
			refused(t, s.post("/oauth/register", body), want)
		}
		tk.Equal(t, "the database is unchanged", tk.Read(t, s.file) == before, true)
		s.Tokens(s.Refresh(tokens))
	})
}
