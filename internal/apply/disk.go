package apply

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/trees"
)

// disk is what lies at the paths of some edits, and in their way. It is read
// directly: a snapshot would not show an ignored file.
type disk struct {
	entries trees.Entries
	infos   map[string]fs.FileInfo // nil where there was nothing
}

func (f Files) readDisk(ctx context.Context, edits []trees.Edit) (disk, error) {
	d := disk{entries: trees.Entries{}, infos: map[string]fs.FileInfo{}}
	touched := map[string]bool{}
	for _, edit := range edits {
		touched[edit.OldPath], touched[edit.Path] = true, true
	}
	var files []string
	for _, path := range slices.Sorted(maps.Keys(touched)) {
		at, info, err := d.walkTo(f.Root, path)
		switch {
		case err != nil:
			return d, err
		case info == nil:
		case at != path:
			d.entries[at] = trees.Obstacle // unless it is touched too, and read below
		case info.IsDir():
			if other := otherFileIn(f.Root, path, touched); other != "" {
				d.entries[other] = trees.Obstacle
			}
		case info.Mode()&fs.ModeSymlink != 0,
			info.Mode().IsRegular() && info.Size() <= f.MaxFileSize && unix.Access(filepath.Join(f.Root, path), unix.R_OK) == nil:
			files = append(files, path)
		default:
			d.entries[path] = trees.Obstacle
		}
	}
	tree, err := f.Store.WithFiles(ctx, "", f.Root, d.withoutAliases(f.Root, files))
	if err != nil {
		return d, err
	}
	read, err := f.Store.Entries(ctx, tree)
	maps.Copy(d.entries, read)
	return d, err
}

// walkTo looks at a path without following a link. It stops early at anything that is no folder.
func (d disk) walkTo(root, path string) (at string, info fs.FileInfo, err error) {
	for place := range fsutil.FoldersAround(path + "/") {
		at = strings.TrimSuffix(place, "/")
		var seen bool
		if info, seen = d.infos[at]; !seen {
			if info, err = lstat(filepath.Join(root, at)); err != nil {
				return at, nil, err
			}
			d.infos[at] = info
		}
		if info == nil || !info.IsDir() {
			break
		}
	}
	return at, info, nil
}

// withoutAliases drops a name that finds a file only because the file system ignores case.
func (d disk) withoutAliases(root string, files []string) []string {
	spellings := map[string]int{}
	for _, file := range files {
		spellings[strings.ToLower(file)]++
	}
	return slices.DeleteFunc(files, func(file string) bool {
		if spellings[strings.ToLower(file)] == 1 {
			return false
		}
		dir, name := filepath.Split(filepath.Join(root, file))
		entries, err := os.ReadDir(dir)
		return err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	})
}

// lstat returns nil if there is nothing at path.
func lstat(path string) (fs.FileInfo, error) {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return info, err
}

// otherFileIn returns a file below dir that no edit touches, or "".
func otherFileIn(root, dir string, touched map[string]bool) (other string) {
	_ = filepath.WalkDir(filepath.Join(root, dir), func(full string, entry fs.DirEntry, err error) error {
		if path, _ := filepath.Rel(root, full); err != nil || (!entry.IsDir() && !touched[path]) {
			other = path + "/?" // below dir even if dir itself is what cannot be read
			return fs.SkipAll
		}
		return nil
	})
	return other
}

// emptyFolderAround returns the innermost folder on the way to a path, if it is empty.
func (d disk) emptyFolderAround(root, file string) (dir string, empty bool) {
	dir = d.folderAround(file)
	f, err := os.Open(filepath.Join(root, dir))
	if err != nil {
		return dir, false
	}
	defer f.Close()
	_, err = f.Readdirnames(1)
	return dir, errors.Is(err, io.EOF)
}

// folderAround returns the innermost folder that was found on the way to a path.
func (d disk) folderAround(file string) string {
	dir := filepath.Dir(file)
	for dir != "." && (d.infos[dir] == nil || !d.infos[dir].IsDir()) {
		dir = filepath.Dir(dir)
	}
	return dir
}

// changedSince returns the paths that are no longer as they were read.
func (d disk) changedSince(root string, paths []string) (changed []string) {
	now := disk{infos: map[string]fs.FileInfo{}}
	for _, path := range paths {
		_, before, _ := d.walkTo(root, path)
		_, after, err := now.walkTo(root, path)
		if err != nil || (before == nil) != (after == nil) || (before != nil && !sameState(before, after)) {
			changed = append(changed, path)
		}
	}
	return changed
}

func sameState(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Mode() == b.Mode() && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
