package front

import (
	"cmp"
	"context"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fleet"
)

// A run's workflow can be open across an upgrade. TestRecordedHistoriesReplay
// fails on a change to its steps that workflow.GetVersion does not guard.

const (
	withdrawSignal = "withdraw"
	// followSilence is long, since a run goes on without its worker, and each heartbeat is a write for Temporal.
	followSilence = 2 * time.Minute
)

// order is the input of a run's workflow.
type order struct {
	Placement placement   `json:"placement"`
	Place     fleet.Place `json:"place"`
	// Queue is where a placement that is waiting looks for its machine.
	Queue string `json:"queue"`
	Pool  string `json:"pool,omitempty"`
}

// runWorkflow takes a dispatch to one machine, and ends when that has done the run.
// The ledger is written before the machine is told, so no run is anywhere that the front does not know of.
func (f *Front) runWorkflow(ctx workflow.Context, o order) (ending fleet.Ending, err error) {
	p, err := record(ctx, f.enrol, o.Placement)
	if err != nil || p.name() != o.Placement.name() {
		return ending, err
	}
	withdrawals := workflow.GetSignalChannel(ctx, withdrawSignal)
	for again := true; again; {
		attempt, abandon := workflow.WithCancel(ctx)
		ended := false
		workflow.Go(attempt, func(attempt workflow.Context) {
			ending, err = f.carry(attempt, o)
			ended = true
		})
		if err := workflow.Await(ctx, func() bool { return ended || withdrawals.Len() > 0 }); err != nil {
			return ending, err
		}
		abandon()
		if err := workflow.Await(ctx, func() bool { return ended }); err != nil {
			return ending, err
		}
		var withdrawal api.Withdrawal
		if again = withdrawals.ReceiveAsync(&withdrawal); again {
			o.Place.Request.Withdrawal = &withdrawal
			o.Placement, err = record(ctx, f.enrol, o.Placement)
		}
	}
	return ending, err
}

// carry takes a placement through the stages that it has not passed. Each is safe to repeat.
func (f *Front) carry(ctx workflow.Context, o order) (ending fleet.Ending, err error) {
	p := o.Placement
	if p.waiting() {
		var claimed fleet.Claimed
		if err := onMachine(ctx, o.Queue, fleet.Silence, 0, fleet.ClaimActivity, fleet.Claim{RunID: p.name(), Pool: o.Pool}).Get(ctx, &claimed); err != nil {
			return ending, err
		}
		if p, err = record(ctx, f.bind, p.name(), claimed); err != nil {
			return ending, err
		}
	}
	queue := f.link.MachineQueue(p.Machine)
	o.Place.Request.Project = p.Project
	if len(o.Place.Caller.Projects) > 0 { // the machine may have joined the pool since the caller was let in
		o.Place.Caller.Projects = []string{p.Project}
	}
	// The daemon is asked once even if it has the run, which passes a withdrawal on.
	for unasked := true; !p.ended() && (unasked || p.pending()); unasked, o.Place.Patient = false, true {
		var placed fleet.Placed
		if err := onMachine(ctx, queue, fleet.CallTime, fleet.Silence, fleet.PlaceActivity, o.Place).Get(ctx, &placed); err != nil {
			return ending, err
		}
		if p, err = record(ctx, f.settle, p.name(), placed); err != nil {
			return ending, err
		}
	}
	if p.ended() {
		return fleet.Ending{State: p.Stub.State}, nil
	}
	runIDs := p.Actual
	if runIDs == nil {
		runIDs = p.RunIDs
	}
	err = onMachine(ctx, queue, fleet.Forever, followSilence, fleet.FollowActivity, runIDs).Get(ctx, &ending)
	return ending, err
}

// onMachine waits for a worker without end. Retries add nothing to the history.
func onMachine(ctx workflow.Context, queue string, timeout, silence time.Duration, activity string, input any) workflow.Future {
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		TaskQueue: queue, StartToCloseTimeout: timeout, HeartbeatTimeout: silence,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 250 * time.Millisecond, MaximumInterval: 5 * time.Second},
	}), activity, input)
}

// record writes to the ledger, even if the attempt is being abandoned.
func record(ctx workflow.Context, write any, inputs ...any) (p placement, err error) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	err = workflow.ExecuteLocalActivity(untilStored(ctx), write, inputs...).Get(ctx, &p)
	return p, err
}

// untilStored outlasts a full disk.
func untilStored(ctx workflow.Context) workflow.Context {
	return workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{
		ScheduleToCloseTimeout: fleet.Forever, StartToCloseTimeout: time.Minute, RetryPolicy: &temporal.RetryPolicy{MaximumInterval: time.Minute},
	})
}

func (f *Front) enrol(_ context.Context, p placement) (placement, error) { return f.ledger.add(p) }

// bind and a cancel exclude each other, as both need the placement to be waiting.
func (f *Front) bind(_ context.Context, name string, claimed fleet.Claimed) (placement, error) {
	return f.step(name, func(p *placement) bool {
		if !p.waiting() {
			return false
		}
		p.Machine, p.Host = claimed.Machine, claimed.Host
		p.Project, p.ProjectName = cmp.Or(claimed.Project, p.Project), cmp.Or(claimed.ProjectName, p.ProjectName)
		return true
	})
}

// settle notes the daemon's answer. A run that was promised stays pending while the daemon is merely full.
func (f *Front) settle(_ context.Context, name string, placed fleet.Placed) (placement, error) {
	p, err := f.step(name, func(p *placement) bool {
		switch {
		case !p.pending(), p.Stub.Promised && !p.Stub.Withdrawn && fleet.Temporary(placed.Refusal):
			return false
		case placed.Refusal != nil && p.Stub.Withdrawn:
			p.end(facts.Cancelled, p.Stub.Reason)
		case placed.Refusal != nil:
			p.Stub.Refusal = placed.Refusal
			p.end(facts.Failed, p.Host+" refused the dispatch: "+placed.Refusal.Message)
		default:
			if p.Stub = nil; !slices.Equal(placed.RunIDs, p.RunIDs) {
				p.Actual = placed.RunIDs
			}
		}
		return true
	})
	if err == nil && p.ended() && p.Stub.Promised {
		err = f.announce(p.notice())
	}
	return p, err
}

// step updates a placement for its workflow, which ends if the ledger has lost it.
func (f *Front) step(name string, change func(*placement) bool) (placement, error) {
	p, err := f.ledger.update(name, change)
	if err != nil && api.AsError(err).Code == api.NotFound {
		err = temporal.NewNonRetryableApplicationError(err.Error(), "not in the ledger", nil)
	}
	return p, err
}

func (f *Front) noticeWorkflow(ctx workflow.Context, notice api.Notice) error {
	return workflow.ExecuteLocalActivity(untilStored(ctx), f.takeNotice, notice).Get(ctx, nil)
}

func (f *Front) takeNotice(_ context.Context, notice api.Notice) error { return f.announce(notice) }
