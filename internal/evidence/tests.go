package evidence

import (
	"slices"

	"github.com/deputy/deputy/internal/checks"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/testreport"
)

// sortTests fills the lists of tests and errors. A test that two checks ran
// counts once. It returns nil if no check ran a test runner, on either side.
func sortTests(lists *facts.Lists, outcomes []checks.Outcome) *facts.TestTotals {
	tests := &lists.Tests
	counted, hasRunner := map[string]testreport.Status{}, false
	for _, o := range outcomes {
		if o.Result == nil {
			continue
		}
		hasRunner = hasRunner || len(o.Result.Report.Runners) > 0 || (o.Base != nil && len(o.Base.Report.Runners) > 0)
		count(&tests.TestCounts, o.Result.Report, counted)
		c, compared := o.Compare()
		proven, unproven := o.Proof()
		tests.Compared = tests.Compared || compared
		for list, more := range map[*[]string][]testreport.Test{
			&tests.Fixed: c.Fixed, &tests.Regressed: c.Regressed, &tests.AlreadyFailing: c.AlreadyFailing, &tests.Vanished: c.Vanished,
			&tests.Added: c.Added, &tests.Flaky: o.Flipped(), &tests.Proven: proven, &tests.Unproven: unproven,
		} {
			for _, test := range more {
				*list = append(*list, test.ID)
			}
		}
		if o.Result.Status != facts.CheckPassed || o.Result.Failing() {
			lists.Failures, lists.Problems = append(lists.Failures, failuresOf(o, c)...), append(lists.Problems, o.Result.Report.Problems...)
		}
	}
	for _, list := range tests.ByKind() {
		*list.Names = unique(*list.Names, func(name string) string { return name })
		*list.Count = len(*list.Names)
	}
	lists.Problems = unique(lists.Problems, func(p facts.Problem) facts.Problem { return p })
	lists.Failures = unique(lists.Failures, func(f facts.Failure) string { return f.Test })
	slices.SortStableFunc(lists.Failures, func(a, b facts.Failure) int { return lastIf(a.AlreadyFailing) - lastIf(b.AlreadyFailing) })
	if !hasRunner {
		return nil
	}
	return &tests.TestTotals
}

// count adds a report's tests, less those that an earlier one had with the same status.
func count(total *facts.TestCounts, report testreport.Report, counted map[string]testreport.Status) {
	fresh := map[testreport.Status]int{testreport.Passed: report.Passed, testreport.Failed: report.Failed, testreport.Skipped: report.Skipped}
	for _, test := range report.Tests {
		if counted[test.ID] == test.Status && fresh[test.Status] > 0 {
			fresh[test.Status]--
		}
		counted[test.ID] = test.Status
	}
	total.Passed += fresh[testreport.Passed]
	total.Failed += fresh[testreport.Failed]
	for _, broken := range report.Broken {
		if counted[broken.Suite] != testreport.Failed {
			counted[broken.Suite], total.Broken = testreport.Failed, total.Broken+1
		}
	}
	total.Skipped += fresh[testreport.Skipped]
}

func failuresOf(o checks.Outcome, c testreport.Comparison) []facts.Failure {
	old := map[string]bool{}
	for _, test := range c.AlreadyFailing {
		old[test.ID] = true
	}
	if o.Base != nil {
		for _, broken := range o.Base.Report.Broken {
			old[broken.Suite] = true
		}
	}
	var failures []facts.Failure
	for _, broken := range o.Result.Report.Broken {
		failures = append(failures, facts.Failure{Test: broken.Suite, Message: broken.Message, AlreadyFailing: old[broken.Suite]})
	}
	for _, test := range o.Result.Report.Tests {
		if test.Status == testreport.Failed {
			failures = append(failures, facts.Failure{Test: test.ID, File: test.File, Line: test.Line, Message: test.Message, AlreadyFailing: old[test.ID]})
		}
	}
	return failures
}

func unique[T any, K comparable](items []T, key func(T) K) []T {
	seen := map[K]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeated := seen[key(item)]
		seen[key(item)] = true
		return repeated
	})
}

func lastIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
