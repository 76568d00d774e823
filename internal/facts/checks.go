package facts

import (
	"cmp"
	"fmt"
	"strings"
)

// CheckStatus is the result of one check, or of all of a run's checks.
type CheckStatus string

// The results of checks.
const (
	CheckPending CheckStatus = "pending"
	CheckPassed  CheckStatus = "passed"
	CheckFailed  CheckStatus = "failed" // a non-zero exit, a signal or the time limit
	CheckError   CheckStatus = "error"  // it could not run, or was not run
	CheckNone    CheckStatus = "none"   // the run has no checks
	CheckStale   CheckStatus = "stale"  // the files have changed since
)

// CheckWords describes the status of all of a run's checks.
func CheckWords(status CheckStatus, onlyOldFailures bool) string {
	if onlyOldFailures {
		return string(status) + ", but only as before the change"
	}
	return string(status)
}

// UnknownFormat is the Format of a check whose output names no test and no error line.
const UnknownFormat = "unknown"

// Check is one command that deputy ran on the agent's result.
type Check struct {
	Command string      `json:"command"`
	Status  CheckStatus `json:"status"`
	Was     CheckStatus `json:"was,omitempty"` // before it went stale
	Exit
	Reason     string `json:"reason,omitempty"`
	DurationMS int64  `json:"duration_ms"`
	Tree       string `json:"tree,omitempty"`       // the files that it ran on
	LogCursor  string `json:"log_cursor,omitempty"` // where it starts in the checks log
	Output     string `json:"output,omitempty"`     // its last lines, unless its tests passed

	// Format names what deputy recognised in its output.
	Format string      `json:"format,omitempty"`
	Tests  *TestCounts `json:"tests,omitempty"`
	// Partial means that the runner did not name all of its tests, or did not come to them.
	Partial bool `json:"partial,omitempty"`
	// Flaky means that it failed, and then passed or failed differently on the same files.
	Flaky bool `json:"flaky,omitempty"`
	// HidesFailures means that it exited 0 although tests failed, as after "| tail", or were never reached.
	HidesFailures bool `json:"hides_failures,omitempty"`
	// Requested means that the brief or a verify names it, and not only the project.
	Requested  bool        `json:"requested,omitempty"`
	BaseStatus CheckStatus `json:"base_status,omitempty"`
	// AlreadyFailing means that the base had each of its failures too.
	AlreadyFailing bool `json:"already_failing,omitempty"`
}

// Blocks reports whether the check stands in the way of a passing review.
func (c Check) Blocks() bool {
	return (c.Status != CheckPassed || c.HidesFailures) && (c.Requested || !c.AlreadyFailing)
}

// Unexplained reports whether the check did not pass, and no failed test says why.
func (c Check) Unexplained() bool {
	return cmp.Or(c.Was, c.Status) != CheckPassed && (c.Tests == nil || c.Tests.Failed == 0)
}

// Overall is the worst status among checks.
func Overall(checks []Check) CheckStatus {
	for _, status := range []CheckStatus{CheckStale, CheckPending, CheckFailed, CheckError, CheckPassed} {
		for _, check := range checks {
			if check.Status == status {
				return status
			}
		}
	}
	return CheckNone
}

// TestCounts counts tests by how they ended.
type TestCounts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	// Broken counts the suites that failed outside any test.
	Broken int `json:"broken,omitempty"`
}

// Describe returns "3 passed, 1 failed".
func (c TestCounts) Describe() string {
	line := fmt.Sprintf("%d passed, %d failed", c.Passed, c.Failed)
	if c.Skipped > 0 {
		line += fmt.Sprintf(", %d skipped", c.Skipped)
	}
	if c.Broken > 0 {
		line += fmt.Sprintf(", %d broken outside any test", c.Broken)
	}
	return line
}

// TestTotals counts the tests of all checks, and the length of each list of them.
type TestTotals struct {
	TestCounts
	// Compared means that there are results of the base to sort the tests by.
	Compared            bool `json:"compared"`
	FixedCount          int  `json:"fixed_count,omitempty"`
	RegressedCount      int  `json:"regressed_count,omitempty"`
	AlreadyFailingCount int  `json:"already_failing_count,omitempty"`
	VanishedCount       int  `json:"vanished_count,omitempty"`
	AddedCount          int  `json:"added_count,omitempty"`
	FlakyCount          int  `json:"flaky_count,omitempty"`
	ProvenCount         int  `json:"proven_count,omitempty"`
	UnprovenCount       int  `json:"unproven_count,omitempty"`
}

// Describe sums the tests up in one line, which is empty if deputy saw none.
func (t TestTotals) Describe() string {
	var sorted []string
	for _, list := range (&Tests{TestTotals: t}).ByKind() {
		if *list.Count > 0 {
			sorted = append(sorted, fmt.Sprintf("%d %s", *list.Count, list.Kind))
		}
	}
	switch line := t.TestCounts.Describe(); {
	case len(sorted) > 0:
		return line + " (" + strings.Join(sorted, ", ") + ")"
	case t.TestCounts == TestCounts{}:
		return ""
	case !t.Compared:
		return line + " (not compared with the base)"
	default:
		return line
	}
}

// Failure is a test that failed, or a suite that failed outside any test.
type Failure struct {
	Test    string `json:"test"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message,omitempty"`
	// AlreadyFailing means that it failed on the base too.
	AlreadyFailing bool `json:"already_failing,omitempty"`
}

// Problem is an error that a compiler, type checker or linter reported.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}
