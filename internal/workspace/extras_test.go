package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	tk "github.com/deputy/deputy/internal/testkit"
)

func TestExtrasAreWhatNoSnapshotHolds(t *testing.T) {
	f := repoFixture(t, tk.Files{".gitignore": "dist/\n*.log\nbuild/\n", "src/a.txt": "a\n"})
	tk.Write(t, f.user, tk.Files{
		"dist/app.js": "", "src/x.log": "", "new.txt": "", "build/tracked": "", "build/out/o": "", "node_modules/unignored/i.js": "",
		"env/.gitignore": "*\n", "env/lib/x.py": "", "src/.cache/.gitignore": "*\n", "src/.cache/entry": "",
	})
	f.sh("git add -f build/tracked")
	want := []string{"build/out/", "dist/", "env/", "node_modules/", "src/.cache/", "src/x.log"}
	for _, o := range []Options{f.options(false), f.options(true), f.from("main")} {
		extras, err := f.prepare(o).Extras(t.Context())
		tk.Check(t, err)
		tk.Equal(t, "extras", extras, want)
	}
}

func TestAFileKeepsTheUsersTimeOnlyIfItIsTheSame(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		f := newFixture(t, tk.Dir(t))
		tk.Write(t, f.user, tk.Files{"same": "1", "by the agent": "1", "by the user": "1", "built otherwise": "1", "名字/同": "1"})
		f.sh("git init -q --object-format=" + format + "; git add .; git commit -qm start; touch -t 202001010000 * */*")
		written := time.Now()
		tk.Eventually(t, "the files are older than the clock's lag", func() bool { return time.Since(written) > 2*clockLag })
		w := f.prepare(f.options(true))
		result := f.work(w, "echo 2 >'by the agent'")
		f.sh("echo 2 >'by the user'; touch -t 202001010000 'by the user'")

		replica, err := w.Replicate(t.Context(), result.Tree, f.state+"/replica", f.state+"/index", func(ctx context.Context, c *Workspace) error {
			return c.SetTimes(ctx, w.Base.Tree, []string{"built otherwise"})
		})
		tk.Check(t, err)
		tk.Equal(t, "the old files", tk.Sh(t, replica.Root, "find * -type f -mtime +1 | sort"), "same\n名字/同")
		stale, err := replica.git().List(t.Context(), "diff-files", "-z", "--name-only")
		tk.Check(t, err)
		tk.Equal(t, "what git would read again", stale, nil)
		tk.Equal(t, "what the checkout's own git would", tk.Sh(t, replica.Root, "git diff-files --name-only; git fsck --no-dangling 2>&1"), "by the agent")
		tk.Check(t, removeDamagedIndex(replica.index()))
		tk.Equal(t, "a later edit", f.work(replica, "test -e "+replica.index()+"; echo 2 >same").files, []string{"modified same"})
	}
}

func FuzzParseIndex(f *testing.F) {
	dir := f.TempDir()
	tk.Repo(f, dir, tk.Files{"a": "", "folder/longer name": ""})
	content, err := os.ReadFile(filepath.Join(dir, ".git/index"))
	tk.Check(f, err)
	f.Add(content)
	f.Fuzz(func(t *testing.T, content []byte) {
		if index, err := parseIndex(slices.Clone(content), 20); err == nil {
			tk.Equal(t, "all but the checksum", index.sealed()[:len(content)-20], content[:len(content)-20])
		}
	})
}

func TestACheckoutHasRemoteTrackingBranches(t *testing.T) {
	f := repoFixture(t, tk.Files{"a.txt": "a\n"})
	f.sh("git update-ref refs/remotes/origin/main HEAD; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main")
	w := f.prepare(f.options(true))
	tk.Equal(t, "the default branch", tk.Sh(t, w.Root, "git rev-parse --abbrev-ref origin/HEAD; git log --format=%s origin/main"), "origin/main\nstart")
}
