package project

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/deputy/deputy/internal/api"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/text"
)

var frontMatters = map[string]string{
	"---\nname: pdf\ndescription: Use when: a PDF has issue #12\n---\nBODY":                    "pdf|Use when: a PDF has issue #12",
	"---\nname: pdf # short\ndescription: >-\n  One:\n\n  two\nlicense: MIT\n---\n":            "pdf|One: two",
	"---\nmetadata:\n  name: inner\nname: 'it''s'\ndescription: \"a \\\"b\\\"\n  c\" # d\n---": `it's|a "b" c`,
	"\n<!-- generated -->\n--- \nName：报表\nDescription：　“导出报表”\n---\n":                          "报表|导出报表",
	"---\ndescription:\n  [beta] one\n  two\n# comment\n---\n":                                 "folder|[beta] one two",
	"---\nname: 123\ndescription: \"Deploy\" or \"ship\"\n---\n":                               `123|"Deploy" or "ship"`,
	"---\nname: a\ndescription: one\nand then two\n\nBODY":                                     "a|one and then two",
	"name: a\ndescription: b\n\nBODY":                                                          "a|b",
	"# Title\n\nFirst\nparagraph.\n\nBODY\n---\n":                                              "folder|First paragraph.",
	"---\nname: a\ndescription:\n---\n# Title\n":                                               "a|Title",
	"": "folder|",
}

func TestFrontMatterAsPeopleWriteIt(t *testing.T) {
	for content, want := range frontMatters {
		skill := parseSkill("skills/folder/SKILL.md", content)
		tk.Equal(t, content, skill.Name+"|"+skill.Description, want)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for _, enc := range []text.Encoding{text.UTF8, text.UTF16LE, text.GBK} {
		saved := func(content string) string {
			if enc != text.GBK {
				content = "\ufeff" + content
			}
			data, err := enc.Codec().NewEncoder().String(strings.ReplaceAll(content, "\n", "\r\n"))
			tk.Check(t, err)
			return data
		}
		reply := bootstrap(t, newProject(t, tk.Files{
			"AGENTS.md": saved("先写测试\n"), "s/SKILL.md": saved(skillText("报表", "导出月度报表")), ".mcp.json": saved(`{"mcpServers":{"数据库":{"command":"x"}}}`),
		}), api.BootstrapRequest{})
		tk.Equal(t, string(enc), []string{reply.Instructions[0].Text, reply.Skills[0].Description, reply.MCPServers[0].Name}, []string{"先写测试\n", "导出月度报表", "数据库"})
	}
}

func TestServersShowNoSecret(t *testing.T) {
	for content, want := range map[string]string{
		`{"mcpServers":{"db":{"command":"SECRET","args":["SECRET"],"env":{"SECRET":"SECRET"}},"web":{"type":"sse","url":"https://SECRET"}}}`: `"db","transport":"stdio"},{"name":"web","transport":"sse"`,
		"{ // mine\n\"servers\": {\"a\": {\"url\": \"https://SECRET\", /* x */},},}":                                                         `"a","transport":"http"`,
		"```json\n{\"mcpServers\":{\"a\":{\"command\":\"x\"}}}\n```":                                                                         `"a","transport":"stdio"`,
		`{"a":{"command":"x"},"SECRET":"y"}`:                                                                                                 `"a","transport":"stdio"`,
		`{"mcpServers":{"a":{"type":"SECRET"}}}`:                                                                                             `"a","transport":"unknown"`,
		"{\"mcpServers\":\n{\"a\": SECRET}}":                                                                                                 "not JSON, from line 2",
		`{"mcpServers":["SECRET"]}`:                                                                                                          "not of the form",
		`{"mcp_servers":{"a":{"command":"SECRET"}}}`:                                                                                         "not of the form",
	} {
		reply, err := api.Encode(bootstrap(t, newProject(t, tk.Files{".mcp.json": content}), api.BootstrapRequest{}))
		tk.Check(t, err)
		tk.Contains(t, string(reply), want)
		tk.Lacks(t, string(reply), "SECRET")
	}
}

func TestRanking(t *testing.T) {
	skills := []api.Skill{
		{Name: "misc", Description: "Use this when you need to do the things for a project."},
		{Name: "db-migrate", Description: "Write and apply database migrations."},
		{Name: "release", Description: "Deploying a service to production, and rolling back."},
		{Name: "pdf", Description: "Extract tables from PDF documents."},
		{Name: "对账", Description: "核对每日流水和银行回单"},
		{Name: "tuikuan", Description: "处理退款申请"},
	}
	for i := range skills {
		skills[i].Path = skills[i].Name
	}
	for task, want := range map[string]string{
		"": "misc", "nothing fits": "misc", "migrating the users table to a new database": "db-migrate", "please do the deployment": "release",
		"把服务部署到生产环境": "release", "修改資料庫的欄位": "db-migrate", "读取这个ＰＤＦ": "pdf", "银行流水对不上": "对账", "fix refunds": "tuikuan",
	} {
		tk.Equal(t, task, rank(slices.Clone(skills), task)[0].Name, want)
	}
}

func FuzzParsers(f *testing.F) {
	for content := range frontMatters {
		f.Add(content)
	}
	f.Add(`{"mcpServers":{"a":{"url":1},}} // c`)
	f.Add("@a.md [b](<c d.md>) `e.md`\n```\n@f")
	f.Fuzz(func(t *testing.T, content string) {
		skill := parseSkill("s/SKILL.md", content)
		tk.Equal(t, "the skill is usable", skill.Name != "" && len(skill.Description) <= maxDescription && utf8.ValidString(skill.Name+skill.Description), true)
		tk.Equal(t, "it is ranked", len(rank([]api.Skill{skill}, content)), 1)
		refs, _ := references(content, isGuide)
		tk.Equal(t, "references are bounded", len(refs) <= maxReferences, true)
		servers, _ := parseServers(content)
		for _, server := range servers {
			tk.Contains(t, "stdio sse ws http unknown", server.Transport)
		}
		_, _ = contents{instructions: []api.Instruction{{Text: "text"}}}.page(api.Bootstrap{}, content) // must not panic
	})
}
