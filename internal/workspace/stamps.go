package workspace

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/layer"
)

const (
	// maxStamped is the most files of one ignored folder that are watched.
	maxStamped = 20_000
	tooMany    = "too many"
)

// Stamps maps ignored files to their size and time.
type Stamps map[string]string

// StampIgnored looks at the ignored files that a snapshot met, other than build output.
func (w *Workspace) StampIgnored(snapshot Snapshot) Stamps {
	stamps := Stamps{}
	for _, place := range snapshot.ignored {
		found := Stamps{}
		// What cannot be read now has no stamp, and counts as changed if it had one.
		_ = filepath.WalkDir(filepath.Join(w.Root, place), func(full string, entry fs.DirEntry, err error) error {
			file := strings.TrimPrefix(full, w.Root+"/")
			switch {
			case err != nil:
			case entry.IsDir() && (w.isOutput(file+"/") || file == w.Private):
				return fs.SkipDir
			case len(found) == maxStamped:
				found = Stamps{place: tooMany}
				return fs.SkipAll
			case !entry.IsDir() && !w.isOutput(file) && !w.isLeftover(file):
				if info, err := entry.Info(); err == nil {
					found[file] = stampOf(info)
				}
			}
			return nil //nolint:nilerr // see above
		})
		maps.Copy(stamps, found)
	}
	return stamps
}

// isOutput also knows a folder such as static/dist by the user's having it already.
func (w *Workspace) isOutput(place string) bool {
	folder := ProductFolder(place)
	if dir, _ := path.Split(place); dir == folder && path.Base(folder) == "bin" { // scripts are written there too
		return hasOutputName(place)
	}
	_, wasThere := w.Ignored[folder]
	return wasThere || IsBuildOutput(w.Root, place)
}

func stampOf(info fs.FileInfo) string {
	if layer.IsWhiteout(info) {
		return Deleted
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// What can happen to an ignored file.
const (
	Created = "created"
	Changed = "changed"
	Deleted = "deleted"
)

// IgnoredChanges maps the files whose stamps differ to what happened to them.
// A file that is new to the workspace may be one that its view had shown from below.
func (w *Workspace) IgnoredChanges(before, after Stamps, shown func(file string) bool) map[string]string {
	changes := map[string]string{}
	note := func(file, how string) {
		for dir := range fsutil.FoldersAround(file) {
			if before[dir] == tooMany || after[dir] == tooMany {
				return
			}
		}
		changes[file] = how
	}
	for file, stamp := range after {
		switch was, known := before[file]; {
		case was == stamp || isProgram(filepath.Join(w.Root, file)):
		case stamp == Deleted:
			note(file, Deleted)
		case known || shown(file):
			note(file, Changed)
		default:
			note(file, Created)
		}
	}
	for file, stamp := range before {
		if _, still := after[file]; !still && stamp != Deleted && !fsutil.Exists(filepath.Join(w.Root, file)) {
			note(file, Deleted)
		}
	}
	return changes
}

// isProgram recognises a compiled program, which is build output under any name.
func isProgram(file string) bool {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	magic := make([]byte, 4)
	_, err = f.ReadAt(magic, 0)
	return err == nil && (bytes.Equal(magic, []byte("\x7fELF")) || bytes.Equal(magic, []byte("\xcf\xfa\xed\xfe")))
}
