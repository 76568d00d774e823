package workspace

import (
	"context"
	"os"
	"path/filepath"

	"github.com/deputy/deputy/internal/fsutil"
)

// Adopt moves into the base what changed between two snapshots, so that edits
// which the user made after a round are not taken for the agent's. It returns
// the files in which the two cannot be told apart.
func (w *Workspace) Adopt(ctx context.Context, from, to string) (mixed []string, err error) {
	tree, mixed, err := w.Trees().Carry(ctx, from, to, w.Base.Tree)
	if err != nil {
		return nil, err
	}
	w.Base.Tree, w.Origin = tree, tree
	return mixed, w.Keep(tree)
}

// RemoveAdditions deletes the files that appeared between two snapshots and
// are still the same in a third. It returns the other files that changed and still are so.
func (w *Workspace) RemoveAdditions(ctx context.Context, from, to, now string) (edited []string, err error) {
	edits, err := w.Trees().Edits(ctx, from, to, false)
	if err != nil {
		return nil, err
	}
	current, err := w.Trees().Entries(ctx, now)
	if err != nil {
		return nil, err
	}
	for _, edit := range edits {
		if current[edit.Path] != edit.To {
			continue
		}
		if !edit.From.Absent() {
			edited = append(edited, edit.Path)
		} else if err := fsutil.RemoveFile(filepath.Join(w.Root, edit.Path)); err != nil {
			return nil, err
		}
	}
	return edited, nil
}

// LockSource keeps runs from taking their base while the user's files are being changed.
func (w *Workspace) LockSource(ctx context.Context) (*os.File, error) {
	return fsutil.AwaitLock(ctx, w.sourceLock())
}

// SteadySource waits until nothing is being applied to the user's files, and keeps it so.
func (w *Workspace) SteadySource() (*os.File, error) { return fsutil.LockShared(w.sourceLock()) }

func (w *Workspace) sourceLock() string { return filepath.Join(w.Store, "source.lock") }
