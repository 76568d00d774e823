package flags

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

const detailLimit = 300

// Find returns the flags of a change, the gravest first.
func Find(in Input) []facts.Flag {
	c := newChange(in)
	pipeline := c.followChecks()
	found := slices.Concat(c.testFlags(pipeline), c.configFlags(pipeline), c.idleFlags(),
		c.claimFlags(), c.pathFlags(), c.ignoreFlags(), c.overwriteFlags())
	slices.SortFunc(found, func(a, b facts.Flag) int {
		return cmp.Or(
			slices.Index(facts.FlagCodes, a.Code)-slices.Index(facts.FlagCodes, b.Code),
			cmp.Compare(a.Path, b.Path), a.Line-b.Line, cmp.Compare(a.Test, b.Test), cmp.Compare(a.Detail, b.Detail))
	})
	return slices.Compact(found)
}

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

// place is what a flag points at.
type place struct {
	path string
	line int
	test string
}

// flag makes a flag whose detail ends with the file and line.
func (p place) flag(code, format string, args ...any) facts.Flag {
	detail := text.Line(fmt.Sprintf(format, args...), detailLimit)
	switch {
	case p.line > 0:
		detail += fmt.Sprintf(" (%s:%d)", text.Line(p.path, detailLimit), p.line)
	case p.path != "" && !strings.Contains(detail, p.path):
		detail += fmt.Sprintf(" (%s)", text.Line(p.path, detailLimit))
	}
	return facts.Flag{Code: code, Detail: detail, Path: p.path, Line: p.line, Test: p.test}
}
