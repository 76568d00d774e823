package jobs

import (
	"context"
	"slices"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/outfit"
	"github.com/deputy/deputy/internal/paging"
	"github.com/deputy/deputy/internal/text"
)

// ListProjects returns the agents, and the projects that the caller may reach.
func (s *Service) ListProjects(ctx context.Context, req api.ListProjectsRequest) (api.ProjectList, error) {
	caller, err := s.traffic.Authorize(ctx, api.OpListProjects)
	if err != nil {
		return api.ProjectList{}, err
	}
	c, err := s.currentSettings()
	if err != nil {
		return api.ProjectList{}, err
	}
	projects := visibleProjects(c, caller)
	list := api.NewProjectList(caller, len(projects))
	p, err := paging.New(req.Cursor, list)
	if err != nil {
		return list, err
	}
	defaultAgent := c.Default(s.env)
	for _, name := range c.AgentNames() {
		agent := c.Agents[name]
		paging.Take(p, &list.Agents, api.Agent{Name: name, Runner: agent.Runner, Available: c.Installed(agent, s.env), Default: name == defaultAgent})
	}
	for _, project := range projects {
		in := c.In(project)
		for _, name := range in.ProjectAgents() {
			agent := in.Agents[name]
			paging.Take(p, &list.Agents, api.Agent{Name: name, Runner: agent.Runner, Available: in.Installed(agent, s.env), Project: project.ID})
		}
	}
	for _, project := range projects {
		paging.Take(p, &list.Projects, api.Project{ID: project.ID, Name: project.Name, Path: project.Path, Host: s.host, Online: true, Direct: project.Direct})
	}
	list.Paging = p.End()
	return list, nil
}

// currentSettings returns the last good settings, and the mistake that the file now has.
func (s *Service) currentSettings() (*config.Config, error) {
	c, err := s.settings.Current()
	if err != nil {
		return s.settings.LastGood(), api.Errorf(api.InvalidArgument, "the settings have a mistake: %v", err)
	}
	// Whatever can write a project's .mcp.json comes this way first. A run reports a failure.
	_ = outfit.PinNew(c)
	return c, nil
}

func visibleProjects(c *config.Config, caller api.Caller) []config.Project {
	return slices.DeleteFunc(c.ProjectList(), func(p config.Project) bool { return !caller.Sees(p.ID) })
}

func findProject(c *config.Config, caller api.Caller, ref string) (config.Project, error) {
	return config.Find(visibleProjects(c, caller), ref)
}

// settingsFor returns today's settings, and the run's own.
func (s *Service) settingsFor(run Run) (c *config.Config, project config.Project, o order, err error) {
	if c, err = s.currentSettings(); err != nil {
		return nil, project, o, err
	}
	if project, err = config.Find(c.ProjectList(), run.ProjectID); err != nil {
		return nil, project, o, api.Errorf(api.NotFound, "the run's project %s has left the settings; the owner can register it again under its old name", text.Quote(run.ProjectName))
	}
	o, err = s.order(run.ID)
	return c.In(project), project, o, err
}
