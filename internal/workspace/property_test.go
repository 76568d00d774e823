package workspace

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deputy/deputy/internal/git"
	tk "github.com/deputy/deputy/internal/testkit"
)

func scratchFixture(t *rapid.T, parent string) *fixture {
	dir, err := os.MkdirTemp(parent, "")
	tk.Check(t, err)
	return newFixture(t, dir)
}

// The flattened rules must mean what git takes the separate files to mean.
func TestFlattenedIgnoreRulesAgreeWithGit(t *testing.T) {
	t.Parallel()
	dirs := []string{"", "a", "a/b", "a/b/a", "[x]*", "[x]*/b", "#c", "b"}
	pattern := rapid.Custom(func(t *rapid.T) string {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "part") }
		return pick("", "", "!", "#") + pick("", "", "/", "**/", "a/", "b/", "*/") + pick("a", "b", "*", "**", "*.o", "f*", "f.?", `\#c`, "") + pick("", "", "/", "/**", " ", "/ ", "\r")
	})
	parent := tk.Dir(t)
	rapid.Check(t, func(t *rapid.T) {
		f := scratchFixture(t, parent)
		files := tk.Files{}
		for _, dir := range dirs {
			files[path.Join(dir, "f.o")], files[path.Join(dir, "g.c")] = "", ""
			files[path.Join(dir, ".gitignore")] = strings.Join(rapid.SliceOfN(pattern, 0, 3).Draw(t, "rules of "+dir), "\n")
		}
		tk.Write(t, f.user, files)
		want := git.Records(f.sh("git init -q --template=; git ls-files -z --others --exclude-standard"))

		w := f.prepare(f.options(false))
		found, err := w.listUnder(t.Context(), "", w.Repos[""].TreeRules, nil)
		tk.Check(t, err)
		tk.Equal(t, "the files under the flattened rules", found.files, want)
		tk.Equal(t, "the files of the base", git.Records(f.sh("git --git-dir="+w.Store+" ls-tree -rz --name-only "+w.Base.Tree)), want)
	})
}

func TestThePatchTurnsTheUsersFilesIntoTheResult(t *testing.T) {
	t.Parallel()
	name := rapid.SampledFrom([]string{"a", "b", "a/b", "a/c", "b/文 件", "c.txt"})
	edit := rapid.Custom(func(t *rapid.T) string {
		action := rapid.SampledFrom([]string{
			`seq 30 >"$f"`, `echo more >>"$f"`, `printf 'no newline' >"$f"`, `printf 'x\r\n' >>"$f"`, `printf '\000\377' >"$f"`, `: >"$f"`,
			`chmod +x "$f"`, `rm -r "$f"`, `rm -rf "$f"; ln -s /nowhere/at/all "$f"`, `mv "$f" moved`, `rm -rf "$f"; mkdir "$f"`, `git add -A; git commit -qm x`,
		}).Draw(t, "action")
		return `(f='` + name.Draw(t, "name") + `'; mkdir -p "$(dirname "$f")"; ` + action + `) >/dev/null 2>&1 || true`
	})
	script := rapid.Map(rapid.SliceOfN(edit, 3, 12), func(edits []string) string { return strings.Join(edits, "\n") })
	parent := tk.Dir(t)
	rapid.Check(t, func(t *rapid.T) {
		f := scratchFixture(t, parent)
		tk.Repo(t, f.user, nil)
		f.sh(script.Draw(t, "user"))
		f.sh("find . -depth -type d -empty ! -path './.git/*' -delete") // git cannot hold those
		w := f.prepare(f.options(true))
		tk.Equal(t, "the checkout", tk.Tree(t, w.Root, ".git"), tk.Tree(t, f.user, ".git"))
		f.expectApplies(w, f.work(w, "echo always >z\n"+script.Draw(t, "agent")))
	})
}

func FuzzDiffOutput(f *testing.F) {
	f.Add(":100644 100644 a b R100\x00old\x00new\x001\t2\t\x00old\x00new\x00", "diff --git a/x b/x\n+diff --git \ndiff --git a/y b/y\n", 5)
	f.Fuzz(func(t *testing.T, raw, patch string, split int) {
		records := git.Records(raw)
		if changes := parseChanges(records); len(changes) > len(records) {
			t.Fatalf("%d changes from %d records", len(changes), len(records))
		}
		var whole, pieces sectionFinder
		_, _ = whole.Write([]byte(patch))
		for piece := range slices.Chunk([]byte(patch), max(split, 1)) {
			_, _ = pieces.Write(piece)
		}
		tk.Equal(t, "sections", pieces.starts, whole.starts)
	})
}
