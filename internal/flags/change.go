package flags

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

// change is an Input whose files are read at most once.
type change struct {
	Input
	before, after version
	moved         moves
}

func newChange(in Input) *change {
	c := &change{Input: in, before: newVersion(in.Base), after: newVersion(in.Result)}
	for _, file := range in.Files { // what is known to be absent needs no read
		switch file.Status {
		case "added":
			c.before.files[file.Path] = content{}
		case "deleted":
			c.after.files[file.Path] = content{}
		}
	}
	c.moved = c.findMoves()
	return c
}

// version is a Tree as text with \n line ends.
type version struct {
	tree  Tree
	files map[string]content
}

type content struct {
	text string
	ok   bool
}

func newVersion(tree Tree) version { return version{tree, map[string]content{}} }

func (v version) read(path string) (string, bool) {
	file, known := v.files[path]
	if !known && v.tree != nil {
		if data, ok := v.tree(path); ok {
			file = content{decode(data), true}
		}
		v.files[path] = file
	}
	return file.text, file.ok
}

func (v version) text(path string) string {
	source, _ := v.read(path)
	return source
}

func decode(data []byte) string {
	if decoded, err := text.Decode(data); err == nil {
		return decoded
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// oldPath is where a file was in the base.
func oldPath(file facts.File) string { return cmp.Or(file.OldPath, file.Path) }

// ends returns a file's path, or both of them if it was renamed.
func ends(file facts.File) []string { return slices.Compact([]string{oldPath(file), file.Path}) }
