package layer

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/fsutil"
)

// Filter reports whether an entry is to be left out, with all that is in it.
type Filter func(path string, info fs.FileInfo) bool

// Nothing is the Filter that leaves nothing out.
func Nothing(string, fs.FileInfo) bool { return false }

// Copy puts a file, link or folder beneath what is at to already: whatever that has or hides stays so.
// Times and permissions are kept. What cannot be read, or goes away meanwhile, is passed over.
func Copy(ctx context.Context, from, to string, leaveOut Filter) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	info, err := os.Lstat(from)
	if err != nil || IsWhiteout(info) || leaveOut(from, info) {
		return unlessOutOfReach(err)
	}
	existing, err := os.Lstat(to)
	switch exists := err == nil; {
	case exists && info.IsDir() && existing.IsDir() && !isOpaque(to):
		return copyFolder(ctx, from, to, existing, leaveOut)
	case exists:
		return nil
	case info.IsDir():
		if err := os.Mkdir(to, 0o700); err != nil {
			return err
		}
		return copyFolder(ctx, from, to, info, leaveOut)
	case info.Mode().IsRegular():
		return unlessOutOfReach(fsutil.CopyFile(from, to))
	case info.Mode()&fs.ModeSymlink != 0:
		return unlessOutOfReach(copyLink(from, to, info))
	}
	return nil // a socket or a pipe
}

// copyFolder leaves to with the permissions and time of like.
func copyFolder(ctx context.Context, from, to string, like fs.FileInfo, leaveOut Filter) error {
	if err := os.Chmod(to, like.Mode()|0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(from)
	if err := unlessOutOfReach(err); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := Copy(ctx, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), leaveOut); err != nil {
			return err
		}
	}
	return errors.Join(os.Chtimes(to, like.ModTime(), like.ModTime()), os.Chmod(to, like.Mode()|0o500))
}

func copyLink(from, to string, info fs.FileInfo) error {
	destination, err := os.Readlink(from)
	if err != nil {
		return err
	}
	if err := os.Symlink(destination, to); err != nil {
		return err
	}
	modified := unix.NsecToTimeval(info.ModTime().UnixNano())
	return unix.Lutimes(to, []unix.Timeval{modified, modified})
}

func unlessOutOfReach(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

// Flatten makes a layer an ordinary folder that shows what it did on top of below.
func Flatten(ctx context.Context, dir, below string) error {
	if err := Copy(ctx, below, dir, Nothing); err != nil {
		return err
	}
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeCharDevice != 0 {
			err = os.Remove(path)
		}
		return unlessOutOfReach(err)
	})
}

// Size is how much there is to copy.
type Size struct{ Entries, Bytes int64 }

// Exceeds reports whether s is over a limit in either respect.
func (s Size) Exceeds(limit Size) bool { return s.Entries > limit.Entries || s.Bytes > limit.Bytes }

// Less returns what is left of s after some of it is used.
func (s Size) Less(used Size) Size { return Size{s.Entries - used.Entries, s.Bytes - used.Bytes} }

// Measure returns the size of a file or folder. It stops counting once that exceeds limit.
func Measure(path string, limit Size) (size Size) {
	info, err := os.Lstat(path)
	if err != nil {
		return size
	}
	if !info.IsDir() {
		return Size{1, info.Size()}
	}
	size.Entries = 1
	dir, err := os.Open(path)
	if err != nil {
		return size
	}
	defer dir.Close()
	// Not all names, of which there may be millions. What cannot be read would not be copied.
	names, _ := dir.Readdirnames(int(limit.Entries) + 1)
	if count := int64(len(names)); count > limit.Entries {
		return Size{Entries: count}
	}
	for _, name := range names {
		if size.Exceeds(limit) {
			break
		}
		inner := Measure(filepath.Join(path, name), limit.Less(size))
		size = Size{size.Entries + inner.Entries, size.Bytes + inner.Bytes}
	}
	return size
}
