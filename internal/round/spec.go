package round

import (
	"time"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/facts"
)

// Spec is a round's orders. It holds no value from an environment.
type Spec struct {
	Version int    `json:"version"`
	RunID   string `json:"run_id"`
	Round   int    `json:"round"`
	Title   string `json:"title"`

	Project         string   `json:"project"`
	Checkout        string   `json:"checkout,omitempty"` // empty to work in place
	Commit          string   `json:"commit,omitempty"`
	SharedBase      string   `json:"shared_base,omitempty"` // the file through which rivals agree on a base
	Copy            []string `json:"copy,omitempty"`
	Setup           []string `json:"setup"` // null to infer it
	State           string   `json:"state"`
	Snapshots       string   `json:"snapshots"`
	MaxFileSize     int64    `json:"max_file_size"`
	MaxSnapshotSize int64    `json:"max_snapshot_size,omitempty"`
	MaxCacheSize    int64    `json:"max_cache_size,omitempty"`
	MaxLogSize      int64    `json:"max_log_size,omitempty"`

	Agent
	ReadOnly    bool          `json:"read_only,omitempty"`
	Timeout     time.Duration `json:"timeout"` // for everything up to the agent's end
	IdleTimeout time.Duration `json:"idle_timeout,omitempty"`

	Sandbox         Sandbox       `json:"sandbox,omitzero"`
	Allowed         []string      `json:"allowed,omitempty"` // dangerous operations
	ApprovalTimeout time.Duration `json:"approval_timeout,omitempty"`

	Checks       []string      `json:"checks,omitempty"`
	CheckTimeout time.Duration `json:"check_timeout"`
	CheckDir     string        `json:"check_dir"`
	JUnit        []string      `json:"junit,omitempty"`
	NoBaseline   bool          `json:"no_baseline,omitempty"`
	ProveTests   bool          `json:"prove_tests,omitempty"`
	Scope        []string      `json:"scope,omitempty"`

	// These two are for the evidence, and a supervisor does not need them.
	Droppable []string             `json:"droppable,omitempty"` // the checks that only the brief or a verify names
	Dropped   []facts.DroppedCheck `json:"dropped,omitempty"`

	Sequel
	Outside
}

// ShortestLimit is the least of the time limits that are set.
func (s Spec) ShortestLimit() time.Duration {
	shortest := s.Timeout
	for _, limit := range []time.Duration{s.IdleTimeout, s.CheckTimeout, s.ApprovalTimeout} {
		if limit > 0 {
			shortest = min(shortest, limit)
		}
	}
	return shortest
}

// AnswersKnocks reports whether the supervisor of these orders rings back, which one of format 1 does not.
func (s Spec) AnswersKnocks() bool { return s.Version >= 2 }

// Agent is who does a round's work.
type Agent struct {
	Runner  string   `json:"runner"`
	Command []string `json:"command"`
	Args    []string `json:"args,omitempty"`
	Model   string   `json:"model,omitempty"`
	Effort  string   `json:"effort,omitempty"`
	// ExitGrace is how long an agent may linger after its turn has ended.
	ExitGrace time.Duration `json:"exit_grace"`
}

// Sequel is what a follow-up or a verification takes over.
type Sequel struct {
	// Continues means that an agent has worked in the workspace, so that it must be kept.
	Continues bool `json:"continues,omitempty"`
	// Previous names the folder with the last evidence.
	Previous string `json:"previous,omitempty"`
	// RebuildFrom is a later snapshot than that evidence's, if the workspace was edited since.
	RebuildFrom string `json:"rebuild_from,omitempty"`
	// UnrecordedSince is when an agent ended whose work has not been recorded since.
	UnrecordedSince time.Time `json:"unrecorded_since,omitzero"`
	// Session is the agent's, to be resumed, and Spent what it has used so far.
	Session string      `json:"session,omitempty"`
	Spent   facts.Usage `json:"spent,omitzero"`
	// Reopens means that an external round goes on after its evidence.
	Reopens bool `json:"reopens,omitempty"`
	// Unwatched means that the last executor may have gone on editing after that evidence.
	Unwatched bool `json:"unwatched,omitempty"`
	// Verifies is set if no agent is to run. It says how the round ended, which stays so.
	Verifies *facts.Summary `json:"verifies,omitempty"`
}

// Outside is for a round whose executor deputy does not start. One supervisor
// opens it: it prepares, makes the started mark, and exits. Another closes it.
// In between no process stands for it, so it outlasts a restart of the machine.
type Outside struct {
	External bool `json:"external,omitempty"`
	// Ends is added for the supervisor that closes the round.
	Ends *Ending `json:"ends,omitempty"`
	// QuietSince is set for an abandoned round. In place, what changed after it may be the user's.
	QuietSince time.Time `json:"quiet_since,omitzero"`
	// Shell is the command of a command's folder. In a round's, it takes the place of the agent.
	Shell string `json:"shell,omitempty"`
}

// Environments reach the supervisor through a pipe, and never touch the disk.
type Environments struct {
	Agent     environ.Env   `json:"agent"`
	Commands  environ.Env   `json:"commands"` // for setup and checks
	Equipment equipment.Set `json:"equipment,omitzero"`
	// Secrets are further values to mask.
	Secrets []string `json:"secrets,omitempty"`
}
