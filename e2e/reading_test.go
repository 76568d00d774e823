package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestAReviewerBootstrapsReadsAndSearches(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{
		"AGENTS.md": "先写测试。", "go.mod": "module shop", ".env": "TOKEN=SECRET", "cart.go": "// 计算总价\n",
		".mcp.json":                       `{"mcpServers":{"db":{"command":"db","env":{"TOKEN":"SECRET"}}}}`,
		"tools/agent-skills/pdf/SKILL.md": "---\nname: pdf\ndescription: Read PDF files.\n---\n",
	})
	tk.Write(t, m.home, tk.Files{
		"dotfiles/ship/SKILL.md": "---\nname: ship\ndescription: Deploy to production.\n---\nSee steps.md.", "dotfiles/ship/steps.md": "Tag first.", "skills/notes": "SECRET",
	})
	tk.Sh(t, m.home, "ln -s ../dotfiles/ship skills/ship")
	m.configure("skills: [~/skills]", "checks: ['true']\ndirect: true", "")
	unapplied := m.run(facts.Finished, "echo b >a.txt").RunID
	m.run(facts.Finished, "true")
	c := m.httpClient("reviewer")

	reply := c.call("bootstrap", `{"project":"shop","task":"部署到生产环境"}`)
	tk.Lacks(t, reply, "SECRET")
	tk.Contains(t, reply, `"branch":"main"`, `"cart.go"`, `"direct":true`, "先写测试。", `{"name":"db","transport":"stdio"}`, "cannot call them",
		`[{"command":"true","source":"settings","always_run":true},{"command":"go test ./..."`)
	var first api.Bootstrap
	tk.Check(t, json.Unmarshal([]byte(reply), &first))
	tk.Equal(t, "open runs", []any{first.OpenRunCount, first.OpenRuns[0].RunID}, []any{1, unapplied})
	skill := filepath.Join(m.home, "skills/ship")
	tk.Equal(t, "the best skill", first.Skills[0].Path, skill+"/SKILL.md")

	read := func(path string) string {
		return c.call("read_file", fmt.Sprintf(`{"project":"shop","path":%q}`, path))
	}
	tk.Contains(t, read(first.Skills[0].Path), "See steps.md.")
	tk.Contains(t, read(skill+"/steps.md"), "Tag first.")
	tk.Contains(t, read(first.Root+"/a.txt"), `"text":"a\n"`, `"sha256":"87428fc5`)
	tk.Contains(t, read("."), `{"name":"tools","type":"folder"}`, `"hidden":3`)
	for _, path := range []string{".env", ".mcp.json", ".git/config", skill + "/../notes", m.state + "/config.yaml"} {
		tk.Contains(t, read(path), "forbidden: ")
	}
	tk.Contains(t, c.call("search_files", `{"project":"shop","pattern":"总价|secret"}`), `"matches":[{"path":"cart.go","line":1,"text":"// 计算总价"}]`)
	tk.Contains(t, c.call("search_files", fmt.Sprintf(`{"project":"shop","pattern":"tag","glob":%q}`, skill+"/*.md")), `"path":"`+skill+`/steps.md"`)
	tk.Contains(t, c.call("read_file", `{"path":"a.txt"}`), "invalid_argument: give project")
}

func TestReadingARunOfAProjectInASubfolder(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{"web/page.txt": "old\n", "SKILL.md": "Run the shop."})
	tk.Sh(t, m.home, "mkdir skills; ln -s ../shop skills/linked")
	m.configure("max_parallel: 1\nskills: [~/skills]", "", "")
	m.deputy("project", "add", filepath.Join(m.project, "web"), "--name", "web")
	working := m.start("--project=web", "echo new >page.txt; echo SECRET >.env; touch ../written; "+awaitGate)
	m.awaitRunning(working)
	m.awaitFile(m.status(working).WorkspacePath, "../written")
	queued := m.start("--project=shop", "true")
	c := m.httpClient("reviewer")
	read := func(c httpClient, id, path string) string {
		return c.call("read_file", fmt.Sprintf(`{"run_id":%q,"path":%q}`, id, path))
	}
	tk.Contains(t, read(c, working, "page.txt"), `"text":"new\n"`)
	tk.Contains(t, read(c, working, "../a.txt"), "forbidden: ")
	tk.Contains(t, c.call("search_files", fmt.Sprintf(`{"run_id":%q,"pattern":"new"}`, working)), `"path":"page.txt"`)
	tk.Contains(t, read(c, queued, "web/page.txt"), `"text":"old\n"`, "is queued and has no workspace")

	limited := m.httpClient("executor", "--project", "web")
	tk.Contains(t, read(limited, working, "page.txt"), `"text":"new\n"`)
	tk.Contains(t, read(limited, queued, "a.txt"), "not_found: ")
	for tool, inputs := range map[string]string{"bootstrap": "", "read_file": `,"path":"a.txt"`, "search_files": `,"glob":"*"`} {
		tk.Contains(t, limited.call(tool, `{"project":"shop"`+inputs+"}"), "not_found: there is no project")
	}
	throughSkill := fmt.Sprintf(`{"project":"web","path":%q}`, m.home+"/skills/linked/a.txt")
	tk.Contains(t, c.call("read_file", throughSkill), `"text":"a\n"`)
	tk.Contains(t, limited.call("read_file", throughSkill), "forbidden: ")
	tk.Contains(t, limited.call("bootstrap", `{"project":"web"}`), `"skill_count":0`)

	m.openGate()
	m.wait(working, facts.Finished)
	tk.Contains(t, fmt.Sprint(m.files(working)), "modified web/page.txt")
	tk.Contains(t, read(c, working, "web/page.txt"), `"text":"new\n"`)
	tk.Check(t, fsutil.RemoveTree(filepath.Join(m.state, "workspaces", working)))
	for _, path := range []string{"page.txt", "web/page.txt"} {
		tk.Contains(t, read(c, working, path), `"text":"new\n"`, "has been removed")
	}
	for _, path := range []string{".env", "../a.txt", "a.txt", "."} {
		tk.Lacks(t, read(c, working, path), `"text"`)
	}
	tk.Contains(t, c.call("search_files", fmt.Sprintf(`{"run_id":%q,"pattern":"new"}`, working)), "not_found: ", "evidence")

	m.wait(queued, facts.Finished)
	tk.Check(t, os.RemoveAll(filepath.Join(m.project, "web")))
	tk.Contains(t, c.call("bootstrap", `{"project":"web"}`), "unavailable: cannot open the folder")
}
