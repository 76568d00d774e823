package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/deputy/deputy/internal/checks"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/trees"
	"github.com/deputy/deputy/internal/view"
)

// trial is a fresh view in which checks run: of the base, or of the base with some of the agent's edits.
type trial struct {
	*supervisor
	at place
	// madeAt is when it had its files, before its setup.
	madeAt time.Time
	// tree is what its files are between two checks.
	tree string
	// added are the files that checks have made.
	added map[string]bool
}

// trialFolder is the same for all runs of a project, so that where a view is known by its own path, build caches work.
func (s *supervisor) trialFolder() string { return filepath.Join(s.spec.CheckDir, round.ScratchFolder) }

// openTrial needs the project's turn, and replaces the trial before it.
func (s *supervisor) openTrial(ctx context.Context, log string, edits []trees.Edit, solid bool) (*trial, error) {
	ctx, cancel := s.withLimits(ctx)
	defer cancel()
	t := &trial{supervisor: s, added: map[string]bool{}}
	if err := t.makeView(ctx, log, edits, solid); err != nil {
		return nil, err
	}
	ran, err := s.runSetup(ctx, t.at, edits)
	if err != nil || !ran {
		return t, err
	}
	files := t.at.view.Workspace()
	now, err := files.Snapshot(ctx)
	if err != nil || now.Tree == t.tree {
		return t, err
	}
	// Setup may write files that git would track, but what the agent wrote is what is checked.
	if t.tree, err = files.Trees().With(ctx, now.Tree, entriesAfter(edits)); err != nil {
		return nil, err
	}
	return t, files.Reset(ctx, t.tree)
}

// makeView starts from the user's own files, as the workspace did: the base has what setup made of those.
func (t *trial) makeView(ctx context.Context, log string, edits []trees.Edit, solid bool) (err error) {
	w, tree := t.workspace, t.workspace.Origin
	if len(edits) > 0 {
		if tree, err = w.Trees().With(ctx, tree, entriesAfter(edits)); err != nil {
			return err
		}
	}
	folder := t.trialFolder()
	o := t.viewOptions()
	o.Portable, o.Solid = false, solid
	o.Sandbox.Folder = filepath.Join(folder, "sandbox") // so its /tmp has nothing of the agent's
	if o.Agents, err = t.traces(); err != nil {
		return err
	}
	if err := errors.Join(fsutil.RemoveTree(folder), os.MkdirAll(o.Sandbox.Folder, 0o700)); err != nil {
		return err
	}
	var v *view.View
	files, err := w.Replicate(ctx, tree, filepath.Join(folder, "files"), filepath.Join(folder, "index"), t.furnish(o, &v))
	if err != nil {
		return err
	}
	t.at, t.madeAt, t.tree = placeIn(v, log), time.Now(), files.Base.Tree
	return v.Learn(ctx)
}

func entriesAfter(edits []trees.Edit) trees.Entries {
	entries := trees.Entries{}
	for _, edit := range edits {
		entries[edit.Path] = edit.To
	}
	return entries
}

// check runs a check once, and fills in how that went. It then puts back the files that the check
// has changed, so that the next runs on the same tree, and returns all that it wrote.
func (t *trial) check(ctx context.Context, check *facts.Check) (*checks.Result, []trees.Edit, error) {
	result := t.runCheck(ctx, t.at, check)
	written, err := t.restore()
	if err != nil {
		err = fmt.Errorf("cannot look at the files after a check: %w", err)
	}
	return result, written, errors.Join(err, context.Cause(ctx))
}

// restore leaves new files where they are, since a later check may need what an earlier one builds.
func (t *trial) restore() ([]trees.Edit, error) {
	ctx, cancel := recordingContext()
	defer cancel()
	files := t.at.view.Workspace()
	now, err := files.Snapshot(ctx)
	if err != nil || now.Tree == t.tree {
		return nil, err
	}
	written, err := files.Trees().Edits(ctx, t.tree, now.Tree, false)
	if err != nil {
		return nil, err
	}
	before := trees.Entries{}
	for _, edit := range written {
		if t.added[edit.Path] = t.added[edit.Path] || edit.From.Absent(); !t.added[edit.Path] {
			before[edit.Path] = edit.From
		}
	}
	if t.tree, err = files.Trees().With(ctx, now.Tree, before); err != nil {
		return nil, err
	}
	return written, files.Reset(ctx, t.tree)
}
