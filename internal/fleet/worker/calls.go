package worker

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/workflow"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fleet"
	"github.com/deputy/deputy/internal/text"
)

// callWorkflow is a workflow of its own, so that calls add nothing to a run's history.
// A local activity saves it two trips through the server.
func (m *machine) callWorkflow(ctx workflow.Context, call fleet.Call) (answer fleet.Answer, err error) {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{ScheduleToCloseTimeout: fleet.CallTime})
	err = workflow.ExecuteLocalActivity(ctx, m.relay, call).Get(ctx, &answer)
	return answer, err
}

func (m *machine) relay(ctx context.Context, call fleet.Call) (answer fleet.Answer, err error) {
	if answer.Reply, err = m.ask(ctx, call); err != nil {
		answer.Refusal = api.AsError(err)
	}
	return answer, nil
}

func (m *machine) ask(ctx context.Context, call fleet.Call) (json.RawMessage, error) {
	// Tokens, schedules and backups are a machine's own affair.
	if !api.OfService(call.Op) || call.Caller.Role == "" {
		return nil, api.Errorf(api.Forbidden, "%s does not take the call %s from the fleet; upgrade deputy there", m.Settings.Host, text.Quote(call.Op))
	}
	return m.Daemon.Relay(api.WithCaller(ctx, call.Caller), call.Op, call.Request)
}

// deliver is for a call that nobody waits for. It is tried again until the daemon has taken it, or refused it for good.
func (m *machine) deliver(ctx context.Context, call fleet.Call) error {
	defer keepBeating(ctx)()
	_, err := m.ask(ctx, call)
	if err == nil {
		return nil
	}
	if refusal := api.AsError(err); refusal.Code == api.Unavailable || fleet.Temporary(refusal) {
		return notNow(refusal.Message)
	}
	return nil
}

// place fails, and so is tried again here, unless the daemon itself has said yes or no.
func (m *machine) place(ctx context.Context, p fleet.Place) (fleet.Placed, error) {
	defer m.slots.release(p.Request.RunIDs[0])
	defer keepBeating(ctx)()
	run, err := m.Daemon.Place(api.WithCaller(ctx, p.Caller), p.Request)
	if refusal, refused := errors.AsType[*api.Error](err); refused {
		// After an attempt that may have stored the run, such a refusal must not free its key.
		if (p.Patient || activity.GetInfo(ctx).Attempt > 1) && fleet.Temporary(refusal) {
			return fleet.Placed{}, notNow(refusal.Message)
		}
		return fleet.Placed{Refusal: refusal}, nil
	}
	placed := fleet.Placed{RunIDs: slices.Insert(run.RivalRunIDs, 0, run.RunID)}
	if w := p.Request.Withdrawal; w != nil && err == nil && run.Replayed { // the dispatch had arrived after all
		for _, id := range placed.RunIDs {
			_, failed := m.Daemon.Cancel(api.WithCaller(ctx, api.Caller{Name: w.By, Role: api.Owner}), api.CancelRequest{RunID: id, Reason: w.Reason, Discard: w.Discard})
			if failed != nil && api.AsError(failed).Code != api.Conflict {
				err = failed
			}
		}
	}
	return placed, err
}

// follow waits until the runs are done, and says how the first one ended.
func (m *machine) follow(ctx context.Context, runIDs []string) (ending fleet.Ending, err error) {
	defer keepBeating(ctx)()
	for _, id := range slices.Backward(runIDs) {
		var run api.Run
		for !run.Done {
			run, err = m.Daemon.Poll(ctx, api.PollRequest{RunID: id, WaitSeconds: api.MaxWait.Seconds(), AfterRevision: new(run.Revision)})
			if err != nil && api.AsError(err).Code == api.NotFound { // the machine was restored from a backup
				return fleet.Ending{}, nil
			} else if err != nil {
				return ending, notNow(err.Error())
			}
		}
		ending = fleet.Ending{State: run.State, CheckStatus: run.CheckStatus}
	}
	return ending, nil
}

// keepBeating tells Temporal that an activity is alive, until stop is called.
func keepBeating(ctx context.Context) (stop func()) {
	beating, stop := context.WithCancel(ctx)
	go func() {
		for fleet.Pause(beating, activity.GetInfo(ctx).HeartbeatTimeout/3) {
			activity.RecordHeartbeat(ctx)
		}
	}()
	return stop
}
