package jobs

import (
	"context"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/command"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/supervisor"
)

// Cancel stores a request to stop, and waits a little for the run to end.
func (s *Service) Cancel(ctx context.Context, req api.CancelRequest) (api.Run, error) {
	by, why := api.CallerOf(ctx).Name, api.CancelReason(req.Reason)
	var only round.Dir
	run, err := withTurn(ctx, s, api.OpCancel, req.RunID, func(ctx context.Context, run Run) (_ Run, refusal error) {
		if err := api.CallerOf(ctx).Drives(run.Agent); err != nil {
			return run, err
		}
		if req.CommandID != "" && (req.CommandID != run.Question || !run.asks()) { // a question is its command
			if only, refusal = s.findCommand(run, req.CommandID); req.Discard {
				refusal = api.Errorf(api.InvalidArgument, "discard is for the whole run; leave out discard or command_id")
			}
			return run, refusal
		}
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
		stored := err == nil
		if stored && !run.State.Done() {
			err = s.stepDir(run).RequestCancel(run.CancelReason)
		}
		switch {
		case !fsutil.IsFull(err):
		case run.opens(): // its carrier goes by the record
			if stored {
				return run, nil
			}
		case run.State != facts.Queued && !run.parked() && !run.State.Done(): // this run may be what is filling it
			if supervisor.Cancel(s.stepDir(run)); stored || !req.Discard {
				return run, nil
			}
		}
		return run, err
	})
	if err != nil {
		return api.Run{}, err
	}
	if only != "" {
		running, err := s.runningCommands(run)
		if err != nil {
			return api.Run{}, err
		}
		stopping := slices.DeleteFunc(running, func(dir round.Dir) bool { return dir != only })
		return s.view(run), command.End(ctx, stopping, strings.TrimSuffix("cancelled by "+by+": "+why, ": "), endingTime)
	}
	s.insist(ctx, run)
	run, err = s.await(ctx, run, endingTime, func(Run) bool { return false })
	return s.view(run), err
}

// insist kills a supervisor that is too frozen to hear of a cancel.
func (s *Service) insist(ctx context.Context, run Run) {
	t, active := s.queue.ticketOf(run.ID, run.step())
	if spec, err := s.stepDir(run).Spec(); !active || run.State.Done() || err != nil || !spec.AnswersKnocks() || s.answers(ctx, run, t) || ctx.Err() != nil {
		return
	}
	if err := s.force(run, frozenCancel(run)); err != nil {
		s.log.Warn("cannot stop a supervisor that does not answer", "run", run.ID, "error", err)
	}
}

func (r *Run) mayCancel(req api.CancelRequest) error {
	if last := r.lastApplication(anywhere); req.Discard && !r.Discarded && r.State.Done() && last != nil && last.Tree == r.tree() {
		return api.Errorf(api.Conflict, "the work has been applied; the user takes it back with `deputy apply --undo %s`", r.ID[:api.MinPrefix])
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
