package front

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fleet"
	"github.com/deputy/deputy/internal/text"
)

// claimTime is how long a dispatch waits for a pool that seems to have a free slot.
const claimTime = time.Second

// Dispatch starts a run's workflow, or returns the run that its key already has.
// It waits for the daemon's answer if the machine is there, so that a refusal is its own reply.
func (f *Front) Dispatch(ctx context.Context, req api.DispatchRequest) (reply api.Dispatched, err error) {
	ctx, done, err := f.admit(ctx, api.OpDispatch)
	defer done()
	if err := cmp.Or(err, api.CallerOf(ctx).Drives(req.Agent), req.Validate(), fleet.Fits(req)); err != nil {
		return reply, err
	}
	p, replayed, err := f.dispatchOnce(ctx, req)
	if err != nil {
		return reply, err
	}
	reply.Run, err = f.view(ctx, p, p.name(), api.PollRequest{})
	if opening := reply.State == facts.Queued || reply.State == facts.Preparing; err == nil && opening && p.placed() && req.Agent == brief.External {
		reply.Run = f.awaitOpen(ctx, p, req, reply.Run)
	}
	reply.Replayed = replayed || p.Actual != nil
	return reply, err
}

// awaitOpen replays the dispatch of an external run, since the daemon's reply to that waits until work can begin.
func (f *Front) awaitOpen(ctx context.Context, p placement, req api.DispatchRequest, run api.Run) api.Run {
	if m, err := f.online(p.Machine, p.Host); err == nil {
		req.Project = p.Project
		if opened, err := call[api.Run](ctx, f, m, api.OpDispatch, req); err == nil {
			return opened
		}
	}
	return run
}

func (f *Front) dispatchOnce(ctx context.Context, req api.DispatchRequest) (p placement, replayed bool, err error) {
	t, err := f.target(ctx, req.Project)
	if err != nil {
		p, err = f.replayUnlisted(ctx, req, err)
		return p, true, err
	}
	release, err := f.keys.Take(ctx, string(keyOf(t.ID, req.IdempotencyKey)))
	if err != nil {
		return p, false, err
	}
	defer release()
	if p, replayed, err = f.earlier(ctx, t, req.IdempotencyKey); err == nil && !replayed {
		o := f.orderFor(ctx, t, req)
		p, err = f.startRun(ctx, o)
		replayed = err == nil && p.name() != o.Placement.name()
		if err == nil && slices.ContainsFunc(t.clones, func(c clone) bool { return c.Online && c.machine.FreeSlots > 0 }) {
			p, err = f.await(ctx, p, claimTime, func(p placement) bool { return !p.waiting() })
		}
	}
	if err != nil {
		return p, false, err
	}
	if p.Fingerprint != req.Fingerprint() {
		return p, false, p.keyTaken()
	}
	if p, err = f.awaitArrival(ctx, p); err == nil && p.pending() {
		p, err = f.ledger.update(p.name(), (*placement).promise)
	}
	if err == nil && p.refusedUnheard() {
		err = cmp.Or(f.freeKey(ctx, p), error(p.Stub.Refusal))
	}
	return p, replayed, err
}

// replayUnlisted finds a key's run when no machine lists its project, or the client would try another project.
func (f *Front) replayUnlisted(ctx context.Context, req api.DispatchRequest, unlisted error) (placement, error) {
	p, found, err := f.ledger.byKey(req.IdempotencyKey, req.Project, api.PoolPrefix+req.Project)
	switch {
	case api.AsError(unlisted).Code != api.NotFound, !found, !api.CallerOf(ctx).Sees(p.Target), !p.placed() && !p.Stub.Promised:
		return p, cmp.Or(err, unlisted)
	case p.Fingerprint != req.Fingerprint():
		return p, p.keyTaken()
	}
	return p, nil
}

// earlier returns the placement that a key has. A pool also counts the keys of its clones.
func (f *Front) earlier(ctx context.Context, t target, key string) (p placement, found bool, err error) {
	if p, found, err = f.ledger.byKey(key, append([]string{t.ID}, t.Members...)...); found && p.refusedUnheard() {
		if p.Target == t.ID { // its client had gone by then
			err = f.freeKey(ctx, p)
		}
		return p, false, err
	}
	return p, found, err
}

func (p placement) keyTaken() error {
	if p.Fingerprint == commandFingerprint {
		return api.Errorf(api.Conflict, "idempotency_key %s belongs to a run_command; use a new key for a new task", text.Quote(p.Key))
	}
	return api.Errorf(api.Conflict, "idempotency_key %s belongs to run %s, which was a different request; look at that run, or use a new key for a new task",
		text.Quote(p.Key), p.actual(p.name()))
}

// freeKey waits for the refused workflow to end, or the next dispatch of its key would join it.
func (f *Front) freeKey(ctx context.Context, p placement) error {
	for {
		switch running, err := f.running(ctx, p); {
		case err != nil:
			return err
		case !running:
			return f.ledger.remove(p)
		}
		_ = f.link.GetWorkflow(ctx, f.workflowID(p), "").Get(ctx, nil) // how it ended is in the ledger
	}
}

func (f *Front) workflowID(p placement) string {
	return f.link.Name(fleet.RunWorkflow, p.Target, p.Key)
}

func (f *Front) orderFor(ctx context.Context, t target, req api.DispatchRequest) order {
	p := placement{
		Target: t.ID, Key: req.IdempotencyKey, Fingerprint: req.Fingerprint(), Project: t.ID, ProjectName: t.Name, CreatedAt: facts.Now(),
		Stub: &stub{Title: req.Headline(), Agents: append([]string{req.Agent}, req.Rivals...), State: facts.Queued},
	}
	for range p.Stub.Agents {
		p.RunIDs = append(p.RunIDs, uuid.NewString())
	}
	o := order{Place: fleet.Place{Caller: api.CallerOf(ctx), Request: api.PlaceRequest{DispatchRequest: req, RunIDs: p.RunIDs}}}
	if t.isPool() {
		o.Queue, o.Pool = f.link.PoolQueue(t.Name), t.Name
	} else {
		m := t.clones[0].machine
		o.Queue, p.Host = f.link.MachineQueue(m.ID), m.Host
		if m.Online { // it is bound at once, with no claim
			p.Machine = m.ID
		}
	}
	o.Placement = p
	return o
}

// startRun returns once the workflow has entered itself in the ledger. The other
// way round, a crash could leave an entry that no workflow will ever move.
func (f *Front) startRun(ctx context.Context, o order) (placement, error) {
	_, err := f.start(ctx, client.StartWorkflowOptions{
		ID: f.workflowID(o.Placement), TaskQueue: f.link.FrontQueue(), WorkflowTaskTimeout: fleet.TaskTime,
		WorkflowIDConflictPolicy: enums.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
	}, fleet.RunWorkflow, o)
	for err == nil {
		changed := f.ledger.changed()
		if p, found, err := f.ledger.byKey(o.Placement.Key, o.Placement.Target); found || err != nil {
			return p, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			err = api.Errorf(api.Unavailable, "Temporal has taken the dispatch, but has not started it yet; repeat the very same call")
		}
	}
	return placement{}, err
}
