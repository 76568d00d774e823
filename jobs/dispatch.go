package jobs

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/git"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/workspace"
	"github.com/deputy/deputy/runners"
)

const maxKey = 256

// Dispatch stores a run and queues it, or returns the run that its key already has.
func (s *Service) Dispatch(ctx context.Context, req api.DispatchRequest) (api.Dispatched, error) {
	caller, err := s.authorize(ctx, api.OpDispatch)
	if err != nil {
		return api.Dispatched{}, err
	}
	if err := cmp.Or(validBrief(req.Brief), requireKey(req.IdempotencyKey)); err != nil {
		return api.Dispatched{}, err
	}
	c, brokenSettings := s.currentSettings()
	project, err := findProject(c, caller, req.Project)
	if err != nil {
		return api.Dispatched{}, cmp.Or(brokenSettings, err)
	}
	// A retry gets its run even if a new one could not be started any more.
	fingerprint := req.Fingerprint()
	release, err := s.turns.take(ctx, project.ID+"\x00"+req.IdempotencyKey) // so that twins do not each hold a place in the queue
	if err != nil {
		return api.Dispatched{}, err
	}
	defer release()
	earlier, err := s.store.ListRuns(Filter{ProjectID: project.ID, Key: req.IdempotencyKey, Limit: 1})
	if err != nil {
		return api.Dispatched{}, err
	}
	if len(earlier) > 0 {
		return s.replay(earlier[0], fingerprint)
	}
	if brokenSettings != nil {
		return api.Dispatched{}, brokenSettings
	}

	runs, envs, err := s.admit(ctx, c, project, req.Brief, Run{
		ProjectID: project.ID, ProjectName: project.Name, Key: req.IdempotencyKey, Fingerprint: fingerprint,
		Title: req.Headline(), ReadOnly: req.ReadOnly, AutoFix: req.AutoFix, CreatedAt: facts.Now(), CreatedBy: caller.Name,
		Round: 1, MaxRounds: cmp.Or(req.MaxRounds, c.MaxRounds), Revision: 1,
	})
	if err != nil {
		return api.Dispatched{}, err
	}
	free, err := s.admitSteps(c, len(runs))
	if err != nil {
		return api.Dispatched{}, err
	}
	defer free()
	stored, err := s.store.CreateRuns(runs)
	if err != nil {
		return api.Dispatched{}, err
	}
	if stored[0].ID != runs[0].ID { // the store has the last word on a key
		return s.replay(stored[0], fingerprint)
	}
	for i, run := range stored {
		s.log.Info(kindDispatch, "run", run.ID, "round", 1, "project", project.ID, "agent", run.Agent, "by", caller.Name)
		t := ticketFor(run)
		t.envs = &envs[i]
		s.queue.add(t)
	}
	s.queue.admit(c.MaxParallel, s.start)
	return api.Dispatched{Run: s.view(stored[0])}, nil
}

// admit makes a run for the brief's agent and for each rival, if all of them can be started.
func (s *Service) admit(ctx context.Context, c *config.Config, project config.Project, b brief.Brief, run Run) (runs []Run, envs []round.Environments, err error) {
	if err := validMaxRounds(b.MaxRounds, c); err != nil {
		return nil, nil, err
	}
	agents := append([]string{cmp.Or(b.Agent, c.Default(s.env))}, b.Rivals...)
	ids, envs := make([]string, len(agents)), make([]round.Environments, len(agents))
	for i, agent := range agents {
		ids[i] = uuid.NewString()
		if envs[i], err = s.admitAgent(c, project, agent, b); err != nil {
			return nil, nil, err
		}
	}
	if run.Agent = agents[0]; len(agents) > 1 {
		run.Group = ids
	}
	o, err := admitProject(ctx, &run, c, project, b)
	for i, agent := range agents {
		runs = append(runs, run)
		runs[i].ID, runs[i].Agent, o.Spec.Agent = ids[i], agent, o.agentSpec(c, agent)
		runs[i].setOrder(o)
		runs[i].record(event{By: run.CreatedBy, Kind: kindDispatch, Text: run.Title})
	}
	return runs, envs, err
}

func (s *Service) replay(run Run, fingerprint string) (api.Dispatched, error) {
	run, err := s.run(run.leader()) // this also reports a damaged record, whose key stays taken
	if err != nil {
		return api.Dispatched{}, err
	}
	if run.Fingerprint != fingerprint {
		return api.Dispatched{}, api.Errorf(api.Conflict,
			"idempotency_key %s belongs to run %s (%s), which was a different request; look at that run, or use a new key for a new task",
			text.Quote(run.Key), run.ID, text.Quote(run.Title))
	}
	return api.Dispatched{Run: s.view(run), Replayed: true}, nil
}

func validBrief(b brief.Brief) error {
	if err := b.Validate(); errors.Is(err, brief.ErrTooLarge) {
		return api.Errorf(api.Limit, "%v", err)
	} else if err != nil {
		return api.Errorf(api.InvalidArgument, "%v", err)
	}
	return nil
}

func requireKey(key string) error {
	if strings.TrimSpace(key) == "" {
		return api.Errorf(api.InvalidArgument, "idempotency_key is missing; make one up for this request, and send the same one if you retry")
	}
	return validKey(key)
}

func validKey(key string) error {
	if len(key) > maxKey || strings.ContainsFunc(key, unicode.IsControl) {
		return api.Errorf(api.InvalidArgument, "idempotency_key must be one line of at most %d bytes", maxKey)
	}
	return nil
}

// admitAgent checks that the agent can be started, and returns the run's environments.
func (s *Service) admitAgent(c *config.Config, project config.Project, name string, b brief.Brief) (envs round.Environments, err error) {
	agent, known := c.Agents[name]
	switch {
	case name == "":
		return envs, api.Errorf(api.Unavailable, "no agent is installed: the daemon's PATH has none of %s; `deputy doctor` says how to install one", strings.Join(runners.CLIs(), ", "))
	case !known:
		return envs, api.Errorf(api.NotFound, "there is no agent %s; %s", text.Quote(name), text.Choices(name, c.AgentNames()))
	case c.CheckSandbox() != nil:
		return envs, c.CheckSandbox()
	case b.ReadOnly && b.Workspace == brief.InPlace && agent.Runner == runners.Command:
		return envs, api.Errorf(api.InvalidArgument, "deputy cannot keep the command agent %s from writing; use an isolated workspace for a read_only run", text.Quote(name))
	}
	if envs, err = s.environments(c, project, agent); err == nil {
		_, err = c.FindProgram(agent, envs.Agent)
	}
	return envs, err
}

// admitProject checks that a workspace can be made, completes the run and returns its order.
func admitProject(ctx context.Context, run *Run, c *config.Config, project config.Project, b brief.Brief) (order, error) {
	root, err := workspace.Root(project.Path)
	if err != nil {
		return order{}, c.ErrorAt([]string{"projects", project.Key, "path"}, "cannot open the folder of project %s: %v; correct its path or its permissions", text.Quote(project.Name), err)
	}
	repo, err := config.LoadRepo(project.Path)
	if err != nil {
		return order{}, api.Errorf(api.InvalidArgument, "%v", err)
	}
	var commit string
	if b.Base != "" {
		if commit, err = workspace.ResolveCommit(ctx, project.Path, b.Base); errors.As(err, new(*git.Error)) {
			return order{}, err
		} else if err != nil {
			return order{}, api.Errorf(api.InvalidArgument, "%v", err)
		}
	}
	o := newOrder(b, run.Agent, c, project, commit)
	run.State, run.CheckStatus = facts.Queued, facts.CheckNone
	if len(o.with(repo).Spec.Checks) > 0 {
		run.CheckStatus = facts.CheckPending
	}
	if b.Workspace == brief.InPlace {
		run.Occupies, run.WorkspacePath = root, project.Path
	}
	return o, nil
}
