package front

import (
	"context"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fleet"
)

// arrivalTime is how long a call waits for a dispatch that is on its way to a machine.
const arrivalTime = 30 * time.Second

// Poll waits through all that may lie between the front and a run: the queue, the way there, and a silent machine.
func (f *Front) Poll(ctx context.Context, req api.PollRequest) (run api.Run, err error) {
	ctx, done, err := f.admit(ctx, api.OpPoll)
	defer done()
	if err != nil {
		return run, err
	}
	p, id, err := f.locate(ctx, req.RunID)
	if err != nil {
		return run, err
	}
	if req.WaitSeconds < 0 {
		return run, api.NegativeWait()
	}
	if req.WaitSeconds > 0 {
		leave, err := f.traffic.AdmitWait(ctx)
		if err != nil {
			return run, err
		}
		defer leave()
	}
	// A second is left for the way back.
	until := time.Now().Add(time.Duration(min(req.WaitSeconds, api.MaxWait.Seconds()-1) * float64(time.Second)))
	if p, err = f.await(ctx, p, time.Until(until), func(p placement) bool { return !p.pending() }); err != nil {
		return run, err
	}
	for {
		req.WaitSeconds = max(time.Until(until).Seconds(), 0)
		run, err = f.view(ctx, p, id, req)
		if err != nil || run.State != facts.Unreachable || time.Until(until) < fleet.FreshFor || !fleet.Pause(ctx, fleet.FreshFor) {
			return run, err
		}
	}
}

// view returns a run as its daemon has it, or else what the front knows.
func (f *Front) view(ctx context.Context, p placement, id string, req api.PollRequest) (run api.Run, err error) {
	if p.pending() {
		if p, err = f.checkUp(ctx, p); err != nil {
			return run, err
		}
	}
	if p.ended() || p.waiting() {
		return p.standIn(id, nil), nil
	}
	m, err := f.online(p.Machine, p.Host)
	if req.RunID = p.actual(id); err == nil && p.placed() {
		if run, err = call[api.Run](ctx, f, m, api.OpPoll, req); !isSilence(err) {
			return run, err
		}
	}
	return p.standIn(id, err), nil
}

// await returns a placement once enough holds, or else after wait.
func (f *Front) await(ctx context.Context, p placement, wait time.Duration, enough func(placement) bool) (_ placement, err error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for err == nil && !enough(p) && ctx.Err() == nil {
		changed := f.ledger.changed()
		if p, err = f.ledger.get(p.name()); err != nil || enough(p) {
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return p, err
}

// awaitArrival waits for the daemon's answer to a dispatch, for as long as its machine is online.
func (f *Front) awaitArrival(ctx context.Context, p placement) (_ placement, err error) {
	for began := time.Now(); err == nil && p.pending() && !p.waiting() && ctx.Err() == nil; {
		patience := arrivalTime
		if p.Stub.Promised { // then it may be waiting for room there
			patience = fleet.Beat
		}
		if _, silent := f.online(p.Machine, p.Host); silent != nil || time.Since(began) > patience {
			break
		}
		p, err = f.await(ctx, p, fleet.FreshFor, func(p placement) bool { return !p.pending() })
	}
	return p, err
}
