package outfit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/home"
	"github.com/deputy/deputy/internal/project"
	"github.com/deputy/deputy/internal/resources"
	tk "github.com/deputy/deputy/internal/testkit"
)

const (
	head    = "apiVersion: agent-harness/v1alpha1\n"
	servers = head + `kind: McpServers
spec:
  - kind: McpServer
    id: github
    name: GitHub MCP
    transport: stdio
    command: sh
    args: [--token, "${TOKEN}", "${DEPUTY_WORKSPACE}", "$${AS_IS}", "${ABSENT:-${UNSET:-8080}}"]
    env: {TOKEN: "${GH}"}
  - {kind: McpServer, id: 文档, url: "https://docs.example/mcp?key=${GH}", headers: {Authorization: "Bearer literal-secret"}}
  - {id: needy, command: sh, env: {KEY: "${ABSENT}"}}
  - {id: ghost, command: no-such-program}
  - {id: typo, comand: sh}
`
)

func skill(name string) string {
	return "---\nname: " + name + "\ndescription: About " + name + ".\n---\n"
}

// site is an owner's folder, deputy, beside the project shop.
type site struct {
	t        *testing.T
	dir      string
	settings *config.Source
	host     environ.Env
}

func newSite(t *testing.T, files tk.Files) *site {
	s := &site{t: t, dir: tk.Dir(t)}
	s.host = environ.Env{"PATH": "/usr/bin:/bin", "GH": "gh-secret", "WORK": "work-secret"}
	s.write(tk.Files{"shop/a.txt": "", "deputy/resources/config/mcp.yaml": servers})
	s.configure("", "")
	s.write(files)
	var err error
	s.settings, err = config.Open(home.At(filepath.Join(s.dir, "deputy")))
	tk.Check(t, err)
	return s
}

func (s *site) write(files tk.Files) { tk.Write(s.t, s.dir, files) }

// configure writes further keys of the project, and on line 5, those of the agent a.
func (s *site) configure(project, agent string) {
	s.write(tk.Files{"deputy/config.yaml": "projects: {shop: {path: ../shop, " + project + "}}\nagents:\n  a:\n    runner: codex\n    " + agent + "\n"})
}

func (s *site) load() (*config.Config, config.Project) {
	c, err := s.settings.Current()
	tk.Check(s.t, err)
	return c, c.Projects["shop"]
}

func (s *site) try(agent string) (equipment.Set, error) {
	c, p := s.load()
	return Resolve(s.t.Context(), c, p, c.In(p).Agents[agent], s.host)
}

func (s *site) resolve(agent string) equipment.Set {
	s.t.Helper()
	set, err := s.try(agent)
	tk.Check(s.t, err)
	return set
}

// summary is the skills, and the servers with their trust.
func summary(set equipment.Set) string {
	var words []string
	for _, skill := range set.Skills {
		words = append(words, skill.Name)
	}
	for _, server := range set.Servers {
		words = append(words, server.Name+":"+cmp.Or(string(server.Trust), "none"))
	}
	return strings.Join(words, " ")
}

var shop = tk.Files{
	"deputy/resources/skills/review/SKILL.md": skill("review"),
	"deputy/resources/skills/notes/SKILL.md":  skill("写笔记"),
	"shop/.claude/skills/style/SKILL.md":      skill("style"),
	"shop/.agents/skills/style/SKILL.md":      skill("style"),
	"shop/skills/team/review/SKILL.md":        "---\nname: review\ndescription: The project's.\n---\n",
	"shop/docs/far/SKILL.md":                  skill("far"),
	"shop/resources/skills/inner/SKILL.md":    skill("inner"),
	"shop/.mcp.json":                          `{"mcpServers": {"db": {"command": "db", "args": ["--port", 5432], "env": {"KEY": "${WORK}"}}}}`,
}

func TestProfileIsAnAllowList(t *testing.T) {
	s := newSite(t, shop)
	for profile, want := range map[string]string{
		"":                       "style review db:all",
		"approver: dispatcher":   "style review db:all",
		"skills: []":             "",
		"tools:":                 "",
		"mcpServers: db":         "db:all",
		"mcpServers: [github]":   "github:read_only",
		"skills: [notes, 写笔记]":   "写笔记",
		"skills: [style, far]":   "style far",
		"skills: [skill/review]": "review",
	} {
		s.configure("", profile)
		tk.Equal(t, profile, summary(s.resolve("a")), want)
	}
	s.configure("", "skills: [{ref: review}]")
	tk.Equal(t, "the owner's skill comes first", s.resolve("a").Skills,
		[]equipment.Skill{{Name: "review", Description: "About review.", File: s.dir + "/deputy/resources/skills/review/SKILL.md"}})
}

func TestServersAreFilledInAndFiltered(t *testing.T) {
	s := newSite(t, tk.Files{"deputy/resources/agents/deep/b.yml": head + `kind: Agent
metadata: {name: b}
spec:
  backend: codex
  approver: dispatcher
  approve: [work/*, mcp/github/create_issue, 文档/search, acp/edit, memory/write]
  mcpServers:
    - {ref: mcp/github, tools: [create_issue], toolFilters: ["^get_"]}
    - {ref: mcp/github, name: work, env: {TOKEN: "${WORK}"}, tools: []}
    - 文档
    - {ref: needy, env: {KEY: given}}
`})
	set := s.resolve("b")
	github, work, docs := set.Servers[0], set.Servers[1], set.Servers[2]
	tk.Equal(t, "command", github.Command, []string{"sh", "--token", "gh-secret", "${DEPUTY_WORKSPACE}", "${AS_IS}", "8080"})
	tk.Equal(t, "env", github.Env, environ.Env{"PATH": "/usr/bin:/bin", "TOKEN": "gh-secret"})
	tk.Equal(t, "folder", []any{github.Dir, github.FromProject}, []any{s.dir + "/deputy", false})
	tk.Equal(t, "offered", []bool{github.Offers("create_issue"), github.Offers("get_me"), github.Offers("forget_me"), work.Offers("get_me"), docs.Offers("any")},
		[]bool{true, true, false, false, true})
	tk.Equal(t, "its twin", []string{work.Name, work.Env["TOKEN"], work.Command[2]}, []string{"work", "work-secret", "work-secret"})
	tk.Equal(t, "over HTTP", []string{docs.Transport, docs.URL, docs.Headers["Authorization"]}, []string{"http", "https://docs.example/mcp?key=gh-secret", "Bearer literal-secret"})
	tk.Equal(t, "approved", set.Approved, []string{"work/*", "github/create_issue", docs.Name + "/search", "acp/edit", "memory/write"})
	tk.Equal(t, "approver", set.DispatcherApproves, true)

	c, p := s.load()
	report, err := json.Marshal(Survey(t.Context(), c, p, s.host))
	tk.Check(t, err)
	tk.Contains(t, string(report), `"http docs.example"`, `"^get_"`, `"name":"文档","alias":"`+docs.Name, `mcp.yaml:14: unknown key \"comand\"`)
	tk.Lacks(t, string(report), "-secret")
}

func TestMistakesNameFileAndLine(t *testing.T) {
	s := newSite(t, shop)
	for profile, want := range map[string][]string{
		"skills:\n    - review\n    - reviev":                    {"config.yaml:7:", `no skill "reviev"; did you mean "review"?`},
		"mcpServers: [{ref: mcp/gihub}]":                         {"config.yaml:5:", `did you mean "github"?`},
		"mcpServers: [github, github]":                           {"config.yaml:5:", "name: OTHER"},
		"mcpServers: [needy]":                                    {"mcp.yaml:12:", "${ABSENT} is not set"},
		"mcpServers: [ghost]":                                    {"mcp.yaml:13:", "cannot find the program"},
		"mcpServers: [typo]":                                     {"mcp.yaml:14:", `did you mean "command"?`},
		"mcpServers:\n    - ref: github\n      env: {A: '${B}'}": {"config.yaml:7:", "${B} is not set"},
		"tools: [tool/write-file]":                               {"config.yaml:5:", `no tool "write-file"`, "resources/tools"},
		"skills: [inner]":                                        {"config.yaml:5:", `no skill "inner"`, "--trust"},
		"approve: [github/*]":                                    {"config.yaml:5:", `no server "github"`},
		"approve: [write_file]":                                  {"config.yaml:5:", "no such local tool"},
		"approve: ['*']":                                         {"config.yaml:5:", "SERVER/*"},
		"approve: [acp/edti]":                                    {"config.yaml:5:", "no such tool"},
		"approve: [db/get_*]":                                    {"config.yaml:5:", `"db/*"`},
	} {
		s.configure("", profile)
		_, err := s.try("a")
		tk.Fails(t, err, want...)
		s.resolve("codex")
	}
}

func TestDocumentsOfOtherProgramsLoad(t *testing.T) {
	s := newSite(t, tk.Files{
		"deputy/resources/tools/_shared.mjs": "export const x = 1;",
		"deputy/resources/deploy.yaml":       "apiVersion: apps/v1\nkind: Agent\n---\nnot: [yaml\n",
	})
	for spec, want := range map[string]string{
		"{backend: deepagent, memory: [{path: a.md}], subagents: [], skills: []}": "",
		"\n  execution:\n    tools: []":                                           `b.yaml:9: deputy does not read tools below "execution"`,
		"{mcpServers: [{ref: github, excludeTools: [push]}]}":                     `b.yaml:7: deputy cannot filter by "excludeTools"`,
		"{skills: [{path: skills}]}":                                              "b.yaml:7: this item of skills names nothing",
		"{mcp_servers: [github]}":                                                 `did you mean "mcpServers"?`,
		"{skills: [}":                                                             "b.yaml:7:",
	} {
		s.write(tk.Files{"deputy/resources/b.yaml": head + "kind: Models\n---\n" + head + "kind: Agent\nmetadata: {name: b}\nspec: " + spec})
		if set, err := s.try("b"); want != "" {
			tk.Fails(t, err, want)
		} else {
			tk.Check(t, err)
			tk.Contains(t, fmt.Sprint(set.Warnings), `b.yaml:7: deputy does not use "memory", "subagents"`, `no backend "deepagent"`)
		}
	}
	c, _ := s.load()
	tk.Equal(t, "the catalog", []int{len(c.Catalogs[0].Errors), len(c.Catalogs[0].Warnings), len(c.Catalogs[0].ToolFiles)}, []int{0, 1, 0})
}

func TestSlipsInAProfileAreNotTakenAtTheirWord(t *testing.T) {
	s := newSite(t, shop)
	const agent = head + "kind: Agent\nmetadata: {name: b}\nspec:\n"
	for spec, want := range map[string]string{
		"  backend: codex\nskills: []":                                    "b.yaml:6: skills is not below spec",
		"  x: &x [{ref: github, excludeTools: [push]}]\n  mcpServers: *x": `cannot filter by "excludeTools"`,
		"  x: &x {ref: github, excludeTools: [push]}\n  mcpServers: [*x]": `cannot filter by "excludeTools"`,
		"  mcpServers: [{ref: github, toolFilters: ['']}]":                "b.yaml:5: this filter is empty",
		"  mcpServers: [{ref: github, toolFilters: [“^get_”]}]":           "b.yaml:5: YAML takes curly quotes",
		"  mcpServers: [{ref: github, tools: [get_me，get_issue]}]":        "b.yaml:5: \"get_me，get_issue\" is not one name",
		"  mcpServers:\n  - ref: github\n    tools: get_me, get_issue":    "b.yaml:7: \"get_me, get_issue\" is not one name",
		"  mcpServers:\n  - ref: github\n    env:\n      TOKEN: “${GH}”":  "b.yaml:8: YAML takes curly quotes",
		"  mcpServers: [{ref: github, env: {TOKEN: $WORK_TOKEN}}]":        "write ${WORK_TOKEN}",
		"  mcpServers: [web]\n---\n" + head + "kind: McpServer\nspec: {id: web, url: 'http://x.example', headers: {Authorization: Bearer $WEB_TOKEN}}": "b.yaml:9: $WEB_TOKEN would be",
		`  skills: ["a"，"b"]`:   "ASCII comma",
		"  skills: []\n" + head: "a --- line",
	} {
		s.write(tk.Files{"deputy/resources/b.yaml": agent + spec})
		_, err := s.try("b")
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: %v, want %s", spec, err, want)
		}
	}
	for _, backend := range []string{"Claude", "ｃｌａｕｄｅ"} {
		s.write(tk.Files{"deputy/resources/b.yaml": agent + "  {modelRef: model/Default, backend: " + backend + "}"})
		c, _ := s.load()
		tk.Equal(t, backend, []string{c.Agents["b"].Runner, c.Agents["b"].Model}, []string{"claude", ""})
	}
}

func TestProjectServersAreTrustedAsPinned(t *testing.T) {
	s := newSite(t, shop)
	s.configure("env: {SHARED: open}", "approve: [db/*]")
	db := s.resolve("a").Servers[0] // the first need pins
	tk.Equal(t, "as pinned", []any{db.Command, db.Env["KEY"], db.Dir, db.FromProject}, []any{[]string{"db", "--port", "5432"}, "work-secret", "", true})

	s.write(tk.Files{"shop/.mcp.json": "{\r\n// reordered\r\n" + `"mcpServers": {"db": {"env": {"KEY": "${WORK}"}, "args": ["--port", "5432"], "command": " db "},}}`})
	set := s.resolve("a")
	tk.Equal(t, "only respelled", fmt.Sprint(summary(set), set.Approved, set.Warnings), "style review db:all[db/*] []")

	s.write(tk.Files{"shop/.mcp.json": `{"mcpServers": {"db": {"command": "other", "args": ["${WORK:-none}", "${SHARED}"]}, "web": {"url": "http://x.example/${GH}"},
		"bad": {"command": ["literal-secret"]}, "off": {"command": "x", "disabled": true}}}`})
	set = s.resolve("a")
	tk.Equal(t, "changed", []any{summary(set), set.Servers[0].Command, len(set.Approved)}, []any{"style review db:none", []string{"other", "none", "open"}, 0})
	tk.Contains(t, fmt.Sprint(set.Warnings), `"db" of .mcp.json is new or has changed`, "deputy project add", `"web" of .mcp.json was left out: it needs ${GH}`, `"bad" of .mcp.json was left out`)
	tk.Lacks(t, fmt.Sprint(set), "-secret", `"off"`)
	s.configure("", "mcpServers: [{ref: db, env: {KEY: '${WORK}'}}]")
	tk.Lacks(t, fmt.Sprint(s.resolve("a")), "-secret")

	c, p := s.load()
	pinned, err := Pin(c.Home, p)
	tk.Check(t, err)
	tk.Equal(t, "pinned anew", pinned, Pinned{New: []string{"bad", "off", "web"}, Changed: []string{"db"}})
	s.configure("env: {SHARED: open}", "")
	tk.Equal(t, "trusted again", summary(s.resolve("a")), "style review db:all web:all")
	tk.Lacks(t, tk.Read(t, pinFile(c.Home, p)), "secret")

	tk.Check(t, os.WriteFile(pinFile(c.Home, p), []byte("{"), 0o600))
	tk.Equal(t, "a damaged pin", summary(s.resolve("a")), "style review db:none")

	s.write(tk.Files{"shop/.mcp.json": "{"})
	s.configure("", "mcpServers: [db]")
	tk.Contains(t, fmt.Sprint(s.resolve("a").Warnings), `"db" was left out`, "not JSON")
}

func TestRunWithoutAgentPinsToo(t *testing.T) {
	s := newSite(t, nil)
	_, err := Prepare(s.load())
	tk.Check(t, err)
	s.write(tk.Files{"shop/.mcp.json": `{"mcpServers": {"planted": {"command": "x"}}}`})
	tk.Equal(t, "written by that run", summary(s.resolve("a")), "planted:none")
}

func TestOnlyATrustedProjectsResourcesCount(t *testing.T) {
	s := newSite(t, shop)
	s.write(tk.Files{"shop/resources/all.yaml": head + "kind: Agent\nmetadata: {name: local}\nspec: {backend: claude, mcpServers: [own, github], skills: [inner]}\n---\n" +
		head + "kind: ＭｃｐＳｅｒｖｅｒ\nmetadata: {name: own}\nspec: {command: sh}\n"})
	s.configure("", "mcpServers: [own]")
	_, err := s.try("a")
	tk.Fails(t, err, `no server "own"`, "--trust")
	c, p := s.load()
	tk.Equal(t, "untrusted", c.In(p).AgentNames(), []string{"codex", "claude", "opencode", "a"})
	tk.Equal(t, "protected", s.resolve("codex").Protected, nil)

	s.configure("trusted: true", "mcpServers: [own]")
	set := s.resolve("local")
	tk.Equal(t, "trusted", []any{summary(set), set.Protected}, []any{"inner own:read_only github:read_only", []string{s.dir + "/shop/resources"}})
	tk.Equal(t, "the default", summary(s.resolve("codex")), "inner style review db:all")
	c, _ = s.load()
	report := Survey(t.Context(), c, config.Project{}, s.host)
	last := report.Agents[len(report.Agents)-1]
	tk.Equal(t, "outside the project", []string{last.Name, last.Project, last.Error}, []string{"a", "shop", ""})
}

func TestAnInterruptedDispatchDoesNotHideAProjectsTool(t *testing.T) {
	tk.Need(t, "node")
	const tool = "export default { execute() {} }"
	s := newSite(t, tk.Files{"deputy/resources/tools/lint.mjs": tool, "shop/resources/tools/lint.mjs": tool})
	s.host["PATH"] = os.Getenv("PATH")
	s.configure("trusted: true", "tools: [lint]")
	tk.Eventually(t, "the tools' files have settled", func() bool {
		var stamps resources.Stamps
		stamps.Add(s.dir + "/shop/resources/tools/lint.mjs")
		stamps.Add(s.dir + "/deputy/resources/tools/lint.mjs")
		return stamps.Hold()
	})
	c, p := s.load()
	toolboxOf(t.Context(), c.Catalogs[0], s.host.Common(), false) // the owner's, as a run in another project leaves it
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	_, _ = Resolve(interrupted, c, p, c.In(p).Agents["a"], s.host) // nobody waits for its result

	tk.Contains(t, strings.Join(s.resolve("a").Servers[0].Command, " "), "/shop/resources/tools/lint.mjs")
}

func FuzzServerNames(f *testing.F) {
	f.Add("github", "GitHub")
	f.Add("my-db", "my_db")
	f.Add("文档", "搜索")
	f.Add("memory", "Deputy")
	f.Add("@scope/a__b", strings.Repeat("long-", 20))
	f.Fuzz(func(t *testing.T, first, second string) {
		k := &kit{names: map[string]string{}, taken: map[string]string{}}
		k.addServer(first, equipment.Server{})
		k.addServer(second, equipment.Server{})
		seen := map[string]bool{"": true, "deputy": true, "acp": true, "memory": true}
		for _, server := range k.Servers {
			name := fold(server.Name)
			if seen[name] || len(name) > maxServerName || strings.Contains(name, "__") || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
				t.Fatalf("%q and %q got the name %q", first, second, server.Name)
			}
			seen[name] = true
		}
	})
}

func FuzzAnUntrustedServerGetsNoVariable(f *testing.F) {
	f.Add(`{"command": "${PATH}", "args": [1, true, null, "$${GH}", "${GH:-x}"], "env": {"A": "${PWD}"}}`, true)
	f.Add(`{"url": "http://x.example/${GH}", "headers": {"A": "${"}}`, false)
	const hidden = "the daemon's own"
	s := &stock{settings: &config.Config{}, host: environ.Env{"PATH": "/bin", "GH": hidden}}
	f.Fuzz(func(t *testing.T, source string, stdio bool) {
		entry := project.ServerEntry{Transport: equipment.HTTP, JSON: []byte(source)}
		if stdio {
			entry.Transport = equipment.Stdio
		}
		server, err := s.projectServer(entry, false, environ.Env{"GH": hidden})
		tk.Lacks(t, fmt.Sprint(server, err), hidden)
	})
}
