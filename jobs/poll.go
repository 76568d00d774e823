package jobs

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/text"
)

const (
	minPrefix = 8
	// endingTime is how long a call waits for a run that is already being ended.
	endingTime = 2 * proc.Grace
)

// Poll returns a run, once it is done or newer than the given revision, or the wait is over.
func (s *Service) Poll(ctx context.Context, req api.PollRequest) (api.Run, error) {
	run, err := s.lookUp(ctx, api.OpPoll, req.RunID, 0)
	if err != nil {
		return api.Run{}, err
	}
	if req.WaitSeconds < 0 {
		return api.Run{}, api.Errorf(api.InvalidArgument, "wait_seconds is negative; give 0 to %v", api.MaxWait.Seconds())
	}
	wait := time.Duration(min(req.WaitSeconds, api.MaxWait.Seconds()) * float64(time.Second))
	if s.queue.salvaging(run.ID) { // or a dead run would read as running
		wait = max(wait, endingTime)
	}
	run, err = s.await(ctx, run, wait, func(r Run) bool { return req.AfterRevision != nil && r.Revision > *req.AfterRevision })
	return s.view(run), err
}

// Cancel stores a request to stop, and waits a little for the run to end.
func (s *Service) Cancel(ctx context.Context, req api.CancelRequest) (api.Run, error) {
	run, err := s.lookUp(ctx, api.OpCancel, req.RunID, req.Round)
	if err != nil {
		return api.Run{}, err
	}
	reason := "cancelled by " + api.CallerOf(ctx).Name
	if given := text.Line(text.Head(req.Reason, 4000), 1000); given != "" {
		reason += ": " + given
	}
	if run, err = s.update(run.ID, func(r *Run) bool { return r.requestCancel(reason) }); err != nil {
		return api.Run{}, err
	}
	if run.StartedAt.IsZero() {
		s.queue.remove(run.ID)
		s.schedule()
	} else if !run.State.Done() {
		if err := s.roundDir(run).RequestCancel(run.CancelReason); err != nil {
			return api.Run{}, err
		}
	}
	run, err = s.await(ctx, run, endingTime, func(Run) bool { return false })
	return s.view(run), err
}

// await returns the run once it is done or enough holds, or else after wait.
func (s *Service) await(ctx context.Context, run Run, wait time.Duration, enough func(Run) bool) (Run, error) {
	if wait == 0 || run.State.Done() {
		return run, nil
	}
	changed, forget := s.waiters.watch(run.ID)
	defer forget()
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for {
		run, err := s.run(run.ID)
		if err != nil || run.State.Done() || enough(run) || ctx.Err() != nil {
			return run, err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// lookUp authorizes a call and finds its run. A round of 0 means the current one.
func (s *Service) lookUp(ctx context.Context, op, ref string, round int) (Run, error) {
	caller, err := api.Authorize(ctx, op)
	if err != nil {
		return Run{}, err
	}
	prefix := strings.ToLower(strings.TrimSpace(ref))
	if len(prefix) < minPrefix {
		return Run{}, api.Errorf(api.InvalidArgument, "run_id %s is too short; give a run's id, or its first %d characters", text.Quote(ref), minPrefix)
	}
	runs, err := s.store.FindRuns(prefix)
	switch {
	case err != nil:
		return Run{}, err
	case len(runs) > 1:
		return Run{}, api.Errorf(api.InvalidArgument, "several runs start with %s; give more of the id", prefix)
	case len(runs) == 0 || !caller.Sees(runs[0].ProjectID):
		return Run{}, api.Errorf(api.NotFound, "there is no run %s; list_runs (`deputy ls`) shows them", text.Quote(ref))
	case round != 0 && round != runs[0].Round:
		return Run{}, api.Errorf(api.NotFound, "this run has no round %d; it is in round %d", round, runs[0].Round)
	}
	return runs[0], nil
}

func (s *Service) run(id string) (Run, error) {
	runs, err := s.store.FindRuns(id)
	if err != nil {
		return Run{}, err
	}
	if len(runs) == 0 {
		return Run{}, fmt.Errorf("run %s is not in the database", id)
	}
	return runs[0], nil
}
