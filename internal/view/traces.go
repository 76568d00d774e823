package view

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/layer"
	"github.com/deputy/deputy/internal/workspace"
)

// Traces are what agents in place have done to the user's ignored files. A view gets those
// files as they were before, or else not at all. A nil Traces has none.
type Traces struct {
	// Root is the user's folder.
	Root   string
	Writes workspace.Writes
	// Originals is a folder with the earlier content, as far as that was small.
	Originals string
}

func (t *Traces) wrote(place string, info fs.FileInfo) bool {
	return t != nil && t.Writes.Has(t.Root, place, info)
}

// writtenIn returns the paths that agents wrote inside a folder.
func (t *Traces) writtenIn(folder string) (paths []string) {
	if t == nil {
		return nil
	}
	for place := range t.Writes {
		file := filepath.Join(t.Root, place)
		if !fsutil.Within(folder, file) {
			continue
		}
		if info, err := os.Lstat(file); err == nil && t.wrote(strings.TrimSuffix(place, "/"), info) {
			paths = append(paths, file)
		}
	}
	return paths
}

// SaveOriginals copies the user's small ignored files, before an agent works among them.
// Those that the owner has named are among them only withSecrets.
func (v *View) SaveOriginals(ctx context.Context, t *Traces, withSecrets bool) error {
	extras, err := v.w.Extras(ctx)
	if err != nil {
		return err
	}
	sieve, _ := v.newSieve(t) // the checks report a mistake in the copy setting
	if !withSecrets {
		sieve.owners = nil
	}
	room := layer.Size{Entries: 5 * smallOutput.Entries, Bytes: 5 * smallOutput.Bytes}
	for _, place := range extras {
		from, to := filepath.Join(v.w.Source, place), filepath.Join(t.Originals, place)
		limit := limitOfCopy(from)
		size := layer.Measure(from, limit)
		if size.Exceeds(limit) || size.Exceeds(room) || filepath.Base(place) == "__pycache__" {
			continue
		}
		room = room.Less(size)
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		if err := layer.Copy(ctx, from, to, sieve.leavesOut); err != nil {
			return err
		}
	}
	return nil
}

// Prune drops the originals of the files that agents have neither written nor deleted.
func (t *Traces) Prune() error {
	_, err := t.prune(".")
	return err
}

func (t *Traces) prune(place string) (needed bool, err error) {
	saved := filepath.Join(t.Originals, place)
	if !fsutil.Exists(saved) {
		return false, nil
	}
	now, err := os.Lstat(filepath.Join(t.Root, place))
	if err != nil || t.wrote(place, now) {
		return true, nil //nolint:nilerr // it was deleted
	}
	if fsutil.IsFolder(t.Originals, place) {
		_ = os.Chmod(saved, now.Mode()|0o700) // the user's may be read-only; deleting in it reports a failure
		entries, _ := os.ReadDir(saved)       // likewise
		for _, entry := range entries {
			inner, failure := t.prune(filepath.Join(place, entry.Name()))
			needed, err = needed || inner, errors.Join(err, failure)
		}
	}
	if needed || err != nil {
		return needed, err
	}
	return false, fsutil.RemoveTree(saved)
}

// restore puts the originals into a checkout, unless the user has changed those files since.
func (t *Traces) restore(ctx context.Context, checkout string) error {
	if t == nil {
		return nil
	}
	if err := t.Prune(); err != nil {
		return err
	}
	return layer.Copy(ctx, t.Originals, checkout, layer.Nothing)
}

// Linked returns the files that agents have edited and that have other names too, as a package has in its installer's cache.
func (t *Traces) Linked() (places []string) {
	for place := range t.Writes {
		var stat unix.Stat_t
		isLinked := unix.Lstat(filepath.Join(t.Root, place), &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFREG && stat.Nlink > 1
		if isLinked && inDependencies(t.Root, place) && !workspace.InScratch(place) {
			places = append(places, place)
		}
	}
	slices.Sort(places)
	return places
}

func inDependencies(root, place string) bool {
	return slices.ContainsFunc(slices.Collect(fsutil.FoldersAround(place)), func(folder string) bool {
		return workspace.HoldsDependencies(filepath.Join(root, folder))
	})
}

// Tainted returns the dependency folders of a kind in which an agent has changed something that the view
// could not restore, and that an install would.
func (v *View) Tainted() (folders []string) {
	t := v.options.Agents
	if t == nil || len(t.Linked()) > 0 { // which the cache would bring back
		return nil
	}
	kinds := map[string]bool{}
	for _, folder := range v.Dependencies {
		if !workspace.IsVendored(folder) && t.changed(folder) && isLarge(filepath.Join(t.Root, folder)) {
			kinds[filepath.Base(folder)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(v.Dependencies), func(folder string) bool { return !kinds[filepath.Base(folder)] })
}

func (t *Traces) changed(folder string) bool {
	for place := range t.Writes {
		if strings.HasPrefix(place, folder+"/") && !workspace.InScratch(place) && t.Writes.Stands(t.Root, place) {
			return true
		}
	}
	return false
}

// Drop takes folders out of a view. No command may be running.
func (v *View) Drop(folders []string) (err error) {
	for _, folder := range folders {
		delete(v.Layers, filepath.Clean(folder))
		err = errors.Join(err, fsutil.RemoveTree(v.inFiles(folder)))
	}
	return err
}
