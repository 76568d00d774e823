package testreport

import (
	"strings"

	"github.com/deputy/deputy/internal/text"
)

// maxExcerpt is the most that an excerpt holds.
const maxExcerpt = 8 * maxMessage

// excerpt gathers the start and the end of any number of lines, without the blank ones.
type excerpt struct {
	kept []byte
}

func (e *excerpt) add(line string) {
	if line = strings.TrimSpace(line); line == "" {
		return
	}
	e.kept = append(e.kept, text.Clip(line, maxMessage)...)
	e.kept = append(e.kept, '\n')
	if len(e.kept) > maxExcerpt {
		e.kept = keepEnds(e.kept, 2*maxMessage)
	}
}

func (e *excerpt) reset() { e.kept = e.kept[:0] }

func (e *excerpt) String() string { return string(e.kept) }

func (e *excerpt) empty() bool { return len(e.kept) == 0 }

// cause is why and where a test failed, as the runner printed it.
type cause struct {
	excerpt
	file string
	line int
}

// explain gives a test the first cause that says something.
func (s site) explain(t *Test, c *cause) {
	if t == nil || t.Message != "" {
		return
	}
	t.Message = s.message(c.String())
	if c.file != "" && s.owns(c.file) && s.spend(len(c.file)) {
		t.File, t.Line = strings.Clone(s.path(c.file)), c.line
	}
}
