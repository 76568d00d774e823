package jobs

import (
	"cmp"
	"slices"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
)

// Run is the stored record of a run.
type Run struct {
	ID  string `json:"id"`
	Seq uint64 `json:"seq"` // the order of dispatch, set by the store

	ProjectID   string    `json:"project_id"`
	ProjectName string    `json:"project_name"`
	Key         string    `json:"key"`
	Fingerprint string    `json:"fingerprint"`
	Title       string    `json:"title"`
	ReadOnly    bool      `json:"read_only,omitempty"`
	AutoFix     bool      `json:"auto_fix,omitempty"`
	CreatedAt   time.Time `json:"created_at"`
	CreatedBy   string    `json:"created_by"`
	// Allowed are the dangerous operations that the brief has lifted.
	Allowed []string `json:"allowed,omitempty"`
	// Occupies is the folder that an in-place run needs for itself, and empty for an isolated one.
	Occupies string `json:"occupies,omitempty"`
	// Group lists the runs of a dispatch with rivals, the first agent's first.
	Group []string `json:"group,omitempty"`

	ChatURL   string      `json:"chat_url,omitempty"`
	PlanFirst bool        `json:"plan_first,omitempty"`
	Plan      *facts.Plan `json:"plan,omitempty"`
	// Request is set while the run is waiting.
	Request *facts.Request `json:"request,omitempty"`
	// HasExecutor means that a caller with the executor role, and so with hands of its own, has worked on it.
	HasExecutor bool `json:"has_executor,omitempty"`
	// Rejection is the last verdict that did not come through an executor, unless that was a pass.
	Rejection *facts.Verdict `json:"rejection,omitempty"`
	// DroppedCount is how many checks a verify has taken off the run. Its order has them.
	DroppedCount int `json:"dropped_count,omitempty"`
	// Question is the id of the command that deputy made the run for, and that its first step runs.
	Question string `json:"question,omitempty"`

	Round     int `json:"round"`
	MaxRounds int `json:"max_rounds"`
	Revision  int `json:"revision"`
	// CancelReason is set once somebody has asked the round to stop.
	CancelReason string `json:"cancel_reason,omitempty"`
	work
	Earlier []work `json:"earlier,omitempty"`
	// Unverified is the round as it was before the verification that is under way.
	Unverified *work `json:"unverified,omitempty"`
	// Reopened is an external round as it was before the step that is under way.
	Reopened *work `json:"reopened,omitempty"`
	// Closing is set once it is decided how an open round ends.
	Closing *closing `json:"closing,omitempty"`

	// UnrecordedSince is when an agent ended whose work only the workspace holds.
	UnrecordedSince time.Time `json:"unrecorded_since,omitzero"`

	// Applications are those that have not been undone, oldest first.
	Applications []application `json:"applications,omitempty"`
	// Deliveries counts applies and undos, so that a journal is entered only once.
	Deliveries int  `json:"deliveries,omitempty"`
	Discarded  bool `json:"discarded,omitempty"`

	// TouchedAt is when it was last worked on or decided about, from which keep counts.
	TouchedAt time.Time `json:"touched_at,omitzero"`
	// WorkspaceHeld is the Revision at which the reaper found that the workspace must stay until keep.
	WorkspaceHeld int `json:"workspace_held,omitempty"`
	// LogsRemoved is the Revision at which the reaper last removed the logs, and Tidy means that it has nothing left to do.
	LogsRemoved int  `json:"logs_removed,omitempty"`
	Tidy        bool `json:"tidy,omitempty"`
	// Damage is set by a store in place of a record that it cannot read.
	Damage error `json:"-"`

	unsaved unsaved
}

// work is one round.
type work struct {
	Agent string `json:"agent"`
	facts.Summary
	// Verifications counts the round's steps after its first.
	Verifications int `json:"verifications,omitempty"`
	// Direct means that the executor has used edit_file, and Commanded run_command.
	Direct    bool `json:"direct,omitempty"`
	Commanded bool `json:"commanded,omitempty"`
	// VerifyError says why the last verification recorded nothing.
	VerifyError string `json:"verify_error,omitempty"`
	// Folder holds the evidence that the summary is of. It is an earlier round's if this one never started.
	Folder  string         `json:"folder,omitempty"`
	Drift   *drift         `json:"drift,omitempty"`
	Verdict *facts.Verdict `json:"verdict,omitempty"`
	// Judged is the folder of the evidence that the verdict was given on.
	Judged string `json:"judged,omitempty"`
}

// drift is a change to the workspace after the evidence.
type drift struct {
	Tree   string       `json:"tree"`
	Result facts.Result `json:"result"`
	// Folder holds the diff and flags of Tree. In place there is none: there, the edits are the user's own.
	Folder string `json:"folder,omitempty"`
}

// result is the round's result as of the last look at its workspace.
func (w *work) result() facts.Result {
	result := w.Result
	if w.Drift != nil && w.State.Done() {
		result = w.Drift.Result
	}
	result.HiddenFailures = result.HidesFailures()
	return result
}

// checksUnknown reports whether the last verification broke off, so that the evidence's checks are from before it.
func (w *work) checksUnknown() bool {
	return w.VerifyError != "" && w.result().CheckStatus == facts.CheckError
}

// tree is what the workspace held at the last look, or "" if nothing is recorded.
func (w *work) tree() string {
	switch {
	case w.Changes == nil:
		return ""
	case w.Drift != nil:
		return w.Drift.Tree
	}
	return w.Changes.Tree
}

func (w *work) evidenceFolder() string {
	if w.Drift != nil && w.State.Done() {
		return cmp.Or(w.Drift.Folder, w.Folder)
	}
	return w.Folder
}

// step names the round or verification that the run is in, and its folder.
func (r *Run) step() string { return round.Name(r.Round, r.Verifications) }

// rounds returns all rounds, the current one last.
func (r *Run) rounds() []work { return append(slices.Clip(r.Earlier), r.work) }

// lastRecorded returns the newest state of the run that has evidence, or nil.
func (r *Run) lastRecorded() *work {
	rounds := r.rounds()
	if before := cmp.Or(r.Unverified, r.Reopened); before != nil {
		rounds = slices.Insert(rounds, len(rounds)-1, *before)
	}
	for _, w := range slices.Backward(rounds) {
		if w.Folder != "" {
			return &w
		}
	}
	return nil
}

// review says where the review stands. A pass, and its waiver, cover nothing that later evidence shows.
func (w *work) review() facts.Review {
	v := w.Verdict
	switch {
	case v == nil:
		return facts.ReviewPending
	case v.Tree != w.tree():
		return facts.ReviewStale
	case v.Verdict == facts.Fail:
		return facts.ReviewFailed
	case v.Verdict == facts.Block:
		return facts.ReviewBlocked
	case len(w.result().Blockers()) > 0 && w.Judged != w.evidenceFolder():
		return facts.ReviewStale
	case w.checksUnknown() && !slices.Contains(v.Waived, facts.ChecksBlocker):
		return facts.ReviewStale
	}
	return facts.ReviewPassed
}

// atWork reports whether the run may still write. Any other keeps its place in the queue only a moment longer.
func (r *Run) atWork() bool { return !r.State.Done() || len(r.Survivors) > 0 }

// settled reports whether nothing is left to apply.
func (r *Run) settled() bool {
	switch last := r.lastApplication(anywhere); {
	case !r.State.Done():
		return false
	case r.Discarded, r.Occupies != "", r.Question != "":
		return true
	case last != nil:
		return last.Tree == r.tree()
	}
	return !r.result().MayHaveChanged()
}

// outOfRounds reports whether the work needs another round, and has none left.
func (r *Run) outOfRounds() bool {
	review := r.review()
	return r.Round >= r.MaxRounds && review != facts.ReviewPassed && r.Drift == nil &&
		(review == facts.ReviewFailed || r.State != facts.Finished || len(r.Blockers()) > 0)
}
