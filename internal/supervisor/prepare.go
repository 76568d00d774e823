package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/deputy/deputy/internal/evidence"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/workspace"
)

// prepare does everything that may safely be done twice.
func (s *supervisor) prepare(ctx context.Context) error {
	s.say("preparing the workspace")
	open := s.createWorkspace
	if s.spec.Continues {
		open = s.reopenWorkspace
	}
	start, err := open(ctx)
	if err != nil || s.spec.Verifies != nil {
		return err
	}
	s.status.StartTree = cmp.Or(s.status.StartTree, start.Tree)
	if err := s.watchIgnored(ctx, start); err != nil {
		return err
	}
	return round.WriteJSON(s.dir.RunPath(round.WorkspaceFile), s.workspace)
}

// watchIgnored marks from when on what happens to ignored files is the executor's doing.
func (s *supervisor) watchIgnored(ctx context.Context, start workspace.Snapshot) error {
	if previous := s.dir.Sibling(s.spec.Previous); s.spec.Unwatched && !s.rebuilt && evidence.ResumeWatching(s.dir, previous) {
		last, err := previous.Status()
		s.status.WatchedSince = last.EndedAt
		return err
	}
	if err := s.saveOriginals(ctx, true); err != nil {
		return err
	}
	s.status.WatchedSince = time.Now()
	return evidence.WatchIgnored(s.workspace, s.dir, start)
}

func (s *supervisor) use(w *workspace.Workspace) {
	s.workspace, s.status.WorkspacePath, s.status.Root = w, w.Dir, w.Source
	w.MaxSnapshotSize = s.spec.MaxSnapshotSize
	s.learnSecrets()
}

func (s *supervisor) loadWorkspace() error {
	w, err := workspace.Load(s.dir.RunPath(round.WorkspaceFile))
	if err != nil {
		return fmt.Errorf("cannot take up the workspace: %w", err)
	}
	s.use(w)
	ctx, cancel := recordingContext()
	defer cancel()
	return s.loadView(ctx)
}

func (s *supervisor) createWorkspace(ctx context.Context) (workspace.Snapshot, error) {
	if s.spec.SharedBase != "" {
		if err := os.MkdirAll(filepath.Dir(s.spec.SharedBase), 0o700); err != nil {
			return workspace.Snapshot{}, err
		}
	}
	w, notes, err := workspace.Prepare(ctx, workspace.Options{
		Project: s.spec.Project, Into: s.spec.Checkout, Commit: s.spec.Commit, Furnish: s.furnish(s.viewOptions(), &s.view), Shared: s.spec.SharedBase,
		Stores: s.spec.Snapshots, Scratch: s.dir.RunPath("snapshot"), Private: s.spec.State,
		Leftovers: s.runner.Leftovers(), MaxFileSize: s.spec.MaxFileSize, MaxSnapshotSize: s.spec.MaxSnapshotSize,
	})
	if err != nil {
		return workspace.Snapshot{}, fmt.Errorf("setup failed: %w", err)
	}
	s.use(w)
	for _, note := range notes {
		s.note(note)
	}
	if w.InPlace() {
		return w.Base, s.loadView(ctx)
	}
	ran, err := s.setUpView(ctx)
	if err == nil && ran {
		s.keepFromSetup(ctx)
		err = w.Rebase(ctx)
	}
	return w.Base, err
}

// setUpView completes the executor's new view, and reports whether a command ran in it.
func (s *supervisor) setUpView(ctx context.Context) (ran bool, err error) {
	if err := s.view.Learn(ctx); err != nil {
		return false, err
	}
	return s.runSetup(ctx, placeIn(s.view, round.SetupLog), nil)
}

// reopenWorkspace takes up the workspace of the earlier rounds.
func (s *supervisor) reopenWorkspace(ctx context.Context) (none workspace.Snapshot, err error) {
	if err := s.loadWorkspace(); err != nil {
		return none, err
	}
	w := s.workspace
	w.Leftovers = slices.Compact(slices.Sorted(slices.Values(append(w.Leftovers, s.runner.Leftovers()...))))
	last := round.Status{}
	if s.spec.Previous != "" {
		if last, err = s.dir.Sibling(s.spec.Previous).Status(); err != nil {
			return none, err
		}
	}
	s.status.Unconfined = cmp.Or(s.status.Unconfined, last.Unconfined) // the workspace holds that work too
	if s.spec.Reopens {
		s.status.Notes, s.status.StartTree = last.Notes, last.StartTree
	} else if s.spec.Unwatched && s.spec.Verifies == nil && last.Changes != nil {
		s.status.StartTree = last.Changes.Tree // the executor may have begun before its follow-up
	}
	if w.InPlace() {
		return s.continueInPlace(ctx, last)
	}
	return s.continueIsolated(ctx, last)
}

func (s *supervisor) continueIsolated(ctx context.Context, last round.Status) (workspace.Snapshot, error) {
	w, tree := s.workspace, s.workspace.Base.Tree
	if last.Changes != nil {
		tree = last.Changes.Tree
	}
	if s.rebuilt = !w.Intact(); s.rebuilt {
		s.note("The workspace was gone, and was made again from its last snapshot, without the agent's ignored files and commits.")
		err := w.Rebuild(ctx, cmp.Or(s.spec.RebuildFrom, tree), s.furnish(s.viewOptions(), &s.view), func() error {
			_, err := s.setUpView(ctx)
			return err
		})
		if err != nil {
			return workspace.Snapshot{}, err
		}
	}
	if err := s.view.Adapt(ctx); err != nil {
		return workspace.Snapshot{}, err
	}
	now, err := w.Snapshot(ctx)
	if err != nil || last.CheckedTree == "" || last.CheckedTree == tree {
		return now, err
	}
	// Up to format 4, checks ran in the workspace. What they left behind would pass for this round's work.
	edited, err := w.RemoveAdditions(ctx, tree, last.CheckedTree, now.Tree)
	if err != nil {
		return now, err
	}
	if len(edited) > 0 {
		s.note("The diff now includes what a check had changed in " + text.Some(edited))
	}
	return w.Snapshot(ctx)
}
