package outfit

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/project"
	"github.com/deputy/deputy/internal/resources"
	"github.com/deputy/deputy/runners"
)

// Report is what was found, and what each agent gets. It holds no arguments, variables or headers.
type Report struct {
	Project  string   `json:"project,omitempty"`
	Folders  []string `json:"folders"`
	Skills   []Found  `json:"skills"`
	Tools    []Found  `json:"tools"`
	Servers  []Found  `json:"servers"`
	Agents   []Share  `json:"agents"`
	Warnings []string `json:"warnings"`
	Errors   []string `json:"errors"`
}

// Found is a skill, a tool or a server.
type Found struct {
	Name          string `json:"name"` // what a profile calls it
	Title         string `json:"title,omitempty"`
	Description   string `json:"description,omitempty"`
	RepositoryURL string `json:"repository_url,omitempty"`
	Detail        string `json:"detail,omitempty"`
	Source        string `json:"source"`
}

// Share is what one agent gets.
type Share struct {
	Name   string `json:"name"`
	Runner string `json:"runner,omitempty"`
	Model  string `json:"model,omitempty"`
	Source string `json:"source,omitempty"` // empty for a built-in one that nothing adjusts
	// AllowList is false for an agent that gets a project's own skills and servers.
	AllowList bool          `json:"allow_list"`
	Skills    []string      `json:"skills"`
	Tools     []string      `json:"tools"`
	Servers   []ServerShare `json:"servers"`
	Approved  []string      `json:"approved"`
	Approver  string        `json:"approver"`
	// Project is set when the profile names things of a project, and none was asked about.
	Project string `json:"project,omitempty"`
	Error   string `json:"error,omitempty"`
}

// ServerShare is one of an agent's servers.
type ServerShare struct {
	Name string `json:"name"`
	// Alias is what the agent and the approvals call it, if the CLIs would not take its name.
	Alias  string            `json:"alias,omitempty"`
	Filter *equipment.Filter `json:"filter,omitempty"`
	// Unasked is which of its tools need no approval: all, read_only or none.
	Unasked string `json:"unasked"`
}

// Survey reports on the resources in force in a project, or with an empty one, on the owner's. It changes nothing.
func Survey(ctx context.Context, c *config.Config, p config.Project, host environ.Env) Report {
	s := stockOf(c, p, host)
	r := Report{Project: p.Name, Folders: []string{}, Skills: []Found{}, Tools: []Found{}, Servers: []Found{}, Warnings: []string{}, Errors: []string{}}
	for _, catalog := range s.settings.Catalogs {
		r.addCatalog(catalog, toolboxOf(ctx, catalog, host.Common(), true))
	}
	for _, place := range []*shelf{s.ownersSkills(ctx), s.projectSkills(ctx)} {
		r.warn(place.notes...)
		for _, skill := range place.skills {
			if found := (Found{Name: skill.Name, Description: skill.Description, Source: skill.Path}); !slices.Contains(r.Skills, found) {
				r.Skills = append(r.Skills, found)
			}
		}
	}
	r.addDeclared(s)
	var others []*stock
	if p.Path == "" {
		for _, other := range c.ProjectList() {
			others = append(others, stockOf(c, other, host))
		}
	}
	for _, each := range append(others, s) {
		r.warn(each.untrusted())
	}
	for _, name := range s.settings.AgentNames() {
		r.addAgent(ctx, s.settings.Agents[name], s, others)
	}
	return r
}

// Examine returns what is wrong with a project's own resources and .mcp.json.
// That one of the owner's profiles does not suit the project is no mistake of it.
func Examine(ctx context.Context, c *config.Config, p config.Project, host environ.Env) (mistakes, warnings []string) {
	var r Report
	s := stockOf(c, p, host)
	if !fsutil.Exists(p.Path) {
		return nil, nil
	}
	r.addAgent(ctx, config.Agent{}, s, nil) // without a profile, it gets all that the project has
	if catalog := s.settings.Catalogs[0]; len(s.settings.Catalogs) > 1 {
		r.addCatalog(catalog, toolboxOf(ctx, catalog, host.Common(), true))
		for _, name := range s.settings.ProjectAgents() {
			r.addAgent(ctx, s.settings.Agents[name], s, nil)
		}
	}
	return r.Errors, r.Warnings
}

// untrusted says so if the project has resources that are not read.
func (s *stock) untrusted() string {
	dir := filepath.Join(s.project.Path, resources.Folder)
	if s.project.Path == "" || s.project.Trusted || !resources.AnyIn(s.project.Path) {
		return ""
	}
	return dir + " is not read, since the project is not trusted; to trust it, run `deputy project add --trust` on " + s.project.Path
}

func (r *Report) addCatalog(catalog *resources.Catalog, box *toolbox) {
	if fsutil.Exists(catalog.Dir) {
		r.Folders = append(r.Folders, catalog.Dir)
	}
	r.warn(catalog.Warnings...)
	r.fail(catalog.Errors...)
	r.fail(box.mistakes...)
	for _, tool := range box.tools {
		detail := "needs approval"
		if tool.ReadOnly {
			detail = "read-only"
		}
		r.Tools = append(r.Tools, Found{Name: tool.Name, Description: tool.Description, Detail: detail, Source: tool.File})
	}
	for _, id := range slices.Sorted(maps.Keys(catalog.Servers)) {
		d := catalog.Servers[id]
		r.fail(d.Mistake)
		r.Servers = append(r.Servers, Found{Name: id, Title: d.Name, Description: d.Description, RepositoryURL: d.RepositoryURL, Detail: reach(d), Source: d.Doc.Place()})
	}
}

func (r *Report) addDeclared(s *stock) {
	d := s.projectServers()
	r.warn(d.notes...)
	for _, entry := range d.entries {
		definition, _ := readEntry(entry)
		state := ", not trusted"
		if d.pin.holds(entry) {
			state = ", trusted"
		}
		r.Servers = append(r.Servers, Found{Name: entry.Name, Detail: reach(definition) + state, Source: filepath.Join(s.project.Path, project.ServersFile)})
	}
}

// reach names a server's program or host, and nothing that could be a secret.
func reach(d resources.Server) string {
	var target string
	if parsed, err := url.Parse(d.URL); d.URL != "" && err == nil {
		target = parsed.Host
	} else if len(d.Command) > 0 && !strings.ContainsAny(d.Command[0], " =") {
		target = d.Command[0]
	}
	return strings.TrimSpace(d.Transport + " " + target)
}

// addAgent tries the others if the agent cannot be fitted here: its profile may be meant for some projects only.
func (r *Report) addAgent(ctx context.Context, agent config.Agent, s *stock, others []*stock) {
	share := Share{Name: agent.Name, Runner: agent.Runner, Model: agent.Model, AllowList: agent.Lists(), Approver: cmp.Or(agent.Approver, resources.Owner), Servers: []ServerShare{}}
	if agent.Doc.Root != nil || !slices.Contains(runners.CLIs(), agent.Name) {
		share.Source = agent.Doc.Place()
	}
	k, err := s.fit(ctx, agent)
	for i := 0; err != nil && i < len(others); i++ {
		if there, errThere := others[i].fit(ctx, agent); errThere == nil {
			k, err, share.Project = there, nil, others[i].project.Name
		}
	}
	r.warn(k.Warnings...)
	if err != nil {
		k, share.Error = &kit{}, err.Error()
		r.fail(err)
	}
	share.list(k)
	r.Agents = append(r.Agents, share)
}

// list names what a kit holds.
func (share *Share) list(k *kit) {
	share.Skills, share.Tools, share.Approved = []string{}, append([]string{}, k.tools...), append([]string{}, k.Approved...)
	for _, skill := range k.Skills {
		share.Skills = append(share.Skills, skill.Name)
	}
	for _, server := range k.Servers {
		if server.Name != equipment.Own {
			given := ServerShare{Name: k.taken[fold(server.Name)], Filter: server.Filter, Unasked: cmp.Or(string(server.Trust), "none")}
			if given.Name != server.Name {
				given.Alias = server.Name
			}
			share.Servers = append(share.Servers, given)
		}
	}
}

func (r *Report) warn(warnings ...string) {
	for _, warning := range warnings {
		if warning != "" && !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
		}
	}
}

func (r *Report) fail(mistakes ...error) {
	for _, mistake := range mistakes {
		if mistake != nil && !slices.Contains(r.Errors, mistake.Error()) {
			r.Errors = append(r.Errors, mistake.Error())
		}
	}
}
