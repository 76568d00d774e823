package round

import (
	"slices"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/proc"
)

// Status is what the supervisor has found out.
type Status struct {
	facts.Summary
	facts.ListCounts
	// Root is the user's folder from which the diff's paths start.
	Root   string        `json:"root,omitempty"`
	Checks []facts.Check `json:"checks,omitempty"`
	// Notes are about the round, and Caveats about this recording of it.
	Notes   []string `json:"notes,omitempty"`
	Caveats []string `json:"caveats,omitempty"`
	// WatchedSince is from when on a write to an ignored file is the executor's.
	WatchedSince time.Time `json:"watched_since,omitzero"`
	// Mixed are the files of an in-place run in which the user's edits cannot be told from the agent's.
	Mixed []string `json:"mixed,omitempty"`
	// UnwatchedSince is the last sign of life of a supervisor whose death nobody saw.
	UnwatchedSince time.Time `json:"unwatched_since,omitzero"`
	// Unconfined says why the round's commands ran in no sandbox.
	Unconfined string `json:"unconfined,omitempty"`
	// Lingering identifies the summary's Survivors.
	Lingering []proc.Survivor `json:"lingering,omitempty"`

	// When the round's first agent process started, and its last one ended.
	AgentStartedAt time.Time `json:"agent_started_at,omitzero"`
	AgentEndedAt   time.Time `json:"agent_ended_at,omitzero"`

	// The workspace when the agent started, and after a command or, up to format 4, the checks.
	StartTree   string `json:"start_tree,omitempty"`
	CheckedTree string `json:"checked_tree,omitempty"`
	// AgentFolder names the folder with the evidence of what the agent left, unless that is this one.
	AgentFolder string `json:"agent_folder,omitempty"`
}

// ReadOpen reports whether this is an external round that has been opened, and that no supervisor has begun to close.
// Its only errors are passing ones: a round with damaged files is not open.
func (d Dir) ReadOpen() (bool, error) {
	if !d.Started() {
		return false, nil
	}
	spec, err := d.Spec()
	if fsutil.IsPassing(err) {
		return false, err
	}
	external := err == nil && spec.External
	if !external {
		return false, nil
	}
	status, err := d.Status()
	if fsutil.IsPassing(err) {
		return false, err
	}
	return err == nil && status.State == facts.Preparing, nil
}

// Open is ReadOpen for a caller that cannot try again later.
func (d Dir) Open() bool {
	open, _ := d.ReadOpen()
	return open
}

// RoundChanged reports whether this round's agent may have changed a file.
func (s *Status) RoundChanged() bool {
	return s.DiffIncomplete || (s.Changes != nil && s.Changes.Tree != s.StartTree)
}

// SumUpChecks derives the summary's word on the checks.
func (s *Status) SumUpChecks() {
	s.CheckStatus = facts.Overall(s.Checks)
	blocking := facts.Blocking(s.Checks)
	s.HiddenFailures = s.CheckStatus == facts.CheckPassed && len(blocking) > 0
	s.FaultyChecks = len(blocking) > 0 && !slices.ContainsFunc(blocking, func(c facts.Check) bool { return !c.Faulty })
}

// Outdate marks the checks as being about files that have changed since.
func (s *Status) Outdate() {
	s.Checks = slices.Clone(s.Checks)
	for i := range s.Checks {
		if check := &s.Checks[i]; check.Status != facts.CheckStale {
			check.Was, check.Status = check.Status, facts.CheckStale
			check.Faulty = false // the new files may have what it names
		}
	}
	s.SumUpChecks()
}
