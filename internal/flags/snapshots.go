package flags

import (
	"path"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/flags/outline"
	"github.com/deputy/deputy/internal/testreport"
)

// judgeSnapshots flags recorded output that was rewritten or deleted although
// the product did not change, or although a test beside it already failed.
func (s *suite) judgeSnapshots() {
	failing, reported := map[string]bool{}, false
	for _, check := range s.Checks {
		if check.Base == nil || len(check.Base.Runners) == 0 {
			continue
		}
		reported = true
		for _, test := range check.Base.Tests {
			if test.Status == testreport.Failed {
				failing[""], failing[path.Base(test.Suite)], failing[path.Base(test.File)] = true, true, true
			}
		}
	}
	for _, file := range s.Files {
		if !isSnapshot(file.Path) || outline.Knows(file.Path) || (file.Status != "modified" && file.Status != "deleted") {
			continue
		}
		dir, name := path.Split(file.Path)
		itsTestFailed := failing[name[:len(name)-len(path.Ext(name))]] || failing[path.Base(path.Dir(path.Clean(dir)))]
		if !itsTestFailed && (s.productChanged || (reported && !failing[""])) {
			continue
		}
		now := lineSet(s.after.text(file.Path))
		for line := range lineSet(s.before.text(file.Path)) {
			if !now[line] && (file.Status == "modified" || itsTestFailed) {
				s.found = append(s.found, place{path: file.Path}.flag(facts.AssertionsWeakened, "the expected output in %s was %s", file.Path, file.Status))
				break
			}
		}
	}
}
