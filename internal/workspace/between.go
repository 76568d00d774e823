package workspace

import (
	"context"
	"os"
	"path/filepath"

	"github.com/deputy/deputy/internal/fsutil"
)

// Adopt moves into the base what changed between two snapshots, so that edits
// which the user made between rounds are not taken for the agent's. It returns
// the files in which the two cannot be told apart.
func (w *Workspace) Adopt(ctx context.Context, from, to string) (mixed []string, err error) {
	if from == to {
		return nil, nil
	}
	store := w.Trees()
	edits, err := store.Edits(ctx, from, to, false)
	if err != nil {
		return nil, err
	}
	base, err := store.Entries(ctx, w.Base.Tree)
	if err != nil {
		return nil, err
	}
	changes, mixed, err := store.Merge(ctx, edits, base)
	if err != nil {
		return nil, err
	}
	tree, err := store.With(ctx, w.Base.Tree, changes)
	if err != nil {
		return nil, err
	}
	w.Base.Tree, w.Origin = tree, tree
	return mixed, w.Keep(tree)
}

// RemoveAdditions deletes the files that appeared between two snapshots and
// are still the same in a third.
func (w *Workspace) RemoveAdditions(ctx context.Context, from, to, now string) error {
	if from == to {
		return nil
	}
	edits, err := w.Trees().Edits(ctx, from, to, false)
	if err != nil {
		return err
	}
	current, err := w.Trees().Entries(ctx, now)
	if err != nil {
		return err
	}
	for _, edit := range edits {
		if edit.From.Absent() && current[edit.Path] == edit.To {
			if err := fsutil.RemoveFile(filepath.Join(w.Root, edit.Path)); err != nil {
				return err
			}
		}
	}
	return nil
}

// LockSource keeps runs from taking their base while the user's files are being changed.
func (w *Workspace) LockSource(ctx context.Context) (*os.File, error) {
	return fsutil.AwaitLock(ctx, w.sourceLock())
}

// SteadySource waits until nothing is being applied to the user's files, and keeps it so.
func (w *Workspace) SteadySource() (*os.File, error) { return fsutil.LockShared(w.sourceLock()) }

func (w *Workspace) sourceLock() string { return filepath.Join(w.Store, "source.lock") }
