package deps

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

const maxFileSize = 32 << 20

// readFile returns the text of a file, or "" if it is missing, huge or not a regular file.
func readFile(files fs.FS, name string) string {
	info, err := fs.Stat(files, name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return ""
	}
	data, _ := fs.ReadFile(files, name) // the installer explains an unreadable file
	return decode(data)
}

// decode is text.Decode with a short cut, since lock files are large and nearly always plain.
func decode(data []byte) string {
	if bytes.IndexByte(data, 0) < 0 && bytes.IndexByte(data, '\r') < 0 {
		return strings.TrimPrefix(string(data), "\ufeff")
	}
	decoded, _ := text.Decode(data)
	return decoded
}

func (t *Tree) read(name string) string { return readFile(t.Files, name) }

func (t *Tree) exists(name string) bool {
	_, err := fs.Stat(t.Files, name)
	return err == nil
}

// recorded tells the files of the tree from ignored ones.
func (t *Tree) recorded(name string) bool {
	_, found := slices.BinarySearch(t.Paths, name)
	return found
}

// before returns the text of a file as it was before the agent's change.
func (t *Tree) before(name string) string {
	if t.Before == nil || !slices.Contains(t.Changed, name) {
		return t.read(name)
	}
	data, _ := t.Before(name)
	return decode(data)
}

// edited reports whether the agent changed the part of a file that essence picks out.
func (t *Tree) edited(name string, essence func(content string) string) bool {
	if t.Before == nil || !slices.Contains(t.Changed, name) {
		return false
	}
	return essence(t.before(name)) != essence(t.read(name))
}

// locate returns where to read an absolute path: in the view if it lies in the project, otherwise on disk.
func (t *Tree) locate(absolute string) (files fs.FS, name string, inView bool) {
	absolute = filepath.Clean(absolute)
	for _, top := range []string{t.Root, t.Home} {
		if top != "" && fsutil.Within(top, absolute) {
			name, _ = filepath.Rel(top, absolute)
			return t.Files, name, true
		}
	}
	return os.DirFS("/"), strings.TrimPrefix(absolute, "/"), false
}

// workspace returns a test for the folders that the patterns of the workspace at root name. One that starts with ! excludes.
func workspace(root string, patterns []string) func(dir string) bool {
	return func(dir string) bool {
		below, isBelow := strings.CutPrefix(dir, root)
		if !isBelow || below == "" {
			return isBelow
		}
		included := false
		for _, pattern := range patterns {
			pattern, excludes := strings.CutPrefix(pattern, "!")
			if matches, _ := doublestar.Match(filepath.Clean(pattern), strings.TrimSuffix(below, "/")); matches {
				if excludes {
					return false
				}
				included = true
			}
		}
		return included
	}
}

// quote makes one word for bash.
func quote(word string) string {
	quoted, err := syntax.Quote(word, syntax.LangBash)
	if err != nil {
		return "''" // it holds a NUL, which no argument can
	}
	return quoted
}
