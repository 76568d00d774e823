// Package facts names what deputy records about a run. These types are stored
// and sent to clients, so fields are added but never renamed or removed.
package facts

import (
	"strconv"
	"time"
)

// State is where a run is in its life.
type State string

// A run moves forward through the first five states, skipping any, and ends in one of
// the others. Only the end of a request leads back, from Waiting to where the work goes on.
const (
	Queued    State = "queued"    // stored, and waiting for a free slot or for its folder
	Preparing State = "preparing" // base snapshot, checkout and setup
	Running   State = "running"   // the agent is working
	Waiting   State = "waiting"   // for the answer to a request
	Verifying State = "verifying" // result snapshot and checks

	Finished  State = "finished"  // the agent ended its turn; this says nothing about the checks
	Failed    State = "failed"    // setup or the agent failed
	Cancelled State = "cancelled" // somebody asked
	TimedOut  State = "timed_out" // the deadline passed
	Lost      State = "lost"      // the supervisor died, so how it would have ended is unknown
)

// Unreachable is what a fleet says of a run whose machine is silent. No run is ever stored in it.
const Unreachable State = "unreachable"

// States lists every state, in the order of a round's life.
var States = []State{Queued, Preparing, Running, Waiting, Verifying, Finished, Failed, Cancelled, TimedOut, Lost}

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
	WorkspacePath string `json:"workspace_path,omitempty"`
	SessionID     string `json:"session_id,omitempty"`
	Claim         string `json:"claim,omitempty"` // the agent's last message, abridged
	Usage         *Usage `json:"usage,omitempty"`
	// Survivors names the processes that could not be ended.
	Survivors []string `json:"survivors,omitempty"`
	AgentMS   int64    `json:"agent_ms,omitempty"` // how long the agent ran
	Result
	StartedAt time.Time `json:"started_at,omitzero"` // when it left the queue
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// Result is what deputy made of the files.
type Result struct {
	Changes *Changes `json:"changes,omitempty"`
	// DiffIncomplete means that the agent may have changed more than Changes holds.
	DiffIncomplete bool        `json:"diff_incomplete,omitempty"`
	CheckStatus    CheckStatus `json:"check_status"`
	// FaultyChecks means that each check which does not pass is at fault itself.
	FaultyChecks bool `json:"faulty_checks,omitempty"`
	// HiddenFailures means that the checks passed, but that one shows failed tests which block a review.
	HiddenFailures bool        `json:"hidden_failures,omitempty"`
	Tests          *TestTotals `json:"tests,omitempty"`
	FlagCodes      []string    `json:"flag_codes"`
}

// MayHaveChanged reports whether files changed, or whether the diff cannot rule that out.
func (r Result) MayHaveChanged() bool { return r.DiffIncomplete || r.Changes.Any() }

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

// IsZero reports whether nothing was spent, or nothing is known.
func (u *Usage) IsZero() bool { return u == nil || *u == Usage{} }

// Plus adds what was spent elsewhere, if anything.
func (u Usage) Plus(more *Usage) Usage {
	if more == nil {
		return u
	}
	return Usage{u.InputTokens + more.InputTokens, u.CachedInputTokens + more.CachedInputTokens, u.OutputTokens + more.OutputTokens, u.CostUSD + more.CostUSD}
}

// Changes sums up the difference between two snapshots.
type Changes struct {
	BaseTree     string `json:"base_tree"`
	Tree         string `json:"tree"`
	FilesChanged int    `json:"files_changed"`
	Insertions   int    `json:"insertions"`
	Deletions    int    `json:"deletions"`
}

// Any reports whether a file is recorded as changed.
func (c *Changes) Any() bool { return c != nil && c.FilesChanged > 0 }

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

// Describe returns the reason, and whether it changed.
func (o Omission) Describe() string {
	if o.Changed {
		return o.Reason + ", changed in this run"
	}
	return o.Reason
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
