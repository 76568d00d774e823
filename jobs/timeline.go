package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/paging"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

const maxEventShown = 2000

// Timeline returns a page of a run's rounds and history.
func (s *Service) Timeline(ctx context.Context, req api.TimelineRequest) (api.Timeline, error) {
	timeline := api.Timeline{Rounds: []api.Round{}, Events: []api.Event{}}
	run, err := s.lookUp(ctx, api.OpTimeline, req.RunID)
	if err != nil {
		return timeline, err
	}
	events, err := s.history(run.ID)
	p, badCursor := paging.New(req.Cursor, timeline)
	if err := cmp.Or(err, badCursor); err != nil {
		return timeline, err
	}
	for i, w := range run.rounds() {
		own := slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e.Round != i+1 })
		status, _ := s.roundDir(run, i+1).Status() // without it, the history has to do
		summary := api.Round{Round: i + 1, Agent: w.Agent, State: w.State, Usage: w.Usage}
		summary.Spent, summary.Since = timeSpent(stateChanges(run.CreatedAt, w, own, status))
		paging.Take(p, &timeline.Rounds, summary)
	}
	secrets := s.SecretsOf(run.ProjectID)
	for _, e := range events {
		shown := api.Event{At: e.At, Round: e.Round, By: e.By, Kind: e.Kind}
		if !p.Skipping() { // masking is the costly part
			shown.Text = text.Abridge(secrets.String(e.Text), maxEventShown)
		}
		if !paging.Take(p, &timeline.Events, shown) {
			break
		}
	}
	timeline.Paging = p.End()
	return timeline, nil
}

// stateChange is the moment at which a round came to a state.
type stateChange struct {
	at    time.Time
	state facts.State
}

// stateChanges retraces a round up to its first ending. It prefers the supervisor's times to those
// of the history, which has only what the daemon saw, and when it saw it.
func stateChanges(created time.Time, w work, events []event, status round.Status) []stateChange {
	queued, started, stopped, ended := created, status.AgentStartedAt, status.AgentEndedAt, w.EndedAt
	var requests []stateChange
	for _, e := range events {
		switch {
		case e.Kind == kindFollowUp:
			queued = e.At
		case e.Kind == kindStart:
			started = cmp.Or(started, e.At)
		case e.Kind == kindVerify:
			stopped = cmp.Or(stopped, e.At)
		case e.Kind == kindRequest:
			requests = append(requests, stateChange{e.At, facts.Waiting})
		case e.Kind == kindPlan && !w.external():
			requests = append(requests, stateChange{e.At, facts.Queued})
		case e.Kind == kindPlan, e.Kind == kindAnswer:
			requests = append(requests, stateChange{e.At, facts.Running})
		case facts.State(e.Kind).Done() && (ended.IsZero() || e.At.Before(ended)):
			ended = e.At
		}
	}
	changes := append([]stateChange{{queued, facts.Queued}, {w.StartedAt, facts.Preparing}, {started, facts.Running}, {stopped, facts.Verifying}}, requests...)
	changes = slices.DeleteFunc(changes, func(c stateChange) bool { return c.at.IsZero() || (!ended.IsZero() && c.at.After(ended)) })
	slices.SortStableFunc(changes, func(a, b stateChange) int { return a.at.Compare(b.at) })
	if ended.IsZero() {
		return changes
	}
	changes = append(changes, stateChange{ended, facts.Finished}) // which ending makes no difference here
	if !w.State.Done() && len(events) > 0 {                       // it is being verified again, or was reopened
		changes = append(changes, stateChange{events[len(events)-1].At, w.State})
	}
	return changes
}

// timeSpent adds up the time in each state before the last change.
func timeSpent(changes []stateChange) (spent []api.Span, since time.Time) {
	spent = []api.Span{}
	for _, state := range slices.DeleteFunc(slices.Clone(facts.States), facts.State.Done) {
		span, visited := api.Span{State: state}, false
		for i := 1; i < len(changes); i++ {
			if changes[i-1].state == state {
				span.MS, visited = span.MS+changes[i].at.Sub(changes[i-1].at).Milliseconds(), true
			}
		}
		if visited {
			spent = append(spent, span)
		}
	}
	if len(changes) > 0 {
		since = changes[len(changes)-1].at
	}
	return spent, since
}
