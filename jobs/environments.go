package jobs

import (
	"errors"
	"fmt"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/outfit"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/yamldoc"
)

// environmentsOf resolves a step's environments from today's settings, since they are never stored.
func (s *Service) environmentsOf(run Run) (round.Environments, error) {
	c := s.settings.LastGood()
	project, err := config.Find(c.ProjectList(), run.ProjectID)
	c = c.In(project)
	agent, found := c.Agents[run.Agent]
	if err == nil && (run.Unverified != nil || run.external()) {
		return s.commandEnvironment(c, project)
	}
	if !found || err != nil {
		return round.Environments{}, fmt.Errorf("agent %s or project %s left the settings while the run waited; put it back and follow up", text.Quote(run.Agent), text.Quote(run.ProjectName))
	}
	return s.environments(c, project, agent)
}

func (s *Service) commandEnvironment(c *config.Config, project config.Project) (round.Environments, error) {
	env, err := c.ProjectEnv(project, s.env)
	envs := round.Environments{Commands: s.env.Common().With(env), Secrets: s.secretsIn(c).Known()}
	if err == nil {
		envs.Equipment, err = outfit.Prepare(c, project)
	}
	return envs, err
}

func (s *Service) environments(c *config.Config, project config.Project, agent config.Agent) (round.Environments, error) {
	projectEnv, err := c.ProjectEnv(project, s.env)
	if err != nil {
		return round.Environments{}, err
	}
	envs := round.Environments{Commands: s.env.Common().With(projectEnv), Secrets: s.secretsIn(c).Known()}
	if envs.Agent, err = c.AgentEnv(agent, s.env, projectEnv); err != nil {
		return envs, err
	}
	envs.Equipment, err = s.equip(c, project, agent)
	return envs, err
}

// equip resolves what an agent gets in a project.
func (s *Service) equip(c *config.Config, project config.Project, agent config.Agent) (equipment.Set, error) {
	set, err := outfit.Resolve(s.ctx, c, project, agent, s.env)
	if errors.As(err, new(*yamldoc.Error)) {
		err = api.Errorf(api.InvalidArgument, "the profile of agent %s has a mistake: %v", agent.Name, err)
	}
	return set, err
}
