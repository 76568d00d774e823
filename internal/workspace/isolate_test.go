package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestACheckoutHasHistoryAndNoRemote(t *testing.T) {
	f := repoFixture(t, tk.Files{"a.txt": "a\n", "clean.txt": "c\n"})
	f.sh(`git remote add origin ../elsewhere; git tag -am v1 v1; git branch other; git config user.name 'Local "Name"'; echo mine >>a.txt; echo u >u.txt`)
	w := f.prepare(f.options(true))
	for command, want := range map[string]string{
		"git status --porcelain --branch": "## main\n M a.txt\n?? u.txt",
		"git remote":                      "",
		"git describe":                    "v1",
		"git log --format=%s other":       "start",
		"git config user.name":            `Local "Name"`,
		`basename "$PWD"; git fsck --no-progress >/dev/null`: "shop",
	} {
		tk.Equal(t, command, tk.Sh(t, w.Root, command), want)
	}
}

func TestManyCheckoutsAtOnce(t *testing.T) {
	f := repoFixture(t, tk.Files{"a.txt": "a\n"})
	trees, errs := make([]string, 16), make([]error, 16)
	var all sync.WaitGroup
	for i := range trees {
		o := f.options(true)
		all.Go(func() {
			var w *Workspace
			if w, _, errs[i] = Prepare(t.Context(), o); w != nil {
				trees[i] = w.Base.Tree
			}
		})
	}
	all.Wait()
	for i := range trees {
		tk.Check(t, errs[i])
		tk.Equal(t, "tree", trees[i], f.sh("git rev-parse HEAD^{tree}"))
	}
}

func TestPreparingAgainStartsAfresh(t *testing.T) {
	f := repoFixture(t, tk.Files{"a.txt": "a\n"})
	o := f.options(true)
	tk.Sh(t, f.prepare(o).Root, "git init -q nested; echo x >a.txt; mkdir locked; touch locked/f; chmod 500 locked; ln -s "+f.user+" link")
	tk.Equal(t, "the checkout", tk.Tree(t, f.prepare(o).Root, ".git"), tk.Files{"a.txt": "a\n"})
	tk.Equal(t, "the folder behind the link", tk.Tree(t, f.user, ".git"), tk.Files{"a.txt": "a\n"})
}

func TestAProjectInASubfolder(t *testing.T) {
	f := repoFixture(t, tk.Files{"go.mod": "module m\n", "app/a.txt": "a\n", ".gitignore": "*.log\nscratch/\n"})
	o := f.options(true)
	o.Project = filepath.Join(f.user, "app")
	w := f.prepare(o)
	tk.Equal(t, "the agent's folder", w.Dir, filepath.Join(w.Root, "app"))
	got := f.work(w, "echo x >>a.txt; echo x >>../go.mod; echo x >out.log")
	tk.Equal(t, "files", got.files, []string{"modified app/a.txt", "modified go.mod"})
	f.expectApplies(w, got, "out.log")

	f.sh("mkdir scratch; echo s >scratch/s.txt")
	o = f.options(true)
	o.Project = filepath.Join(f.user, "scratch")
	tk.Equal(t, "the checkout of an ignored folder", tk.Tree(t, f.prepare(o).Root), tk.Files{"s.txt": "s\n"})
}

func TestAHomeRepositoryIsNotPartOfAProject(t *testing.T) {
	home := tk.Dir(t)
	t.Setenv("HOME", home)
	tk.Repo(t, home, tk.Files{".bashrc": "", "notes/a.txt": ""})
	root, err := Root(filepath.Join(home, "notes"))
	tk.Check(t, err)
	tk.Equal(t, "root", root, filepath.Join(home, "notes"))
}

func TestAProjectThatIsALinkedWorktree(t *testing.T) {
	f := repoFixture(t, tk.Files{"a.txt": "a\n"})
	main := f.user
	f.sh("git worktree add -q -b feature ../linked; cd ../linked; git commit -q --allow-empty -m linked; echo mine >>a.txt")
	f.user = filepath.Join(filepath.Dir(main), "linked")
	before := tk.Tree(t, main)
	w := f.prepare(f.options(true))
	tk.Equal(t, "HEAD", tk.Sh(t, w.Root, "git branch --show-current; git log -1 --format=%s"), "feature\nlinked")
	got := f.work(w, "echo x >>a.txt; git commit -qam work")
	tk.Equal(t, "the main repository", tk.Tree(t, main), before)
	f.expectApplies(w, got)
}

func submoduleFixture(t *testing.T) *fixture {
	f := repoFixture(t, tk.Files{"a.txt": "a\n"})
	tk.Repo(t, filepath.Join(f.user, "../lib"), tk.Files{"lib.txt": "1\n"})
	f.sh(`for name in lib unused; do git -c protocol.file.allow=always submodule -q add ../lib vendor/$name; done
		git commit -qm submodules; git submodule -q deinit -f vendor/unused`)
	return f
}

func TestSubmodules(t *testing.T) {
	f := submoduleFixture(t)
	f.sh("echo mine >>vendor/lib/lib.txt; echo vendor/ >.gitignore; git add .gitignore; git commit -qm ignore")
	before := tk.Tree(t, f.user)
	w := f.prepare(f.options(true))
	tk.Equal(t, "git status", tk.Sh(t, w.Root, "git status --porcelain; git -C vendor/lib status --porcelain"), " M vendor/lib\n M lib.txt")

	got := f.work(w, "cd vendor/lib; echo theirs >>lib.txt; echo n >new.txt; git add .; git commit -qm work")
	tk.Equal(t, "files", got.files, []string{"modified vendor/lib/lib.txt", "added vendor/lib/new.txt"})
	tk.Equal(t, "omitted", got.omitted, []facts.Omission{{Path: "vendor/lib/.git/", Reason: facts.NestedHistory}, {Path: "vendor/unused/", Reason: facts.EmptySubmodule}})
	tk.Equal(t, "the user's folder", tk.Tree(t, f.user), before)
	f.expectApplies(w, got)
}

func TestASubmoduleThatTheAgentChecksOutIsNotItsWork(t *testing.T) {
	f := submoduleFixture(t)
	got := f.work(f.prepare(f.options(false)), "git -c protocol.file.allow=always submodule -q update --init vendor/unused")
	tk.Equal(t, "files", got.files, nil)
	tk.Equal(t, "omitted", got.omitted[0], facts.Omission{Path: "vendor/unused/", Reason: facts.EmptySubmodule, Changed: true})
}

func TestAnAbsoluteLinkDoesNotLeadBackToTheUsersFiles(t *testing.T) {
	f := repoFixture(t, tk.Files{"src/m": "mine\n"})
	f.sh(`ln -s "$PWD/src" current; ln -s /etc system; git add .; git commit -qm links`)
	o := f.options(true)
	got := f.work(f.prepare(o), `git checkout .; git stash; echo 1 >>current/m; test "$(readlink system)" = /etc`)
	tk.Equal(t, "files", got.files, []string{"modified src/m"})
	tk.Equal(t, "the user's file", tk.Read(t, f.user, "src/m"), "mine\n")
}

func (f *fixture) from(revision string) Options {
	o := f.options(true)
	var err error
	o.Commit, err = ResolveCommit(context.Background(), f.user, revision)
	tk.Check(f.t, err)
	return o
}

func TestStartingFromARevision(t *testing.T) {
	f := submoduleFixture(t)
	f.sh("echo later >>a.txt; git commit -qam later; echo dirty | tee -a a.txt u.txt vendor/lib/lib.txt")
	w := f.prepare(f.from("HEAD~1"))
	tk.Equal(t, "the checkout", tk.Tree(t, w.Root, ".git", ".gitmodules"), tk.Files{"a.txt": "a\n", "vendor/lib/lib.txt": "1\n"})
	tk.Equal(t, "files", f.work(w, `test -z "$(git status --porcelain)"; echo x >>a.txt`).files, []string{"modified a.txt"})

	_, err := ResolveCommit(t.Context(), f.user, "no-such-branch")
	tk.Fails(t, err, `base "no-such-branch" is not a commit`)
	_, err = ResolveCommit(t.Context(), f.state, "main")
	tk.Fails(t, err, "plain folder")
}

func TestLFS(t *testing.T) {
	tk.Need(t, "git-lfs")
	f := repoFixture(t, nil)
	f.sh(`git lfs install --local; git lfs track '*.bin'; printf 'real\000content' >small.bin; ` + big + ` >large.bin; git add .; git commit -qm lfs`)
	tk.Contains(t, f.sh("git show HEAD:small.bin"), "git-lfs")
	want := tk.Tree(t, f.user, ".git")

	tk.Equal(t, "a checkout of a revision", tk.Tree(t, f.prepare(f.from("main")).Root, ".git"), want)
	w := f.prepare(f.options(true))
	tk.Equal(t, "the checkout", tk.Tree(t, w.Root, ".git"), want)
	got := f.work(w, `test -z "$(git status --porcelain)"; printf 'more' >>small.bin`)
	tk.Equal(t, "files", got.files, []string{"modified small.bin"})

	// The patch is of the content, and git would apply it to the pointer.
	tk.Write(t, f.state, tk.Files{"patch": got.patch})
	f.sh("git --git-dir=/dev/null apply ../state/patch")
	tk.Equal(t, "the patched file", tk.Read(t, f.user, "small.bin"), "real\x00contentmore")

	f.sh("rm -rf .git/lfs/objects")
	_, _, err := Prepare(t.Context(), f.from("main"))
	tk.Fails(t, err, "cannot make the checkout", "LFS")
}

func TestWhatSetupMakesIsNotTheAgents(t *testing.T) {
	f := repoFixture(t, tk.Files{"a.txt": "a\n", "lock": "1\n"})
	w := f.prepare(f.options(true))
	tk.Sh(t, w.Root, "echo 2 >lock; echo g >generated; mkdir env; echo '*' >env/.gitignore")
	tk.Check(t, w.Rebase(t.Context()))
	tk.Equal(t, "files", f.work(w, "echo x >>a.txt; touch env/package.py").files, []string{"modified a.txt"})
}

func BenchmarkPrepare(b *testing.B) {
	for _, count := range []int{2000, 50000} {
		f := newFixture(b, b.TempDir())
		files := tk.Files{}
		for i := range count {
			files[fmt.Sprintf("d%d/f%d.txt", i/50, i)] = strings.Repeat(fmt.Sprintln("line of file", i), 100)
		}
		tk.Repo(b, f.user, files)
		prepare := func(isolated bool) *Workspace {
			o := f.options(isolated)
			o.MaxFileSize = 1 << 20
			return f.prepare(o)
		}
		measure := func(name string, step func()) {
			b.Run(fmt.Sprintf("%d files/%s", count, name), func(b *testing.B) {
				for b.Loop() {
					step()
				}
			})
		}
		measure("first snapshot", func() {
			f.state = b.TempDir()
			prepare(false)
		})
		measure("in place", func() { prepare(false) })
		measure("isolated", func() { prepare(true) })
		w := prepare(false)
		measure("result", func() { f.work(w, "echo x >>d0/f0.txt") })
	}
}
