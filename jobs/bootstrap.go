package jobs

import (
	"context"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/project"
)

// openRunsWindow is how many runs of a project, and of each unfinished state, are looked at for open ones.
const openRunsWindow = 500

// Bootstrap returns a page of what a model needs before it touches a project.
func (s *Service) Bootstrap(ctx context.Context, req api.BootstrapRequest) (api.Bootstrap, error) {
	caller, err := s.traffic.Authorize(ctx, api.OpBootstrap)
	if err != nil {
		return api.Bootstrap{}, err
	}
	c, err := s.currentSettings()
	if err != nil {
		return api.Bootstrap{}, err
	}
	found, err := findProject(c, caller, req.Project)
	if err != nil {
		return api.Bootstrap{}, err
	}
	p := project.Project{ID: found.ID, Root: s.projectFiles(found), Skills: s.library(c, caller), Checks: found.Checks, Direct: found.Direct}
	p.Root.Secrets = s.SecretsOf(found.ID)
	if req.Cursor == "" {
		if p.OpenRuns, err = s.openRuns(found.ID); err != nil {
			return api.Bootstrap{}, err
		}
	}
	return p.Bootstrap(ctx, req)
}

// openRuns returns a project's runs that are not settled or still need somebody, newest first.
func (s *Service) openRuns(projectID string) (open []api.ListedRun, err error) {
	runs, err := s.recentAndUnfinished(projectID)
	for _, run := range runs {
		if !run.settled() || run.unfinishedInPlace() {
			open = append(open, run.listed())
		}
	}
	return open, err
}

// unfinishedInPlace reports whether external work still needs mending or a verdict, and not just because the user has moved on.
func (r *Run) unfinishedInPlace() bool {
	return r.external() && r.needsSomebody() && (r.Drift == nil || r.owesFollowUp() || (r.collaborative() && r.Verdict == nil))
}
