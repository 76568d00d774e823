package jobs

import (
	"cmp"
	"context"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

// Dispatch stores a run and queues it, or returns the run that its key already has.
func (s *Service) Dispatch(ctx context.Context, req api.DispatchRequest) (api.Dispatched, error) {
	caller, err := s.traffic.Authorize(ctx, api.OpDispatch)
	if err := cmp.Or(err, caller.Drives(req.Agent)); err != nil {
		return api.Dispatched{}, err
	}
	run, replayed, err := s.create(ctx, caller, api.PlaceRequest{DispatchRequest: req}, nil)
	if err != nil {
		return api.Dispatched{}, err
	}
	return api.Dispatched{Run: s.view(s.awaitOpen(ctx, run)), Replayed: replayed}, nil
}

// create does the work of a dispatch. With a command, the run is a question, and its goal is that command.
func (s *Service) create(ctx context.Context, caller api.Caller, req api.PlaceRequest, command *event) (run Run, replayed bool, err error) {
	if err := req.Validate(); err != nil {
		return run, false, err
	}
	c, brokenSettings := s.currentSettings()
	project, err := findProject(c, caller, req.Project)
	if err != nil {
		return run, false, cmp.Or(brokenSettings, err)
	}
	run = Run{
		ProjectID: project.ID, ProjectName: project.Name, Key: req.IdempotencyKey, Fingerprint: req.Fingerprint(),
		Title: req.Headline(), ReadOnly: req.ReadOnly, AutoFix: req.AutoFix, CreatedAt: facts.Now(), CreatedBy: caller.Name,
		PlanFirst: req.PlanFirst, ChatURL: req.ChatURL, HasExecutor: caller.Role == api.Executor,
		Round: 1, MaxRounds: cmp.Or(req.MaxRounds, c.MaxRounds), Revision: 1,
	}
	first, refusal := event{By: caller.Name, Kind: kindDispatch, Text: run.Title}, brokenSettings
	if command != nil {
		first, refusal = *command, cmp.Or(refusal, allowsDirect(project))
		run.Fingerprint, run.Question = command.Fingerprint, idOfKey(command.Key)
		req.TimeoutSeconds = cmp.Or(req.TimeoutSeconds, min(int(time.Duration(project.CheckTimeout).Seconds()), maxCommandSeconds))
	}
	release, err := s.turns.Take(ctx, project.ID+"\x00"+req.IdempotencyKey) // so that twins do not each hold a place in the queue
	if err != nil {
		return run, false, err
	}
	defer release()
	// A retry gets its run even if a new one could not be started any more.
	earlier, err := s.store.ListRuns(Filter{ProjectID: project.ID, Key: req.IdempotencyKey, Limit: 1})
	if len(earlier) > 0 {
		return s.replay(earlier[0], run.Fingerprint)
	}
	if err := cmp.Or(err, refusal); err != nil {
		return run, false, err
	}
	runs, envs, err := s.admit(ctx, c.In(project), project, req.Brief, run, first)
	if err == nil {
		err = s.nameAsPlaced(runs, req)
	}
	if err != nil {
		return run, false, err
	}
	return s.enter(c, runs, envs)
}

// enter stores the runs of a dispatch, and queues them.
func (s *Service) enter(c *config.Config, runs []Run, envs []round.Environments) (run Run, replayed bool, err error) {
	free, err := s.admitSteps(c, len(runs))
	if err != nil {
		return run, false, err
	}
	defer free()
	stored, err := s.store.CreateRuns(runs)
	if err != nil {
		return run, false, err
	}
	if stored[0].ID != runs[0].ID { // the store has the last word on a key
		return s.replay(stored[0], runs[0].Fingerprint)
	}
	for i, run := range stored {
		s.log.Info(kindDispatch, "run", run.ID, "round", 1, "project", run.ProjectID, "agent", run.Agent, "by", run.CreatedBy)
		if s.reaping.touch(run); !run.parked() && !run.State.Done() {
			t := ticketFor(run)
			t.envs = &envs[i]
			s.queue.add(t)
		}
	}
	s.queue.admit(c.MaxParallel, s.start)
	s.waiters.wake(anyRun)
	return stored[0], false, nil
}

func (s *Service) replay(run Run, fingerprint string) (_ Run, replayed bool, err error) {
	if run, err = s.run(run.leader()); err != nil { // this also reports a damaged record, whose key stays taken
		return run, false, err
	}
	if run.Fingerprint != fingerprint {
		return run, false, api.Errorf(api.Conflict,
			"idempotency_key %s belongs to run %s (%s), which was a different request; look at that run, or use a new key for a new task",
			text.Quote(run.Key), run.ID, text.Quote(run.Title))
	}
	return run, true, nil
}
