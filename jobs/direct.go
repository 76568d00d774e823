package jobs

import (
	"cmp"
	"context"
	"errors"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/logfile"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

// directCall is an edit or a command, which needs an open round.
type directCall struct {
	request event
	// rehearse refuses a call that is bound to fail, so that no round is reopened for it.
	rehearse func(Run) error
	// do has the run's turn. With replayed, the request is in the history already, and the round may be closed.
	do func(run Run, replayed bool) error
}

var errNotOpenYet = errors.New("the round is not open yet")

// inOpenRound makes a call once the run is open: it waits for one that is on its way there, and reopens one that is done.
func (s *Service) inOpenRound(ctx context.Context, id string, call directCall) error {
	if err := api.RequireKey(call.request.Key); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, openingTime)
	defer cancel()
	for {
		run, err := s.tryDirect(ctx, id, call)
		if !errors.Is(err, errNotOpenYet) {
			return err
		}
		// Without the turn, so that the run can be cancelled meanwhile.
		if run, err = s.awaitUntil(waiting, id, func(r Run) bool { return r.Revision > run.Revision }); err != nil {
			return err
		}
		if waiting.Err() != nil {
			return api.Errorf(api.Busy, "the run is still %s, so this call was not carried out; repeat it with the same idempotency_key, or the run may be left open", run.State)
		}
		if run.State.Done() && run.State != facts.Finished { // reopening it again could go on for ever
			return api.Errorf(api.Conflict, "the run ended as %s (%s), so nothing was done", run.State, text.Line(run.Reason, 1000))
		}
	}
}

func (s *Service) tryDirect(ctx context.Context, id string, call directCall) (Run, error) {
	release, err := s.turns.Take(ctx, id)
	if err != nil {
		return Run{}, err
	}
	defer release()
	run, err := s.run(id)
	if err != nil {
		return run, err
	}
	if replayed, err := s.replayed(run, call.request); err != nil {
		return run, err
	} else if replayed {
		return run, call.do(run, true)
	}
	c, project, _, err := s.settingsFor(run)
	if err != nil {
		return run, err
	}
	if err := cmp.Or(allowsDirect(project), s.admitDirect(run), s.checkDisk(c), call.rehearse(run)); err != nil {
		return run, err
	}
	switch {
	case run.isOpen():
		return run, call.do(run, false)
	case run.State.Done():
		run, err = s.update(id, func(r *Run) bool { return r.reopen(event{By: call.request.By, Kind: kindReopen}, nil) })
	}
	return run, cmp.Or(err, errNotOpenYet)
}

func allowsDirect(project config.Project) error {
	if !project.Direct {
		return api.Errorf(api.Forbidden, "project %s does not allow edit_file and run_command; dispatch an agent, or have the owner add \"direct: true\" to its settings", text.Quote(project.Name))
	}
	return nil
}

// admitDirect keeps to one executor for a workspace.
func (s *Service) admitDirect(run Run) error {
	other := s.occupant(run)
	switch {
	case !run.external() && !run.State.Done():
		return api.Errorf(api.Conflict, "agent %s is this run's executor, and a workspace has only one; wait for it, or cancel it", run.Agent)
	case run.Discarded:
		return run.atRest("worked on")
	case !run.external():
		return api.Errorf(api.Conflict, "agent %s is this run's executor; to take its work over, call follow_up with agent external", run.Agent)
	case run.State == facts.Waiting:
		return errNeedsPlan(run)
	case run.State.Done() && !s.mayReopen(run):
		return api.Errorf(api.Conflict, "the run ended as %s (%s); follow_up opens it again", run.State, text.Line(run.Reason, 1000))
	case other != nil:
		return api.Errorf(api.Busy, "%s, so nothing was done; %s", other.occupies(), other.howToFree())
	}
	return run.mayGoOn()
}

func (r *Run) occupies() string {
	return "run " + r.ID[:api.MinPrefix] + " (" + r.Agent + ") is working on the same files"
}

func (r *Run) howToFree() string {
	if r.isOpen() {
		return "go on in that run, or end it with verify or cancel"
	}
	return "wait for it, or work in an isolated workspace"
}

// sayInLog adds to an open round's activity log, to which no supervisor is writing. It needs the run's turn.
func (s *Service) sayInLog(run Run, kind, message string) {
	log, err := logfile.Append(s.stepDir(run).Log(round.ActivityLog), int64(s.settings.LastGood().MaxLogSize))
	if err != nil {
		return // the history has it too
	}
	defer log.Close()
	activity := round.NewActivity(log)
	activity.Secrets = s.Secrets()
	activity.Add(kind, message)
	_ = activity.Flush()
}
