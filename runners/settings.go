package runners

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/deputy/deputy/internal/fsutil"
)

const maxSettings = 4 << 20

// readSettings returns a file of a CLI's settings, or nothing: each is optional, and the CLI
// reports one that is broken. An agent may have left a FIFO or a link to a device there.
func readSettings(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxSettings))
	return bytes.TrimPrefix(content, []byte("\ufeff"))
}

func (req Request) onDisk(path string) string {
	if req.OnDisk == nil {
		return path
	}
	return req.OnDisk(path)
}

// foldersUpToRepository returns the working directory and the folders above it, as far as the top of its repository or else the root.
func (req Request) foldersUpToRepository() (folders []string, inRepository bool) {
	for dir := req.Dir; ; dir = filepath.Dir(dir) {
		folders = append(folders, dir)
		if inRepository = fsutil.Exists(req.onDisk(filepath.Join(dir, ".git"))); inRepository || dir == filepath.Dir(dir) {
			return folders, inRepository
		}
	}
}
