// Package facts names what deputy records about a run. These types are stored
// and sent to clients, so fields are added but never renamed or removed.
package facts

import (
	"strconv"
	"time"
)

// State is where a run is in its life.
type State string

// A run moves forward through the first four states, skipping any, and ends in one of the others.
const (
	Queued    State = "queued"    // stored, and waiting for a free slot or for its folder
	Preparing State = "preparing" // base snapshot, checkout and setup
	Running   State = "running"   // the agent is working
	Verifying State = "verifying" // result snapshot and checks

	Finished  State = "finished"  // the agent ended its turn; this says nothing about the checks
	Failed    State = "failed"    // setup or the agent failed
	Cancelled State = "cancelled" // somebody asked
	TimedOut  State = "timed_out" // the deadline passed
	Lost      State = "lost"      // the supervisor died, so how it would have ended is unknown
)

// States lists every state, in the order of a run's life.
var States = []State{Queued, Preparing, Running, Verifying, Finished, Failed, Cancelled, TimedOut, Lost}

// StateNames lists every state as text.
func StateNames() []string {
	names := make([]string, len(States))
	for i, state := range States {
		names[i] = string(state)
	}
	return names
}

// Done reports whether the run has ended and its evidence is complete.
func (s State) Done() bool {
	return s == Finished || s == Failed || s == Cancelled || s == TimedOut || s == Lost
}

// Summary is what is known of a round, small enough for every reply.
type Summary struct {
	State State `json:"state"`
	// Reason says why the run ended as it did, where that is not the plain way.
	Reason string `json:"reason,omitempty"`
	Exit
	WorkspacePath string   `json:"workspace_path,omitempty"`
	SessionID     string   `json:"session_id,omitempty"`
	Claim         string   `json:"claim,omitempty"` // the agent's last message, abridged
	Usage         *Usage   `json:"usage,omitempty"`
	Changes       *Changes `json:"changes,omitempty"`
	// DiffIncomplete means that the agent may have changed more than Changes holds.
	DiffIncomplete bool        `json:"diff_incomplete,omitempty"`
	CheckStatus    CheckStatus `json:"check_status"`
	StartedAt      time.Time   `json:"started_at,omitzero"` // when it left the queue
	EndedAt        time.Time   `json:"ended_at,omitzero"`
}

// MayHaveChanged reports whether files changed, or whether the diff cannot rule that out.
func (s Summary) MayHaveChanged() bool {
	return s.DiffIncomplete || (s.Changes != nil && s.Changes.FilesChanged > 0)
}

// Now is the current time as it is recorded.
func Now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Exit is how a process ended. Both fields are empty when that is unknown.
type Exit struct {
	ExitCode *int   `json:"exit_code,omitempty"`
	Signal   string `json:"signal,omitempty"`
}

// Success reports whether the process exited with code 0.
func (e Exit) Success() bool { return e.ExitCode != nil && *e.ExitCode == 0 }

// Describe returns "exit 1" or "SIGKILL".
func (e Exit) Describe() string {
	switch {
	case e.ExitCode != nil:
		return "exit " + strconv.Itoa(*e.ExitCode)
	case e.Signal != "":
		return e.Signal
	}
	return "no exit code"
}

// Usage is what the agent spent. InputTokens includes the cached ones for every agent.
type Usage struct {
	InputTokens       int64   `json:"input_tokens"`
	CachedInputTokens int64   `json:"cached_input_tokens"`
	OutputTokens      int64   `json:"output_tokens"`
	CostUSD           float64 `json:"cost_usd,omitempty"`
}

// Changes sums up the difference between two snapshots.
type Changes struct {
	BaseTree     string `json:"base_tree"`
	Tree         string `json:"tree"`
	FilesChanged int    `json:"files_changed"`
	Insertions   int    `json:"insertions"`
	Deletions    int    `json:"deletions"`
}

// File is one changed file.
type File struct {
	Path       string `json:"path"`
	Status     string `json:"status"` // added, modified, deleted or renamed
	OldPath    string `json:"old_path,omitempty"`
	Insertions int    `json:"insertions"`
	Deletions  int    `json:"deletions"`
	Binary     bool   `json:"binary,omitempty"`
}

// Omission is something in the workspace that the snapshots do not hold.
type Omission struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
	// Changed means that it appeared, vanished, or changed size or time during the run.
	Changed bool `json:"changed,omitempty"`
}

// The reasons for an Omission.
const (
	TooLarge        = "too_large"
	Unreadable      = "unreadable"
	Generated       = "generated"         // a dependency or cache folder that no ignore rule covers
	NestedHistory   = "nested_repository" // its .git; its files are in the snapshot
	EmptySubmodule  = "submodule_not_checked_out"
	IgnoredAtStart  = "ignored_at_start" // and no longer, so its earlier content is unknown
	NameNotStorable = "name_refused_by_git"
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
)

// Check is one command that deputy ran on the agent's result.
type Check struct {
	Command string      `json:"command"`
	Status  CheckStatus `json:"status"`
	Exit
	Reason     string `json:"reason,omitempty"`
	DurationMS int64  `json:"duration_ms"`
	Tree       string `json:"tree,omitempty"`       // the files that it ran on
	LogCursor  string `json:"log_cursor,omitempty"` // where it starts in the checks log
	Output     string `json:"output,omitempty"`     // its last lines, unless it passed
}

// Overall is the worst status among checks.
func Overall(checks []Check) CheckStatus {
	for _, status := range []CheckStatus{CheckPending, CheckFailed, CheckError, CheckPassed} {
		for _, check := range checks {
			if check.Status == status {
				return status
			}
		}
	}
	return CheckNone
}
