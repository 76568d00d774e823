package jobs

import (
	"context"
	"errors"
	"fmt"

	"github.com/deputy/deputy/internal/evidence"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/workspace"
)

func (s *Service) workspaceOf(run Run) (*workspace.Workspace, error) {
	w, err := workspace.Load(s.stepDir(run).RunPath(round.WorkspaceFile))
	if err == nil {
		w.MaxSnapshotSize = int64(s.settings.LastGood().MaxSnapshotSize)
	}
	return w, err
}

// snapshot returns no workspace if its files are gone.
func (s *Service) snapshot(ctx context.Context, run Run) (w *workspace.Workspace, now workspace.Snapshot, err error) {
	if w, err = s.workspaceOf(run); err != nil || !w.Intact() {
		return nil, now, err
	}
	if now, err = w.Snapshot(ctx); err != nil {
		return nil, now, fmt.Errorf("cannot look at the workspace %s: %w", w.Root, err)
	}
	return w, now, nil
}

// look notices whether a done run's workspace has changed since its evidence.
// It needs the run's turn. A workspace that is gone has not changed.
func (s *Service) look(ctx context.Context, run Run) (Run, error) {
	if !run.State.Done() || run.Changes == nil || run.Discarded {
		return run, nil
	}
	w, now, err := s.snapshot(ctx, run)
	if err != nil || w == nil {
		return run, err
	}
	status, edited, err := s.editedSinceLook(run, now)
	if !edited {
		return run, err
	}
	return s.noteEdits(ctx, run, w, now, status)
}

// editedSinceLook also returns the status of the run's evidence. What the checks of format 4 wrote there is no edit.
func (s *Service) editedSinceLook(run Run, now workspace.Snapshot) (status round.Status, edited bool, err error) {
	status, err = s.folder(run, run.Folder).Status()
	return status, err == nil && now.Tree != run.tree() && (now.Tree != status.CheckedTree || run.Drift != nil), err
}

func (s *Service) noteEdits(ctx context.Context, run Run, w *workspace.Workspace, now workspace.Snapshot, status round.Status) (_ Run, err error) {
	var found *drift
	if now.Tree != run.Changes.Tree && now.Tree != status.CheckedTree {
		if found, err = s.recordDrift(ctx, run, w, now, status); err != nil {
			return run, err
		}
	}
	updated, err := s.update(run.ID, func(r *Run) bool {
		r.Drift, r.Revision = found, r.Revision+1
		r.record(event{By: byDeputy, Kind: kindEdited, Text: fmt.Sprintf("The workspace now holds tree %.12s.", r.tree())})
		return true
	})
	if err != nil {
		return run, err
	}
	if old := run.Drift; old != nil && old.Folder != "" {
		_ = fsutil.RemoveTree(string(s.folder(run, old.Folder))) // only disk space is at stake
	}
	return updated, nil
}

func (s *Service) recordDrift(ctx context.Context, run Run, w *workspace.Workspace, now workspace.Snapshot, status round.Status) (*drift, error) {
	status.Outdate()
	if w.InPlace() {
		return &drift{Tree: now.Tree, Result: status.Result}, nil
	}
	spec, err := s.folder(run, run.Folder).Spec()
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("%d.edited-%.12s", run.Round, now.Tree)
	dir := s.folder(run, name)
	if err := errors.Join(fsutil.RemoveTree(string(dir)), dir.Create()); err != nil {
		return nil, err
	}
	status.Caveats = nil
	recorder := evidence.Recorder{Workspace: w, Dir: dir, Spec: spec, Status: &status, Secrets: s.SecretsOf(run.ProjectID)}
	if err := recorder.RecordDiff(ctx, now); err != nil {
		return nil, err
	}
	if err := recorder.Conclude(ctx, evidence.Observed{}); err != nil {
		return nil, err
	}
	return &drift{Tree: now.Tree, Result: status.Result, Folder: name}, dir.WriteStatus(status)
}
