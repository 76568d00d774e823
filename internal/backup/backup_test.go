package backup

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/home"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestALinkedFolderIsKeptWhateverItsTargetIsNamed(t *testing.T) {
	dir := tk.Dir(t)
	h := home.At(filepath.Join(dir, "state"))
	tk.Write(t, dir, tk.Files{"state/config.yaml": "", "disk/.snapshots/shop/HEAD": "kept", "disk/.snapshots/shop/index": "a cache"})
	tk.Check(t, os.Symlink(filepath.Join(dir, "disk/.snapshots"), h.Snapshots()))

	var archive bytes.Buffer
	tk.Check(t, Write(t.Context(), &archive, h, strings.NewReader("database")))
	tk.Write(t, dir, tk.Files{"backup.tar.gz": archive.String()})
	tk.Equal(t, "entries", strings.Fields(tk.Sh(t, dir, "tar -tzf backup.tar.gz")),
		[]string{"deputy.db", "config.yaml", "snapshots/", "snapshots/shop/", "snapshots/shop/HEAD"})
}
