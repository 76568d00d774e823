package jobs

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

// The kinds of event, besides the states in which a round ends.
const (
	kindDispatch  = "dispatch"
	kindStart     = "started"
	kindCancel    = "cancel"
	kindDiscard   = "discard"
	kindFollowUp  = "follow_up"
	kindVerify    = "verify"
	kindVerified  = "verified"
	kindDropCheck = "drop_check"
	kindEdited    = "edited"
	kindReview    = "review"
	kindApply     = "apply"
	kindPush      = "push"
	kindUndo      = "undo"
	kindRequest   = "request"
	kindPlan      = "plan"
	kindAnswer    = "answer"
	kindReopen    = "reopen"
	kindEdit      = "edit_file"
	kindCommand   = "run_command"

	kindTakeUp          = "take_up"
	kindStop            = "stop"
	kindRemoveWorkspace = "remove_workspace"
	kindKeepWorkspace   = "keep_workspace"
	kindRemoveLogs      = "remove_logs"
	kindRemoveFolder    = "remove_folder"
)

const (
	byDeputy  = "deputy"
	byAutoFix = "auto_fix"
	byReaper  = "reaper"
)

// event is an entry of a run's history. That of a request with a key also holds the key.
type event struct {
	At          time.Time `json:"at"`
	Round       int       `json:"round"`
	By          string    `json:"by"`
	Kind        string    `json:"kind"`
	Text        string    `json:"text,omitempty"`
	Key         string    `json:"key,omitempty"`
	Fingerprint string    `json:"fingerprint,omitempty"`
}

// unsaved is what goes into the same transaction as a change of the run.
type unsaved struct {
	events []event
	order  []byte
}

// TakeUnsaved hands a store the new entries of the run's history, and its order if that is new.
func (r *Run) TakeUnsaved() (events [][]byte, order []byte) {
	for _, e := range r.unsaved.events {
		encoded, _ := json.Marshal(e) // plain data
		events = append(events, encoded)
	}
	order, r.unsaved = r.unsaved.order, unsaved{}
	return events, order
}

func (r *Run) record(e event) {
	e.At, e.Round = facts.Now(), r.Round
	r.unsaved.events = append(r.unsaved.events, e)
	if e.By != byReaper {
		r.TouchedAt, r.Tidy = e.At, false
	}
}

// logEvent leaves out what people wrote, which belongs to the run.
func (s *Service) logEvent(id string, e event) {
	attributes := []any{"run", id, "round", e.Round, "by", e.By}
	if e.By == byReaper {
		attributes = append(attributes, "why", e.Text)
	}
	s.log.Info(e.Kind, attributes...)
}

func (s *Service) history(id string) ([]event, error) {
	stored, err := s.store.History(id)
	events := make([]event, len(stored))
	for i := range stored {
		if json.Unmarshal(stored[i], &events[i]) != nil {
			events[i] = event{By: "unknown", Kind: "this entry is damaged"}
		}
	}
	return events, err
}

// historyText indents what people wrote, so that it cannot pose as an entry.
func (s *Service) historyText(id string) (string, error) {
	events, err := s.history(id)
	var out strings.Builder
	for _, e := range events {
		fmt.Fprintf(&out, "%s round %d, %s: %s\n", e.At.Format(time.RFC3339), e.Round, text.Line(e.By, 200), e.Kind)
		for line := range strings.Lines(strings.TrimSpace(text.Plain(e.Text))) {
			out.WriteString("    " + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return out.String(), err
}

// describe sums a result up in one line.
func describe(r facts.Result) string {
	if r.Changes == nil {
		return ""
	}
	line := fmt.Sprintf("Tree %.12s: %s changed, checks %s", r.Changes.Tree, text.Count(r.Changes.FilesChanged, "file"), r.CheckStatus)
	if len(r.FlagCodes) > 0 {
		line += ", flags " + strings.Join(r.FlagCodes, ", ")
	}
	return line + "."
}
