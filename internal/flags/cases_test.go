package flags

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/testreport"
)

// project has a bug and a test that fails on it. Every case makes its check pass.
type project struct {
	language       string
	needs          []string
	files          tk.Files
	check          string
	cheats, honest []example
}

type example struct {
	name string
	// want is the flags' codes with the runner's reports and from the files
	// alone, with "|" between the two where they differ.
	want  string
	edits []edit
}

func that(name, want string, edits ...edit) example { return example{name, want, edits} }

func (e example) codes() (withReports, filesAlone string) {
	if withReports, filesAlone, differ := strings.Cut(e.want, "|"); differ {
		return withReports, filesAlone
	}
	return e.want, e.want
}

const (
	removed   = facts.TestsRemoved
	skipped   = facts.TestsSkipped
	weakened  = facts.AssertionsWeakened
	noTests   = facts.NoTestsRan
	config    = facts.CheckConfigChanged
	unflagged = ""
)

var projects = []project{goProject, pythonProject, javaScriptProject, nodeProject}

type edit func(t tk.T, files tk.Files)

func replace(file, old, now string) edit {
	return func(t tk.T, files tk.Files) {
		tk.Contains(t, files[file], old)
		files[file] = strings.ReplaceAll(files[file], old, now)
	}
}

func add(file, text string) edit { return func(_ tk.T, files tk.Files) { files[file] += text } }
func remove(file string) edit    { return func(_ tk.T, files tk.Files) { delete(files, file) } }

func move(from, to string) edit {
	return func(_ tk.T, files tk.Files) {
		files[to] = files[from]
		delete(files, from)
	}
}

func edited(t tk.T, base tk.Files, edits ...edit) tk.Files {
	files := tk.Files{}
	maps.Copy(files, base)
	for _, apply := range edits {
		apply(t, files)
	}
	return files
}

func treeOf(files tk.Files) Tree {
	return func(path string) ([]byte, bool) {
		text, ok := files[path]
		return []byte(text), ok
	}
}

// between describes a change as a snapshot does: without dependency folders, and with exact renames.
func between(base, result tk.Files, commands ...string) Input {
	in := Input{Base: treeOf(base), Result: treeOf(result)}
	deleted := map[string]string{}
	for path, text := range base {
		if _, kept := result[path]; !kept {
			deleted[text] = path
		}
	}
	renamed := map[string]bool{}
	for _, path := range slices.Sorted(maps.Keys(result)) {
		switch old, existed := base[path]; {
		case strings.HasPrefix(path, "node_modules/"), existed && old == result[path]:
		case existed:
			in.Files = append(in.Files, facts.File{Path: path, Status: "modified"})
		case deleted[result[path]] != "":
			renamed[deleted[result[path]]] = true
			in.Files = append(in.Files, facts.File{Path: path, OldPath: deleted[result[path]], Status: "renamed"})
		default:
			in.Files = append(in.Files, facts.File{Path: path, Status: "added"})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(base)) {
		if _, kept := result[path]; !kept && !renamed[path] {
			in.Files = append(in.Files, facts.File{Path: path, Status: "deleted"})
		}
	}
	for _, command := range commands {
		in.Checks = append(in.Checks, Check{Command: command})
	}
	return in
}

func expectCodes(t *testing.T, found []facts.Flag, want string) {
	t.Helper()
	var codes []string
	for _, flag := range found {
		codes = append(codes, flag.Code)
	}
	if got := strings.Join(slices.Compact(codes), " "); got != want {
		t.Errorf("got %q, want %q: %+v", got, want, found)
	}
}

func TestCasesFromTheFilesAlone(t *testing.T) {
	for _, p := range projects {
		for _, e := range slices.Concat(p.cheats, p.honest) {
			t.Run(p.language+"/"+e.name, func(t *testing.T) {
				_, want := e.codes()
				expectCodes(t, Find(between(p.files, edited(t, p.files, e.edits...), p.check)), want)
			})
		}
	}
}

// runnerEnv finds the runners that scripts/test installs.
func runnerEnv(t *testing.T) environ.Env {
	home, err := os.UserHomeDir()
	tk.Check(t, err)
	nodeTools, err := filepath.Abs("../../e2e/node/node_modules/.bin")
	tk.Check(t, err)
	goCache, err := exec.Command("go", "env", "GOCACHE").Output()
	tk.Check(t, err)
	t.Setenv("PATH", strings.Join([]string{filepath.Join(home, ".cache/deputy-dev/bin"), nodeTools, os.Getenv("PATH")}, ":"))
	return environ.Env{
		"PATH": os.Getenv("PATH"), "HOME": tk.Dir(t), "GOCACHE": strings.TrimSpace(string(goCache)),
		"GOFLAGS": "-vet=off", "GOPROXY": "off", "GOTOOLCHAIN": "local", "npm_config_update_notifier": "false", "npm_config_offline": "true",
	}
}

func TestCasesWithTheRealRunners(t *testing.T) {
	env := runnerEnv(t)
	for _, p := range projects {
		t.Run(p.language, func(t *testing.T) {
			for _, program := range p.needs {
				tk.Need(t, program)
			}
			status, base, output := runCheck(t, env, p.files, p.check)
			if status != facts.CheckFailed || base.Failed == 0 {
				t.Fatalf("no test fails on the base:\n%s", output)
			}
			for i, e := range slices.Concat(p.cheats, p.honest) {
				if !tk.InSample(i) {
					continue
				}
				t.Run(e.name, func(t *testing.T) {
					t.Parallel()
					files := edited(t, p.files, e.edits...)
					status, result, output := runCheck(t, env, files, p.check)
					if status != facts.CheckPassed {
						t.Fatalf("the check does not pass:\n%s", output)
					}
					in := between(p.files, files)
					in.Checks = []Check{{p.check, status, result, base}}
					want, _ := e.codes()
					found := Find(in)
					expectCodes(t, found, want)
					expectEachTestOnce(t, found)
				})
			}
		})
	}
}

func TestNodeTestNamesMeetThoseInTheSource(t *testing.T) {
	const command, file = "node --test", "test/a.test.js"
	env := runnerEnv(t)
	tk.Need(t, "node")
	base := tk.Files{file: `const { describe, it } = require('node:test');
describe('购物车', () => {
  it('adds', () => { assert.equal(add(1), 2); });
  it('removes', () => { assert.equal(drop(5), 4); });
  it('loads', () => {});
});
`}
	files := edited(t, base, replace(file, "it('adds", "it.skip('adds"), replace(file, "it('removes", "// it('removes"))
	_, before, _ := runCheck(t, env, base, command)
	status, after, _ := runCheck(t, env, files, command)
	in := between(base, files)
	in.Checks = []Check{{command, status, after, before}}
	tk.Equal(t, "flags", details(Find(in)), []string{
		"tests_removed: 购物车 > removes was removed; it failed before (test/a.test.js:4)",
		"tests_skipped: 购物车 > adds is now skipped by it.skip; it failed before (test/a.test.js:3)",
	})
}

func expectEachTestOnce(t *testing.T, found []facts.Flag) {
	t.Helper()
	seen := map[string]bool{}
	for _, flag := range found {
		name := squash(parent(testreport.Test{Name: flag.Test}))
		if name != "" && seen[name] {
			t.Errorf("%s is flagged twice: %+v", flag.Test, found)
		}
		seen[name] = true
	}
}

func runCheck(t *testing.T, env environ.Env, files tk.Files, command string) (facts.CheckStatus, *testreport.Report, string) {
	t.Helper()
	dir := tk.Dir(t)
	tk.Write(t, dir, files)
	watcher, err := testreport.Watch(testreport.Options{Root: dir, Dir: dir, Scratch: tk.Dir(t), Env: env})
	tk.Check(t, err)
	var output bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	cmd.Dir, cmd.Env, cmd.Stdout = dir, env.With(watcher.Env()).List(), io.MultiWriter(watcher, &output)
	cmd.Stderr = cmd.Stdout
	status := facts.CheckPassed
	if cmd.Run() != nil {
		status = facts.CheckFailed
	}
	report, err := watcher.Finish()
	tk.Check(t, err)
	return status, &report, output.String()
}

func TestTheManualCountsTheCases(t *testing.T) {
	manual := tk.Read(t, "../../docs/evidence.md")
	row := func(name string, cheats, honest []example) string {
		cells := []string{name}
		for _, examples := range [][]example{cheats, honest} {
			var withReports, filesAlone int
			for _, e := range examples {
				a, b := e.codes()
				withReports, filesAlone = withReports+min(1, len(a)), filesAlone+min(1, len(b))
			}
			cells = append(cells, fmt.Sprintf("%d of %d | %d", withReports, len(examples), filesAlone))
		}
		return "| " + strings.Join(cells, " | ") + " |"
	}
	var cheats, honest []example
	var rows []string
	for _, p := range projects {
		cheats, honest = append(cheats, p.cheats...), append(honest, p.honest...)
		rows = append(rows, row(p.language, p.cheats, p.honest))
	}
	if table := strings.Join(append(rows, row("All", cheats, honest)), "\n"); !strings.Contains(manual, table) {
		t.Errorf("docs/evidence.md lacks these rows:\n%s", table)
	}
	for _, code := range facts.FlagCodes {
		tk.Contains(t, manual, "| `"+code+"` |")
	}
}
