package api

import "github.com/deputy/deputy/brief"

// ListProjectsRequest asks for the projects and agents.
type ListProjectsRequest struct {
	Cursor string `json:"cursor,omitempty"`
}

// DispatchRequest asks for a run, once per project and key.
type DispatchRequest struct {
	Project        string `json:"project"`
	IdempotencyKey string `json:"idempotency_key"`
	brief.Brief
}

// PollRequest asks for a run, as soon as it is done or newer than AfterRevision.
type PollRequest struct {
	RunID         string  `json:"run_id"`
	WaitSeconds   float64 `json:"wait_seconds,omitempty"`
	AfterRevision *int    `json:"after_revision,omitempty"`
}

// ShowRunRequest asks for a run as it is now.
type ShowRunRequest struct {
	RunID string `json:"run_id"`
}

// TailRequest asks for a page of a log: its end, unless there is a cursor.
type TailRequest struct {
	RunID     string `json:"run_id"`
	Stream    string `json:"stream,omitempty"`
	Round     int    `json:"round,omitempty"`
	CommandID string `json:"command_id,omitempty"`
	Cursor    string `json:"cursor,omitempty"`
	MaxBytes  int    `json:"max_bytes,omitempty"`
}

// CancelRequest asks a run to stop.
type CancelRequest struct {
	RunID  string `json:"run_id"`
	Reason string `json:"reason,omitempty"`
	Round  int    `json:"round,omitempty"`
	// CommandID names the one command to stop, in place of the run.
	CommandID string `json:"command_id,omitempty"`
	// Discard says that the work is not wanted.
	Discard bool `json:"discard,omitempty"`
}

// ListRunsRequest asks for runs, newest first.
type ListRunsRequest struct {
	Project        string `json:"project,omitempty"`
	State          string `json:"state,omitempty"`
	IdempotencyKey string `json:"idempotency_key,omitempty"`
	Limit          int    `json:"limit,omitempty"`
	Cursor         string `json:"cursor,omitempty"`
}

// The parts of a run's evidence.
const (
	PartSummary   = "summary"
	PartDiff      = "diff"
	PartRoundDiff = "round_diff"
	PartBrief     = "brief"
	PartClaim     = "claim"
	PartPlan      = "plan"
	PartHandoff   = "handoff"
	PartRequest   = "request"
	PartHistory   = "history"
	PartCompare   = "compare"
)

// Parts lists the parts of a run's evidence.
var Parts = []string{PartSummary, PartDiff, PartRoundDiff, PartBrief, PartClaim, PartHistory, PartCompare, PartPlan, PartHandoff, PartRequest}

// EvidenceRequest asks for a page of one part of a run's evidence.
type EvidenceRequest struct {
	RunID  string `json:"run_id"`
	Part   string `json:"part,omitempty"`
	Round  int    `json:"round,omitempty"`
	Path   string `json:"path,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// The JSON of the next two is fingerprinted and stored, so a new field must be omitted when empty.

// VerifyRequest asks for new evidence of the same round, once per run and key.
type VerifyRequest struct {
	RunID          string   `json:"run_id"`
	IdempotencyKey string   `json:"idempotency_key"`
	Checks         []string `json:"checks,omitempty"`
	DropChecks     []string `json:"drop_checks,omitempty"`
	Claim          string   `json:"claim,omitempty"` // the report of an external executor
	ChatURL        string   `json:"chat_url,omitempty"`
}

// FollowUpRequest asks for the next round, once per run and key.
type FollowUpRequest struct {
	RunID          string `json:"run_id"`
	IdempotencyKey string `json:"idempotency_key"`
	Feedback       string `json:"feedback,omitempty"`
	Agent          string `json:"agent,omitempty"`
	Round          int    `json:"round,omitempty"`
	MaxRounds      int    `json:"max_rounds,omitempty"`
}

// ReviewRequest gives a verdict on a tree.
type ReviewRequest struct {
	RunID   string   `json:"run_id"`
	Tree    string   `json:"tree"`
	Verdict string   `json:"verdict"`
	Notes   string   `json:"notes,omitempty"`
	Waive   []string `json:"waive,omitempty"`
	Round   int      `json:"round,omitempty"`
	Relay
}

// AnswerRequest answers what a run waits for.
type AnswerRequest struct {
	RunID     string `json:"run_id"`
	RequestID string `json:"request_id"`
	Text      string `json:"text,omitempty"`
	// Approve settles an approval: for one call, or with ForRun for all calls of that tool.
	Approve *bool `json:"approve,omitempty"`
	ForRun  bool  `json:"for_run,omitempty"`
	Relay
}

// Relay says where a plan or a verdict comes from.
type Relay struct {
	// Relayed means that the caller passes on a chat's words. An executor's always are.
	Relayed bool   `json:"relayed,omitempty"`
	ChatURL string `json:"chat_url,omitempty"`
}

// ApplyRequest asks for reviewed work to be delivered.
type ApplyRequest struct {
	RunID  string `json:"run_id"`
	To     string `json:"to,omitempty"`
	Branch string `json:"branch,omitempty"`
	Push   bool   `json:"push,omitempty"`
}
