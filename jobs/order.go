package jobs

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

// order is the brief, and the owner's settings as they were at dispatch. It
// is stored apart from the run, which is read far more often.
type order struct {
	Brief brief.Brief `json:"brief"`
	Spec  round.Spec  `json:"spec"`
}

func newOrder(run Run, b brief.Brief, c *config.Config, project config.Project, commit string) order {
	agent := c.Agents[run.Agent]
	spec := round.Spec{
		RunID: run.ID, Title: run.Title,
		Project: project.Path, Commit: commit, Copy: project.Copy, Setup: project.Setup, MaxFileSize: int64(c.MaxFileSize),
		Runner: agent.Runner, Command: agent.Command, Args: agent.Args, ReadOnly: b.ReadOnly,
		Model: cmp.Or(b.Model, agent.Model), Effort: cmp.Or(b.Effort, agent.Effort),
		Checks:       project.Checks,
		Timeout:      cmp.Or(time.Duration(b.TimeoutSeconds)*time.Second, time.Duration(c.Timeout)),
		CheckTimeout: time.Duration(project.CheckTimeout),
		ExitGrace:    time.Duration(agent.ExitGrace),
	}
	return order{Brief: b, Spec: spec}
}

func (s *Service) order(id string) (o order, err error) {
	data, err := s.store.Order(id)
	if err != nil {
		return o, err
	}
	err = json.Unmarshal(data, &o)
	return o, err
}

// with adds a repository's own settings. They can add checks but remove none.
func (o order) with(repo config.Repo) order {
	if o.Spec.Setup == nil {
		o.Spec.Setup = repo.Setup
	}
	var checks []string
	for _, check := range slices.Concat(o.Spec.Checks, repo.Checks, o.Brief.Checks) {
		if !o.Spec.ReadOnly && check != "" && !slices.Contains(checks, check) {
			checks = append(checks, check)
		}
	}
	o.Spec.Checks, o.Brief.Checks = checks, checks
	return o
}

// writeOrders fills the round's folder for a supervisor that will start the
// agent, and returns the environments to hand it.
func (s *Service) writeOrders(run Run, known *round.Environments) (envs round.Environments, err error) {
	if dir := s.roundDir(run); !fsutil.Exists(dir.Path(round.SpecFile)) {
		o, err := s.order(run.ID)
		if err != nil {
			return envs, err
		}
		repo, err := config.LoadRepo(o.Spec.Project)
		if err != nil {
			return envs, err
		}
		o = o.with(repo)
		o.Spec.Round, o.Spec.State, o.Spec.Snapshots = run.Round, s.home.State, s.home.Snapshots()
		if run.Occupies == "" {
			o.Spec.Checkout = s.home.WorkspaceDir(run.ID)
		}
		if err := dir.WriteSpec(o.Spec, o.Brief.Prompt()); err != nil {
			return envs, err
		}
	}
	if known != nil {
		return *known, nil
	}
	c := s.settings.LastGood()
	project, err := config.Find(c.ProjectList(), run.ProjectID)
	agent, found := c.Agents[run.Agent]
	if !found || err != nil {
		return envs, fmt.Errorf("agent %s or project %s left the settings while the run waited; dispatch it again", text.Quote(run.Agent), text.Quote(run.ProjectName))
	}
	return s.environments(c, project, agent)
}

func (s *Service) environments(c *config.Config, project config.Project, agent config.Agent) (round.Environments, error) {
	projectEnv, err := c.ProjectEnv(project, s.env)
	if err != nil {
		return round.Environments{}, err
	}
	agentEnv, err := c.AgentEnv(agent, s.env, projectEnv)
	return round.Environments{Agent: agentEnv, Commands: s.env.Common().With(projectEnv)}, err
}
