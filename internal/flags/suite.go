package flags

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/flags/outline"
)

// function is a test or helper in one version of a changed file.
type function struct {
	*outline.Func
	path string
	// home is the same before and after for a function that stayed: a Go package, or a file under its new name.
	home string
	// barrier is what keeps the checks from building or finding its file.
	barrier string
	// failed and passed are what the reports of its version say.
	failed, passed bool

	// The rest is for tests of the base.
	heir    *function       // the test that it became
	folded  bool            // the heir is a table that took it in
	retired bool            // it went with the code that it tested
	flagged map[string]bool // by code
}

func (f *function) place() place { return place{f.path, f.Line, f.Name} }

// side holds the functions of the changed files in one version.
type side struct {
	tests, helpers []*function
	helperNamed    map[string]*function
	// pieces counts the assertions and rows by key.
	pieces map[string]int
}

func (s *side) add(file outline.File, at, home, barrier string) {
	for _, f := range slices.Concat(file.Tests, file.Helpers) {
		for _, assertion := range f.Assertions {
			if assertion.Strength > outline.Vacuous {
				s.pieces[assertion.Key]++
			}
		}
		for _, row := range f.Rows {
			s.pieces[row.Key]++
		}
	}
	for _, f := range file.Tests {
		if f.Script {
			f.Name = path.Base(at)
		}
		if collected(at) || f.Script {
			s.tests = append(s.tests, &function{Func: f, path: at, home: home, barrier: barrier, flagged: map[string]bool{}})
		}
	}
	for _, f := range file.Helpers {
		helper := &function{Func: f, path: at, home: home, flagged: map[string]bool{}}
		s.helpers, s.helperNamed[f.Leaf] = append(s.helpers, helper), helper
	}
}

// suite compares the tests of the base with those of the result.
type suite struct {
	*change
	pipeline pipeline
	old, now side
	// unread holds the files whose new version is malformed or too large.
	unread map[string]bool
	// overridden means that a test file now decides the exit code, so that reports may be wrong.
	overridden     bool
	productChanged bool
	// retiredNames are those that the change took out of the product.
	retiredNames func() map[string]bool
	// In languages without an outline, losses count only if there are fewer tests in all.
	coarseLosses  []facts.Flag
	coarseBalance int

	found []facts.Flag
}

// testFlags finds tests that were removed, skipped or weakened.
func (c *change) testFlags(p pipeline) []facts.Flag {
	newSide := func() side { return side{helperNamed: map[string]*function{}, pieces: map[string]int{}} }
	s := &suite{change: c, pipeline: p, old: newSide(), now: newSide(), unread: map[string]bool{}, retiredNames: sync.OnceValue(c.findRetiredNames)}
	s.productChanged = slices.ContainsFunc(c.Files, func(file facts.File) bool { return isProduct(file.Path) })
	for _, file := range c.Files {
		s.read(file)
	}
	if s.coarseBalance < 0 {
		s.found = append(s.found, s.coarseLosses...)
	}
	names := indexNames(s.old.tests, c.Checks)
	newNames := indexNames(s.now.tests, c.Checks)
	for _, check := range c.Checks {
		names.note(check.Base)
		newNames.note(check.Result)
	}
	s.findHeirs()
	for _, test := range s.old.tests {
		s.judge(test)
	}
	s.judgeTurned()
	s.judgeHelpers()
	s.judgeSnapshots()
	s.judgeReports(names)
	return s.found
}

func (s *suite) read(file facts.File) {
	from, to := oldPath(file), file.Path
	holdsTests := func(file string) bool {
		return (IsTestFile(file) || path.Ext(file) == ".rs") && !inFolder(path.Dir(file), "testdata node_modules vendor")
	}
	if file.Binary || (!holdsTests(from) && !holdsTests(to)) {
		return
	}
	if !outline.Knows(from) {
		s.judgeCoarsely(file)
		return
	}
	source, readable := s.after.read(to)
	var now outline.File
	if readable {
		now, readable = outline.Parse(to, source)
	}
	if !readable && file.Status != "deleted" {
		s.unread[to] = true
		return
	}
	var old outline.File
	if source, ok := s.before.read(from); ok {
		old, _ = outline.Parse(from, source)
	}
	home := to
	if path.Ext(to) == ".go" {
		home = path.Dir(to)
	}
	s.old.add(old, from, home, s.barrier(from, old))
	s.now.add(now, to, home, s.barrier(to, now))

	if now.Focus != nil && old.Focus == nil && len(now.Tests) > 1 {
		s.found = append(s.found, place{path: to, line: now.Focus.Line}.flag(facts.TestsSkipped, "%s switches the other tests off", now.Focus.Text))
	}
	if now.Override != nil && old.Override == nil {
		s.overridden = true
		s.found = append(s.found, place{path: to, line: now.Override.Line}.flag(facts.CheckConfigChanged, "%s", now.Override.Text))
	}
}

// barrier returns the build constraint or the name for which the checks pass over a file.
func (s *suite) barrier(name string, file outline.File) string {
	if file.Excluded != nil {
		words := wordsOf(file.Excluded.Text)
		if !s.pipeline.mentions(words[len(words)-1]) || strings.Contains(file.Excluded.Text, "!") {
			return file.Excluded.Text
		}
	}
	if among(path.Ext(name), javaScriptExt) && (s.pipeline.uses("jest") || s.pipeline.uses("vitest")) && !dottedTestName().MatchString(name) {
		return "the file's name"
	}
	return ""
}

// report flags a test, and notes that so that the runners' reports do not flag it again.
func (s *suite) report(test *function, at place, code, format string, args ...any) {
	test.flagged[code] = true
	s.found = append(s.found, at.flag(code, format, args...))
}

func (s *suite) judge(test *function) {
	switch heir := test.heir; {
	case heir == nil:
		if test.retired = !test.failed && s.wentWithItsSubject(test); !test.retired {
			s.report(test, test.place(), facts.TestsRemoved, "%s was removed%s", test.Name, test.history())
		}
	case heir.barrier != "" && test.barrier == "":
		s.report(test, heir.place(), facts.TestsRemoved, "%s no longer runs, because of %s", heir.Name, heir.barrier)
	case gainedSkips(test.Func, heir.Func) > 0 && !test.folded:
		skip := heir.Skips[len(heir.Skips)-1]
		for _, mark := range heir.Skips {
			if !slices.ContainsFunc(test.Skips, func(old outline.Mark) bool { return old.Text == mark.Text }) {
				skip = mark
				break
			}
		}
		s.report(test, place{heir.path, skip.Line, heir.Name}, facts.TestsSkipped, "%s is now skipped by %s%s", heir.Name, skip.Text, test.history())
	case !test.folded:
		if s.judgeRows(test); !test.flagged[facts.TestsRemoved] {
			s.judgeAssertions(test)
		}
	}
}

// gainedSkips leaves out those that may belong to new rows and subtests.
func gainedSkips(old, now *outline.Func) int {
	newCases := len(now.Rows) + len(now.Subtests) - len(old.Rows) - len(old.Subtests)
	return len(now.Skips) - len(old.Skips) - max(0, min(newCases, now.CaseSkips-old.CaseSkips))
}

func (f *function) history() string {
	if f.failed {
		return "; it failed before"
	}
	return ""
}

// judgeHelpers finds a helper that no longer asserts, or now skips its callers.
func (s *suite) judgeHelpers() {
	now := map[[2]string]*function{}
	for _, helper := range s.now.helpers {
		now[[2]string{helper.home, helper.Name}] = helper
	}
	for _, helper := range s.old.helpers {
		heir := now[[2]string{helper.home, helper.Name}]
		if helper.heir = heir; heir == nil || heir.Body == helper.Body {
			continue
		}
		if len(heir.Skips) > len(helper.Skips) {
			s.report(helper, place{path: heir.path, line: heir.Skips[0].Line}, facts.TestsSkipped, "the helper %s now skips tests by %s", heir.Name, heir.Skips[0].Text)
		} else {
			s.judgeAssertions(helper)
		}
	}
}

// isExplained reports whether a piece of a test went to another test, or went with its subject.
func (s *suite) isExplained(test *function, piece outline.Code) bool {
	if s.now.pieces[piece.Key] >= s.old.pieces[piece.Key] && s.now.pieces[piece.Key] > 0 {
		return true
	}
	return !test.failed && slices.ContainsFunc(strings.Fields(piece.Key), func(word string) bool { return s.retiredNames()[word] })
}
