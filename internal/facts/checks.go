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
	CheckError   CheckStatus = "error"  // it could not run, was not run, or is faulty
	CheckNone    CheckStatus = "none"   // the run has no checks
	CheckStale   CheckStatus = "stale"  // the files have changed since
)

// CheckWords describes the status of all of a run's checks.
func CheckWords(status CheckStatus, faulty bool) string {
	if faulty {
		return string(status) + ", by a fault of the check itself"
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
	// Faulty means that it asks for something that is there neither before nor after the change, such as a mistyped path.
	Faulty bool `json:"faulty,omitempty"`
	// Requested means that only the brief or a verify names it, so that it can be dropped.
	Requested         bool        `json:"requested,omitempty"`
	BaseStatus        CheckStatus `json:"base_status,omitempty"`
	BaseHidesFailures bool        `json:"base_hides_failures,omitempty"`
	// NewFailures counts, where the base failed too, the failing tests and suites that were not seen failing there.
	NewFailures int `json:"new_failures,omitempty"`
	// AlreadyFailing is only in stored evidence from before format 5, and decides nothing.
	AlreadyFailing bool `json:"already_failing,omitempty"`
}

// Blocks reports whether the check stands in the way of a passing review.
func (c Check) Blocks() bool { return c.Status != CheckPassed || c.HidesFailures }

// FailedOnBase reports whether the check failed before the change. That does not say that it fails for the same reasons now.
func (c Check) FailedOnBase() bool {
	return c.BaseStatus == CheckFailed || c.BaseHidesFailures || c.AlreadyFailing
}

// BaseWords describes a failing check that FailedOnBase.
func (c Check) BaseWords() string {
	if c.NewFailures > 0 {
		return fmt.Sprintf("it failed before the change too, but not with %d of these failures", c.NewFailures)
	}
	return "it failed before the change too"
}

// Blocking returns the checks that stand in the way of a passing review.
func Blocking(checks []Check) (blocking []Check) {
	for _, check := range checks {
		if check.Blocks() {
			blocking = append(blocking, check)
		}
	}
	return blocking
}

// Commands returns the command of each check.
func Commands(checks []Check) (commands []string) {
	for _, check := range checks {
		commands = append(commands, check.Command)
	}
	return commands
}

// DroppedCheck is a check that a verify has taken off a run.
type DroppedCheck struct {
	Command string `json:"command"`
	// Was is its last status, if it had run, and Faulty says that it was at fault itself.
	Was        CheckStatus `json:"was,omitempty"`
	Faulty     bool        `json:"faulty,omitempty"`
	By         string      `json:"by"`
	ByExecutor bool        `json:"by_executor,omitempty"`
	Round      int         `json:"round"`
}

// Describe says who dropped the check, and how it stood then.
func (d DroppedCheck) Describe() string {
	who := d.By
	if d.ByExecutor {
		who += ", the run's own executor,"
	}
	stood := "it had " + string(d.Was)
	switch {
	case d.Faulty:
		stood = "it was faulty"
	case d.Was != CheckPassed && d.Was != CheckFailed:
		stood = "it had not run"
	}
	return fmt.Sprintf("dropped by %s in round %d; %s", who, d.Round, stood)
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
