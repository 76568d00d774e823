package api

import "github.com/deputy/deputy/internal/facts"

// The JSON of these requests is fingerprinted and stored, so a new field must be omitted when empty.

// EditFileRequest asks for one change to one file of an external run, once per run and key.
type EditFileRequest struct {
	RunID          string  `json:"run_id"`
	Path           string  `json:"path"`
	IdempotencyKey string  `json:"idempotency_key"`
	OldText        string  `json:"old_text,omitempty"`
	NewText        *string `json:"new_text,omitempty"`
	Content        *string `json:"content,omitempty"`
	Delete         bool    `json:"delete,omitempty"`
	SHA256         string  `json:"sha256,omitempty"`
}

// Edited is an edit that has been made.
type Edited struct {
	RunID    string `json:"run_id"`
	Path     string `json:"path"`
	Diff     string `json:"diff"`   // abridged
	SHA256   string `json:"sha256"` // empty for a deleted file
	Replayed bool   `json:"replayed"`
	Next     string `json:"next"`
}

// RunCommandRequest asks for a shell command, once per key: in an external run, or on a copy of a project.
type RunCommandRequest struct {
	RunID          string   `json:"run_id,omitempty"`
	Project        string   `json:"project,omitempty"`
	Command        string   `json:"command"`
	IdempotencyKey string   `json:"idempotency_key"`
	WaitSeconds    *float64 `json:"wait_seconds,omitempty"`
	TimeoutSeconds int      `json:"timeout_seconds,omitempty"`
}

// Command is a shell command as it stands.
type Command struct {
	RunID     string `json:"run_id"`
	CommandID string `json:"command_id"`
	Done      bool   `json:"done"`
	facts.Exit
	// Reason says why it did not come to an end of its own.
	Reason   string `json:"reason,omitempty"`
	Text     string `json:"text"`
	Abridged bool   `json:"abridged,omitempty"`
	Replayed bool   `json:"replayed"`
	// Stale means that the files have changed since it ended.
	Stale bool   `json:"stale"`
	Next  string `json:"next"`
}
