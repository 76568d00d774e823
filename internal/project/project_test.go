package project

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/files"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

func newProject(t *testing.T, content tk.Files) Project {
	t.Helper()
	dir := filepath.Join(tk.Dir(t), "shop")
	tk.Repo(t, dir, content)
	return Project{ID: "shop", Root: files.Root{Dir: dir}}
}

func bootstrap(t tk.T, p Project, req api.BootstrapRequest) api.Bootstrap {
	t.Helper()
	reply, err := p.Bootstrap(context.Background(), req)
	tk.Check(t, err)
	tk.Equal(t, "the reply fits", api.Size(reply) <= api.MaxReply, true)
	return reply
}

func each[T any](items []T, name func(T) string) (names []string) {
	for _, item := range items {
		names = append(names, name(item))
	}
	return names
}

func skillPath(s api.Skill) string { return s.Path }

func skillText(name, description string) string {
	return "---\nname: " + name + "\ndescription: " + description + "\n---\nBODY\n"
}

func manySkills(n int) tk.Files {
	skills := tk.Files{}
	for i := range n {
		name := fmt.Sprintf("service-helper-%03d", i)
		skills["tools/agent-skills/"+name+"/SKILL.md"] = skillText(name, strings.Repeat("Helps with one of the internal services. ", 6))
	}
	return skills
}

func TestInstructionsAreFollowedOnceEach(t *testing.T) {
	p := newProject(t, tk.Files{
		"AGENTS.md": "Read @docs/a.md, [style](docs/my%20style.md#top) and `docs/c.md`. 另见@docs/规范.md的内容。Mail me@docs/no.md.\n" +
			"```\n@docs/no.md\n```\n@.env @../outside.md [r](README.md) [s](s/SKILL.md) `main.go` [out](out.md)\n",
		"docs/a.md": "a @../AGENTS.md @b.txt", "docs/b.txt": "b @a.md", "docs/my style.md": "style", "docs/c.md": "c", "docs/规范.md": "规范", "docs/no.md": "no",
		".env": "SECRET", "../outside.md": "SECRET", "README.md": "readme", "s/SKILL.md": "skill", "main.go": "go",
		"web/agent.md": "web", "web/CLAUDE.md": "web\r\n", "web/app/CLAUDE.md": "app", "api/AGENTS.md": "api",
	})
	tk.Sh(t, p.Root.Dir, "ln -s AGENTS.md CLAUDE.md; ln -s ../outside.md out.md; mkfifo AGENT.md")
	reply := bootstrap(t, p, api.BootstrapRequest{Path: "web/app/new.ts"})
	tk.Equal(t, "instructions", each(reply.Instructions, func(i api.Instruction) string { return i.Path }),
		[]string{"AGENTS.md", "web/agent.md", "web/app/CLAUDE.md", "docs/a.md", "docs/my style.md", "docs/c.md", "docs/规范.md", "docs/b.txt"})
	tk.Contains(t, strings.Join(reply.Notes, "\n"), "AGENT.md was skipped", "FIFO")
	_, err := p.Bootstrap(t.Context(), api.BootstrapRequest{Path: "../x"})
	tk.Fails(t, err, "forbidden")
}

func TestSkillsAreFoundWhereTheyAreKept(t *testing.T) {
	p := newProject(t, tk.Files{
		".gitignore": ".claude/\n.agents/skills/\nbuild/\n", ".claude/skills/a/SKILL.md": skillText("a", "a"), ".agents/skills/b/SKILL.md": skillText("b", "b"),
		"tools/agent-skills/vendor/skill.md": skillText("c", "c"), "z/copy/SKILL.md": skillText("a", "a"), "broken/SKILL.md": "\x00\x00\x00\x00",
		"node_modules/m/SKILL.md": "m", "vendor/m/SKILL.md": "v", "build/SKILL.md": "built", ".claude/worktrees/w/SKILL.md": "w",
		"../lib/plain/SKILL.md": skillText("plain", "p"), "../lib/notes.txt": "", "../lib/plain/ref/a.md": "ref",
		"../far/linked/SKILL.md": skillText("linked", "l"), "../far/stowed/SKILL.md": skillText("stowed", "s"),
	})
	home := filepath.Dir(p.Root.Dir)
	tk.Sh(t, home, "ln -s lib skills; cd lib; ln -s ../far/linked; ln -s . loop; mkdir stowed; ln -s ../../far/stowed/SKILL.md stowed/; ln -s ../../far plain/out; mkfifo fifo")
	p.Skills.Folders = []string{home + "/skills", home + "/missing"}
	reply := bootstrap(t, p, api.BootstrapRequest{})
	tk.Equal(t, "skills", each(reply.Skills, skillPath), []string{
		".agents/skills/b/SKILL.md", ".claude/skills/a/SKILL.md", "tools/agent-skills/vendor/skill.md",
		home + "/skills/linked/SKILL.md", home + "/skills/plain/SKILL.md", home + "/skills/stowed/SKILL.md",
	})
	tk.Contains(t, strings.Join(reply.Notes, "\n"), "broken/SKILL.md was skipped", "missing")

	for name, readable := range map[string]bool{
		"linked/SKILL.md": true, "stowed/SKILL.md": true, "plain/ref/a.md": true, "plain": true,
		"notes.txt": false, "plain/../notes.txt": false, "plain/out/linked/SKILL.md": false, "": false, "fifo/x": false, "../far/linked/SKILL.md": false,
	} {
		shelf, ok := p.Skills.Find(home + "/skills/" + name)
		if ok {
			_, err := shelf.Root.Read(t.Context(), api.ReadFileRequest{Path: shelf.Rest}, api.FilePage{})
			ok = err == nil
		}
		tk.Equal(t, name+" can be read", ok, readable)
	}
}

func TestThreeHundredSkillsFitTheFirstReply(t *testing.T) {
	content := manySkills(299)
	content["tools/agent-skills/zz/SKILL.md"], content["AGENTS.md"] = skillText("zz", "Write database migrations."), strings.Repeat("A rule.\n", 300)
	p := newProject(t, content)
	req := api.BootstrapRequest{Task: "给订单表做数据库迁移"}
	first := bootstrap(t, p, req)
	tk.Equal(t, "the best skill", first.Skills[0].Name, "zz")
	tk.Equal(t, "instructions", first.Instructions, []api.Instruction{{Path: "AGENTS.md", Text: content["AGENTS.md"]}})
	named := each(first.Skills, skillPath)
	for _, group := range first.OtherSkills {
		named = append(named, each(group.Names, func(name string) string { return strings.Replace(group.Path, "*", name, 1) })...)
	}
	tk.Equal(t, "skills named", slices.Sorted(slices.Values(named)), slices.Sorted(maps.Keys(content))[1:])
	tk.Equal(t, "skill_count", first.SkillCount, 300)

	req.Cursor = first.NextCursor
	tk.Equal(t, "the second page's overview", bootstrap(t, p, req).Overview, nil)
	tk.Write(t, p.Root.Dir, tk.Files{"AGENTS.md": "changed"})
	_, err := p.Bootstrap(t.Context(), req)
	tk.Fails(t, err, "stale")
}

func TestNamesThatDoNotFitComeOnTheNextPage(t *testing.T) {
	p := newProject(t, manySkills(300))
	for _, size := range []int{10 << 10, 60 << 10} {
		rules := strings.Repeat("A rule of thumb\n", size/16)
		tk.Write(t, p.Root.Dir, tk.Files{"AGENTS.md": rules})
		first := bootstrap(t, p, api.BootstrapRequest{})
		if size < api.MaxReply {
			tk.Equal(t, "instructions", first.Instructions, []api.Instruction{{Path: "AGENTS.md", Text: rules}})
			tk.Equal(t, "the first page has many names", len(first.OtherSkills) == 1 && len(first.OtherSkills[0].Names) > 100, true)
			tk.Contains(t, first.Next, "names of the other skills")
		}
		names := each(first.Skills, func(s api.Skill) string { return s.Name })
		for _, group := range append(first.OtherSkills, bootstrap(t, p, api.BootstrapRequest{Cursor: first.NextCursor}).OtherSkills...) {
			names = append(names, group.Names...)
		}
		tk.Equal(t, "names, and different ones", []int{len(names), len(slices.Compact(slices.Sorted(slices.Values(names))))}, []int{300, 300})
	}
}

func TestOnlyCandidatesCountTowardTheLimitOfReferences(t *testing.T) {
	var spans, guides string
	for i := range maxReferences {
		spans, guides = spans+fmt.Sprintf("`f%d()` ", i), guides+fmt.Sprintf("`g%d.md` ", i)
	}
	p := newProject(t, tk.Files{"AGENTS.md": spans + "@docs/rules.md", "docs/rules.md": guides + "@late.md"})
	reply := bootstrap(t, p, api.BootstrapRequest{})
	tk.Equal(t, "instructions", len(reply.Instructions), 2)
	tk.Contains(t, strings.Join(reply.Notes, "\n"), "first 200 files that docs/rules.md points to")
}

func TestImportsThatFailLeaveANote(t *testing.T) {
	p := newProject(t, tk.Files{
		"AGENTS.md": "@docs/gone.md @.env @../outside.md @~/mine.md\n@someone @john.doe @scope/package @/components/ui `absent.md` 见@./规范.md的内容",
		".env":      "SECRET", "规范.md": "规范",
	})
	notes := bootstrap(t, p, api.BootstrapRequest{}).Notes
	tk.Equal(t, "notes", each(notes, func(note string) string { return strings.Fields(note)[0] }), []string{"@docs/gone.md", "@.env", "@../outside.md", "@~/mine.md"})
	tk.Contains(t, strings.Join(notes, "\n"), "in AGENTS.md was skipped", "no such file", "is hidden", "is outside")
}

func TestAFIFONamedGitignoreDelaysOnlyTheStatus(t *testing.T) {
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = time.Second
	p := newProject(t, tk.Files{"AGENTS.md": "rule"})
	tk.Sh(t, p.Root.Dir, "mkfifo .gitignore")
	ctx, cancel := context.WithTimeout(t.Context(), tk.Patience)
	defer cancel()
	reply, err := p.Bootstrap(ctx, api.BootstrapRequest{})
	tk.Check(t, err)
	tk.Equal(t, "instructions", reply.Instructions, []api.Instruction{{Path: "AGENTS.md", Text: "rule"}})
}

func TestSkillsInOrAroundAWithheldProjectAreOutOfReach(t *testing.T) {
	p := newProject(t, tk.Files{
		"../other/SKILL.md": skillText("same", "s"), "../other/in/SKILL.md": skillText("in", "i"), "../other/stow/SKILL.md": skillText("stow", "s"),
		"../lib/around/SKILL.md": skillText("around", "a"), "../lib/around/app/f": "", "../lib/free/SKILL.md": skillText("free", "f"),
	})
	home := filepath.Dir(p.Root.Dir)
	tk.Sh(t, home, "ln -s other alias; cd lib; ln -s ../other same; ln -s ../other/in; mkdir stow; ln -s ../../other/stow/SKILL.md stow/")
	p.Skills = Library{Folders: []string{home + "/lib"}}
	tk.Equal(t, "skills with nothing withheld", bootstrap(t, p, api.BootstrapRequest{}).SkillCount, 5)
	p.Skills.Withheld = []string{home + "/alias", home + "/lib/around/app"}
	reply := bootstrap(t, p, api.BootstrapRequest{})
	tk.Equal(t, "skills and notes", append(each(reply.Skills, skillPath), reply.Notes...), []string{home + "/lib/free/SKILL.md"})
	for _, name := range []string{"same", "same/in", "in", "stow", "around", "free"} {
		_, found := p.Skills.Find(home + "/lib/" + name + "/SKILL.md")
		tk.Equal(t, name+" is found", found, name == "free")
	}
}

func TestPagesJoinToTheWhole(t *testing.T) {
	words := func(t *rapid.T, counts ...int) string {
		return strings.Repeat(rapid.SampledFrom([]string{"规则", "rule\n", `"<`}).Draw(t, "unit"), rapid.SampledFrom(counts).Draw(t, "count"))
	}
	rapid.Check(t, func(t *rapid.T) {
		var want, got contents
		for i := range rapid.IntRange(0, 4).Draw(t, "files") {
			want.instructions = append(want.instructions, api.Instruction{Path: fmt.Sprint(i), Text: words(t, 1, 900, 2500, 9000)})
		}
		for i := range rapid.SampledFrom([]int{0, 3, 60}).Draw(t, "skills") {
			want.skills = append(want.skills, api.Skill{Path: fmt.Sprint("s/", i, "/SKILL.md"), Description: words(t, 1, 50)})
		}
		frame := api.Bootstrap{Overview: &api.Overview{Branch: words(t, 1, 900)}}
		for cursor := ""; ; frame.Overview = nil {
			page, err := want.page(frame, cursor)
			tk.Check(t, err)
			tk.Equal(t, "the page fits", api.Size(page) <= api.MaxReply, true)
			tk.Equal(t, "the best skills come first", cursor != "" || len(page.Skills) >= min(bestSkills, len(want.skills)), true)
			for _, part := range page.Instructions {
				if n := len(got.instructions); n > 0 && got.instructions[n-1].Continues {
					part.Text, got.instructions = got.instructions[n-1].Text+part.Text, got.instructions[:n-1]
				}
				got.instructions = append(got.instructions, part)
			}
			if got.skills, cursor = append(got.skills, page.Skills...), page.NextCursor; !page.More {
				break
			}
		}
		tk.Equal(t, "instructions", got.instructions, want.instructions)
		tk.Equal(t, "skills", got.skills, want.skills)
	})
}

func TestTheFirstReplyFitsWhenEverythingIsLarge(t *testing.T) {
	content, long := manySkills(20), strings.Repeat("长", 60)
	content["AGENTS.md"] = strings.Repeat("规则", 100000)
	p := newProject(t, content)
	var servers []string
	for i := range 100 {
		name := fmt.Sprint(long, i)
		tk.Write(t, p.Root.Dir, tk.Files{name + "/SKILL.md": "\x00\x00"})
		servers, p.Checks = append(servers, `"`+name+`":{}`), append(p.Checks, name)
		p.OpenRuns = append(p.OpenRuns, api.ListedRun{Identity: api.Identity{Title: name}})
	}
	tk.Write(t, p.Root.Dir, tk.Files{".mcp.json": `{"mcpServers":{` + strings.Join(servers, ",") + "}}"})
	reply := bootstrap(t, p, api.BootstrapRequest{})
	tk.Equal(t, "counts", []int{reply.DirtyCount, reply.OpenRunCount, len(reply.Skills)}, []int{100, 100, bestSkills})
	tk.Equal(t, "the instructions have room", len(reply.Instructions[0].Text) > 4<<10, true)
}

func TestStatusRunsNothingAndWritesNothing(t *testing.T) {
	p := newProject(t, tk.Files{"web/same": "same", "web/changed": "a", "other": "o", ".gitattributes": "* filter=f"})
	dir := p.Root.Dir
	tk.Write(t, dir, tk.Files{"../spy": "#!/bin/sh\ntouch " + dir + "/../ran\n", "web/changed": "b", "web/新/f": "", "web/.env": "", "web/state/db": "", "other": "x"})
	tk.Sh(t, dir, `for key in filter.f.clean filter.f.process core.fsmonitor; do git config $key $PWD/../spy; done; git config filter.f.required true
		mkdir .git/hooks; cp ../spy .git/hooks/post-index-change; touch -t 200001010000 web/same`)
	index := tk.Read(t, dir, ".git/index")
	p.Root = files.Root{Dir: dir + "/web", Top: dir, Private: []string{dir + "/web/state"}}
	reply := bootstrap(t, p, api.BootstrapRequest{})
	tk.Equal(t, "status", append(reply.Dirty, reply.Branch), []string{"changed", "新/", "main"})
	tk.Equal(t, "a program ran", fsutil.Exists(dir+"/../ran"), false)
	tk.Equal(t, "the index", tk.Read(t, dir, ".git/index"), index)

	tk.Write(t, dir, tk.Files{".git/HEAD": tk.Read(t, dir, ".git/refs/heads/main")})
	tk.Contains(t, bootstrap(t, p, api.BootstrapRequest{}).Branch, "detached")
	tk.Check(t, os.RemoveAll(dir+"/.git"))
	tk.Equal(t, "notes", bootstrap(t, p, api.BootstrapRequest{}).Notes, []string{"The project is not a git repository."})
}

func TestStackAndChecks(t *testing.T) {
	for _, c := range []struct {
		content             tk.Files
		path, stack, checks string
	}{
		{tk.Files{"go.mod": "", ".deputy.yaml": "checks: [go test ./...]", "Makefile": "lint := x\n.PHONY: check\nall test: a\n"}, "", "Go", "go test ./...!, make test, go vet ./..."},
		{tk.Files{"pnpm-lock.yaml": "", "my app/package.json": `{"scripts":{"test":"t","lint":"l --fix","build":"b"},"devDependencies":{"vue":"3"}}`},
			"my app/x.ts", "Node.js pnpm Vue", "cd './my app' && pnpm test, cd './my app' && pnpm run build"},
		{tk.Files{"package.json": `{"packageManager":"yarn@4","scripts":{"test":"echo no test specified","lint":"l"}}`}, "", "Node.js yarn", "yarn run lint"},
		{tk.Files{"pyproject.toml": "[tool.ruff]\n[tool.pytest]", "uv.lock": ""}, "", "Python uv", "uv run pytest, uv run ruff check ."},
		{tk.Files{"a/Cargo.toml": "", "b/pom.xml": "", "b/mvnw": ""}, "", "Rust Maven", "cd ./a && cargo test, cd ./b && ./mvnw test"},
		{tk.Files{"package.json": "{", ".deputy.yaml": "chekcs: [x]"}, "", "Node.js npm", ""},
	} {
		p := newProject(t, c.content)
		p.Checks = []string{"own"}
		reply := bootstrap(t, p, api.BootstrapRequest{Path: c.path})
		tk.Equal(t, "stack", strings.Join(reply.Stack, " "), c.stack)
		checks := each(reply.SuggestedChecks, func(check api.SuggestedCheck) string {
			return check.Command + map[bool]string{true: "!"}[check.AlwaysRun]
		})
		tk.Equal(t, "checks", strings.Join(checks, ", "), strings.TrimSuffix("own!, "+c.checks, ", "))
	}
}

func BenchmarkBootstrap(b *testing.B) {
	dir, content := b.TempDir(), manySkills(300)
	for i := range 50000 {
		content[fmt.Sprintf("pkg%d/sub%d/file%d.go", i/1000, i/25, i)] = "package p\n"
	}
	tk.Write(b, dir, content)
	tk.Sh(b, dir, "git init -q && git add -A && git -c gc.auto=0 commit -qm start && git status")
	for b.Loop() {
		bootstrap(b, Project{Root: files.Root{Dir: dir}}, api.BootstrapRequest{Task: "给内部服务写测试"})
	}
}
