package fsutil

import (
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Within reports whether path is dir or lies below it. Both must be clean and absolute.
func Within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// RealPath returns a path without its links, or as it is if it leads nowhere.
func RealPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// CopyFile copies a regular file with its permissions and modification time, as a clone where there are clones.
func CopyFile(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	// Removing first keeps the write from going through a link at the target.
	if err := RemoveFile(to); err != nil {
		return err
	}
	if !copiesByCloning && Clone(from, to) == nil { // which keeps permissions and times
		return nil
	}
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err := errors.Join(err, out.Close()); err != nil {
		return err
	}
	return os.Chtimes(to, info.ModTime(), info.ModTime())
}

// RemoveFile deletes a file if there is one.
func RemoveFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// RemoveTree deletes a folder without following links. Unlike os.RemoveAll it
// also deletes read-only folders, such as those of Go's module cache.
func RemoveTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll below reports what this could not mend
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// FoldersAround yields "a/" and "a/b/" for "a/b/c".
func FoldersAround(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := 0; ; {
			slash := strings.IndexByte(file[end:], '/')
			if end += slash + 1; slash < 0 || !yield(file[:end]) {
				return
			}
		}
	}
}

// BehindLink reports whether one of the folders on the way from root to file is a link, or no folder at all.
func BehindLink(root, file string) bool {
	for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(root, dir)); err == nil && !info.IsDir() {
			return true
		}
	}
	return false
}

// IsFolder reports whether there is a folder at a path below root, with no link on the way.
func IsFolder(root, place string) bool {
	info, err := os.Lstat(filepath.Join(root, place))
	return err == nil && info.IsDir() && !BehindLink(root, place)
}
