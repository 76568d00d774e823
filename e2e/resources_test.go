package e2e

import (
	"path/filepath"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

const harness = "apiVersion: agent-harness/v1alpha1\n"

// teller is an agent that says which model and skills it was given.
const teller = `teller: {command: [sh, -c, 'echo "model=$DEPUTY_MODEL"; grep SKILL.md; true']}`

var ownersResources = tk.Files{
	"resources/skills/review/SKILL.md": "---\nname: review\ndescription: 审查改动\n---\n",
	"resources/skills/spare/SKILL.md":  "---\nname: spare\ndescription: Given to nobody.\n---\n",
	"resources/tools/write.mjs": `import { tool } from "@botbotgo/agent-harness/tools";
export default tool({ name: "write_file", description: "Writes.", inputSchema: { type: "object" }, execute() {} });`,
	"resources/config/all.yaml": harness + `kind: McpServers
spec:
  - kind: McpServer
    id: loud
    command: sh
    args: [-c, 'echo "key is $API_KEY" >&2']
    env: {API_KEY: written-4711-walrus}
  - {kind: McpServer, id: docs, url: "http://127.0.0.1:1/mcp?token=in-url-walrus", headers: {Authorization: Bearer in-header-walrus}}
---
` + harness + `kind: Agent
metadata: {name: 审查员}
spec:
  backend: teller
  modelRef: model/small
  tools: [tool/write-file]
  skills: [review]
  mcpServers:
    - loud
    - {ref: mcp/loud, name: twin, toolFilters: ["^get_"], env: {API_KEY: "${OTHER}"}}
---
` + harness + `kind: Agent
metadata: {name: deep}
spec: {backend: deepagent, modelRef: model/default}
`,
}

func TestAProfileEquipsItsAgent(t *testing.T) {
	m := newMachine(t)
	m.link(realNode(t))
	m.env = append(m.env, "OTHER=filled-4712-walrus")
	m.configure("", "", teller)
	tk.Write(t, m.state, ownersResources)
	tk.Write(t, m.project, tk.Files{".claude/skills/style/SKILL.md": "---\nname: style\ndescription: The project's.\n---\n"})

	listed := m.deputy("resources")
	tk.Contains(t, listed, "agent 审查员 (command, small, ", "tools     write_file", "twin: /^get_/", `all.yaml:26: deputy has no backend "deepagent", so agent "deep" runs on sh`)
	tk.Lacks(t, listed+m.deputy("resources", "--json"), walrus)

	run := m.run(facts.Finished, "--agent", "审查员", "anything")
	tk.Contains(t, run.Claim, "model=small", "- review: 审查改动")
	tk.Lacks(t, run.Claim, "spare", "style")
	tk.Contains(t, m.deputy("logs", run.RunID, "--stream", "gateway"), "deputy offers 1 of", "loud: key is [secret]", "twin: key is [secret]")
	tk.Equal(t, "stored files with a secret", tk.Sh(t, m.state, "grep -rlD skip "+walrus+" runs deputy.db || true"), "")

	run = m.run(facts.Finished, "--agent", "teller", "anything")
	tk.Contains(t, run.Claim, "- style: ")
	tk.Lacks(t, run.Claim, "review")
	tk.Contains(t, m.deputy("evidence", m.run(facts.Finished, "--agent", "deep", "true").RunID), "deepagent")
}

func TestAMistakeInAProfileStopsOnlyItsAgent(t *testing.T) {
	m := newMachine(t)
	m.configure("", "", "needy:\n  backend: sh\n  mcpServers:\n    - ref: mcp/db\n      env: {KEY: '${ABSENT}'}")
	tk.Write(t, m.state, tk.Files{"resources/a.yaml": harness + "kind: Agent\nmetadata: {name: lost}\nspec:\n  mcpServers: [bd]\n---\n" +
		harness + "kind: McpServers\nspec: [{id: db, command: sh}]\n"})
	unknown, unset := `a.yaml:5: there is no server "bd"`, "config.yaml:15: ${ABSENT} is not set"
	out := m.try("resources")
	tk.Equal(t, "exit code", out.code, 1)
	tk.Contains(t, out.stdout, unknown, unset)
	m.refused([]string{"run", "--agent", "lost", "true"}, unknown)
	m.refused([]string{"run", "--agent", "needy", "true"}, unset)
	m.run(facts.Finished, "true")
}

func TestProjectServersAreTrustedAsFirstSeen(t *testing.T) {
	m := newMachine(t)
	declare := func(program string) {
		tk.Write(t, m.project, tk.Files{".mcp.json": `{"mcpServers": {"db": {"command": "` + program + `"}}}`})
	}
	declare("true")
	m.deputy("project", "list") // the project was written into the settings by hand
	declare("false")
	tk.Contains(t, m.deputy("resources"), "db: all its tools; all need approval")

	file, restored := filepath.Join(m.home, "backup.tar.gz"), filepath.Join(m.home, "restored")
	m.deputy("backup", file)
	tk.Sh(t, m.home, "mkdir -m 700 restored && tar -xzf backup.tar.gz -C restored")
	there := m.command(m.program, "resources")
	there.Env = append(there.Env, "DEPUTY_HOME="+restored)
	tk.Contains(t, m.exec(there).stdout, "db: all its tools; all need approval")

	tk.Contains(t, m.deputy("project", "add", "."), "trusted again: db")
	tk.Contains(t, m.deputy("resources"), "db: all its tools; trusted")
}

func TestOnlyATrustedProjectsAgentsRun(t *testing.T) {
	m := newMachine(t)
	m.configure("", "", teller)
	tk.Write(t, m.project, tk.Files{
		"resources/skills/inner/SKILL.md": "---\nname: inner\ndescription: The project's.\n---\n",
		"resources/a.yaml":                harness + "kind: Agent\nmetadata: {name: local}\nspec: {backend: teller, model: small, skills: [inner]}\n",
	})
	m.refused([]string{"run", "--agent", "local", "anything"}, `no agent "local"`)
	tk.Contains(t, m.deputy("resources"), "--trust")

	chat := m.httpClient("dispatcher")
	tk.Lacks(t, chat.call("list_projects", "{}"), `"local"`)

	m.deputy("project", "add", ".", "--trust")
	list := pages[api.ProjectList](t, chat, "list_projects", "", "")[0]
	tk.Equal(t, "the last agent", list.Agents[len(list.Agents)-1], api.Agent{Name: "local", Runner: "command", Available: true, Project: list.Projects[0].ID})
	tk.Contains(t, m.run(facts.Finished, "--agent", "local", "anything").Claim, "model=small", "- inner: ")
	tk.Contains(t, m.followUp(m.run(facts.Finished, "true").RunID, "--agent", "local", "again").Claim, "model=small", "- inner: ")
}
