// Package danger recognises the operations that deputy refuses by default.
//
// It catches mistakes and is no boundary: it reads a command and not the
// programs that it starts, and lets pass what only running it could tell.
package danger

import (
	"slices"

	"github.com/deputy/deputy/internal/text"
)

// The operations.
const (
	Push           = "push"
	DiscardChanges = "discard_changes"
	DeleteOutside  = "delete_outside"
	Deploy         = "deploy"
	Secrets        = "secrets"
	// TooInvolved stands for whatever a command does that would take too long to read.
	TooInvolved = "too_involved"
)

// Liftable lists the operations that a brief may ask for.
var Liftable = []string{DiscardChanges, Deploy, Secrets}

// Place is where a command would run. Its paths are absolute.
type Place struct {
	Root, Dir string // the workspace, and the working directory in it
	Home      string
}

// Refusal is an operation found in a command.
type Refusal struct {
	Operation string
	Command   string // the part that does it
}

func (r *Refusal) Error() string {
	return "`" + text.Line(r.Command, 200) + "` is refused: it " + effect(r.Operation) + " (" + r.Operation + ")"
}

func effect(operation string) string {
	switch operation {
	case Push:
		return "changes a remote repository"
	case DiscardChanges:
		return "throws away uncommitted work"
	case DeleteOutside:
		return "deletes a folder outside the workspace, the workspace itself or its .git"
	case Deploy:
		return "deploys or publishes"
	case Secrets:
		return "changes secrets"
	}
	return "nests or expands too far to be read"
}

// Check returns a *Refusal for the first operation in a shell command that allowed does not lift.
func Check(command string, at Place, allowed []string) error {
	j := &judge{at: at.withoutLinks(), allowed: allowed, effort: maxEffort, part: command}
	newShell(j).script(command, unknown)
	if j.refusal == nil {
		return nil
	}
	return j.refusal
}

// Prefixes returns the leading words of the commands that are always one of the refused operations, for a CLI's own rules.
// Such a rule knows no dry run.
func Prefixes(allowed []string) (prefixes [][]string) {
	for _, r := range append(rules(), gitPrefixes()...) {
		if !Lifts(allowed, r.operation) {
			prefixes = append(prefixes, r.prefixes()...)
		}
	}
	return prefixes
}

// Lifts reports whether a brief that allows some operations may do this one.
func Lifts(allowed []string, operation string) bool {
	return slices.Contains(allowed, operation) && slices.Contains(Liftable, operation)
}
