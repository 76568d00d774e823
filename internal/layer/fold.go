package layer

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/fsutil"
)

// Fold moves a layer into the one beneath it, so that the one then shows what both did. That one is
// the folder place in root, and lies on the folders below. Folders that are replaced end up beside upper.
//
// Commands may be at work in root, so Fold goes from one open folder to the next and follows no link.
func Fold(upper, root, place string, below []string) error {
	target, err := openFolder(unix.AT_FDCWD, root)
	for name := range strings.SplitSeq(place, "/") {
		if err != nil {
			break
		}
		outer := target
		target, err = openFolder(int(outer.Fd()), name)
		outer.Close()
	}
	if err != nil {
		return err
	}
	defer target.Close()
	if err := os.Chmod(upper, open); err != nil {
		return err
	}
	return folding{rubbish: filepath.Dir(upper)}.folder(upper, target, below)
}

// open is added to the mode of a read-only folder, as in Go's module cache, which can be neither moved nor filled.
const open = 0o700

type folding struct{ rubbish string }

func openFolder(parent int, name string) (*os.File, error) {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (f folding) folder(upper string, target *os.File, below []string) error {
	entries, err := os.ReadDir(upper)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if err := f.entry(filepath.Join(upper, entry.Name()), info, target, having(below, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// having returns the entry of a name in each of the folders that has one.
func having(folders []string, name string) (entries []string) {
	for _, folder := range folders {
		if entry := filepath.Join(folder, name); fsutil.Exists(entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (f folding) entry(from string, info fs.FileInfo, target *os.File, below []string) error {
	if info.IsDir() {
		return f.subfolder(from, info, target, below)
	}
	if _, err := f.clear(target, info.Name()); err != nil {
		return err
	}
	// In a folder that no other layer has, overlayfs would list a whiteout as a file.
	if IsWhiteout(info) && len(below) == 0 {
		return nil
	}
	return moveInto(target, from)
}

func (f folding) subfolder(from string, info fs.FileInfo, target *os.File, below []string) error {
	if err := os.Chmod(from, info.Mode()|open); err != nil {
		return err
	}
	if existing, err := openFolder(int(target.Fd()), info.Name()); err == nil {
		defer existing.Close()
		if err := setMode(existing, info.Mode()|open); err != nil {
			return err
		}
		if !isOpaque(from) {
			if _, err := unix.Fgetxattr(int(existing.Fd()), opaqueAttribute, make([]byte, 1)); err == nil {
				below = nil
			}
			return errors.Join(f.folder(from, existing, below), setMode(existing, info.Mode()))
		}
	}
	replaces, err := f.clear(target, info.Name())
	if err == nil && replaces && len(below) > 0 { // what it replaces had hidden them
		err = setOpaque(from)
	}
	if err != nil {
		return err
	}
	moved, err := os.Open(from)
	if err != nil {
		return err
	}
	defer moved.Close()
	return errors.Join(moveInto(target, from), moved.Chmod(info.Mode()))
}

// setMode leaves alone a folder that has the mode, which would otherwise pass for changed.
func setMode(folder *os.File, mode fs.FileMode) error {
	if info, err := folder.Stat(); err != nil || info.Mode() == mode {
		return err
	}
	return folder.Chmod(mode)
}

// clear takes an entry out of target, if there is one.
func (f folding) clear(target *os.File, name string) (wasThere bool, err error) {
	err = unix.Unlinkat(int(target.Fd()), name, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil {
		return true, nil
	}
	bin, err := os.MkdirTemp(f.rubbish, "replaced-") // it is a folder
	if err != nil {
		return true, err
	}
	return true, os.NewSyscallError("rename", unix.Renameat(int(target.Fd()), name, unix.AT_FDCWD, filepath.Join(bin, name)))
}

func moveInto(target *os.File, from string) error {
	return os.NewSyscallError("rename", unix.Renameat(unix.AT_FDCWD, from, int(target.Fd()), filepath.Base(from)))
}

// Subtract deletes from a layer its whiteouts, and the files that another folder has too.
func Subtract(dir, other string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if err := os.Chmod(dir, info.Mode()|0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		mine, theirs := filepath.Join(dir, entry.Name()), filepath.Join(other, entry.Name())
		switch {
		case !fsutil.Exists(theirs) && entry.Type()&fs.ModeCharDevice == 0:
		case entry.IsDir():
			err = errors.Join(err, Subtract(mine, theirs))
			_ = unix.Rmdir(mine) // unless something is left in it
		default:
			err = errors.Join(err, os.Remove(mine))
		}
	}
	return errors.Join(err, os.Chmod(dir, info.Mode()))
}
