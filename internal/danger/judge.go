package danger

import "strings"

// Effort is counted in bytes read or made. maxEffort leaves room for 64 KB of ordinary commands.
const (
	maxEffort  = 4 << 20
	stepEffort = 32
	maxDepth   = 64
)

// judge is what all the shells of one command share.
type judge struct {
	at            Place
	allowed       []string
	effort, depth int
	part          string // the statement being read
	refusal       *Refusal
}

// found refuses the statement being read, unless the operation is lifted or an earlier one was refused.
func (j *judge) found(operation string) {
	if j.refusal == nil && !Lifts(j.allowed, operation) {
		j.refusal = &Refusal{Operation: operation, Command: strings.NewReplacer(unknown, "…", anyBelow, "…").Replace(j.part)}
	}
}

// spend uses up effort, and reports whether to read on: not after a refusal, which running out of effort is too.
func (j *judge) spend(effort int) bool {
	if j.effort -= stepEffort + effort; j.effort < 0 || j.depth > maxDepth {
		j.found(TooInvolved)
	}
	return j.refusal == nil
}
