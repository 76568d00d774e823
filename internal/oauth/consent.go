package oauth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/auth"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

// consent asks for the code, and then for a role and projects. There is no cookie
// for another site to ride on: the right code makes the page's own ticket count.
func (s *Server) consent(w http.ResponseWriter, r *http.Request, req *request, p *page, projects []config.Project) error {
	if r.Method != http.MethodPost {
		return p.askForCode(w, http.StatusOK, "")
	}
	action, denied := r.PostFormValue("action"), req.refusal(&refusal{"access_denied", "the owner refused"})
	p.Ticket = r.PostFormValue("ticket")
	key := auth.Hash(fmt.Sprintf("%s %q %s", req.issuer, p.Ticket, req.query.Encode()))
	v := s.gate.find(key)
	switch {
	case v != nil:
	case action == "deny":
		sendBack(w, denied)
		return nil
	case action != "enter" || len(p.Ticket) < ticketLength:
		return p.askForCode(w, http.StatusForbidden, p.Words.TooLate)
	default:
		if v = s.gate.enter(key, r.PostFormValue("code")); v == nil {
			return p.askForCode(w, http.StatusForbidden, p.Words.WrongCode)
		}
	}

	v.mu.Lock()
	defer v.mu.Unlock()
	switch p.Projects = projects; {
	case v.answer != "":
	case action == "deny":
		v.answer = denied
	case action != "allow":
		tokens, err := s.store.Tokens()
		if err != nil {
			return err
		}
		p.Choice.Name = freeName(req.client.name, tokens)
		return p.askForChoice(w, http.StatusOK, "")
	default:
		p.Choice = readChoice(r.PostForm)
		if problem := p.Choice.problem(projects, p.Words); problem != "" {
			return p.askForChoice(w, http.StatusBadRequest, problem)
		}
		code, err := s.grant(r.Context(), req, p.Choice)
		if errors.Is(err, auth.ErrNameTaken) {
			return p.askForChoice(w, http.StatusConflict, p.Words.NameTaken)
		} else if err != nil {
			return p.askForChoice(w, http.StatusServiceUnavailable, api.AsError(err).Message)
		}
		v.answer = req.response(url.Values{"code": {code}})
	}
	sendBack(w, v.answer)
	return nil
}

// grant stores the owner's consent, and returns the authorization code.
func (s *Server) grant(ctx context.Context, req *request, c choice) (code string, err error) {
	grant := auth.Grant{ID: rand.Text(), ClientID: req.client.id, Token: api.Token{
		Name: c.Name, Role: c.Role, CreatedAt: facts.Now(), ClientHost: req.redirect.Hostname(), Resource: req.issuer.Endpoint(),
	}}
	if !c.AllProjects {
		grant.Projects = c.Projects
	}
	issued, err := protocol(req.client, &grant).GetAuthorizeToken(ctx, req.valid)
	if err != nil {
		return "", err
	}
	if err := s.store.AddGrant(grant); err != nil {
		return "", err
	}
	s.log.Info("let a client in", "name", grant.Name, "role", grant.Role, "host", grant.ClientHost)
	return issued.GetCode(), nil
}

// choice is what the owner lets a client do.
type choice struct {
	Name        string
	Role        api.Role
	Projects    []string // ids
	AllProjects bool
}

func readChoice(form url.Values) choice {
	return choice{
		Name: strings.TrimSpace(form.Get("name")), Role: api.Role(form.Get("role")),
		Projects: slices.Compact(slices.Sorted(slices.Values(form["project"]))), AllProjects: form.Has("all"),
	}
}

// Has reports whether a project is chosen.
func (c choice) Has(id string) bool { return slices.Contains(c.Projects, id) }

func (c choice) problem(projects []config.Project, w *words) string {
	gone := func(id string) bool {
		return !slices.ContainsFunc(projects, func(p config.Project) bool { return p.ID == id })
	}
	switch {
	case !slices.Contains(api.Roles, string(c.Role)):
		return w.NoRole
	case c.AllProjects == (len(c.Projects) > 0), slices.ContainsFunc(c.Projects, gone): // with both, it is unclear which was meant
		return w.NoProjects
	case !auth.ValidName(c.Name) || text.Plain(c.Name) != c.Name:
		return w.BadName
	}
	return ""
}

// freeName suggests a name that is easy to type in a shell, and that a run's history does not show for anyone else.
func freeName(clientName string, tokens []api.Token) string {
	parts := strings.FieldsFunc(strings.ToLower(clientName), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	base := cmp.Or(text.Head(strings.Join(parts, "-"), 40), "client")
	name := base
	for n := 2; name == string(api.Owner) || slices.ContainsFunc(tokens, func(t api.Token) bool { return t.Name == name }); n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
