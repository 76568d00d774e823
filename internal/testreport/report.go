// Package testreport reads what test runners, compilers and linters print.
//
// A Watcher offers each line of a command's output to a reader for each tool. The readers note runs
// in a ledger, which bounds their memory. JUnit files and a hook in Node name the tests that the output does not.
package testreport

import "github.com/deputy/deputy/internal/facts"

// Status is how a test ended.
type Status string

// The ways in which a test ends. An expected failure and a to-do count as skipped.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Test is one test that a runner named.
type Test struct {
	// ID is unique within a report, and the same in any checkout and on any run.
	ID string `json:"id"`
	// Suite is its package, file, class or binary, and Name the rest of its ID.
	Suite  string `json:"suite,omitempty"`
	Name   string `json:"name"`
	Status Status `json:"status"`
	// File, Line and Message say where and why it failed or was skipped, if the runner does.
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message,omitempty"`
}

// Breakage is a failure outside any test: a suite did not build or load, or it crashed.
type Breakage struct {
	// Suite is never empty, and is unique within a report.
	Suite   string `json:"suite"`
	Message string `json:"message,omitempty"`
	// Unlinked means that its tests have no Suite, so any such test may be one of them.
	Unlinked bool `json:"unlinked,omitempty"`
}

// Report is what one command said. Its paths start at the top of the repository.
type Report struct {
	// Runners names the test runners whose output was recognised, such as "go test".
	Runners []string `json:"runners,omitempty"`
	Tests   []Test   `json:"tests,omitempty"`
	// The counts include tests that the runner did not name.
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
	// Partial means that some tests ran, or may have run, that Tests does not list,
	// or that a runner stopped before it came to all its tests.
	Partial bool `json:"partial,omitempty"`
	// StoppedEarly means that the runner did not come to all of its tests: it stopped at a failure, or crashed.
	StoppedEarly bool            `json:"stopped_early,omitempty"`
	Broken       []Breakage      `json:"broken,omitempty"`
	Problems     []facts.Problem `json:"problems,omitempty"`
	// Mistake is set if the command asked for something that is not there, and nothing else went wrong.
	Mistake *Mistake `json:"mistake,omitempty"`
}
