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
}

// Agent is a name that a dispatch can ask for.
type Agent struct {
	Name      string `json:"name"`
	Runner    string `json:"runner"`
	Available bool   `json:"available"`
	Default   bool   `json:"default,omitempty"`
}

// ProjectList is a page of agents and then projects.
type ProjectList struct {
	Projects []Project `json:"projects"`
	Agents   []Agent   `json:"agents"`
	Paging
	Next string `json:"next"`
}

// Identity says which run a reply is about.
type Identity struct {
	RunID          string    `json:"run_id"`
	Project        string    `json:"project"`
	ProjectName    string    `json:"project_name"`
	Agent          string    `json:"agent"`
	Title          string    `json:"title"`
	IdempotencyKey string    `json:"idempotency_key"`
	CreatedAt      time.Time `json:"created_at"`
}

// Run is a run as clients see it.
type Run struct {
	Identity
	Round     int    `json:"round"`
	Revision  int    `json:"revision"`
	Workspace string `json:"workspace"`
	ReadOnly  bool   `json:"read_only,omitempty"`
	facts.Summary
	Done     bool   `json:"done"`
	Phase    string `json:"phase"`
	Review   string `json:"review"`
	Settled  bool   `json:"settled"`
	Activity string `json:"activity,omitempty"`
	Next     string `json:"next"`
}

// Dispatched is the reply to a dispatch.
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
}

// RunList is a page of runs.
type RunList struct {
	Runs []ListedRun `json:"runs"`
	Paging
}

// Log is a page of a log.
type Log struct {
	RunID  string      `json:"run_id"`
	Stream string      `json:"stream"`
	State  facts.State `json:"state"`
	// Done means that the log will not grow.
	Done bool   `json:"done"`
	Text string `json:"text"`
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
	Text *string `json:"text,omitempty"`
	Paging
	Next string `json:"next"`
}

// Findings is what deputy saw. Its pages hold checks, then files, then omissions.
type Findings struct {
	Root           string            `json:"root,omitempty"` // the folder from which the paths start
	Reason         string            `json:"reason,omitempty"`
	Changes        *facts.Changes    `json:"changes,omitempty"`
	DiffIncomplete bool              `json:"diff_incomplete,omitempty"`
	CheckStatus    facts.CheckStatus `json:"check_status"`
	Checks         []facts.Check     `json:"checks"`
	Files          []facts.File      `json:"files"`
	OmittedCount   int               `json:"omitted_count,omitempty"`
	Omitted        []facts.Omission  `json:"omitted,omitempty"`
	Notes          []string          `json:"notes,omitempty"`
}
