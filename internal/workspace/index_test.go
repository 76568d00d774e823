package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestATruncatedIndexIsRebuilt(t *testing.T) {
	f := repoFixture(t, tk.Files{"a.txt": "a\n"})
	w := f.prepare(f.options(false))
	whole := tk.Read(t, w.index())
	for size := 0; size < len(whole); size += 11 {
		tk.Write(t, w.Scratch, tk.Files{"index": whole[:size]})
		tk.Equal(t, "the changes", f.work(w, "true").files, nil)

		tk.Check(t, os.Remove(filepath.Join(w.Store, "project.index"))) // it is a link to another run's index
		tk.Write(t, w.Store, tk.Files{"project.index": whole[:size]})
		tk.Equal(t, "the next run's base", f.prepare(f.options(false)).Base.Tree, w.Base.Tree)
	}
}

func TestASoundIndexIsKept(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		f := newFixture(t, tk.Dir(t))
		f.sh("git init -q --object-format=" + format + "; echo a >a.txt")
		w := f.prepare(f.options(false))
		tk.Check(t, removeDamagedIndex(w.index()))
		tk.Equal(t, "the index of a "+format+" repository is there", fsutil.Exists(w.index()), true)
	}
}
