package oauth

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"net/http"
	"sync"

	"github.com/deputy/deputy/internal/config"
)

// ticketLength is the least that rand.Text returns.
const ticketLength = 26

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
)

// Parsed on first use, since every command and supervisor is this binary too.
var pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(pageSource)) })

// page is what the template shows.
type page struct {
	Words   *words
	Style   template.CSS
	Server  string
	Step    string // "code", "choice", or empty for only the problem
	Problem string

	Client         string // its own word
	ReturnHost     string
	ReturnsLocally bool
	Ticket         string

	// Only after the right code:
	Projects []config.Project
	Choice   choice
}

func newPage(r *http.Request, public config.PublicURL) *page {
	return &page{Words: wordsFor(r.Header.Get("Accept-Language")), Style: template.CSS(pageStyle), Server: public.Hostname()}
}

// askForCode makes a new ticket each time, so that nobody can have the owner enter the code for a ticket they know.
func (p *page) askForCode(w http.ResponseWriter, status int, problem string) error {
	p.Step, p.Ticket = "code", rand.Text()
	return p.show(w, status, problem)
}

func (p *page) askForChoice(w http.ResponseWriter, status int, problem string) error {
	p.Step = "choice"
	return p.show(w, status, problem)
}

func (p *page) show(w http.ResponseWriter, status int, problem string) error {
	p.Problem = problem
	var body bytes.Buffer
	if err := pageTemplate().Execute(&body, p); err != nil {
		return err
	}
	// Browsers hold every redirect after a post to form-action, even the client's own, so it cannot name one host.
	targets := "'self' https:"
	if p.ReturnsLocally {
		targets += " http:"
	}
	style := sha256.Sum256([]byte(pageStyle))
	header := w.Header()
	header.Set("Content-Security-Policy", fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'; form-action %s; base-uri 'none'; frame-ancestors 'none'",
		base64.StdEncoding.EncodeToString(style[:]), targets))
	header.Set("X-Frame-Options", "DENY")
	header.Set("Referrer-Policy", "same-origin") // with no-referrer, the form's Origin would be null
	header.Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // the browser has gone
	return nil
}
