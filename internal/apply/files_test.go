package apply

import (
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deputy/deputy/internal/git"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/trees"
)

func TestMain(m *testing.M) {
	// Each case runs git dozens of times. Pass -rapid.checks and -rapid.seed to search further.
	if err := flag.CommandLine.Parse([]string{"-rapid.checks=30", "-rapid.seed=1"}); err != nil {
		panic(err)
	}
	flag.Parse()
	os.Exit(m.Run())
}

var ctx = context.Background()

// fixture is the user's folder, the agent's copy of it, and the change between the two.
type fixture struct {
	Files
	t      tk.T
	agent  string
	change Swap
}

func newFixture(t tk.T, parent, start, work string) *fixture {
	dir, err := os.MkdirTemp(parent, "")
	tk.Check(t, err)
	f := &fixture{t: t, agent: filepath.Join(dir, "agent"), Files: Files{
		Root: filepath.Join(dir, "user"), MaxFileSize: 1000, Store: trees.Store{Git: git.Git{GitDir: filepath.Join(dir, "store"), NoUserConfig: true}},
	}}
	tk.Sh(t, dir, "git init -q --bare store; mkdir user; cd user\n"+start+"\ncp -a . ../agent")
	const snapshot = "\nexport GIT_DIR=../store GIT_WORK_TREE=. GIT_INDEX_FILE=../index; rm -f ../index; git add -A; git write-tree"
	f.change = Swap{Before: tk.Sh(t, f.agent, snapshot), After: tk.Sh(t, f.agent, work+snapshot)}
	return f
}

func (f *fixture) files() tk.Files { return tk.Tree(f.t, f.Root) }

func (f *fixture) apply(change Swap) Swap {
	f.t.Helper()
	plan, err := f.Plan(ctx, change)
	tk.Check(f.t, err)
	tk.Check(f.t, plan.Write(ctx))
	return plan.Swap
}

// crashAfter writes only the first steps of the change, as a killed daemon would.
func (f *fixture) crashAfter(pick func(steps int) int) (swap Swap, done int) {
	plan, err := f.Plan(ctx, f.change)
	tk.Check(f.t, err)
	tk.Check(f.t, plan.stage(ctx))
	root, err := os.OpenRoot(f.Root)
	tk.Check(f.t, err)
	defer func() { tk.Check(f.t, root.Close()) }()
	steps := plan.steps(root)
	done = pick(len(steps))
	for _, step := range steps[:done] {
		tk.Check(f.t, step())
	}
	return plan.Swap, done
}

func edits(least int) *rapid.Generator[string] {
	edit := rapid.Custom(func(t *rapid.T) string {
		name := rapid.SampledFrom([]string{"a", "b", "a/b", "a/c", "a/b/c", "b/文 件", "c.txt"}).Draw(t, "name")
		action := rapid.SampledFrom([]string{
			`seq 30 >"$f"`, `seq 30 >"$f"`, `echo last >>"$f"`, `sed -i.x 1s/^/first/ "$f"; rm "$f.x"`, `printf '\000\377' >"$f"`, `: >"$f"`,
			`chmod +x "$f"`, `rm -r "$f"`, `rm -rf "$f"; ln -s /nowhere/at/all "$f"`, `mv "$f" moved`, `rm -rf "$f"; mkdir "$f"`,
		}).Draw(t, "action")
		return `(f='` + name + `'; mkdir -p "$(dirname "$f")"; ` + action + `) >/dev/null 2>&1 || true`
	})
	return rapid.Map(rapid.SliceOfN(edit, least, least+8), func(edits []string) string { return strings.Join(edits, "\n") })
}

func TestApplyGivesTheResultAndUndoTheOriginal(t *testing.T) {
	t.Parallel()
	parent := tk.Dir(t)
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, parent, edits(4).Draw(t, "start"), edits(2).Draw(t, "work"))
		original := f.files()
		swap := f.apply(f.change)
		tk.Equal(t, "the files", f.files(), tk.Tree(t, f.agent))
		f.apply(swap.Reversed())
		tk.Equal(t, "the files after the undo", f.files(), original)
	})
}

func TestWithTheUsersEditsApplyIsAllOrNothingAndCanBeUndone(t *testing.T) {
	t.Parallel()
	parent := tk.Dir(t)
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, parent, edits(4).Draw(t, "start"), edits(1).Draw(t, "work"))
		base, result := f.files(), tk.Tree(t, f.agent)
		tk.Sh(t, f.Root, edits(0).Draw(t, "meanwhile"))
		mine := f.files()
		if _, err := f.Plan(ctx, f.change); !errors.As(err, new(*ConflictError)) {
			swap := f.apply(f.change)
			merged := f.files()
			for path, content := range mine {
				_, known := base[path]
				if _, touched := result[path]; known == touched && base[path] == result[path] {
					tk.Equal(t, "the user's "+path, merged[path], content)
				}
			}
			f.apply(swap.Reversed())
		}
		tk.Equal(t, "the files", f.files(), mine)
	})
}

func TestACrashAtAnyStepEndsInAllOrNothing(t *testing.T) {
	t.Parallel()
	parent := tk.Dir(t)
	rapid.Check(t, func(t *rapid.T) {
		f := newFixture(t, parent, edits(4).Draw(t, "start"), edits(4).Draw(t, "work"))
		want := f.files()
		swap, done := f.crashAfter(func(steps int) int { return rapid.IntRange(0, steps).Draw(t, "steps done") })
		finished, stuck, err := f.Recover(ctx, swap)
		tk.Check(t, err)
		if done > 0 {
			want = tk.Tree(t, f.agent)
		}
		tk.Equal(t, "finished", finished, done > 0)
		tk.Equal(t, "stuck", stuck, nil)
		tk.Equal(t, "the files", f.files(), want)
	})
}

func TestACrashIsTakenBackIfTheUserGotInTheWay(t *testing.T) {
	t.Parallel()
	f := newFixture(t, tk.Dir(t), "echo old | tee a b c d", "echo new | tee b c d >/dev/null; mv a z")
	swap, _ := f.crashAfter(func(int) int { return 3 })
	tk.Write(t, f.Root, tk.Files{"c": "mine\n", "d": "mine\n"})
	finished, stuck, err := f.Recover(ctx, swap)
	tk.Check(t, err)
	tk.Equal(t, "finished", finished, false)
	tk.Equal(t, "stuck", stuck, []string{"c", "d"})
	tk.Equal(t, "the files", f.files(), tk.Files{"a": "old\n", "b": "old\n", "c": "mine\n", "d": "mine\n"})
}

func TestMerges(t *testing.T) {
	t.Parallel()
	const start = `printf '1\n2\n3\n4\n5\n6\n7\n8\n9\n' >f; mkdir d; echo x >d/x; printf '\000a' >bin; touch empty`
	for name, c := range map[string]struct{ work, meanwhile, check, want string }{
		"a rename takes the user's edit along": {"mv f g", "echo mine >>f", "ls; tail -1 g", "bin d empty g mine"},
		"mode and content":                     {"chmod +x f", "echo mine >>f", "test -x f; tail -1 f", "mine"},
		"the same edit on both sides":          {"echo same >>f", "echo same >>f", "tail -2 f", "9 same"},
		"private permissions":                  {"echo more >>f; chmod +x f", "chmod 600 f", "ls -l f | cut -c-10", "-rwx------"},
		"an emptied folder":                    {"rm d/x", "", "ls", "bin empty f"},
		"a folder with the user's file":        {"rm d/x", "touch d/mine", "ls d", "mine"},
		"the same line":                        {"echo theirs >>f", "echo mine >>f", "", "conflict f"},
		"deleted, and edited":                  {"rm f", "echo mine >>f", "", "conflict f"},
		"edited, and deleted":                  {"echo theirs >>f", "rm f", "", "conflict f"},
		"renamed, and deleted":                 {"mv f g", "rm f", "", "conflict f"},
		"renamed onto the user's file":         {"mv f g", "echo mine >g", "", "conflict g"},
		"binary":                               {"printf b >>bin", "printf c >>bin", "", "conflict bin"},
		"a file in place of a used folder":     {"rm -r d; echo file >d", "touch d/mine", "", "conflict d"},
		"a folder that became a link":          {"echo y >d/y", "mv d ../outside; ln -s ../outside d", "", "conflict d/y"},
		"a file too large to keep":             {"echo new >big", "seq 1000 >big", "", "conflict big"},
		"an empty file is no rename":           {"rm empty; touch unrelated", "echo mine >empty", "", "conflict empty"},
		"renamed, and grown too large":         {"mv f g", "seq 1000 >f", "", "conflict f"},
		"a FIFO":                               {"echo new >pipe", "mkfifo pipe", "", "conflict pipe"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, tk.Dir(t), start, c.work)
			tk.Sh(t, f.Root, c.meanwhile)
			if _, err := f.Plan(ctx, f.change); c.check == "" {
				conflict, _ := errors.AsType[*ConflictError](err)
				tk.Equal(t, "the error", conflict, &ConflictError{strings.Fields(c.want)[1:]})
				return
			}
			f.apply(f.change)
			tk.Equal(t, c.check, strings.Join(strings.Fields(tk.Sh(t, f.Root, c.check)), " "), c.want)
		})
	}
}

func TestUndoRestoresWhatATreeCannotHold(t *testing.T) {
	t.Parallel()
	f := newFixture(t, tk.Dir(t), "echo secret >key; chmod 600 key; mkdir uploads", "rm key; mkdir uploads/new; echo x >uploads/new/x")
	f.apply(f.apply(f.change).Reversed())
	tk.Equal(t, "permissions", tk.Sh(t, f.Root, "ls -l key | cut -c-10"), "-rw-------")
	tk.Equal(t, "folders", tk.Sh(t, f.Root, "find * -type d"), "uploads")
}

func TestAnEditAfterThePlanIsNotOverwritten(t *testing.T) {
	t.Parallel()
	f := newFixture(t, tk.Dir(t), "echo old | tee a b", "echo new | tee a b c >/dev/null")
	plan, err := f.Plan(ctx, f.change)
	tk.Check(t, err)
	tk.Write(t, f.Root, tk.Files{"b": "just saved\n", "c": "just made\n"})
	tk.Fails(t, plan.Write(ctx), `["b" "c"]`)
	tk.Equal(t, "the files", f.files(), tk.Files{"a": "old\n", "b": "just saved\n", "c": "just made\n"})
}
