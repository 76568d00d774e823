package jobs

import (
	"context"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

// Cancel stores a request to stop, and waits a little for the run to end.
func (s *Service) Cancel(ctx context.Context, req api.CancelRequest) (api.Run, error) {
	by, why := api.CallerOf(ctx).Name, text.Line(text.Head(req.Reason, 4000), 1000)
	run, err := withTurn(ctx, s, api.OpCancel, req.RunID, func(run Run) (Run, error) {
		var refusal error
		run, err := s.update(run.ID, func(r *Run) bool {
			// Checked here, because auto_fix can start a round at any moment.
			if refusal = r.mayCancel(req); refusal != nil {
				return false
			}
			discarded := req.Discard && r.discard(by, why)
			return r.requestCancel(by, why) || discarded
		})
		if refusal != nil {
			return run, refusal
		}
		if err == nil && !run.State.Done() {
			err = s.stepDir(run).RequestCancel(run.CancelReason)
		}
		return run, err
	})
	if err != nil {
		return api.Run{}, err
	}
	run, err = s.await(ctx, run, endingTime, func(Run) bool { return false })
	return s.view(run), err
}

func (r *Run) mayCancel(req api.CancelRequest) error {
	if last := r.lastApplication(anywhere); req.Discard && !r.Discarded && r.State.Done() && last != nil && last.Tree == r.tree() {
		return api.Errorf(api.Conflict, "the work has been applied; the user takes it back with `deputy apply --undo %s`", r.ID[:minPrefix])
	}
	return r.inRound(req.Round)
}

func (r *Run) discard(by, why string) bool {
	if r.Discarded {
		return false
	}
	r.Discarded, r.Revision = true, r.Revision+1
	r.record(event{By: by, Kind: kindDiscard, Text: why})
	return true
}
