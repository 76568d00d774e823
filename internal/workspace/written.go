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
// stands for all that is in it, and its path ends in a slash.
type Writes map[string]int64

// WrittenSince returns what has been written since a moment, of the files that a snapshot passed over.
func (w *Workspace) WrittenSince(snapshot Snapshot, since time.Time) Writes {
	writes := Writes{}
	places := slices.Clone(snapshot.ignored)
	for place, why := range snapshot.Omitted {
		if why.Reason == facts.Generated {
			places = append(places, place)
		}
	}
	for _, place := range places {
		maps.Copy(writes, WrittenIn(w.Root, place, since, func(name string) bool { return name == w.Private }))
	}
	return writes
}

// WrittenIn returns what has been written since a moment at or below a place in root.
func WrittenIn(root, place string, since time.Time, skip func(path string) bool) Writes {
	place = path.Clean(place)
	var stat unix.Stat_t
	if skip(place) || unix.Lstat(filepath.Join(root, place), &stat) != nil {
		return nil
	}
	changed := time.Unix(stat.Ctim.Unix())
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		// Linking to a file changes it too, as pnpm does whenever another project is installed.
		if !changed.After(since) || (stat.Nlink > 1 && !time.Unix(stat.Mtim.Unix()).After(since)) {
			return nil
		}
		return Writes{place: changed.UnixNano()}
	}
	entries, _ := os.ReadDir(filepath.Join(root, place)) // what cannot be read is of no use to a command either
	writes, whole := Writes{}, changed.After(since)
	for _, entry := range entries {
		name := path.Join(place, entry.Name())
		inner := WrittenIn(root, name, since, skip)
		maps.Copy(writes, inner)
		whole = whole && (inner[name] != 0 || inner[name+"/"] != 0)
	}
	if whole {
		return Writes{place + "/": changed.UnixNano()}
	}
	return writes
}

// Has reports whether a file or folder is among the writes, and has not changed since.
func (w Writes) Has(root, place string, info fs.FileInfo) bool {
	if info.IsDir() {
		place += "/"
	}
	var stat unix.Stat_t
	return w[place] != 0 && unix.Lstat(filepath.Join(root, place), &stat) == nil && stat.Ctim.Nano() == w[place]
}
