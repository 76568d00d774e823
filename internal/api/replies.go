package api

import (
	"time"

	"github.com/deputy/deputy/internal/facts"
)

// Paging ends every reply that comes in pages.
type Paging struct {
	NextCursor string `json:"next_cursor"`
	More       bool   `json:"more"`
}

// Project is a folder that runs may work on.
type Project struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Path   string `json:"path"`
	Host   string `json:"host"`
	Online bool   `json:"online"`
	Direct bool   `json:"direct,omitempty"`
	// Members are the ids of the projects in a fleet's pool.
	Members []string `json:"members,omitempty"`
}

// Agent is a name that a dispatch can ask for.
type Agent struct {
	Name      string `json:"name"`
	Runner    string `json:"runner"`
	Available bool   `json:"available"`
	Default   bool   `json:"default,omitempty"`
	// Project is the id of the only project that has it. There it takes the place of an agent of the same name.
	Project string `json:"project,omitempty"`
	// Hosts are the machines of a fleet on which it is available.
	Hosts []string `json:"hosts,omitempty"`
}

// ProjectList is a page of agents and then projects.
type ProjectList struct {
	Projects []Project `json:"projects"`
	Agents   []Agent   `json:"agents"`
	Paging
	Next string `json:"next"`
}

// NewProjectList returns an empty page, with advice for a caller who sees so many projects.
func NewProjectList(caller Caller, projects int) ProjectList {
	list := ProjectList{Projects: []Project{}, Agents: []Agent{}, Next: "Call bootstrap with a project's id and the task, before you plan or change anything."}
	if projects == 0 {
		list.Next = "No project is registered: ask the owner to run `deputy project add PATH`."
	} else if !caller.Role.May(OpDispatch) {
		list.Next = "Call list_runs to see what has been delegated."
	}
	return list
}

// Identity says which run a reply is about.
type Identity struct {
	RunID          string    `json:"run_id"`
	Project        string    `json:"project"`
	ProjectName    string    `json:"project_name"`
	Host           string    `json:"host,omitempty"` // only in a fleet
	Agent          string    `json:"agent"`
	Title          string    `json:"title"`
	IdempotencyKey string    `json:"idempotency_key"`
	CreatedAt      time.Time `json:"created_at"`
}

// SetHost says which machine of a fleet has the run.
func (i *Identity) SetHost(host string) { i.Host = host }

// Run is a run as clients see it.
type Run struct {
	Identity
	Round       int      `json:"round"`
	MaxRounds   int      `json:"max_rounds"`
	Revision    int      `json:"revision"`
	Workspace   string   `json:"workspace"`
	ReadOnly    bool     `json:"read_only,omitempty"`
	AutoFix     bool     `json:"auto_fix,omitempty"`
	Allowed     []string `json:"allowed,omitempty"`
	RivalRunIDs []string `json:"rival_run_ids,omitempty"`
	ChatURL     string   `json:"chat_url,omitempty"`
	facts.Summary
	Request      *facts.Request `json:"request,omitempty"`
	Plan         *facts.Plan    `json:"plan,omitempty"`
	TotalUsage   *facts.Usage   `json:"total_usage,omitempty"` // of all rounds, from the second on
	VerifyError  string         `json:"verify_error,omitempty"`
	DroppedCount int            `json:"dropped_count,omitempty"` // of checks
	Done         bool           `json:"done"`
	Phase        string         `json:"phase"`
	Review       facts.Review   `json:"review"`
	ReviewNotes  string         `json:"review_notes,omitempty"`
	Verdict      *facts.Verdict `json:"verdict,omitempty"`
	Applied      *facts.Applied `json:"applied,omitempty"`
	Discarded    bool           `json:"discarded,omitempty"`
	Settled      bool           `json:"settled"`
	Activity     string         `json:"activity,omitempty"`
	Next         string         `json:"next"`
}

// Dispatched is the reply to a request with an idempotency key.
type Dispatched struct {
	Run
	Replayed bool `json:"replayed"`
}

// ListedRun is a run in short.
type ListedRun struct {
	Identity
	State       facts.State       `json:"state"`
	Done        bool              `json:"done"`
	CheckStatus facts.CheckStatus `json:"check_status"`
	Changes     *facts.Changes    `json:"changes,omitempty"`
	Round       int               `json:"round"`
	FlagCodes   []string          `json:"flag_codes"`
	Review      facts.Review      `json:"review"`
	Settled     bool              `json:"settled"`
	Phase       string            `json:"phase"`

	// Needs is what a person has to do next, and Asks the start of an agent's request.
	Needs          string `json:"needs,omitempty"`
	Asks           string `json:"asks,omitempty"`
	FaultyChecks   bool   `json:"faulty_checks,omitempty"`
	HiddenFailures bool   `json:"hidden_failures,omitempty"`
	AppliedTo      string `json:"applied_to,omitempty"`
	Discarded      bool   `json:"discarded,omitempty"`
	RivalCount     int    `json:"rival_count,omitempty"`
}

// RunList is a page of runs.
type RunList struct {
	Runs []ListedRun `json:"runs"`
	// Unreadable are the ids of runs on this page whose records are damaged.
	Unreadable []string `json:"unreadable,omitempty"`
	// UnreachableHosts are the machines of a fleet whose runs are missing.
	UnreachableHosts []string `json:"unreachable_hosts,omitempty"`
	Paging
}

// Log is a page of a log.
type Log struct {
	RunID     string      `json:"run_id"`
	Round     int         `json:"round"`
	Stream    string      `json:"stream"`
	CommandID string      `json:"command_id,omitempty"`
	State     facts.State `json:"state"`
	// Done means that the log will not grow.
	Done bool   `json:"done"`
	Text string `json:"text"`
	// PreviousCursor leads to the page that ends where this one starts.
	PreviousCursor string `json:"previous_cursor,omitempty"`
	Paging
}

// Evidence is a page of one part: Findings for the summary, Text for the others.
type Evidence struct {
	RunID string      `json:"run_id"`
	Round int         `json:"round"`
	Part  string      `json:"part"`
	State facts.State `json:"state"`
	Done  bool        `json:"done"`
	Tree  string      `json:"tree,omitempty"`
	*Findings
	Text    *string    `json:"text,omitempty"`
	Ranking []Standing `json:"ranking,omitempty"` // best first
	Paging
	Next string `json:"next"`
}

// Findings is what deputy saw. Its pages hold the checks, and then the lists.
type Findings struct {
	Root           string            `json:"root,omitempty"` // the folder from which the paths start
	Agent          string            `json:"agent"`
	Reason         string            `json:"reason,omitempty"`
	Usage          *facts.Usage      `json:"usage,omitempty"`
	Allowed        []string          `json:"allowed,omitempty"` // the dangerous operations that the brief has lifted
	Changes        *facts.Changes    `json:"changes,omitempty"`
	DiffIncomplete bool              `json:"diff_incomplete,omitempty"`
	CheckStatus    facts.CheckStatus `json:"check_status"`
	FaultyChecks   bool              `json:"faulty_checks,omitempty"`
	FlagCodes      []string          `json:"flag_codes"`
	Blockers       []string          `json:"blockers"` // what a passing review has to waive
	Review         facts.Review      `json:"review"`
	Verdict        *facts.Verdict    `json:"verdict,omitempty"`
	Notes          []string          `json:"notes,omitempty"`
	facts.ListCounts
	Checks        []facts.Check        `json:"checks"`
	DroppedChecks []facts.DroppedCheck `json:"dropped_checks,omitempty"`
	facts.Lists
}

// Standing is a run among its rivals.
type Standing struct {
	RunID  string      `json:"run_id"`
	Agent  string      `json:"agent"`
	State  facts.State `json:"state"`
	Rounds int         `json:"rounds"`
	facts.Result
	// These are of all rounds.
	AgentMS int64       `json:"agent_ms"`
	Usage   facts.Usage `json:"usage"`
}
