package jobs

import (
	"cmp"
	"context"
	"time"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/command"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
)

// An external round is open while its executor works. No process stands for
// it then: its carrier holds its folder, until verify, a cancel or the reaper closes it.

// openingTime is how long a call waits for a workspace, leaving time for the rest of its work.
const openingTime = 30 * time.Second

// closing is how an open round is to end, and what its executor says of it.
type closing struct {
	round.Ending
	Claim string `json:"claim,omitempty"`
	// QuietSince is the last sign of an executor that has gone away.
	QuietSince time.Time `json:"quiet_since,omitzero"`
}

func (w *work) external() bool { return w.Agent == brief.External }

// asks reports whether the step is the command that the run was made for.
func (r *Run) asks() bool { return r.Question != "" && r.step() == round.Name(1, 0) }

// opens reports whether the step is one that is opened for an executor.
func (r *Run) opens() bool { return r.external() && r.Unverified == nil && !r.asks() }

func (r *Run) isOpen() bool {
	return r.opens() && (r.State == facts.Running || r.State == facts.Waiting) && r.ending() == nil
}

// collaborative reports whether the executor and the reviewer are two parties.
func (r *Run) collaborative() bool { return r.external() && (r.PlanFirst || r.HasExecutor) }

// byChat reports whether one chat does the round through deputy's tools, with nobody to review it.
func (r *Run) byChat() bool { return (r.Direct || r.Commanded) && !r.collaborative() }

// hasOwnHands reports whether a round's executor may change files without deputy's knowledge.
func (r *Run) hasOwnHands(w *work) bool { return w.external() && (!w.Direct || r.collaborative()) }

// owesFollowUp reports whether the round has failed its review, whatever the executor has changed since.
func (r *Run) owesFollowUp() bool {
	return r.collaborative() && r.State.Done() && r.Verdict != nil && r.Verdict.Verdict == facts.Fail
}

// mayGoOn makes an executor spend a round on a failed review, or the limit of rounds would mean nothing.
func (r *Run) mayGoOn() error {
	if r.owesFollowUp() {
		return api.Errorf(api.Conflict, "this round has failed its review; call follow_up for the next one, which keeps what you have changed since")
	}
	return nil
}

func (r *Run) ending() *closing {
	if r.CancelReason != "" {
		return &closing{Ending: round.Ending{State: facts.Cancelled, Reason: r.CancelReason}}
	}
	return r.Closing
}

// open takes over what the supervisor that prepared the workspace has reported.
func (r *Run) open(prepared round.Status) bool {
	if r.State != facts.Preparing {
		return false
	}
	if prepared.State = facts.Running; r.Closing != nil {
		prepared.State = facts.Verifying
	}
	if r.advance(prepared); r.isOpen() && r.needsPlan() {
		r.askForPlan()
	}
	return true
}

func (r *Run) close(c closing) bool {
	if !r.isOpen() {
		return false
	}
	r.State, r.Request, r.Closing, r.Revision = facts.Verifying, nil, &c, r.Revision+1
	return true
}

// reopen lets a done external round go on. With a closing, it ends again as soon as it is prepared.
func (r *Run) reopen(request event, c *closing) bool {
	if !r.State.Done() {
		return false
	}
	r.Reopened, r.Closing = new(r.work), c
	r.Summary = facts.Summary{WorkspacePath: r.WorkspacePath, StartedAt: r.StartedAt}
	return r.nextStep(request)
}

// mayReopen leaves a cancel standing, and lets nobody past the plan.
func (s *Service) mayReopen(run Run) bool {
	return run.external() && run.State.Done() && run.State != facts.Cancelled && !run.Discarded && !run.needsPlan() && s.wasWorkedOn(run)
}

// hold keeps an open round's folder until the round is to end, and then readies it for the supervisor that closes it.
func (s *Service) hold(t *ticket, run Run, prepared round.Status) error {
	t.held.Store(true)
	defer t.held.Store(false)
	s.schedule()
	if _, err := s.updateStep(run, func(r *Run) bool { return r.open(prepared) }); err != nil {
		return err
	}
	run, err := s.awaitUntil(s.ctx, run.ID, func(r Run) bool { return r.ending() != nil })
	if err := cmp.Or(err, s.ctx.Err()); err != nil {
		return err
	}
	running, err := s.runningCommands(run)
	if err != nil {
		return err
	}
	if err := command.End(s.ctx, running, "stopped, because its round ended", endingTime); err != nil {
		return err
	}
	return s.writeClosing(run)
}

func (s *Service) writeClosing(run Run) error {
	dir, end := s.stepDir(run), run.ending()
	spec, err := dir.Spec()
	if err != nil {
		return err
	}
	o, err := s.fullOrder(run)
	if err != nil {
		return err
	}
	if claim := dir.Round().Path(round.ClaimFile); end.Claim == "" {
		err = fsutil.RemoveFile(claim) // an earlier one was about other files
	} else {
		err = fsutil.Write(claim, []byte(end.Claim))
	}
	if err != nil {
		return err
	}
	spec.Checks, spec.Droppable, spec.Dropped = o.Spec.Checks, o.Spec.Droppable, o.Spec.Dropped
	spec.Ends, spec.QuietSince = &end.Ending, end.QuietSince
	s.setLimits(&spec, run)
	return dir.WriteSpec(spec, "", "")
}

// awaitOpen gives a new external step the time to take its base. An executor that began before that would edit the base.
func (s *Service) awaitOpen(ctx context.Context, run Run) Run {
	if !run.opens() || run.Closing != nil || s.occupant(run) != nil {
		return run
	}
	if opened, err := s.await(ctx, run, openingTime, func(r Run) bool { return r.State != facts.Queued && r.State != facts.Preparing }); err == nil {
		return opened
	}
	return run
}

// occupant returns another run that works in the folder which this one needs, or nil.
func (s *Service) occupant(run Run) *Run {
	for _, id := range s.queue.occupants(run.Occupies) {
		if other, err := s.run(id); err == nil && id != run.ID && other.atWork() {
			return &other
		}
	}
	return nil
}

// finishExternal is what verify does to an external run: it ends the round as finished.
func (s *Service) finishExternal(run Run, request event, claim string) (func(*Run) bool, error) {
	end := closing{Ending: round.Ending{State: facts.Finished}, Claim: claim}
	request.Kind = kindVerify
	switch running, err := s.runningCommands(run); {
	case err != nil:
		return nil, err
	case run.State.Done():
		earlier, err := fsutil.ReadFile(s.roundDir(run, run.Round).Path(round.ClaimFile))
		if fsutil.IsPassing(err) { // otherwise it has made none
			return nil, err
		}
		end.Claim = cmp.Or(claim, string(earlier))
		return func(r *Run) bool { return r.reopen(request, &end) }, run.mayGoOn()
	case run.State == facts.Waiting:
		return nil, errNeedsPlan(run)
	case len(running) > 0:
		return nil, api.Errorf(api.Busy, "command %s is still running; wait for it, or call cancel with that command_id", command.ID(running[0]))
	}
	return func(r *Run) bool {
		r.record(request)
		return r.close(end)
	}, nil
}
