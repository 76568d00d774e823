package facts

import "time"

// PlanRequest is the kind of Request with which a plan_first run waits.
const PlanRequest = "plan"

// Request is what a waiting run needs an answer to.
type Request struct {
	ID   string `json:"request_id"`
	Kind string `json:"kind"`
	Text string `json:"text"`
}

// Plan is the answer to a PlanRequest.
type Plan struct {
	RequestID string    `json:"request_id"`
	Text      string    `json:"text"` // abridged
	By        string    `json:"by"`
	At        time.Time `json:"at"`
	Relayed   bool      `json:"relayed,omitempty"` // as for a Verdict
}

// The phases, which say whose turn it is.
const (
	WaitPlan   = "WAIT_PLAN"
	Executing  = "EXECUTING"
	WaitReview = "WAIT_REVIEW"
	PhaseDone  = "DONE"
	Blocked    = "BLOCKED"
)
