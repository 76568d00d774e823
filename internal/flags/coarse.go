package flags

import (
	"path"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/lazy"
)

var (
	coarseTest = lazy.Regexp(`(?m)^\s*(@(Parameterized)?Test\b|\[(Fact|Theory|Test|TestMethod)\b|TEST(_F|_P|_CASE)?\(|@test |(it|test)[ (]['"]|(public )?(def|func|function) test)`)
	coarseSkip = lazy.Regexp(`(?m)^\s*(@Disabled|@Ignore|\[Ignore|\[(Fact|Theory)\(Skip|GTEST_SKIP|TEST\w*\(\w+, *DISABLED_|xit\b|skip\b|pending\b|@tag :skip|throw XCTSkip|\$this->markTestSkipped).*`)
)

// judgeCoarsely counts the marks of tests and skips in a language that has no outline.
func (s *suite) judgeCoarsely(file facts.File) {
	from := oldPath(file)
	if !among(path.Ext(from), ".java .kt .scala .cs .rb .php .swift .c .cc .cpp .exs .dart .lua .bats") {
		return
	}
	before := s.before.text(from)
	after, readable := s.after.read(file.Path)
	if !readable && file.Status != "deleted" {
		return
	}
	if !IsTestFile(file.Path) {
		after = ""
	}
	gained := len(coarseTest().FindAllStringIndex(after, -1)) - len(coarseTest().FindAllStringIndex(before, -1))
	if gained >= 0 {
		s.coarseBalance += gained
	} else if !s.retiredNames()[subjectOf(from)] {
		s.coarseBalance += gained
		s.coarseLosses = append(s.coarseLosses, place{path: from}.flag(facts.TestsRemoved, "%s lost %d of its tests", from, -gained))
	}
	skips := coarseSkip().FindAllStringIndex(after, -1)
	if len(skips)-len(coarseSkip().FindAllStringIndex(before, -1)) > max(gained, 0) {
		last := skips[len(skips)-1]
		at := place{path: file.Path, line: 1 + strings.Count(after[:last[1]], "\n")}
		s.found = append(s.found, at.flag(facts.TestsSkipped, "a test is now skipped by %s", strings.TrimSpace(after[last[0]:last[1]])))
	}
}
