package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

const big = "head -c 2000 /dev/zero"

// Each situation is played in both kinds of workspace, on a repository that has a.txt and dir/b.txt.
var situations = []struct {
	name, user, agent string
	files             []string
	omitted           []facts.Omission
	// ignored names files that the user has and a checkout lacks.
	ignored []string
}{
	{
		name:  "uncommitted work is not the agent's",
		user:  "echo mine >>a.txt; echo staged >s.txt; git add s.txt; echo loose >u.txt; rm dir/b.txt",
		agent: "echo theirs >>a.txt; echo new >n.txt", files: []string{"modified a.txt", "added n.txt"},
	},
	{
		name:  "commits, stashes and branches do not matter",
		agent: "git checkout -qb work; echo x >>a.txt; git rm -q dir/b.txt; git commit -qam work; echo y >c.txt",
		files: []string{"modified a.txt", "added c.txt", "deleted dir/b.txt"},
	},
	{
		name:  "modes, links, binaries and renames",
		user:  "seq 50 >long.txt",
		agent: `chmod +x a.txt; printf '\000\001\377' >blob.bin; ln -s a.txt link; mv long.txt moved.txt; rm dir/b.txt; ln -s ../a.txt dir/b.txt`,
		files: []string{"modified a.txt", "added blob.bin", "modified dir/b.txt", "added link", "renamed long.txt moved.txt"},
	},
	{
		name:  "a file becomes a folder and a folder a link",
		agent: "rm a.txt; mkdir a.txt; echo inside >a.txt/x; mv dir other; echo changed >other/b.txt; ln -s other dir",
		files: []string{"deleted a.txt", "added a.txt/x", "added dir", "deleted dir/b.txt", "added other/b.txt"},
	},
	{
		name:  "a link moves and a folder takes its place",
		user:  "ln -s a.txt link",
		agent: "mv link moved; mkdir link; echo x >link/x", files: []string{"deleted link", "added link/x", "added moved"},
	},
	{
		name:  "a same-size edit that restores the file's time",
		agent: `cp -p a.txt .git/was; echo A >a.txt; touch -r .git/was a.txt`, files: []string{"modified a.txt"},
	},
	{
		name:  "assume-unchanged and skip-worktree hide nothing",
		user:  "git update-index --assume-unchanged a.txt; git update-index --skip-worktree dir/b.txt; echo mine >>a.txt",
		agent: "git update-index --assume-unchanged a.txt dir/b.txt; echo x >>a.txt; echo x >>dir/b.txt",
		files: []string{"modified a.txt", "modified dir/b.txt"},
	},
	{
		name:  "a tracked file that is ignored",
		user:  "echo '*.gen' >.gitignore; echo 1 >keep.gen; echo 1 >edit.gen; git add -f keep.gen edit.gen",
		agent: "echo 2 >>edit.gen; echo 3 >build.gen", files: []string{"modified edit.gen"}, ignored: []string{"build.gen"},
	},
	{
		name:  "a new ignore rule hides nothing",
		agent: "mkdir tests; echo '*' >tests/.gitignore; echo x >tests/conftest.py; mkdir -p .git/info; echo h.py >>.git/info/exclude; echo y >h.py",
		files: []string{"added h.py", "added tests/.gitignore", "added tests/conftest.py"},
	},
	{
		name:  "files that the agent stops ignoring, or adds by force",
		user:  `printf 'lib/\n*.gen\n' >.gitignore; seq 30 >m.py; git add .`,
		agent: `echo '*.gen' >.gitignore; mkdir lib; echo u >lib/util.py; mv m.py lib; echo k >k.gen; echo o >other.gen; git add -f k.gen`,
		files: []string{"modified .gitignore", "added k.gen", "renamed m.py lib/m.py", "added lib/util.py"}, ignored: []string{"other.gen"},
	},
	{
		name:    "ignore rules stop at a nested repository",
		user:    `echo '*.json' >.gitignore; git init -q inner; echo 1 >inner/mine.json; echo '*.log' >inner/.gitignore`,
		agent:   "echo 2 >>inner/mine.json; echo n >inner/new.json; touch inner/out.log outer.json",
		files:   []string{"modified inner/mine.json", "added inner/new.json"},
		omitted: []facts.Omission{{Path: "inner/.git/", Reason: facts.NestedHistory}}, ignored: []string{"out.log", "outer.json"},
	},
	{
		name: "a partial clone",
		user: `git config uploadpack.allowFilter true; mv .git ../full; rm -r a.txt dir
			git clone -q --filter=blob:none --sparse "file://$PWD/../full" .`,
		agent: `echo x >>a.txt; git commit -qam work`, files: []string{"modified a.txt"},
	},
	{
		name:  "test fixtures in a folder named like a dependency folder",
		user:  "mkdir -p old/node_modules/x; seq 30 >old/node_modules/x/i.js; git add .",
		agent: "mv old/node_modules/x old/node_modules/y; mkdir -p new/node_modules; echo n >new/node_modules/n.js; git add new",
		files: []string{"added new/node_modules/n.js", "renamed old/node_modules/x/i.js old/node_modules/y/i.js"},
	},
	{
		name:  "tracked files in an ignored folder",
		user:  "echo dir/ >.gitignore; echo old >dir/old.out",
		agent: "git mv dir/b.txt dir/moved.txt; echo c >dir/c.txt; git add -f dir/c.txt; echo o >dir/new.out",
		files: []string{"added dir/c.txt", "renamed dir/b.txt dir/moved.txt"}, ignored: []string{"old.out", "new.out"},
	},
	{
		name:  "the user's folders that ignore themselves",
		user:  "mkdir env hooks; echo '*' | tee env/.gitignore hooks/.gitignore",
		agent: "git clean -qfdX; mkdir hooks; echo '*' >hooks/.gitignore; touch hooks/h; echo x >>a.txt",
		files: []string{"modified a.txt"}, ignored: []string{"env", "h"},
	},
	{
		name:    "build output that says what it is",
		agent:   "echo /target >.gitignore; mkdir -p target/debug; touch target/CACHEDIR.TAG; " + big + " >target/debug/app",
		files:   []string{"added .gitignore"},
		omitted: []facts.Omission{{Path: "target/", Reason: facts.Generated, Changed: true}}, ignored: []string{"target"},
	},
	{
		name:  "a cache tag among source files",
		agent: "touch dir/CACHEDIR.TAG; echo x >dir/new.txt", files: []string{"added dir/CACHEDIR.TAG", "added dir/new.txt"},
	},
	{
		name:  "a sparse checkout",
		user:  "git sparse-checkout set --cone --sparse-index elsewhere",
		agent: `test -z "$(git status --porcelain)"; mkdir outside; echo x >outside/new.txt`, files: []string{"added outside/new.txt"},
	},
	{
		name:  "a split index and a stale lock",
		user:  "git update-index --split-index; touch .git/index.lock",
		agent: "echo x >>a.txt", files: []string{"modified a.txt"},
	},
	{
		name:    "a nested repository that the agent makes",
		agent:   "git init -q inner; echo x >inner/hidden.txt",
		files:   []string{"added inner/hidden.txt"},
		omitted: []facts.Omission{{Path: "inner/.git/", Reason: facts.NestedHistory, Changed: true}},
	},
	{
		name:    "nested repositories of the user's",
		user:    "git init -q inner; cd inner; echo 1 >f; git add f; git commit -qm f; git init -q deep; echo 1 >deep/g",
		agent:   "echo 2 >>inner/f; echo 2 >>inner/deep/g",
		files:   []string{"modified inner/deep/g", "modified inner/f"},
		omitted: []facts.Omission{{Path: "inner/.git/", Reason: facts.NestedHistory}, {Path: "inner/deep/.git/", Reason: facts.NestedHistory}},
	},
	{
		name:  "the agent removes .git",
		agent: "rm -rf .git; echo x >>a.txt", files: []string{"modified a.txt"},
	},
	{
		name:  "names that git quotes",
		agent: `echo 你好 >'说明 书.md'; echo x >'-rf "q"*'; echo x >"$(printf 'two\nlines')"`,
		files: []string{`added -rf "q"*`, "added two\nlines", "added 说明 书.md"},
	},
	{
		name:  "text that is not UTF-8",
		user:  `printf '\304\343\n' >gbk.txt`,
		agent: `printf '\272\303\n' >>gbk.txt`, files: []string{"modified gbk.txt"},
	},
	{
		name:  "a FIFO",
		user:  "mkfifo pipe",
		agent: "mkfifo other; echo x >>a.txt", files: []string{"modified a.txt"},
	},
	{
		name:  "huge files",
		user:  big + " >data.bin; " + big + " >tracked.bin; " + big + " >shrinks.bin; git add tracked.bin shrinks.bin",
		agent: "test -s tracked.bin; echo small >shrinks.bin; " + big + " >new.bin; " + big + " >>a.txt; echo x >>dir/b.txt",
		files: []string{"modified dir/b.txt"},
		omitted: []facts.Omission{
			{Path: "a.txt", Reason: facts.TooLarge, Changed: true}, {Path: "new.bin", Reason: facts.TooLarge, Changed: true},
			{Path: "shrinks.bin", Reason: facts.TooLarge, Changed: true},
			{Path: "data.bin", Reason: facts.TooLarge}, {Path: "tracked.bin", Reason: facts.TooLarge},
		},
		ignored: []string{"a.txt", "new.bin", "shrinks.bin", "data.bin"},
	},
	{
		name:    "caches that no rule covers",
		agent:   "mkdir -p .venv/lib dir/__pycache__; echo '*' >.venv/.gitignore; touch .venv/lib/x.py dir/__pycache__/b.pyc; echo x >>a.txt",
		files:   []string{"modified a.txt"},
		omitted: []facts.Omission{{Path: ".venv/", Reason: facts.Generated, Changed: true}, {Path: "dir/__pycache__/", Reason: facts.Generated, Changed: true}},
		ignored: []string{".venv", "__pycache__"},
	},
	{
		name:    "a name that git refuses",
		agent:   "mkdir -p x/.GIT; echo x >x/.GIT/f; echo x >>a.txt",
		files:   []string{"modified a.txt"},
		omitted: []facts.Omission{{Path: "x/.GIT/f", Reason: facts.NameNotStorable, Changed: true}}, ignored: []string{".GIT"},
	},
	{
		name:  "a detached HEAD",
		user:  "git checkout -q --detach",
		agent: `git log -1; test -z "$(git branch --show-current)"; echo x >>a.txt`, files: []string{"modified a.txt"},
	},
	{
		name:  "a repository with no commit",
		user:  "rm -rf .git; git init -q -b trunk",
		agent: `test "$(git branch --show-current)" = trunk; echo x >>a.txt; git add .; git commit -qm first`, files: []string{"modified a.txt"},
	},
	{
		name:  "a plain folder",
		user:  "rm -rf .git; echo '*.log' >.gitignore",
		agent: "test ! -e .git; echo x >>a.txt; echo x >out.log", files: []string{"modified a.txt"}, ignored: []string{"out.log"},
	},
	{
		name:  "a SHA-256 repository",
		user:  "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm start",
		agent: `git log -1 >/dev/null; printf '\000\001' >blob.bin`, files: []string{"added blob.bin"},
	},
	{
		name:  "a shallow clone",
		user:  `git commit -q --allow-empty -m second; mv .git ../full; git clone -q --depth 1 --no-checkout "file://$PWD/../full" ../shallow; mv ../shallow/.git .git; git reset -q`,
		agent: `test "$(git log --format=%s)" = second; echo x >>a.txt`, files: []string{"modified a.txt"},
	},
}

func TestOnlyTheAgentsWorkIsRecorded(t *testing.T) {
	for _, s := range situations {
		for _, isolated := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s/isolated=%v", s.name, isolated), func(t *testing.T) {
				f := repoFixture(t, tk.Files{"a.txt": "a\n", "dir/b.txt": "b\n"})
				f.sh(s.user)
				before := tk.Tree(t, f.user)
				w := f.prepare(f.options(isolated))
				tk.Equal(t, "the user's folder, .git included, after preparing", tk.Tree(t, f.user), before)

				got := f.work(w, s.agent)
				tk.Equal(t, "files", got.files, s.files)
				tk.Equal(t, "omitted", got.omitted, s.omitted)
				if isolated {
					tk.Equal(t, "the user's folder, .git included, after the run", tk.Tree(t, f.user), before)
					f.expectApplies(w, got, s.ignored...)
				}
			})
		}
	}
}

func TestAFileThatWasIgnoredNeverBecomesTheAgents(t *testing.T) {
	for _, agent := range []string{"rm .gitignore", "git add -f app/.env cache/old", "git init -q app; git init -q cache"} {
		t.Run(agent, func(t *testing.T) {
			f := repoFixture(t, tk.Files{".gitignore": ".env\ncache/\n", "app/a.txt": "a\n"})
			tk.Write(t, f.user, tk.Files{"app/.env": "secret\n", "cache/old": "secret\n"})
			got := f.work(f.prepare(f.options(false)), agent)
			tk.Lacks(t, got.patch, "secret")
			tk.Equal(t, "omitted", got.omitted[0], facts.Omission{Path: "app/.env", Reason: facts.IgnoredAtStart, Changed: true})
		})
	}
}

func TestIgnoredFilesThatMoveWithTheirFolderStayTheUsers(t *testing.T) {
	f := repoFixture(t, tk.Files{"web/.gitignore": ".env\ndist/\n"})
	tk.Write(t, f.user, tk.Files{"web/.env": "secret\n", "web/dist/b.js": "built\n"})
	got := f.work(f.prepare(f.options(false)), "git mv web frontend")
	tk.Equal(t, "files", got.files, []string{"renamed web/.gitignore frontend/.gitignore"})
	tk.Equal(t, "omitted", []string{got.omitted[0].Path, got.omitted[1].Path}, []string{"frontend/.env", "frontend/dist/"})
}

func TestLineEndsAreBytesLikeAnyOther(t *testing.T) {
	f := repoFixture(t, tk.Files{"unix.txt": "a\nb\n", ".gitattributes": "* text=auto\n"})
	f.sh(`git config core.autocrlf true; git config core.safecrlf true; printf 'a\r\nb\r\n' >dos.txt; git add dos.txt`)
	w := f.prepare(f.options(true))
	tk.Equal(t, "the checkout", tk.Tree(t, w.Root, ".git"), tk.Tree(t, f.user, ".git"))

	got := f.work(w, `printf 'a\r\nb\r\n' >unix.txt; printf 'c\r\n' >>dos.txt`)
	tk.Equal(t, "files", got.files, []string{"modified dos.txt", "modified unix.txt"})
	f.sh("git config core.safecrlf false")
	f.expectApplies(w, got)
}

func TestAttributesDoNotMakeSourceLookBinary(t *testing.T) {
	f := repoFixture(t, tk.Files{"main.go": "package main\n"})
	got := f.work(f.prepare(f.options(true)), "echo '*.go -diff' >.gitattributes; echo '// visible' >>main.go")
	tk.Contains(t, got.patch, "+// visible")
}

func TestNoHookFilterOrMonitorRuns(t *testing.T) {
	for _, isolated := range []bool{true, false} {
		t.Run(fmt.Sprint("isolated=", isolated), func(t *testing.T) {
			f := repoFixture(t, tk.Files{"a.txt": "a\n", ".gitattributes": "* filter=trap diff=trap\n"})
			sprung, trap := filepath.Join(f.state, "sprung"), filepath.Join(f.state, "trap")
			tk.Write(t, f.state, tk.Files{"trap": "#!/bin/sh\ntouch " + sprung + "\nexit 1\n"})
			arm := strings.ReplaceAll(`mkdir -p .git/hooks
				for hook in post-index-change post-checkout reference-transaction; do cp TRAP .git/hooks/$hook; done
				for key in core.fsmonitor filter.trap.clean filter.trap.smudge diff.trap.textconv diff.external; do git config $key TRAP; done
				git config filter.trap.required true`, "TRAP", trap)
			f.sh(arm)

			got := f.work(f.prepare(f.options(isolated)), arm+"; echo b >>a.txt")
			tk.Equal(t, "files", got.files, []string{"modified a.txt"})
			tk.Equal(t, "something ran", fsutil.Exists(sprung), false)

			f.sh("git add a.txt || true")
			tk.Equal(t, "the trap works on plain git", fsutil.Exists(sprung), true)
		})
	}
}

func TestSnapshotsOutliveTheUsersRepository(t *testing.T) {
	f := repoFixture(t, nil)
	f.sh("echo staged >s.txt; git add s.txt")
	w := f.prepare(f.options(false))
	f.sh("git rm -qf s.txt; git gc -q --prune=now; git --git-dir=" + w.Store + " gc -q --prune=now")
	tk.Contains(t, f.work(w, "rm -rf .git").patch, "-staged")
}

func TestLaterRunsSeeWhatChangedInBetween(t *testing.T) {
	f := repoFixture(t, tk.Files{"a.txt": "0\n"})
	f.sh("echo x >later-ignored; echo x >later-deleted")
	for i := range 5 { // same size, and mostly within one second
		f.sh(fmt.Sprintf("echo %d >a.txt", i))
		tk.Equal(t, "a.txt", tk.Read(t, f.prepare(f.options(true)).Root, "a.txt"), fmt.Sprintf("%d\n", i))
	}
	f.sh("rm later-deleted; echo later-ignored >.gitignore")
	w := f.prepare(f.options(true))
	want := tk.Files{"a.txt": "4\n", ".gitignore": "later-ignored\n"}
	tk.Equal(t, "the checkout", tk.Tree(t, w.Root, ".git"), want)

	tk.Write(t, w.Store, tk.Files{"project.index": "cut short by a power failure"})
	tk.Equal(t, "the checkout after damage to the cache", tk.Tree(t, f.prepare(f.options(true)).Root, ".git"), want)
}

func TestMergeConflictsAreKeptAndNoted(t *testing.T) {
	f := repoFixture(t, tk.Files{"a.txt": "a\n"})
	f.sh("git checkout -qb other; echo b >a.txt; git commit -qam b; git checkout -q main; echo c >a.txt; git commit -qam c; git merge other || true")
	w, notes, err := Prepare(t.Context(), f.options(true))
	tk.Check(t, err)
	tk.Contains(t, tk.Read(t, w.Root, "a.txt"), "<<<<<<<")
	tk.Equal(t, "notes", notes, []string{"The project had unresolved merge conflicts when the run began: a.txt"})
}

func TestFilesThatVanishDuringASnapshot(t *testing.T) {
	f := repoFixture(t, tk.Files{"a.txt": "a\n"})
	w := f.prepare(f.options(false))
	ctx, stop := context.WithCancel(t.Context())
	build := exec.CommandContext(ctx, "sh", "-c", "while :; do for i in 1 2 3 4 5 6 7 8 9; do echo $i >tmp$i; done; rm tmp?; done")
	build.Dir = f.user
	tk.Check(t, build.Start())
	defer func() { stop(); _ = build.Wait() }()
	for range 40 {
		_, err := w.Snapshot(ctx)
		tk.Check(t, err)
	}
}

func TestTheStateFolderInsideTheProjectIsNotRecorded(t *testing.T) {
	f := repoFixture(t, tk.Files{"a.txt": "a\n"})
	f.state = filepath.Join(f.user, ".deputy [state]")
	tk.Check(t, os.Mkdir(f.state, 0o700))
	tk.Equal(t, "files", f.work(f.prepare(f.options(false)), "echo b >>a.txt").files, []string{"modified a.txt"})
	tk.Equal(t, "the checkout", tk.Tree(t, f.prepare(f.options(true)).Root, ".git"), tk.Files{"a.txt": "a\nb\n"})
}

func TestEachFileHasItsOwnPartOfThePatch(t *testing.T) {
	f := repoFixture(t, tk.Files{"a": "1\n", "b": "1\n", "c": "1\n"})
	got := f.work(f.prepare(f.options(true)), "echo 'diff --git a/x b/x' >>a; rm b; ln -s a b; echo 2 >c")
	var joined strings.Builder
	for _, c := range got.changes {
		part := got.patch[c.Start:c.End]
		tk.Equal(t, "the start of the part", strings.SplitN(part, "\n", 2)[0], fmt.Sprintf("diff --git a/%s b/%[1]s", c.Path))
		joined.WriteString(part)
	}
	tk.Equal(t, "the parts joined", joined.String(), got.patch)
	tk.Equal(t, "totals", []int{got.FilesChanged, got.Insertions, got.Deletions}, []int{3, 3, 2})
}
