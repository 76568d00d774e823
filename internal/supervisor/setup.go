package supervisor

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/deps"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/trees"
	"github.com/deputy/deputy/internal/view"
)

// setupFailure is a setup command that did not succeed.
type setupFailure struct {
	command, fix string
	result       shellResult
}

func (f *setupFailure) summary() string {
	return fmt.Sprintf("`%s` ended with %s", text.Line(f.command, 200), f.result.Describe())
}

func (f *setupFailure) Error() string {
	return "setup failed: " + f.summary() + "; " + f.fix + "\n" + f.result.lastLines
}

// runSetup prepares a new view, whose tree has the agent's edits if there are any. It reports whether a command ran.
func (s *supervisor) runSetup(ctx context.Context, at place, edits []trees.Edit) (ran bool, err error) {
	if s.spec.ReadOnly {
		return false, nil
	}
	for _, command := range s.spec.Setup {
		if err := s.setUpWith(ctx, at, command, "mend the project's setup commands"); err != nil {
			return true, err
		}
	}
	if s.spec.Setup != nil {
		return len(s.spec.Setup) > 0, nil
	}
	installs, err := s.planInstalls(ctx, at, edits)
	for _, install := range installs {
		if err := s.install(ctx, at, install); err != nil {
			return true, err
		}
	}
	return len(installs) > 0, err
}

func (s *supervisor) install(ctx context.Context, at place, install deps.Install) error {
	s.tell(at, fmt.Sprintf("No setup is given, and %s, so deputy inferred `%s` from %s.", install.Why, install.Command, install.From))
	at.dir = filepath.Join(at.view.Root, install.Dir)
	err := s.setUpWith(ctx, at, install.Command, "it was inferred from "+install.From+`, so give the project a "setup" of its own, or "setup: []" for none`)
	if failure, failed := errors.AsType[*setupFailure](err); failed && !install.Required && !install.ForChange && ctx.Err() == nil {
		s.tell(at, "What "+install.From+" lists may be missing: "+failure.summary()+" (see the "+at.log+" log).")
		return nil
	}
	return err
}

func (s *supervisor) setUpWith(ctx context.Context, at place, command, fix string) error {
	s.say("setup: %s", command)
	result, err := s.shell(ctx, at, command, voice{s})
	if err == nil && s.clearWay(ctx, at, result) {
		result, err = s.shell(ctx, at, command, voice{s})
	}
	if err != nil {
		return fmt.Errorf("setup failed: %w", err)
	}
	if !result.Success() {
		return &setupFailure{command: command, fix: strings.TrimSuffix(fix+". "+s.leftOutOf(at.view), ". "), result: result}
	}
	return nil
}

// tell gives the reviewer a note on the executor's view or the result's. What holds for both is said once.
func (s *supervisor) tell(at place, note string) {
	switch {
	case at.log == round.SetupLog:
		s.note(note)
	case at.log == round.ChecksLog && !slices.Contains(s.status.Notes, note):
		s.status.Caveat(note)
	}
}

// planInstalls returns what installs the dependencies that a view lacks.
func (s *supervisor) planInstalls(ctx context.Context, at place, edits []trees.Edit) ([]deps.Install, error) {
	w := at.view.Workspace()
	paths, err := w.Paths(ctx)
	if err != nil {
		return nil, err
	}
	tree := deps.Tree{Paths: paths, Dir: w.Subdir(), Root: at.view.Root, Home: w.Source, Env: s.envs.Commands}
	if len(edits) > 0 {
		before := w.Trees().Blobs(ctx)
		defer before.Close() //nolint:errcheck // a manifest that cannot be read counts as changed
		tree.Before = func(path string) ([]byte, bool) { return before.Read(s.workspace.Base.Tree, path) }
		for _, edit := range edits {
			tree.Changed = append(tree.Changed, edit.Path)
		}
	}
	if err := dropTainted(at.view, tree); err != nil {
		return nil, err
	}
	tree.Files = at.view.Files()
	installs, notes := deps.Plan(tree)
	for _, note := range notes {
		s.tell(at, note)
	}
	return installs, nil
}

// dropTainted takes out of a view the dependencies that an agent has changed in place, where they can be installed anew.
func dropTainted(v *view.View, tree deps.Tree) error {
	tainted := v.Tainted()
	if len(tainted) == 0 {
		return nil
	}
	tree.Files = v.Files(tainted...)
	installs, _ := deps.Plan(tree)
	return v.Drop(slices.DeleteFunc(tainted, func(folder string) bool {
		return !slices.ContainsFunc(installs, func(install deps.Install) bool { return strings.HasPrefix(folder, install.Dir) })
	}))
}
