package view

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/layer"
	"github.com/deputy/deputy/internal/workspace"
)

// Solidify turns some of the layered folders into copies. No command may be running.
func (v *View) Solidify(ctx context.Context, folders []string) error {
	for _, place := range folders {
		if fsutil.IsFolder(v.w.Root, place) { // the layer has masks for all that is left out
			if err := layer.Flatten(ctx, v.inFiles(place), v.Layers[place]); err != nil {
				return err
			}
		}
		delete(v.Layers, place)
	}
	return v.store()
}

// Disturbed names a folder below the view that the user has written to since it was made, or returns "".
// A command may then have taken the user's new products for those of the view's files.
func (v *View) Disturbed() string {
	watched := slices.Sorted(maps.Values(v.Layers))
	for _, c := range v.caches(v.options.Env) {
		if c.isBuild && c.tenure == layered {
			watched = append(watched, c.Path)
		}
	}
	for _, folder := range watched {
		if len(workspace.WrittenIn(filepath.Dir(folder), filepath.Base(folder), v.madeAt, workspace.IsScratch)) > 0 {
			return folder
		}
	}
	return ""
}

// below returns where the folder beneath a layer has a place, or "" if that is in no layer.
func (v *View) below(place string) string {
	for folder, below := range v.Layers {
		if fsutil.Within(folder, place) {
			return below + strings.TrimPrefix(place, folder)
		}
	}
	return ""
}

// ShowsFromBelow reports whether a file is among those that commands see through a layer.
func (v *View) ShowsFromBelow(place string) bool {
	return v.below(place) != "" && fsutil.Exists(v.below(place))
}

// Files returns the files of a new view as its commands will see them, less some folders.
func (v *View) Files(without ...string) fs.FS { return merged{v, without} }

type merged struct {
	*View
	without []string
}

// find returns the path of a name, in the checkout or below it.
func (m merged) find(name string) string {
	own := m.inFiles(name)
	info, err := os.Lstat(own)
	switch {
	case slices.ContainsFunc(m.without, func(folder string) bool { return fsutil.Within(folder, name) }):
		return ""
	case err == nil && layer.IsWhiteout(info), err != nil && fsutil.BehindLink(m.w.Root, name) && m.below(name) != "":
		return ""
	case err == nil:
		return own
	}
	return cmp.Or(m.below(name), own)
}

func (m merged) Open(name string) (fs.File, error) {
	return os.OpenFile(m.find(name), os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may be a FIFO
}

func (m merged) Stat(name string) (fs.FileInfo, error) { return os.Stat(m.find(name)) }

func (m merged) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(m.find(name))
	if err != nil || m.below(name) == "" {
		return entries, err
	}
	more, _ := os.ReadDir(m.below(name)) // it may be new
	entries = append(entries, more...)
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(a.Name(), b.Name()) })
	entries = slices.CompactFunc(entries, func(a, b fs.DirEntry) bool { return a.Name() == b.Name() })
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return m.find(path.Join(name, entry.Name())) == "" }), nil
}
