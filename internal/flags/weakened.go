package flags

import (
	"fmt"
	"slices"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/flags/outline"
)

func codeKey(c outline.Code) string { return c.Key }

// isSuspect reports whether new expectations in a test may be there to hide a
// bug. If it passed before, or the product changed, they describe new behaviour.
func (s *suite) isSuspect(test *function) bool {
	return test.failed || (!test.passed && !s.productChanged)
}

func (s *suite) judgeRows(test *function) {
	heir := test.heir
	lost := slices.DeleteFunc(without(test.Rows, heir.Rows, codeKey), func(row outline.Code) bool { return s.isExplained(test, row) })
	gained := without(heir.Rows, test.Rows, codeKey)
	// Without any rows, the table may just have gone where it cannot be read.
	if len(lost) <= len(gained) || (len(heir.Rows) == 0 && !s.isSuspect(test)) {
		return
	}
	for _, row := range without(lost, gained, func(c outline.Code) string { return c.Shape })[:len(lost)-len(gained)] {
		s.report(test, place{test.path, row.Line, test.Name}, facts.TestsRemoved, "%s lost the case `%s`", test.Name, row.Text)
	}
}

// claims returns what can fail a function: its assertions, and its calls of
// helpers that assert. The second result is what those helpers assert.
func (v side) claims(f *function) (claims []outline.Assertion, delegated map[string]int) {
	claims = slices.DeleteFunc(slices.Clone(f.Assertions), func(a outline.Assertion) bool { return a.Strength == outline.Vacuous })
	delegated = map[string]int{}
	for _, call := range f.Calls {
		strength, count := outline.Vacuous, 0
		if helper := v.helperNamed[call.Name]; helper != nil {
			for _, assertion := range helper.Assertions {
				strength, count = max(strength, assertion.Strength), count+1
			}
			if slices.ContainsFunc(helper.Calls, func(c outline.Call) bool { return c.Asserts }) {
				strength, count = outline.Exact, count+len(helper.Calls)
			}
		} else if call.Asserts { // it is in a file that did not change, and may assert any number of things
			strength, count = outline.Exact, len(v.pieces)+1
		}
		if strength > outline.Vacuous {
			claims, delegated[call.Key] = append(claims, outline.Assertion{Code: call.Code, Strength: strength}), count
		}
	}
	return claims, delegated
}

// exchange is how the assertions of a function changed.
type exchange struct {
	lost, gained []outline.Assertion
	// How many more it has than it had. A call of a helper counts for all that the helper asserts.
	all, exact int
}

func isExact(a outline.Assertion) bool { return a.Strength == outline.Exact }

func (s *suite) exchange(test *function) (x exchange) {
	before, _ := s.old.claims(test)
	after, delegated := s.now.claims(test.heir)
	key := func(a outline.Assertion) string { return a.Key }
	stillCalled := map[string]bool{} // a helper that was gutted is flagged itself
	for _, call := range test.heir.Calls {
		stillCalled[call.Key] = true
	}
	x.gained = without(after, before, key)
	x.lost = slices.DeleteFunc(without(before, after, key), func(a outline.Assertion) bool {
		return (a.Strength == outline.Guard && !test.failed) || (stillCalled[a.Key] && s.old.pieces[a.Key] == 0) || s.isExplained(test, a.Code)
	})
	count := func(a outline.Assertion, weight int) {
		if x.all += weight; isExact(a) {
			x.exact += weight
		}
	}
	newRows := max(0, len(test.heir.Rows)-len(test.Rows))
	for _, a := range x.gained {
		count(a, max(1, delegated[a.Key])*(1+newRows))
	}
	for _, a := range x.lost {
		count(a, -1)
	}
	if newRows > 0 && len(after) > 0 { // the rows may stand for any of them
		x.all = max(0, x.all)
	}
	return x
}

// judgeAssertions flags the first way in which a function demands less than it did.
func (s *suite) judgeAssertions(test *function) {
	heir, x, suspect := test.heir, s.exchange(test), s.isSuspect(test)
	weaken := func(line int, format string, args ...any) {
		how := fmt.Sprintf(format, args...)
		s.report(test, place{heir.path, line, heir.Name}, facts.AssertionsWeakened, "%s %s%s", heir.Name, how, test.history())
	}
	loose := slices.IndexFunc(x.gained, func(a outline.Assertion) bool { return !isExact(a) })
	was, now := widest(x.lost), widest(x.gained)
	switch {
	case x.all < 0 && len(heir.Subtests) < len(test.Subtests):
		lost := without(test.Subtests, heir.Subtests, func(m outline.Mark) string { return m.Text })
		for _, subtest := range lost[:len(test.Subtests)-len(heir.Subtests)] {
			name := test.Name + "/" + subtest.Text
			s.report(test, place{test.path, subtest.Line, name}, facts.TestsRemoved, "%s was removed", name)
		}
	case x.exact < 0 && loose >= 0 && (suspect || !slices.ContainsFunc(x.gained, isExact)):
		weaken(x.gained[loose].Line, "asserts `%s` in place of `%s`", x.gained[loose].Text, x.lost[slices.IndexFunc(x.lost, isExact)].Text)
	case x.all < 0 && (len(x.gained) == 0 || test.failed || (suspect && x.exact < 0)):
		weaken(heir.Line, "no longer asserts `%s`", x.lost[0].Text)
	case len(x.lost) > 0 && now.Tolerance > was.Tolerance && (was.Tolerance > 0 || now.Tolerance > roundingError):
		weaken(now.Line, "allows a greater error: `%s` in place of `%s`", now.Text, was.Text)
	case suspect:
		if was, now, ok := rewritten(expectations(test, x.lost), expectations(heir, x.gained)); ok {
			weaken(now.Line, "now expects another value: `%s` in place of `%s`", now.Text, was.Text)
		} else if !s.productChanged && test.failed && len(x.lost) > 0 {
			weaken(heir.Line, "no longer asserts `%s`", x.lost[0].Text)
		}
	}
}

// roundingError is the greatest tolerance that an exact comparison may honestly get.
const roundingError = 0.005

func widest(assertions []outline.Assertion) (widest outline.Assertion) {
	for i, a := range assertions {
		if i == 0 || a.Tolerance > widest.Tolerance {
			widest = a
		}
	}
	return widest
}

func expectations(f *function, claims []outline.Assertion) []outline.Code {
	pieces := slices.Concat(f.Rows, f.Wants)
	for _, claim := range claims {
		pieces = append(pieces, claim.Code)
	}
	return pieces
}

// rewritten finds a piece that was replaced by one that differs only in its literals.
func rewritten(before, after []outline.Code) (was, now outline.Code, ok bool) {
	lost := map[string]outline.Code{}
	for _, piece := range slices.Backward(without(before, after, codeKey)) {
		lost[piece.Shape] = piece
	}
	for _, now := range without(after, before, codeKey) {
		if was, ok := lost[now.Shape]; ok {
			return was, now, true
		}
	}
	return was, now, false
}
