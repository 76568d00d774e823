package front

import (
	"context"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fleet"
)

// checkUpPause is how often the dispatches that no daemon has are looked for in Temporal.
const checkUpPause = time.Minute

// checkUp settles a placement whose workflow is gone: Temporal has lost its data, or somebody has terminated it.
func (f *Front) checkUp(ctx context.Context, p placement) (placement, error) {
	if running, err := f.running(ctx, p); running || err != nil {
		return p, nil //nolint:nilerr // while Temporal is silent, the ledger has the last word
	}
	p, err := f.ledger.get(p.name())
	if err != nil || !p.pending() {
		return p, err
	}
	arrived := false
	if !p.waiting() {
		m, err := f.online(p.Machine, p.Host)
		if err == nil { // as the owner, from whom no run is hidden
			_, err = call[api.Run](api.WithCaller(ctx, api.Caller{Role: api.Owner}), f, m, api.OpPoll, api.PollRequest{RunID: p.name()})
		}
		if arrived = err == nil; !arrived && api.AsError(err).Code != api.NotFound {
			return p, nil
		}
	}
	lost := false
	p, err = f.ledger.update(p.name(), func(p *placement) bool {
		switch {
		case !p.pending():
			return false
		case arrived:
			p.Stub = nil
		default:
			p.end(facts.Lost, "its workflow is gone from Temporal, and no machine has the run")
			lost = true
		}
		return true
	})
	if err == nil && lost {
		err = f.announce(p.notice())
	}
	return p, err
}

// keepCheckingUp finds the lost dispatches that nobody polls: a client may only wait for a notice.
func (f *Front) keepCheckingUp(ctx context.Context) {
	for fleet.Pause(ctx, checkUpPause) {
		placements, _ := f.ledger.unplaced() // the next round tries again
		for _, p := range placements {
			if p.pending() {
				_, _ = f.checkUp(ctx, p) // likewise
			}
		}
	}
}

// running reports whether a placement's workflow is still open.
func (f *Front) running(ctx context.Context, p placement) (bool, error) {
	described, err := f.link.Running(ctx, f.workflowID(p))
	if err != nil {
		return false, f.link.Failed(err)
	}
	return described != nil, nil
}
