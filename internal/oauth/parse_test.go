package oauth

import (
	"encoding/base64"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/auth"
	"github.com/deputy/deputy/internal/config"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/text"
)

var redirects = []struct {
	own, asked string
	returns    bool
}{
	{"https://a.example/cb", "https://a.example/cb", true},
	{"http://127.0.0.1/cb", "http://127.0.0.1:5000/cb", true},
	{"http://localhost:1/cb", "http://localhost:2/cb", true},
	{"http://[::1]:1/cb", "http://[::1]/cb", true},
	{"http://127.0.0.1:1/cb", "http://localhost:1/cb", false},
	{"http://127.0.0.1:1/cb", "http://127.0.0.1:1/cb/../x", false},
	{"http://127.0.0.1/cb", "http://127.0.0.1:1@a.example/cb", false},
	{"https://a.example/cb", "https://a.example:444/cb", false},
	{"https://a.example/cb", "https://a.example/cb/", false},
}

func TestRedirectURIs(t *testing.T) {
	for _, r := range redirects {
		tk.Equal(t, r.own+" takes "+r.asked, client{redirectURIs: []string{r.own}}.returnsTo(r.asked), r.returns)
	}
	for _, uri := range []string{
		"", "/cb", "javascript:alert(1)", "app://cb", "http://a.example/", "http://localhost.a.example/", "https://a.example/#", "https://chatgpt.com@a.example/",
		"https://сhatgpt.com/", "https://%D1%81hatgpt.com/", `https://a.example/\b`, "https://a.example/\nhttps://b.example/", `https://a"b/`,
	} {
		tk.Equal(t, uri+" is unsafe", unsafeRedirect(uri), true)
	}
}

func FuzzReturnsTo(f *testing.F) {
	for _, r := range redirects {
		f.Add(r.own, r.asked)
	}
	f.Fuzz(func(t *testing.T, own, asked string) {
		if own == asked || unsafeRedirect(own) || !(client{redirectURIs: []string{own}}).returnsTo(asked) {
			return
		}
		a, _ := url.Parse(own)
		b, _ := url.Parse(asked)
		tk.Equal(t, asked+" is loopback", config.IsLoopback(b.Hostname()), true)
		a.Host, b.Host = a.Hostname(), b.Hostname()
		tk.Equal(t, "all but the port", b.String(), a.String())
	})
}

func FuzzParseClient(f *testing.F) {
	f.Add("NONCE\n\nChatGPT\nhttps://a.example/cb")
	f.Add("\nhash\n\x1b[2J\u202e助手\nhttp://[::1]:1/\nhttps://b.example")
	f.Fuzz(func(t *testing.T, spelled string) {
		c, ok := parseClient(base64.RawURLEncoding.EncodeToString([]byte(spelled)))
		if !ok {
			return
		}
		tk.Equal(t, "the name is plain", c.name, text.Plain(c.name))
		tk.Equal(t, "the suggested name is valid", auth.ValidName(freeName(c.name, nil)), true)
		tk.Equal(t, "it has somewhere to return to", c.returnsTo(c.redirectURIs[0]), true)
	})
}

func FuzzNormalizeCode(f *testing.F) {
	for _, typed := range []string{"AB10-XY29", "ab10xy29", " ａｂ１０－ＸＹ２９\n", "ablo —— xy 29", "ABIOーXY29\u200b"} {
		tk.Equal(f, typed, normalizeCode(typed), "AB10XY29")
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		code := normalizeCode(typed)
		tk.Equal(t, "a second time", normalizeCode(code), code)
		tk.Equal(t, code+" has what no code has", strings.ContainsAny(code, "ILO- az"), false)
	})
}

func TestEveryLanguageHasEveryWord(t *testing.T) {
	for _, w := range []words{english, chinese} {
		for field, value := range reflect.ValueOf(w).Fields() {
			tk.Equal(t, w.Language+" lacks "+field.Name, value.IsZero(), false)
		}
	}
}
