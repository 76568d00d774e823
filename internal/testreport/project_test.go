package testreport

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/environ"
	tk "github.com/deputy/deputy/internal/testkit"
)

// project is a small repository in which a test runs real tools.
type project struct {
	t *testing.T
	Options
}

func newProject(t *testing.T, files tk.Files, programs ...string) *project {
	t.Helper()
	t.Parallel()
	for _, program := range programs {
		tk.Need(t, program)
	}
	root := filepath.Join(tk.Dir(t), "商店 shop")
	tk.Write(t, root, files)
	env := environ.Env{"PATH": os.Getenv("PATH"), "HOME": tk.Dir(t), "LANG": "C.UTF-8"}
	return &project{t, Options{Root: root, Dir: root, Env: env}}
}

func newNodeProject(t *testing.T, files tk.Files, program string) *project {
	t.Helper()
	modules, err := filepath.Abs("../../e2e/node/node_modules")
	tk.Check(t, err)
	p := newProject(t, files, "node", filepath.Join(modules, ".bin", program))
	// A folder of links, so that the tools' caches stay in the project.
	tk.Sh(t, p.Root, `mkdir node_modules && ln -s "`+modules+`"/* node_modules`)
	p.Env["PATH"] = filepath.Join(modules, ".bin") + ":" + p.Env["PATH"]
	p.Env["TMPDIR"], p.Env["npm_config_offline"], p.Env["npm_config_update_notifier"] = tk.Dir(t), "true", "false"
	return p
}

// outcome is what one command did.
type outcome struct {
	Report
	t      *testing.T
	output string
	exit   int
}

// run runs a command as deputy does.
func (p *project) run(command string) outcome { p.t.Helper(); return p.execute(command, true) }

// unaided runs a command that the Watcher's variables do not reach.
func (p *project) unaided(command string) outcome { p.t.Helper(); return p.execute(command, false) }

func (p *project) execute(command string, aided bool) outcome {
	p.t.Helper()
	p.Scratch = filepath.Join(tk.Dir(p.t), `a "b`)
	tk.Check(p.t, os.Mkdir(p.Scratch, 0o700))
	p.Command = command
	w, err := Watch(p.Options)
	tk.Check(p.t, err)
	cmd := exec.CommandContext(p.t.Context(), "bash", "-c", command)
	cmd.Dir, cmd.Env = p.Dir, p.Env.List()
	if aided {
		cmd.Env = p.Env.With(w.Env()).List()
	}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	p.t.Logf("$ %s\n%s", command, output)
	_, err = w.Write(output)
	tk.Check(p.t, err)
	report, err := w.Finish()
	tk.Check(p.t, err)
	tk.Lacks(p.t, fmt.Sprint(report), p.Root, "\x1b")
	return outcome{report, p.t, string(output), cmd.ProcessState.ExitCode()}
}

// is compares a report, less its messages, with its expected lines.
func (o outcome) is(want string) outcome {
	o.t.Helper()
	head := fmt.Sprintf("%s: %d passed, %d failed, %d skipped", strings.Join(o.Runners, ", "), o.Passed, o.Failed, o.Skipped)
	if o.Partial {
		head += ", partial"
	}
	got := []string{head}
	for _, test := range o.Tests {
		got = append(got, fmt.Sprintf("%s %s", test.Status, test.ID))
	}
	for _, broken := range o.Broken {
		got = append(got, strings.TrimSpace("broken "+broken.Suite))
	}
	for _, problem := range o.Problems {
		got = append(got, fmt.Sprintf("problem %s:%d", problem.File, problem.Line))
	}
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(want)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	tk.Equal(o.t, "the report", got, lines)
	return o
}

// explains checks the place and the message of the test whose ID ends as given.
func (o outcome) explains(id, place string, parts ...string) outcome {
	o.t.Helper()
	for _, test := range o.Tests {
		if strings.HasSuffix(test.ID, id) {
			tk.Equal(o.t, "the place of "+id, fmt.Sprintf("%s:%d", test.File, test.Line), place)
			tk.Contains(o.t, test.Message, parts...)
			return o
		}
	}
	o.t.Fatalf("no test %s", id)
	return o
}

func (o outcome) stoppedEarly(want bool) outcome {
	o.t.Helper()
	tk.Equal(o.t, "stopped early", o.StoppedEarly, want)
	return o
}

func (o outcome) broke(parts ...string) outcome {
	o.t.Helper()
	tk.Contains(o.t, fmt.Sprint(o.Broken), parts...)
	return o
}

func (o outcome) complains(parts ...string) {
	o.t.Helper()
	tk.Contains(o.t, fmt.Sprint(o.Problems), parts...)
}
