// Package fleet is what the front and the workers of a fleet share: the settings,
// the connection to Temporal, and the names and messages that they use there.
//
//	workflow  id                runs on     job
//	machine   machine/ID        its worker  keeps the activity attend going, whose heartbeats describe the machine
//	call      call/UUID         a worker    passes one call to the daemon
//	run       run/PROJECT/KEY   the front   claim, place and follow, on a worker
//	cancel    cancel/RUN/HASH   the front   has a silent machine's worker deliver a cancel
//	notice    notice/ID         the front   puts a machine's notice into the front's outbox
//
// Machines are upgraded one by one, so a message only gains fields.
package fleet

import (
	"encoding/json"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

// The workflows and activities.
const (
	MachineWorkflow = "machine"
	CallWorkflow    = "call"
	RunWorkflow     = "run"
	CancelWorkflow  = "cancel"
	NoticeWorkflow  = "notice"

	ClaimActivity   = "claim"
	PlaceActivity   = "place"
	FollowActivity  = "follow"
	DeliverActivity = "deliver"
)

const (
	// Beat is how often a worker is heard from.
	Beat = 2 * time.Second
	// Silence is how long it takes Temporal to give one up.
	Silence = 10 * time.Second
	// CallTime is the most that a daemon may take over a call.
	CallTime = api.MaxWait + 5*time.Second
	// TaskTime is how long a workflow waits for a front that died in the middle of one of its steps.
	TaskTime = 5 * time.Second
	// Forever is for a timeout that Temporal insists on.
	Forever = 10 * 365 * 24 * time.Hour

	// maxMessage leaves room below the 2 MB that Temporal takes.
	maxMessage = 1900 << 10
)

// Heartbeat is a machine's word about itself.
type Heartbeat struct {
	api.Machine
	// Attempt tells a live attempt from one that Temporal has handed to a worker that is gone.
	Attempt int32 `json:"attempt"`
}

// Call is a call of the service, for a machine's daemon.
type Call struct {
	Op      string          `json:"op"`
	Caller  api.Caller      `json:"caller"`
	Request json.RawMessage `json:"request"`
}

// Answer is the daemon's reply, or its refusal.
type Answer struct {
	Reply   json.RawMessage `json:"reply,omitempty"`
	Refusal *api.Error      `json:"refusal,omitempty"`
}

// Claim asks a machine to say that it is there and, for a pool, to hold a slot.
type Claim struct {
	RunID string `json:"run_id"`
	Pool  string `json:"pool,omitempty"`
}

// Claimed says where a run can go. Only a pool's has a project.
type Claimed struct {
	Machine     string `json:"machine"`
	Host        string `json:"host"`
	Project     string `json:"project,omitempty"`
	ProjectName string `json:"project_name,omitempty"`
}

// Place is a dispatch for a machine's daemon.
type Place struct {
	Caller  api.Caller       `json:"caller"`
	Request api.PlaceRequest `json:"request"`
	// Patient has it tried again while the daemon is merely full.
	Patient bool `json:"patient,omitempty"`
}

// Placed has the ids that the daemon knows the runs by, or its refusal. They are others than those asked for if it had the key.
type Placed struct {
	RunIDs  []string   `json:"run_ids,omitempty"`
	Refusal *api.Error `json:"refusal,omitempty"`
}

// Ending is the result of a run's workflow.
type Ending struct {
	State       facts.State       `json:"state"`
	CheckStatus facts.CheckStatus `json:"check_status,omitempty"`
}

// Temporary reports whether a refusal is likely to end by itself.
func Temporary(refusal *api.Error) bool {
	return refusal != nil && (refusal.Code == api.Limit || refusal.Code == api.Busy)
}

// Fits refuses a message that Temporal would not take.
func Fits(message any) error {
	if size := api.Size(message); size > maxMessage {
		return api.Errorf(api.Limit, "the request is %s as JSON, and a fleet carries at most %s; put long material in a file of the project, or write a file in parts",
			text.Size(int64(size)), text.Size(maxMessage))
	}
	return nil
}
