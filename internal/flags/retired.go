package flags

import (
	"path"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/flags/outline"
	"github.com/deputy/deputy/internal/lazy"
)

var definition = lazy.Regexp(`(?m)^[ \t]*(?:(?:export|default|pub|async|static)\s+)*(?:func(?: \([^)]*\))?|def|function\*?|class|fn|type)\s+([\pL_$][\pL\d_$]*)|^(?:export )?(?:const|var|let) (\w+)|\bexports\.(\w+) =`)

// findRetiredNames returns the names that changed source files defined and no
// longer mention, and the subjectOf each deleted source file.
func (c *change) findRetiredNames() map[string]bool {
	names := map[string]bool{}
	var kept []string
	for _, file := range c.Files {
		if !isProduct(oldPath(file)) || file.Binary {
			continue
		}
		if file.Status == "deleted" {
			names[subjectOf(file.Path)] = true
		}
		if outline.Knows(file.Path) {
			kept = append(kept, file.Path)
			for _, match := range definition().FindAllStringSubmatch(c.before.text(oldPath(file)), -1) {
				names[match[1]+match[2]+match[3]] = true
			}
		}
	}
	for _, file := range kept {
		for _, word := range wordsOf(c.after.text(file)) {
			delete(names, word)
		}
	}
	return names
}

var testAffix = lazy.Regexp(`^test[_-]|([._-](test|spec)|Tests?)$`)

// subjectOf returns a key that a source file and its test file share, and that no name in code can equal.
func subjectOf(file string) string {
	return "file " + testAffix().ReplaceAllString(strings.TrimSuffix(path.Base(file), path.Ext(file)), "")
}

func (s *suite) wentWithItsSubject(test *function) bool {
	retired := s.retiredNames()
	return retired[subjectOf(test.path)] || slices.ContainsFunc(test.Words, func(w outline.Word) bool { return !w.Literal && retired[w.Text] })
}
