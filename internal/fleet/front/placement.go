package front

import (
	"slices"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
)

// placement says which machine has a dispatch. It goes through these stages, and never back:
//
//	waiting  no Machine: it can still go anywhere, or be cancelled here
//	bound    a Machine, which may have started the agent, so it stays there
//	placed   no Stub: the daemon has it, and is asked for all else
//
// One that is cancelled while waiting, or that the daemon refuses, keeps its Stub, with the ending.
type placement struct {
	// RunIDs are the first agent's and the rivals'. The first is the placement's name.
	RunIDs []string `json:"run_ids"`
	// Actual are the daemon's ids for them, if it had the key before.
	Actual []string `json:"actual,omitempty"`
	// Target is the project or pool that was asked for. A run that did not come through the front has no key.
	Target      string `json:"target,omitempty"`
	Key         string `json:"key,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`

	Machine     string    `json:"machine,omitempty"`
	Host        string    `json:"host,omitempty"` // also while it waits for one machine
	Project     string    `json:"project"`
	ProjectName string    `json:"project_name"`
	CreatedAt   time.Time `json:"created_at"`
	Stub        *stub     `json:"stub,omitempty"`
}

// stub stands in for the runs until a daemon has them.
type stub struct {
	Title  string   `json:"title"`
	Agents []string `json:"agents"`
	// Promised means that a client has been given the ids, so a refusal can no longer be the dispatch's reply.
	Promised  bool `json:"promised,omitempty"`
	Withdrawn bool `json:"withdrawn,omitempty"`

	State   facts.State `json:"state"`
	Reason  string      `json:"reason,omitempty"`
	Refusal *api.Error  `json:"refusal,omitempty"`
	EndedAt time.Time   `json:"ended_at,omitzero"`
}

func (p placement) name() string  { return p.RunIDs[0] }
func (p placement) placed() bool  { return p.Stub == nil }
func (p placement) ended() bool   { return p.Stub != nil && p.Stub.State.Done() }
func (p placement) pending() bool { return !p.placed() && !p.ended() }
func (p placement) waiting() bool { return p.pending() && p.Machine == "" }

func (p placement) end(state facts.State, reason string) {
	p.Stub.State, p.Stub.Reason, p.Stub.EndedAt = state, reason, facts.Now()
}

// promise notes that a client is about to be given the ids, and reports whether that is new.
func (p *placement) promise() bool {
	if !p.pending() || p.Stub.Promised {
		return false
	}
	p.Stub.Promised = true
	return true
}

// actual returns the id by which the daemon knows a run.
func (p placement) actual(runID string) string {
	if i := slices.Index(p.RunIDs, runID); i >= 0 && i < len(p.Actual) {
		return p.Actual[i]
	}
	return runID
}

// refusedUnheard reports whether the daemon has refused it before any client was given its ids. Its key is then free.
func (p placement) refusedUnheard() bool {
	return p.ended() && p.Stub.Refusal != nil && !p.Stub.Promised
}

func (p placement) seenBy(caller api.Caller) bool {
	return caller.Sees(p.Project) || caller.Sees(p.Target)
}
