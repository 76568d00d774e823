package supervisor

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/deputy/deputy/internal/evidence"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/view"
	"github.com/deputy/deputy/internal/workspace"
)

// viewOptions are those of the executor's view.
func (s *supervisor) viewOptions() view.Options {
	return view.Options{
		Sandbox: s.spec.Sandbox, Env: s.envs.Commands, Kept: view.Kept{Folder: fsutil.RealPath(s.spec.CheckDir), Limit: s.spec.MaxCacheSize},
		Copy: s.spec.Copy, NoSecrets: s.spec.Shell != "", Portable: s.spec.External,
	}
}

// furnish returns what makes a view of a new checkout, and puts that view into made.
func (s *supervisor) furnish(o view.Options, made **view.View) workspace.Furnish {
	return func(ctx context.Context, checkout *workspace.Workspace) (err error) {
		if *made, err = view.Make(ctx, checkout, o); err == nil {
			s.secrets.Add(redact.InFiles(checkout.Source, (*made).Included)...)
		}
		return err
	}
}

// loadView takes up the executor's view as it is.
func (s *supervisor) loadView(ctx context.Context) (err error) {
	if s.view, err = view.Load(ctx, s.workspace, s.viewOptions()); err == nil {
		s.secrets.Add(redact.InFiles(s.workspace.Source, s.view.Included)...)
	}
	return err
}

// traces returns what agents have done to the user's own ignored files, or nil for an isolated run.
func (s *supervisor) traces() (*view.Traces, error) {
	if !s.workspace.InPlace() {
		return nil, nil
	}
	writes, err := evidence.ReadWrites(s.dir)
	return &view.Traces{Root: s.workspace.Source, Writes: writes.Files, Originals: s.dir.RunPath(round.OriginalsFolder)}, err
}

// saveOriginals lets the checks of a run in place have the ignored files as they were before its agent.
func (s *supervisor) saveOriginals(ctx context.Context, withSecrets bool) error {
	traces, err := s.traces()
	if traces == nil || err != nil || s.spec.ReadOnly || (len(s.spec.Checks) == 0 && !s.spec.External) {
		return err
	}
	return s.view.SaveOriginals(ctx, traces, withSecrets)
}

// recordWrites notes what the executor did beside the diff.
func (s *supervisor) recordWrites(end workspace.Snapshot) error {
	if err := evidence.RecordIgnored(s.workspace, s.dir, end, s.view.ShowsFromBelow); err != nil || s.status.WatchedSince.IsZero() {
		return err
	}
	if err := evidence.RecordWrites(s.workspace, s.dir, end, s.status.WatchedSince); err != nil {
		return err
	}
	traces, err := s.traces()
	if traces == nil || err != nil {
		return err
	}
	if linked := traces.Linked(); len(linked) > 0 {
		s.note("The agent edited " + text.Some(linked) + ", of which your package manager's cache has a hard link, and so the edit. Clean that cache before you install again.")
	}
	_ = traces.Prune() // it only saves room, until the checks need it done
	return nil
}

// keepFromSetup keeps what the first setup has downloaded, unless checks are running: what is kept lies below their view.
func (s *supervisor) keepFromSetup(ctx context.Context) {
	turn, err := fsutil.TryLock(filepath.Join(s.spec.CheckDir, round.TurnLock))
	if err == nil {
		defer turn.Close()
		s.keep(ctx, s.view, true)
	}
}

func (s *supervisor) keep(ctx context.Context, v *view.View, goesOn bool) {
	if err := v.Keep(ctx, goesOn); err != nil { // which costs a later run only time
		s.say("what was downloaded and built could not be kept: %v", err)
	}
}

// removeTrial removes the view in which a dead supervisor was checking, unless another run has begun to.
func (s *supervisor) removeTrial() {
	if turn, err := fsutil.TryLock(filepath.Join(s.spec.CheckDir, round.TurnLock)); err == nil {
		defer turn.Close()
		_ = fsutil.RemoveTree(s.trialFolder()) // or the reaper does
	}
}

// makeFolders comes before any work.
func (s *supervisor) makeFolders() error {
	return errors.Join(os.MkdirAll(s.spec.Sandbox.Folder, 0o700), os.MkdirAll(s.spec.CheckDir, 0o700))
}
