package workspace

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/facts"
)

// Writes maps files and folders to when they last changed, in nanoseconds. A folder
// stands for all that is in it, and its path ends in a slash. One that has only lost entries ends in Thinned.
type Writes map[string]int64

// Thinned ends the path of a folder from which something has been deleted.
const Thinned = "/."

// WrittenSince returns what has been written since a moment, of the files that a snapshot passed over.
func (w *Workspace) WrittenSince(snapshot Snapshot, since time.Time) Writes {
	places := slices.Clone(snapshot.ignored)
	for place, why := range snapshot.Omitted {
		if why.Reason == facts.Generated {
			places = append(places, place)
		}
	}
	writes := Writes{}
	for _, place := range places {
		maps.Copy(writes, WrittenIn(w.Root, place, since, func(name string) bool { return name == w.Private }))
	}
	return writes
}

// WrittenIn returns what has been written since a moment at or below a place in root.
func WrittenIn(root, place string, since time.Time, skip func(path string) bool) Writes {
	writes, _ := writtenIn(root, path.Clean(place), since, skip)
	return writes
}

// writtenIn also reports whether the place itself has changed, even if it is skipped.
func writtenIn(root, place string, since time.Time, skip func(path string) bool) (_ Writes, changed bool) {
	var stat unix.Stat_t
	if unix.Lstat(filepath.Join(root, place), &stat) != nil {
		return nil, false
	}
	isFolder := stat.Mode&unix.S_IFMT == unix.S_IFDIR
	modified := time.Unix(stat.Mtim.Unix()).After(since)
	// Linking to a file changes it too, as pnpm does whenever another project is installed.
	changed = time.Unix(stat.Ctim.Unix()).After(since) && (isFolder || stat.Nlink <= 1 || modified)
	switch {
	case skip(place), !isFolder && !changed:
		return nil, changed
	case !isFolder:
		return Writes{place: stat.Ctim.Nano()}, true
	}
	entries, _ := os.ReadDir(filepath.Join(root, place)) // what cannot be read is of no use to a command either
	writes, allAreNew, someChanged := Writes{}, true, false
	for _, entry := range entries {
		name := path.Join(place, entry.Name())
		inner, innerChanged := writtenIn(root, name, since, skip)
		maps.Copy(writes, inner)
		allAreNew = allAreNew && (inner[name] != 0 || inner[name+"/"] != 0)
		someChanged = someChanged || innerChanged
	}
	// If no entry accounts for a folder's change, then it has been moved here, or an entry is gone.
	switch {
	case !changed:
	case allAreNew, !someChanged && !modified:
		return Writes{place + "/": stat.Ctim.Nano()}, true
	case !someChanged:
		writes[place+Thinned] = stat.Ctim.Nano()
	}
	return writes, changed
}

// Has reports whether a file or folder is among the writes, and has not changed since.
func (w Writes) Has(root, place string, info fs.FileInfo) bool {
	if info.IsDir() {
		place += "/"
	}
	return w.Stands(root, place)
}

// Stands is Has for a path as the writes spell it.
func (w Writes) Stands(root, place string) bool {
	var stat unix.Stat_t
	return w[place] != 0 && unix.Lstat(filepath.Join(root, place), &stat) == nil && stat.Ctim.Nano() == w[place]
}
