package workspace

import (
	"context"
	"maps"
	"os"

	"github.com/deputy/deputy/internal/fsutil"
)

// Glance returns the tree of the files as they are. Unlike Snapshot, it may run beside another look at them.
func (w *Workspace) Glance(ctx context.Context) (tree string, err error) {
	aside := *w
	if aside.Scratch, err = os.MkdirTemp(w.Scratch, "glance-"); err != nil {
		return "", err
	}
	defer os.RemoveAll(aside.Scratch)
	_ = fsutil.CopyFile(w.index(), aside.index()) // it only saves time
	now, err := aside.Snapshot(ctx)
	return now.Tree, err
}

// SourceChanged reports whether the user's files or commits differ from those that the workspace was made from.
func (w *Workspace) SourceChanged(ctx context.Context, o Options) (changed bool, err error) {
	if o.Scratch, err = os.MkdirTemp(w.Scratch, "source-"); err != nil {
		return false, err
	}
	defer os.RemoveAll(o.Scratch)
	now, _, err := Prepare(ctx, o)
	return err == nil && (now.Origin != w.Origin || !maps.Equal(now.Heads, w.Heads)), err
}
