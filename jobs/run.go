package jobs

import (
	"slices"
	"time"

	"github.com/deputy/deputy/internal/facts"
)

// Run is the stored record of a run.
type Run struct {
	ID  string `json:"id"`
	Seq uint64 `json:"seq"` // the order of dispatch, set by the store

	ProjectID   string    `json:"project_id"`
	ProjectName string    `json:"project_name"`
	Key         string    `json:"key"`
	Fingerprint string    `json:"fingerprint"`
	Agent       string    `json:"agent"`
	Title       string    `json:"title"`
	ReadOnly    bool      `json:"read_only,omitempty"`
	CreatedAt   time.Time `json:"created_at"`
	CreatedBy   string    `json:"created_by"`
	// Occupies is the folder that an in-place run needs for itself, and empty for an isolated one.
	Occupies string `json:"occupies,omitempty"`

	Round    int `json:"round"`
	Revision int `json:"revision"`
	// CancelReason is set once somebody has asked the run to stop.
	CancelReason string `json:"cancel_reason,omitempty"`
	facts.Summary
}

// The methods below are the only ways in which a run changes. Each reports
// whether it changed anything, and none moves a run back or out of a done state.

func (r *Run) leaveQueue() bool {
	if r.State != facts.Queued {
		return false
	}
	next := r.Summary
	next.State, next.StartedAt = facts.Preparing, facts.Now()
	return r.advance(next)
}

// requestCancel ends a queued run at once. Any other is its supervisor's to end.
func (r *Run) requestCancel(reason string) bool {
	if r.State.Done() || r.CancelReason != "" {
		return false
	}
	r.CancelReason = reason
	if r.State == facts.Queued {
		r.end(facts.Cancelled, reason)
	}
	return true
}

// end finishes a run without word from a supervisor.
func (r *Run) end(state facts.State, reason string) bool {
	next := r.Summary
	next.State, next.Reason, next.EndedAt = state, reason, facts.Now()
	next.DiffIncomplete = next.DiffIncomplete || (state == facts.Lost && next.Changes == nil)
	if next.CheckStatus == facts.CheckPending {
		next.CheckStatus = facts.CheckError
	}
	return r.advance(next)
}

// advance takes over what a supervisor has reported.
func (r *Run) advance(next facts.Summary) bool {
	if r.State.Done() || slices.Index(facts.States, next.State) < slices.Index(facts.States, r.State) {
		return false
	}
	if next.State != r.State {
		r.Revision++
	} else if next.SessionID == r.SessionID && (next.Changes == nil) == (r.Changes == nil) {
		return false // nothing worth a write to disk
	}
	if !r.StartedAt.IsZero() {
		next.StartedAt = r.StartedAt
	}
	r.Summary = next
	return true
}
