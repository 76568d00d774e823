package jobs

import (
	"context"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/proc"
)

// endingTime is how long a call waits for a run that is already being ended,
// long enough to learn of a process that cannot be.
const endingTime = 4 * proc.Grace

// Poll returns a run, once it is done or newer than the given revision, or the wait is over.
func (s *Service) Poll(ctx context.Context, req api.PollRequest) (api.Run, error) {
	ctx, cancel := context.WithTimeout(ctx, api.MaxWait) // finding the run may wait too
	defer cancel()
	run, err := s.lookUp(ctx, api.OpPoll, req.RunID)
	if err != nil {
		return api.Run{}, err
	}
	if req.WaitSeconds < 0 {
		return api.Run{}, api.Errorf(api.InvalidArgument, "wait_seconds is negative; give 0 to %v", api.MaxWait.Seconds())
	}
	wait := time.Duration(min(req.WaitSeconds, api.MaxWait.Seconds()) * float64(time.Second))
	if wait > 0 && !run.State.Done() {
		leave, err := s.admitWait(ctx)
		if err != nil {
			return api.Run{}, err
		}
		defer leave()
	}
	run, err = s.await(ctx, run, wait, func(r Run) bool { return req.AfterRevision != nil && r.Revision > *req.AfterRevision })
	return s.view(run), err
}

// awaitSalvage waits for the runs whose supervisor is known to be dead, or a read would show them as running.
func (s *Service) awaitSalvage(ctx context.Context, prefix string) {
	ctx, cancel := context.WithTimeout(ctx, endingTime)
	defer cancel()
	for _, id := range s.queue.salvaging() {
		if run, err := s.run(id); err == nil && strings.HasPrefix(id, prefix) {
			_, _ = s.await(ctx, run, endingTime, func(r Run) bool { return r.step() != run.step() }) // the read reports what is wrong
		}
	}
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
