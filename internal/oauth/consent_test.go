package oauth_test

import (
	"encoding/json"
	"maps"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/oauth/oauthtest"
	tk "github.com/deputy/deputy/internal/testkit"
)

const allowAll = "action=allow&all=on&role=dispatcher&name=chat"

func TestTheConsentCode(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		expect := func(what, code string, opens bool) {
			t.Helper()
			page := s.Enter(code).Body
			tk.Equal(t, what+" shows the projects", strings.Contains(page, "shop"), opens)
			tk.Equal(t, what+" is refused", strings.Contains(page, "wrong, used or expired"), !opens)
		}
		expect("nothing, before there is a code", "", false)

		code := s.code()
		for range 4 {
			expect("a wrong code", "WRONG", false)
		}
		expect("the fifth attempt", code, true)
		expect("a used code", code, false)

		code = s.code()
		for range 5 {
			s.register().Enter("WRONG")
		}
		expect("the sixth attempt", code, false)

		replaced, code := s.code(), s.code()
		expect("a replaced code", replaced, false)
		time.Sleep(10*time.Minute - time.Second)
		expect("a code in its last second, carelessly typed", " "+strings.ToLower(strings.ReplaceAll(code, "-", "\u3000")), true)

		code = s.code()
		time.Sleep(10*time.Minute + time.Second)
		expect("an expired code", code, false)
	})
}

func TestOnlyThePageThatHadTheCodeCanAllow(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		page := s.Enter(s.code())
		tk.Equal(t, "another tab", s.Submit(s.Open(), allowAll).Status, 403)
		tk.Equal(t, "another client", s.register().Submit(page, allowAll).Status, 403)
		challenge := s.Query.Get("code_challenge")
		s.Query.Set("code_challenge", strings.Repeat("x", 43))
		tk.Equal(t, "another challenge", s.Submit(page, allowAll).Status, 403)
		s.Query.Set("code_challenge", challenge)
		for _, header := range []string{"Origin: https://chat.example", "Origin: null", "Sec-Fetch-Site: same-site"} {
			tk.Contains(t, s.Submit(page, allowAll, header).Body, "sent from another site")
		}
		time.Sleep(10*time.Minute + time.Second)
		tk.Contains(t, s.Submit(page, allowAll).Body, "has expired")
		tk.Equal(t, "grants", s.names(), nil)

		// A proxy may name the daemon's own address as the host.
		s.Answer(s.Submit(s.Enter(s.code()), allowAll, "Origin: "+issuer, "Host: 127.0.0.1:7433"))
		tk.Equal(t, "grants", s.names(), []string{"chat"})
	})
}

func TestADoubleClickDecidesOnce(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		first, enter := s.Open(), "action=enter&code="+s.code()
		s.Submit(first, enter)
		second := s.Submit(first, enter)
		answer := s.Answer(s.Submit(second, allowAll))
		tk.Equal(t, "the second answer", s.Answer(s.Submit(second, allowAll+"2")), answer)
		tk.Equal(t, "grants", s.names(), []string{"chat"})
	})
}

func TestDenying(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		code := s.code()
		tk.Equal(t, "before the code", s.Answer(s.Submit(s.Open(), "action=deny")).Get("error"), "access_denied")
		page := s.Enter(code)
		tk.Equal(t, "after the code", s.Answer(s.Submit(page, "action=deny")).Get("error"), "access_denied")
		tk.Equal(t, "allowing afterwards", s.Answer(s.Submit(page, allowAll)).Get("error"), "access_denied")
		tk.Equal(t, "grants", s.names(), nil)
	})
}

func TestTheOwnersChoice(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		tk.Check(t, s.db.AddToken("hash", api.Token{Name: "chat-app"}))
		page := s.Enter(s.code())
		tk.Contains(t, page.Body, `value="chat-app-2"`, "&lt;i&gt;博客", "chat.example", "run any code as you")
		tk.Lacks(t, page.Body, "checked>")
		for fields, problem := range map[string]string{
			"name=x&all=on":                              "Choose what",
			"name=x&all=on&role=owner":                   "Choose what",
			"name=x&role=reviewer":                       "Choose either",
			"name=x&role=reviewer&project=gone":          "Choose either",
			"name=x&role=reviewer&project=shop-1&all=on": "Choose either",
			"name=+&all=on&role=reviewer":                "short name",
			"name=%1B[2J&all=on&role=reviewer":           "short name",
			"name=chat-app&all=on&role=reviewer":         "Another token",
		} {
			tk.Contains(t, s.Submit(page, "action=allow&"+fields).Body, problem)
		}
		again := s.Submit(page, "action=allow&project=shop-1&name="+url.QueryEscape(`"><b>%s`)).Body
		tk.Contains(t, again, `value="&#34;&gt;&lt;b&gt;%s"`, `value="shop-1" checked`)
		tk.Lacks(t, again+s.Open().Body, "%!")
		answer := s.Answer(s.Submit(page, "action=allow&name=x&role=executor&project=shop-1&project=blog-2"))
		caller, _, err := s.server.Authenticate(s.Tokens(s.Redeem(answer.Get("code"))).Access)
		tk.Check(t, err)
		tk.Equal(t, "the caller", caller, api.Caller{Name: "x", Role: api.Executor, Projects: []string{"blog-2", "shop-1"}})
		tk.Fails(t, s.db.AddToken("other", api.Token{Name: "x"}), "taken")
	})
}

func TestBadAuthorizationRequests(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		good := s.Query
		open := func(change string) oauthtest.Reply {
			changed, err := url.ParseQuery(change)
			tk.Check(t, err)
			s.Query = maps.Clone(good)
			maps.Copy(s.Query, changed)
			return s.Open()
		}
		for change, code := range map[string]string{
			"response_type=token":                     "unsupported_response_type",
			"code_challenge_method=plain":             "invalid_request",
			"code_challenge_method=":                  "invalid_request",
			"code_challenge=":                         "invalid_request",
			"code_challenge=short":                    "invalid_request",
			"state=a&state=b":                         "invalid_request",
			"resource=https://other.example/mcp":      "invalid_target",
			"resource=https://deputy.example/mcp/sub": "invalid_target",
		} {
			reply := open(change)
			tk.Equal(t, change, []any{reply.Status, reply.Header.Get("Location")}, []any{400, ""})
			tk.Contains(t, reply.Body, `role="alert">`+code, `<a href="`+oauthtest.RedirectURI+"&amp;error="+code, "&amp;iss="+url.QueryEscape(issuer), "&amp;state=")
		}
		for _, change := range []string{
			"client_id=", "client_id=unknown", "redirect_uri=https://chat.example/return", "redirect_uri=" + oauthtest.RedirectURI + "2",
			"redirect_uri=https://sub.chat.example/return?app=1", "redirect_uri=https://chat.example:8443/return?app=1",
		} {
			reply := open(change)
			tk.Equal(t, change, []any{reply.Status, reply.Header.Get("Location")}, []any{400, ""})
			tk.Contains(t, reply.Body, strings.Split(change, "=")[0])
		}
		for _, change := range []string{"resource=", "resource=https://DEPUTY.example/", "redirect_uri=", "state=", "scope=openid+offline_access"} {
			tk.Equal(t, change, open(change).Status, 200)
		}

		var local struct {
			ID string `json:"client_id"`
		}
		tk.Check(t, json.Unmarshal([]byte(s.post("/oauth/register", `{"redirect_uris":["http://127.0.0.1/cb"]}`).Body), &local))
		answer := s.Answer(open("response_type=token&redirect_uri=http://127.0.0.1/cb&client_id=" + local.ID))
		tk.Equal(t, "the error for a program on loopback", answer.Get("error"), "unsupported_response_type")
	})
}

func TestThePagesLanguageAndPolicy(t *testing.T) {
	withSite(t, func(t *testing.T, s *site) {
		for accepted, language := range map[string]string{
			"": "en", "zh-CN,zh;q=0.9,en;q=0.8": "zh-Hans", "en-GB,zh;q=0.5": "en", "en;q=0.1,zh-TW": "zh-Hans", "fr,zh;q=0.5": "zh-Hans", "zh;q=0": "en", ";;": "en",
		} {
			tk.Contains(t, s.Open("Accept-Language: "+accepted).Body, `<html lang="`+language+`">`)
		}
		header := s.Open().Header
		tk.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
		tk.Equal(t, "caching", header.Get("Cache-Control"), "no-store")
	})
}
