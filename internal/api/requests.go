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

// TailRequest asks for a page of a log: its end, unless there is a cursor.
type TailRequest struct {
	RunID    string `json:"run_id"`
	Stream   string `json:"stream,omitempty"`
	Round    int    `json:"round,omitempty"`
	Cursor   string `json:"cursor,omitempty"`
	MaxBytes int    `json:"max_bytes,omitempty"`
}

// CancelRequest asks a run to stop.
type CancelRequest struct {
	RunID  string `json:"run_id"`
	Reason string `json:"reason,omitempty"`
	Round  int    `json:"round,omitempty"`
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
	PartSummary = "summary"
	PartDiff    = "diff"
	PartBrief   = "brief"
	PartClaim   = "claim"
)

// Parts lists the parts of a run's evidence.
var Parts = []string{PartSummary, PartDiff, PartBrief, PartClaim}

// EvidenceRequest asks for a page of one part of a run's evidence.
type EvidenceRequest struct {
	RunID  string `json:"run_id"`
	Part   string `json:"part,omitempty"`
	Round  int    `json:"round,omitempty"`
	Path   string `json:"path,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}
