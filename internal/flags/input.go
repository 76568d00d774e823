// Package flags finds what a reviewer of a change should look at: tests that were removed, skipped or weakened,
// checks that demand less, claims that the facts contradict, and files that deserve a look. It runs nothing.
package flags

import (
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/testreport"
)

// Tree returns the content of any file of one version of the repository. It
// returns false for a file that is absent, a link, or too large to examine.
type Tree func(path string) (content []byte, ok bool)

// Check is a command, and how it went on the result and on the base.
type Check struct {
	Command string
	// Status is passed or failed if it ran to its end.
	Status facts.CheckStatus
	// Result and Base are nil where the command did not run.
	Result, Base *testreport.Report
}

// Input is a change. Its paths start at the top of the repository.
type Input struct {
	Files        []facts.File
	Base, Result Tree
	// Committed is the user's last commit, and Uncommitted their files as the
	// run found them. Both are nil if there is no commit to compare with.
	Committed, Uncommitted Tree

	// Dir is the project's folder, where checks run and scope starts: "" or "web/".
	Dir    string
	Scope  []string
	Checks []Check
	Claim  string
}
