package api

import (
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/facts"
)

// The types of Notice.
const (
	RunDone    = "run.done"
	RunWaiting = "run.waiting"
	TestNotice = "test"
)

// The socket's operations on notifications.
const (
	OpNotifications      = "notifications"
	OpTestTargets        = "test_targets"
	OpRetryNotices       = "retry_notices"
	OpClearNotices       = "clear_notices"
	OpRemoveSubscription = "remove_subscription"
)

// Notice tells of a run that is done or waiting. It is stored in this form, and is the body of the owner's webhooks.
type Notice struct {
	ID        string    `json:"id"`
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      RunNews   `json:"data"`
}

// RunFacts has no word that an agent wrote, so it can wake a chat while nobody watches.
type RunFacts struct {
	RunID       string      `json:"run_id"`
	Project     string      `json:"project"`
	ProjectName string      `json:"project_name"`
	Agent       string      `json:"agent"`
	Round       int         `json:"round"`
	MaxRounds   int         `json:"max_rounds"`
	Revision    int         `json:"revision"`
	State       facts.State `json:"state"`
	facts.Result
	Blockers []string `json:"blockers"`
	// DroppedCount is how many checks have been taken off the run.
	DroppedCount int `json:"dropped_count,omitempty"`
	// Verification means that a verify has ended, and no agent's turn.
	Verification bool   `json:"verification,omitempty"`
	RequestID    string `json:"request_id,omitempty"`
	RequestKind  string `json:"request_kind,omitempty"`
	Approver     string `json:"approver,omitempty"`
}

// RunNews is what the owner is told.
type RunNews struct {
	RunFacts
	Title          string `json:"title"`
	ReadOnly       bool   `json:"read_only,omitempty"`
	Reason         string `json:"reason,omitempty"`
	RequestSubject string `json:"request_subject,omitempty"`
	RequestText    string `json:"request_text,omitempty"`
	ChatURL        string `json:"chat_url,omitempty"`
	// These two are filled in when it is sent.
	Summary string `json:"summary,omitempty"`
	URL     string `json:"url,omitempty"`
}

// WebhookKey returns the key in a Standard Webhooks secret. Its error does not quote the secret.
func WebhookKey(secret string) ([]byte, error) {
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if !prefixed || err != nil || len(key) < 24 || len(key) > 64 {
		return nil, errors.New("a secret is whsec_ and then 24 to 64 random bytes in base64")
	}
	return key, nil
}

// Notifications is who is told of runs, and what they have not been told yet.
type Notifications struct {
	Targets       []Target       `json:"targets"`
	Subscriptions []Subscription `json:"subscriptions"`
	Undelivered   []Undelivered  `json:"undelivered"` // oldest first
}

// Target is a webhook or a command of the owner's.
type Target struct {
	Name string `json:"name"`
	// Destination has the host of a webhook, or the program of a command. The rest may be secret.
	Destination string   `json:"destination"`
	Events      []string `json:"events"`
	Projects    []string `json:"projects,omitempty"`
	// Problem says why nothing can be sent to it, or why a test has failed.
	Problem string `json:"problem,omitempty"`
}

// Undelivered is a notice in the outbox.
type Undelivered struct {
	// To is a target's name or a subscription's id. It is empty while the settings cannot be read.
	To        string    `json:"to"`
	NoticeID  string    `json:"notice_id"`
	Type      string    `json:"type"`
	RunID     string    `json:"run_id"`
	Timestamp time.Time `json:"timestamp"`
	Attempts  int       `json:"attempts"`
	Problem   string    `json:"problem,omitempty"`
	GivenUp   bool      `json:"given_up"`
}

// Named asks about one target or subscription.
type Named struct {
	Name string `json:"name,omitempty"`
}
