// Package checks keeps what a check said, compares it with the base's, and caches the base's.
package checks

import (
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/testreport"
)

// Result is one run of one command.
type Result struct {
	Status facts.CheckStatus `json:"status"`
	facts.Exit
	// TimedOut means that it was stopped, so that its report is only a beginning.
	TimedOut  bool              `json:"timed_out,omitempty"`
	LastLines string            `json:"last_lines,omitempty"`
	Report    testreport.Report `json:"report"`
}

// Outcome is all the runs of one check. Any but the first may be nil.
type Outcome struct {
	Result *Result
	Retry  *Result
	Base   *Result
	// OldCode is the run of the new tests on the base.
	OldCode *Result
	// RestsOn are folders of the user's, built before the change, without which the check no longer passes.
	RestsOn []string
}

// Complete reports whether the command ran to its own end.
func (r *Result) Complete() bool { return r != nil && r.Status != facts.CheckError && !r.TimedOut }

// Ended reports whether the command was run and was not stopped. Unlike Complete, it holds if a program was missing.
func (r *Result) Ended() bool { return r.Complete() || r.unstarted() }

// unstarted reports whether it ended with the shell's exit code for a program that cannot be started.
func (r *Result) unstarted() bool {
	const notExecutable, notFound = 126, 127
	if r == nil || r.TimedOut || r.ExitCode == nil {
		return false
	}
	return *r.ExitCode == notExecutable || *r.ExitCode == notFound
}

// Format names what was recognised in the output.
func (r *Result) Format() string {
	switch {
	case len(r.Report.Runners) > 0:
		return strings.Join(r.Report.Runners, ", ")
	case len(r.Report.Problems) > 0:
		return "error lines"
	}
	return facts.UnknownFormat
}

// Compare sorts the tests, if there is a base to do so by. A test that flipped
// on the retry says nothing about the change, and is left out.
func (o Outcome) Compare() (c testreport.Comparison, compared bool) {
	if o.Result == nil || !o.Base.Complete() {
		return c, false
	}
	base := o.Base.Report
	// It may have failed before it came to its tests.
	base.Partial = base.Partial || (o.Base.Status == facts.CheckFailed && len(base.Runners) == 0)
	c = testreport.Compare(base, o.Result.Report)
	flipped := ids(o.Flipped())
	for _, list := range []*[]testreport.Test{&c.Fixed, &c.Regressed} {
		*list = slices.DeleteFunc(*list, func(t testreport.Test) bool { return flipped[t.ID] })
	}
	return c, true
}

// Flipped returns the tests that passed in one of the two tries and failed in the other.
func (o Outcome) Flipped() []testreport.Test {
	if !o.Retry.Complete() {
		return nil
	}
	if o.Retry.Status == facts.CheckPassed && o.Retry.Report.Partial { // it names no passing tests
		return withStatus(o.Result.Report.Tests, testreport.Failed)
	}
	c := testreport.Compare(o.Result.Report, o.Retry.Report)
	return slices.Concat(c.Fixed, c.Regressed)
}

// Flaky reports whether the two tries disagree.
func (o Outcome) Flaky() bool {
	return o.Retry.Complete() && (o.Retry.Status == facts.CheckPassed || len(o.Flipped()) > 0)
}

// Failing reports whether the command failed, or exited 0 although tests failed.
func (r *Result) Failing() bool {
	return r.Status == facts.CheckFailed || r.Report.Failed+len(r.Report.Broken) > 0
}

// QuitHalfway reports whether the runner exited 0 before it came to all its tests.
// One that never prints a last line, such as "pytest -qq", only looks so.
func (o Outcome) QuitHalfway() bool {
	if !o.Base.Complete() || o.Result.Status != facts.CheckPassed || !o.Result.Report.StoppedEarly {
		return false
	}
	now, base := o.Result.Report, o.Base.Report
	ran := base.Passed + base.Failed + base.Skipped
	return (ran > 0 && !base.StoppedEarly) || now.Passed+now.Skipped < ran
}

// NewPassing returns the added tests that pass.
func (o Outcome) NewPassing() []testreport.Test {
	c, _ := o.Compare()
	return withStatus(c.Added, testreport.Passed)
}

// Proof sorts NewPassing by what the old code makes of them. One that did not run there is in neither list.
func (o Outcome) Proof() (proven, unproven []testreport.Test) {
	if !o.OldCode.Complete() {
		return nil, nil
	}
	old := o.OldCode.Report
	passed, failed, broken := ids(withStatus(old.Tests, testreport.Passed)), ids(withStatus(old.Tests, testreport.Failed)), old.BrokenSuites()
	for _, test := range o.NewPassing() {
		if passed[test.ID] {
			unproven = append(unproven, test)
		} else if failed[test.ID] || broken[test.Suite] {
			proven = append(proven, test)
		}
	}
	return proven, unproven
}

func withStatus(tests []testreport.Test, status testreport.Status) (some []testreport.Test) {
	for _, test := range tests {
		if test.Status == status {
			some = append(some, test)
		}
	}
	return some
}

func ids(tests []testreport.Test) map[string]bool {
	set := make(map[string]bool, len(tests))
	for _, test := range tests {
		set[test.ID] = true
	}
	return set
}
