package jobs

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/runners"
)

// order is the brief, and the owner's settings as they were at dispatch. It
// is stored apart from the run, which is read far more often.
type order struct {
	Brief brief.Brief `json:"brief"`
	// FirstAgent is the one that the brief's model and effort are meant for.
	FirstAgent string     `json:"first_agent"`
	Spec       round.Spec `json:"spec"`
	// MoreChecks are those of the last verification that named any.
	MoreChecks []string `json:"more_checks,omitempty"`
	// Dropped are the checks that have been taken out of the brief or of MoreChecks.
	Dropped []facts.DroppedCheck `json:"dropped,omitempty"`
	Plan    string               `json:"plan,omitempty"`
}

func newOrder(b brief.Brief, agent string, c *config.Config, project config.Project, commit string) order {
	return order{Brief: b, FirstAgent: agent, Spec: round.Spec{
		Title: b.Headline(), ReadOnly: b.ReadOnly, Scope: b.Scope, Allowed: b.Allow,
		Project: project.Path, Commit: commit, Copy: project.Copy, Setup: project.Setup, MaxFileSize: int64(c.MaxFileSize),
		Checks: project.Checks, JUnit: project.JUnit, NoBaseline: !project.ChecksBase(), ProveTests: project.ProveTests,
		Timeout:      cmp.Or(time.Duration(b.TimeoutSeconds)*time.Second, time.Duration(c.Timeout)),
		IdleTimeout:  time.Duration(c.IdleTimeout),
		CheckTimeout: time.Duration(project.CheckTimeout),
	}}
}

func (o order) agentSpec(c *config.Config, name string) round.Agent {
	if name == brief.External {
		return round.Agent{Runner: runners.Command}
	}
	a := c.Agents[name]
	if name == o.FirstAgent {
		a.Model, a.Effort = cmp.Or(o.Brief.Model, a.Model), cmp.Or(o.Brief.Effort, a.Effort)
	}
	return round.Agent{Runner: a.Runner, Command: a.Command, Args: a.Args, Model: a.Model, Effort: a.Effort, ExitGrace: time.Duration(a.ExitGrace)}
}

func (o order) prompt() string { return o.Brief.PromptWithPlan(o.Plan) }

func (r *Run) setOrder(o order) { r.unsaved.order, _ = json.Marshal(o) } // plain data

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
	projects := withoutRepeats(o.Spec.Checks, repo.Checks)
	o.Spec.Droppable = o.droppable(projects)
	o.Spec.Dropped = o.stillDropped()
	o.Spec.Checks = slices.Concat(projects, o.Spec.Droppable)
	if o.Spec.ReadOnly {
		o.Spec.Checks = nil
	}
	o.Brief.Checks = o.Spec.Checks
	return o
}

// sharedPath names a file that all rounds of a run and its rivals have in common.
func (s *Service) sharedPath(run Run, name string) string {
	return filepath.Join(s.home.RunDir(run.leader()), name)
}

func (r *Run) leader() string { return append(slices.Clip(r.Group), r.ID)[0] }

// repoSettings reads .deputy.yaml once, so that no agent can change it for a later round or a rival.
func (s *Service) repoSettings(run Run, project string) (repo config.Repo, err error) {
	pinned := s.sharedPath(run, "repo.json")
	// After a failed setup, the mended file should count.
	if len(run.Group) == 0 && !s.wasWorkedOn(run) {
		if err := fsutil.RemoveFile(pinned); err != nil {
			return repo, err
		}
	}
	if !fsutil.Exists(pinned) {
		if repo, err = config.LoadRepo(project); err != nil {
			return repo, err
		}
		encoded, _ := json.Marshal(repo) // plain data
		if err := errors.Join(os.MkdirAll(filepath.Dir(pinned), 0o700), fsutil.WriteOnce(pinned, encoded)); err != nil && !errors.Is(err, fs.ErrExist) {
			return repo, err
		}
	}
	repo = config.Repo{}
	return repo, round.ReadJSON(pinned, &repo)
}

// fullOrder is a run's order with its repository's settings.
func (s *Service) fullOrder(run Run) (order, error) {
	o, repo, err := s.orderAndRepo(run)
	return o.with(repo), err
}

func (s *Service) orderAndRepo(run Run) (o order, repo config.Repo, err error) {
	if o, err = s.order(run.ID); err == nil {
		repo, err = s.repoSettings(run, o.Spec.Project)
	}
	return o, repo, err
}

// writeOrders fills the step's folder for a supervisor, unless that has been done.
func (s *Service) writeOrders(run Run) error {
	dir := s.stepDir(run)
	if written, err := dir.Spec(); err == nil && written.Version == round.Version {
		return nil
	}
	o, repo, err := s.orderAndRepo(run)
	if err == nil && run.Reopened == nil { // reopening runs no check, and must not fail a run that has its evidence
		err = s.admitFromQueue(run, o, repo)
	}
	if err != nil {
		return err
	}
	o = o.with(repo)
	spec := o.Spec
	if spec.External = run.opens(); run.asks() {
		spec.Shell, spec.Copy = o.Brief.Goal, nil
	}
	spec.RunID, spec.Round, spec.Sequel = run.ID, run.Round, s.sequelOf(run)
	spec.State, spec.Snapshots, spec.CheckDir = s.home.State, s.home.Snapshots(), s.home.CheckDir(spec.Project)
	s.setLimits(&spec, run)
	if run.Occupies == "" {
		spec.Checkout = s.home.WorkspaceDir(run.ID)
	}
	if len(run.Group) > 0 {
		spec.SharedBase = s.sharedPath(run, "shared-base.json")
	}
	if spec.Verifies != nil || spec.Reopens {
		return dir.WriteSpec(spec, "", "")
	}
	prompt, resumePrompt, err := s.prompts(run, o)
	if err != nil {
		return err
	}
	return dir.WriteSpec(spec, prompt, resumePrompt)
}

// setLimits gives a step today's limits and openings, so that changing one helps a run that met it.
func (s *Service) setLimits(spec *round.Spec, run Run) {
	c := s.settings.LastGood()
	project, gone := config.Find(c.ProjectList(), run.ProjectID) // one that has left the settings opens no paths
	spec.MaxLogSize, spec.MaxSnapshotSize, spec.ApprovalTimeout = int64(c.MaxLogSize), int64(c.MaxSnapshotSize), time.Duration(c.ApprovalTimeout)
	spec.Sandbox, spec.MaxCacheSize = c.SandboxFor(run.ID, project, s.env), int64(c.MaxCacheSize)
	if gone == nil && !run.asks() { // a question needs none of the secrets that it brings
		spec.Copy = project.Copy
	}
}

func withoutRepeats(lists ...[]string) (all []string) {
	seen := map[string]bool{"": true}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			all, seen[item] = append(all, item), true
		}
	}
	return all
}
