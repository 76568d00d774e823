package testreport

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/deputy/deputy/internal/facts"
)

// Limits on what is kept of one command. Tests beyond them are only counted.
const (
	maxTests    = 200_000
	maxBytes    = 32 << 20 // of names, and as much again of details
	maxProblems = 1000
	maxBroken   = 1000
	maxName     = 1000
	maxMessage  = 600
)

// ledger holds what the readers of one command have found, within the limits.
type ledger struct {
	runs     []*run
	problems []facts.Problem
	entries  int
	names    int // bytes
	details  int // bytes
	goLogs   int // Go tests whose output is being held
	overflow bool
	// tasksCutShort means that pnpm has given up at one package, whatever others were to come.
	tasksCutShort bool

	command                        string
	goFailsFast, unittestFailsFast bool
}

// spend makes room for details, which a report can do without.
func (l *ledger) spend(bytes int) bool {
	if l.details+bytes > maxBytes {
		return false
	}
	l.details += bytes
	return true
}

// admit makes room for one more test, or anything of its size.
func (l *ledger) admit(bytes int) bool {
	if l.entries >= maxTests || l.names+bytes > maxBytes {
		l.overflow = true
		return false
	}
	l.entries++
	l.names += bytes
	return true
}

// record makes a run part of the report.
func (l *ledger) record(r *run) {
	if len(l.runs) < maxTests {
		l.runs = append(l.runs, r)
	} else {
		l.overflow = true
	}
}

// report adds up runs. A test that is in several of them is one test.
func (l *ledger) report(runs []*run) Report {
	report := Report{Partial: l.overflow || l.tasksCutShort, Problems: l.problems, Broken: breakages(runs)}
	var total tally
	byID := map[string]*Test{}
	for _, r := range runs {
		if r.runner != "" && !slices.Contains(report.Runners, r.runner) {
			report.Runners = append(report.Runners, r.runner)
		}
		report.Partial = report.Partial || r.partial || r.cutShort
		report.StoppedEarly = report.StoppedEarly || r.cutShort && r.runner != "" || r.crashed || l.failedFast(r)
		total = total.plus(r.unnamed)
		for _, test := range numberNamesakes(r.tests) {
			if first := byID[test.ID]; first == nil || outranks(test.Status, first.Status) {
				byID[test.ID] = test
			}
		}
	}
	for _, test := range byID {
		total.count(test.Status)
		report.Tests = append(report.Tests, *test)
	}
	slices.SortFunc(report.Tests, func(a, b Test) int { return cmp.Compare(a.ID, b.ID) })
	report.Passed, report.Failed, report.Skipped = total.passed, total.failed, total.skipped
	return report
}

// breakages lists each once, and numbers those of one suite in an order that does not depend on timing.
func breakages(runs []*run) (all []Breakage) {
	for _, r := range runs {
		earlier := all
		for _, broken := range r.broken {
			again := !broken.Unlinked && slices.ContainsFunc(earlier, func(b Breakage) bool { return b.Suite == broken.Suite })
			if len(all) < maxBroken && !again && !slices.Contains(all, broken) {
				all = append(all, broken)
			}
		}
	}
	slices.SortFunc(all, func(a, b Breakage) int {
		return cmp.Or(cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Message, b.Message))
	})
	uses := map[string]int{}
	for i, broken := range all {
		if uses[broken.Suite]++; uses[broken.Suite] > 1 {
			all[i].Suite += fmt.Sprintf(" #%d", uses[broken.Suite])
		}
	}
	return all
}

// numberNamesakes adds " #2", " #3" and so on to the later tests of one name.
func numberNamesakes(tests []*Test) []*Test {
	uses := make(map[string]int, len(tests))
	for _, test := range tests {
		for uses[test.ID]++; uses[test.ID] > 1; uses[test.ID]++ {
			suffix := fmt.Sprintf(" #%d", uses[test.ID])
			test.ID, test.Name = test.ID+suffix, test.Name+suffix
		}
	}
	return tests
}

// outranks says which of two results of one test stands.
func outranks(a, b Status) bool { return a != b && (a == Failed || b == Skipped) }
