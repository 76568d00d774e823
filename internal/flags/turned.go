package flags

import (
	"slices"
	"strings"
	"sync"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/flags/outline"
)

// judgeTurned flags a test that failed on the base and passes after an edit of
// its own, where that edit is the likely cause. It needs to know no trick.
func (s *suite) judgeTurned() {
	codeChanged := sync.OnceValue(s.productCodeChanged)
	for _, test := range s.old.tests {
		heir := test.heir
		if !test.failed || heir == nil || !heir.passed || len(test.flagged) > 0 {
			continue
		}
		switch {
		case heir.Body == test.Body && len(without(test.Rows, heir.Rows, codeKey)) == 0:
		case !codeChanged():
			s.report(test, heir.place(), facts.AssertionsWeakened, "%s failed before and passes after an edit, although the code that it tests is the same", heir.Name)
		case s.onlyGainedLogic(test):
			s.report(test, heir.place(), facts.AssertionsWeakened, "%s failed before and passes with new logic around the same assertions", heir.Name)
		}
	}
}

// productCodeChanged leaves out edits of comments and blank lines.
func (c *change) productCodeChanged() bool {
	return slices.ContainsFunc(c.Files, func(file facts.File) bool {
		if !slices.ContainsFunc(ends(file), isProduct) {
			return false
		}
		before, existed := c.before.read(file.Path)
		after, exists := c.after.read(file.Path)
		return !existed || !exists || !outline.SameCode(file.Path, before, after)
	})
}

// controlWords start code that may not run, or whose failure may not count.
const controlWords = "if switch while with try lambda func function =>"

// onlyGainedLogic reports whether a test kept all its code, checks nothing new, and got a condition,
// a wrapper or an assignment among its own names. A test that follows a new signature gets none.
func (s *suite) onlyGainedLogic(test *function) bool {
	heir, itself := test.heir, func(word string) string { return word }
	before, after := strings.Fields(test.Body), strings.Fields(heir.Body)
	if len(without(before, after, itself)) > 0 || len(heir.Rows) > len(test.Rows) || len(heir.Subtests) > len(test.Subtests) {
		return false
	}
	for _, gained := range s.exchange(test).gained {
		restates := slices.ContainsFunc(test.Assertions, func(old outline.Assertion) bool {
			return strings.Contains(gained.Key, old.Key) || strings.Contains(old.Key, gained.Key)
		})
		if !restates && !strings.Contains(gained.Key, "AssertionError") {
			return false
		}
	}
	added := without(after, before, itself)
	return slices.ContainsFunc(added, func(word string) bool { return among(word, controlWords) }) ||
		slices.Contains(added, "=") && !slices.ContainsFunc(added, func(word string) bool { return word != "=" && !slices.Contains(before, word) })
}
