package api

import (
	"time"

	"github.com/deputy/deputy/internal/facts"
)

// On the daemon's socket, an operation is a POST of its request to SocketPrefix
// and its name. A failure has a status other than 200, and an Error for its body.
const (
	SocketPrefix = "/v1/"
	// RoleHeader lets a client of the socket act with less than the owner's rights.
	RoleHeader = "Deputy-Role"
)

// The operations that only the socket has.
const (
	OpStatus      = "status"
	OpStop        = "stop"
	OpPatch       = "patch"
	OpGC          = "gc"
	OpBackup      = "backup"
	OpUndo        = "undo"
	OpCheckAgents = "check_agents"
	OpCreateToken = "create_token"
	OpListTokens  = "list_tokens"
	OpRevokeToken = "revoke_token"
	OpConsentCode = "consent_code"
)

// None is the request or reply of an operation that has none.
type None struct{}

// UndoRequest asks what an undo would do, or with the Delivery of that answer, for the undo.
type UndoRequest struct {
	RunID    string `json:"run_id"`
	Delivery int    `json:"delivery,omitempty"`
}

// Undone is what an undo does: to the files below Root, or to a branch.
type Undone struct {
	Run
	Delivery int          `json:"delivery"`
	Root     string       `json:"root,omitempty"`
	Files    []facts.File `json:"files,omitempty"`
	Branch   string       `json:"branch_change,omitempty"`
}

// GCRequest asks for a pass of the reaper.
type GCRequest struct {
	DryRun bool `json:"dry_run,omitempty"`
}

// Reaped is what a pass did, or would do.
type Reaped struct {
	DryRun   bool     `json:"dry_run"`
	Actions  []Action `json:"actions"`
	Problems []Action `json:"problems,omitempty"`
	// More means that its time ran out.
	More bool `json:"more,omitempty"`
}

// Action is one thing done to a run, or to a folder that none owns.
type Action struct {
	RunID  string `json:"run_id,omitempty"`
	Path   string `json:"path,omitempty"`
	Action string `json:"action"`
	Reason string `json:"reason"`
}

// DaemonStatus describes a running daemon.
type DaemonStatus struct {
	PID     int    `json:"pid"`
	Version string `json:"version"`
	// OnDemand means that a client started it, and not "deputy serve".
	OnDemand bool `json:"on_demand"`
	// URL is the MCP endpoint. If there is none, ListenError says why.
	URL         string `json:"url,omitempty"`
	ListenError string `json:"listen_error,omitempty"`
}

// Token is what a bearer secret stands for. It is stored in this form.
type Token struct {
	Name      string    `json:"name"`
	Role      Role      `json:"role"`
	Projects  []string  `json:"projects,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	// Only a client that signed in with OAuth has these: the host that it
	// returned to, and the one MCP endpoint at which it is let in.
	ClientHost string `json:"client_host,omitempty"`
	Resource   string `json:"resource,omitempty"`
}

// ConsentCode is what the owner enters on the consent page, to let one client in.
type ConsentCode struct {
	Code      string    `json:"code"`
	ExpiresAt time.Time `json:"expires_at"`
	// URL is the MCP endpoint to give to that client.
	URL string `json:"url"`
}

// Caller returns who the holder of the token acts as.
func (t Token) Caller() Caller { return Caller{Name: t.Name, Role: t.Role, Projects: t.Projects} }

// Health is how a part of the installation fares.
type Health string

// The degrees of Health.
const (
	Healthy Health = "ok"
	Warning Health = "warning"
	Broken  Health = "error"
)

// Diagnosis is one line of the doctor's report.
type Diagnosis struct {
	Subject string `json:"subject"`
	Health  Health `json:"status"`
	Detail  string `json:"detail"`
	Fix     string `json:"fix,omitempty"`
}
