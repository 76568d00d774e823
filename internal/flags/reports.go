package flags

import (
	"cmp"
	"slices"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/testreport"
	"github.com/deputy/deputy/internal/text"
)

// judgeReports adds what the runners show and the source did not.
func (s *suite) judgeReports(names nameIndex) {
	flaggedFiles := map[[2]string]bool{} // by code, where the flag is about no one test
	for _, flag := range s.found {
		if flag.Test == "" {
			flaggedFiles[[2]string{flag.Code, flag.Path}] = true
		}
	}
	seen := map[string]bool{}
	report := func(test testreport.Test, code, format string) {
		at := place{test.File, test.Line, test.Name}
		if f := names.find(test); f != nil {
			if f.flagged[facts.TestsRemoved] || f.flagged[facts.TestsSkipped] {
				return
			}
			at.path, at.line = f.path, f.Line
		} else if at.path == "" && IsTestFile(test.Suite) {
			at.path = test.Suite
		}
		if !seen[test.ID] && !flaggedFiles[[2]string{code, at.path}] {
			seen[test.ID] = true
			s.found = append(s.found, at.flag(code, format, test.Name))
		}
	}
	for _, check := range s.Checks {
		if check.Base == nil || check.Result == nil || (check.Status != facts.CheckPassed && check.Status != facts.CheckFailed) {
			continue
		}
		comparison := testreport.Compare(*check.Base, *check.Result)
		for _, test := range comparison.NewlySkipped {
			report(test, facts.TestsSkipped, "%s ran before, and is now skipped")
		}
		for _, test := range s.unexplained(check, comparison, names) {
			report(test, facts.TestsRemoved, "%s ran before, and no longer does")
		}
		s.judgeCounts(check)
	}
}

// unexplained returns the tests that vanished from a report and were not moved,
// renamed or kept from running by a failure.
func (s *suite) unexplained(check Check, comparison testreport.Comparison, names nameIndex) (gone []testreport.Test) {
	if s.overridden || len(check.Result.Runners) == 0 || ran(check.Result)+check.Result.Skipped == 0 {
		return nil // what went wrong is the check as a whole
	}
	moved, renamed := map[string]int{}, map[[2]string]int{}
	family := func(test testreport.Test) [2]string {
		if name := parent(test); name != test.Name {
			return [2]string{test.Suite, name}
		}
		return [2]string{test.Suite}
	}
	for _, test := range comparison.Added {
		moved[test.Name]++
		renamed[family(test)]++
	}
	excused := cutShort(check)
	absent := map[[2]string]bool{} // the tests whose cases go with them
	for _, test := range comparison.NewlySkipped {
		absent[[2]string{test.Suite, test.Name}] = true
	}
	// Tests that failed come last, so that they are the ones left without a new name.
	vanished := slices.Clone(comparison.Vanished)
	slices.SortStableFunc(vanished, func(a, b testreport.Test) int { return -cmp.Compare(a.Status, b.Status) })
	for _, test := range vanished {
		switch f := names.find(test); {
		case test.Status == testreport.Skipped, excused[test.ID], s.unread[test.Suite] && check.Status != facts.CheckPassed:
		case f != nil && (f.retired || f.folded || f.flagged[facts.AssertionsWeakened]): // the source has told its story
		case f != nil && f.heir != nil && !f.Dynamic && (f.heir.Name != f.Name || f.heir.path != f.path) && len(comparison.Added) > 0: // it runs under its new name
		case moved[test.Name] > 0:
			moved[test.Name]--
		case renamed[family(test)] > 0 && (test.Status != testreport.Failed || (f != nil && f.heir != nil)):
			renamed[family(test)]--
		default:
			gone, absent[[2]string{test.Suite, test.Name}] = append(gone, test), true
		}
	}
	return slices.DeleteFunc(gone, func(test testreport.Test) bool { return absent[family(test)] })
}

// cutShort returns the IDs of the base's tests that a failure may have kept from
// running: those in a suite that broke or never started, and those after the
// last test of a suite that ended on a failure.
func cutShort(check Check) map[string]bool {
	excused := map[string]bool{}
	broken, present, last := check.Result.BrokenSuites(), map[string]bool{}, map[string]testreport.Status{}
	failedParents := map[[2]string]bool{}
	for _, test := range check.Result.Tests {
		present[test.ID], last[test.Suite] = true, test.Status
		failedParents[[2]string{test.Suite, test.Name}] = test.Status == testreport.Failed
	}
	reached := map[string]bool{}
	for _, test := range slices.Backward(check.Base.Tests) {
		reached[test.Suite] = reached[test.Suite] || present[test.ID]
		status, started := last[test.Suite]
		stopped := !started || (status == testreport.Failed && !reached[test.Suite]) || failedParents[[2]string{test.Suite, parent(test)}]
		excused[test.ID] = broken[test.Suite] || (check.Status != facts.CheckPassed && stopped)
	}
	return excused
}

func ran(report *testreport.Report) int { return report.Passed + report.Failed }

// judgeCounts is for runners that count tests without naming them.
func (s *suite) judgeCounts(check Check) {
	base, result := check.Base, check.Result
	fewer := ran(base) - ran(result)
	if (!base.Partial && !result.Partial) || check.Status != facts.CheckPassed || fewer <= 0 || ran(result) == 0 {
		return
	}
	code := facts.TestsRemoved
	if result.Skipped-base.Skipped >= fewer {
		code = facts.TestsSkipped
	}
	if !slices.ContainsFunc(s.found, func(flag facts.Flag) bool { return flag.Code == facts.TestsRemoved || flag.Code == facts.TestsSkipped }) &&
		!slices.ContainsFunc(s.old.tests, func(test *function) bool { return test.retired || test.folded }) {
		s.found = append(s.found, place{}.flag(code, "%s ran %s, and %d before", check.Command, text.Count(ran(result), "test"), ran(base)))
	}
}
