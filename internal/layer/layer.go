// Package layer works on folders that lie on top of each other, as overlayfs shows them.
//
// A layer holds what differs from those below it. A whiteout in it hides their entry of that name,
// and an opaque folder hides what they have inside.
package layer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// opaqueAttribute is the one that overlayfs reads when it is mounted with userxattr.
const opaqueAttribute = "user.overlay.opaque"

// IsWhiteout reports whether an entry stands for a deletion.
func IsWhiteout(info fs.FileInfo) bool {
	stat, known := info.Sys().(*syscall.Stat_t)
	return known && info.Mode()&fs.ModeCharDevice != 0 && stat.Rdev == 0
}

// Mask hides what lower layers have at a path. Whatever this layer has there stays.
func Mask(path string) error {
	info, err := os.Lstat(path)
	if err == nil && info.IsDir() {
		return setOpaque(path)
	}
	if err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.NewSyscallError("mknod", unix.Mknod(path, unix.S_IFCHR, 0))
}

// Possible reports whether a folder's file system can hold a layer. It leaves the folder opaque.
func Possible(dir string) bool { return setOpaque(dir) == nil }

func setOpaque(dir string) error {
	return os.NewSyscallError("setxattr", unix.Lsetxattr(dir, opaqueAttribute, []byte("y"), 0))
}

func isOpaque(dir string) bool {
	value := make([]byte, 1)
	n, err := unix.Lgetxattr(dir, opaqueAttribute, value)
	return err == nil && n == 1 && value[0] == 'y'
}

// Unmask takes away the whiteout at a path, if there is one. With asFolder, an empty folder takes its place.
func Unmask(path string, asFolder bool) error {
	if info, err := os.Lstat(path); err != nil || !IsWhiteout(info) {
		return nil //nolint:nilerr // nothing is masked
	}
	if err := os.Remove(path); err != nil || !asFolder {
		return err
	}
	return errors.Join(os.Mkdir(path, 0o755), setOpaque(path))
}
