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
