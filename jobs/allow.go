package jobs

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/danger"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/sandbox"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/workspace"
)

// guard refuses the dangerous operations that a run may not do.
type guard struct {
	settings *config.Config
	project  config.Project // as it is today
	allowed  []string       // by the run's brief
	// places are the paths by which the run's commands may know its files.
	places []danger.Place
}

func (s *Service) guardFor(c *config.Config, project config.Project, run Run) guard {
	dir := fsutil.RealPath(project.Path)
	root, err := workspace.Root(project.Path)
	if err != nil { // an isolated run can go on without it
		root = dir
	}
	g := guard{settings: c, project: project, allowed: run.Allowed}
	if run.Occupies == "" {
		checkout := s.home.WorkspaceDir(run.ID)
		g.places = append(g.places, danger.Place{Root: checkout, Dir: filepath.Join(checkout, strings.TrimPrefix(dir, root)), Home: s.env["HOME"]})
	}
	if run.Occupies != "" || (sandbox.CanPlace && c.Confines(s.env)) {
		g.places = append(g.places, danger.Place{Root: root, Dir: dir, Home: s.env["HOME"]})
	}
	return g
}

// refusal returns why a command is refused by whichever path it is read, or nil.
func (g guard) refusal(command string, allowed []string) (refusal *danger.Refusal) {
	for _, place := range g.places {
		if !errors.As(danger.Check(command, place, allowed), &refusal) {
			return nil
		}
	}
	return refusal
}

// stillPermitted refuses a later step of a run whose leave the owner has withdrawn.
func (g guard) stillPermitted() error {
	if missing := g.notPermitted(); missing != "" {
		return api.Errorf(api.Forbidden, "the run's brief lifts %s, which project %s no longer permits; dispatch a new run without it, or have the owner put it back in the project's allow", missing, text.Quote(g.project.Name))
	}
	return nil
}

func (g guard) permitted() error {
	if missing := g.notPermitted(); missing != "" {
		return api.Errorf(api.Forbidden, "the brief's allow asks for %s, which project %s does not permit; leave it out, or have the owner %s", missing, text.Quote(g.project.Name), g.howToPermit(g.allowed...))
	}
	return nil
}

func (g guard) notPermitted() string {
	return strings.Join(slices.DeleteFunc(withoutRepeats(g.allowed), func(operation string) bool { return slices.Contains(g.project.Allow, operation) }), " and ")
}

func (g guard) howToPermit(operations ...string) string {
	return fmt.Sprintf(`write "allow: [%s]" in the project's settings`, strings.Join(withoutRepeats(g.project.Allow, operations), ", "))
}

// checks judges an order as it is stored, with the checks that its repository adds.
func (g guard) checks(o order, repo config.Repo) error {
	if o.Spec.ReadOnly { // it runs none
		return nil
	}
	for _, check := range o.Spec.Checks {
		if err := g.ownersCheck(check); err != nil {
			return err
		}
	}
	for _, from := range []struct {
		where  string
		checks []string
	}{{"the brief's checks", o.Brief.Checks}, {"the checks of verify", o.MoreChecks}, {"the checks of " + filepath.Join(g.project.Path, ".deputy.yaml"), repo.Checks}} {
		for _, check := range from.checks {
			if slices.Contains(o.Spec.Checks, check) { // it runs once, as the owner's
				continue
			}
			if err := g.command("in "+from.where+", ", check); err != nil {
				return err
			}
		}
	}
	return nil
}

// ownersCheck needs no brief to ask for it.
func (g guard) ownersCheck(check string) error {
	refusal := g.refusal(check, g.project.Allow)
	if refusal == nil {
		return nil
	}
	fix := "change the check"
	if !slices.Contains(g.project.Checks, check) {
		fix = "the run keeps the checks that it was dispatched with, so dispatch a new one"
	}
	if slices.Contains(danger.Liftable, refusal.Operation) {
		fix += ", or " + g.howToPermit(refusal.Operation)
	} else {
		fix += "; " + g.wayOut(refusal.Operation)
	}
	return api.Errorf(api.Forbidden, "%v", g.settings.ErrorAt([]string{"projects", g.project.Key, "checks"}, "in the project's checks, %v; %s", refusal, fix))
}

// command judges a shell command against what the run's brief has lifted. A refusal starts with lead.
func (g guard) command(lead, command string) error {
	if refusal := g.refusal(command, g.allowed); refusal != nil {
		return api.Errorf(api.Forbidden, "%s%v; %s", lead, refusal, g.wayOut(refusal.Operation))
	}
	return nil
}

func (g guard) wayOut(operation string) string {
	switch operation {
	case danger.Push:
		return "the only way to push is apply with branch and push, where the project allows it"
	case danger.DeleteOutside:
		return "nothing lifts that, so delete only within the workspace or the temp folder"
	case danger.TooInvolved:
		return "split it into simpler commands"
	}
	way := fmt.Sprintf(`if the user wants that, dispatch a run whose brief has "allow: [%s]"`, strings.Join(withoutRepeats(g.allowed, []string{operation}), ", "))
	if !slices.Contains(g.project.Allow, operation) {
		way += ", after the owner agrees to " + g.howToPermit(operation)
	}
	return way
}

// admitLaterStep judges a stored run by today's settings.
func (s *Service) admitLaterStep(c *config.Config, project config.Project, run Run, o order, repo config.Repo) error {
	g := s.guardFor(c, project, run)
	if err := g.stillPermitted(); err != nil {
		return err
	}
	return g.checks(o, repo)
}

// admitFromQueue judges a step once more, since settings and .deputy.yaml may have changed while it waited.
func (s *Service) admitFromQueue(run Run, o order, repo config.Repo) error {
	c := s.settings.LastGood()
	project, err := config.Find(c.ProjectList(), run.ProjectID)
	if err != nil { // one that has left the settings permits nothing
		project = config.Project{Name: run.ProjectName, Path: o.Spec.Project}
	}
	if err := s.admitLaterStep(c, project, run, o, repo); err != nil {
		return errors.New(api.AsError(err).Message) // it becomes the run's reason, which has no code
	}
	return nil
}
