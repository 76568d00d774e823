package workspace

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"HOME": "/nonexistent", "XDG_CONFIG_HOME": "", "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": "/dev/null"} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	// Each case runs git dozens of times. Pass -rapid.checks and -rapid.seed to search further.
	if err := flag.CommandLine.Parse([]string{"-rapid.checks=25", "-rapid.seed=1"}); err != nil {
		panic(err)
	}
	flag.Parse()
	os.Exit(m.Run())
}

const sizeLimit = 1000

// fixture is a user's folder and deputy's state beside it.
type fixture struct {
	t     tk.T
	user  string
	state string
	runs  int
}

func newFixture(t tk.T, dir string) *fixture {
	f := &fixture{t: t, user: filepath.Join(dir, "shop"), state: filepath.Join(dir, "state")}
	tk.Check(t, os.MkdirAll(f.user, 0o755))
	return f
}

func repoFixture(t *testing.T, files tk.Files) *fixture {
	t.Parallel()
	f := newFixture(t, tk.Dir(t))
	tk.Repo(t, f.user, files)
	return f
}

func (f *fixture) sh(script string) string {
	f.t.Helper()
	return tk.Sh(f.t, f.user, script)
}

func (f *fixture) options(isolated bool) Options {
	f.runs++
	o := Options{
		Project: f.user, Stores: filepath.Join(f.state, "snapshots"), Scratch: filepath.Join(f.state, fmt.Sprint("scratch", f.runs)),
		Private: f.state, MaxFileSize: sizeLimit,
	}
	if isolated {
		o.Into = filepath.Join(f.state, fmt.Sprint("workspace", f.runs))
	}
	return o
}

func (f *fixture) prepare(o Options) *Workspace {
	f.t.Helper()
	w, _, err := Prepare(context.Background(), o)
	tk.Check(f.t, err)
	return w
}

type outcome struct {
	facts.Changes
	changes []round.Change
	files   []string // "modified a.txt"
	patch   string
	omitted []facts.Omission
}

// work runs a script as the agent and returns what deputy records.
func (f *fixture) work(w *Workspace, script string) outcome {
	f.t.Helper()
	tk.Sh(f.t, w.Dir, script)
	result, err := w.Snapshot(context.Background())
	tk.Check(f.t, err)
	var patch bytes.Buffer
	total, changes, err := w.Diff(context.Background(), w.Base.Tree, result.Tree, &patch)
	tk.Check(f.t, err)
	o := outcome{Changes: total, changes: changes, patch: patch.String(), omitted: w.Omitted(result)}
	for _, c := range changes {
		o.files = append(o.files, strings.Join(strings.Fields(c.Status+" "+c.OldPath), " ")+" "+c.Path)
	}
	return o
}

// expectApplies checks that git applies the patch in the user's folder, making it like the workspace.
func (f *fixture) expectApplies(w *Workspace, o outcome, except ...string) {
	f.t.Helper()
	tk.Write(f.t, f.state, tk.Files{"patch": o.patch})
	f.sh("git apply --whitespace=nowarn " + filepath.Join(f.state, "patch"))
	except = append(except, ".git")
	tk.Equal(f.t, "the user's files after git apply", tk.Tree(f.t, f.user, except...), tk.Tree(f.t, w.Root, except...))
}
