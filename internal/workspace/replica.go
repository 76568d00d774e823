package workspace

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
)

// Replicate writes a snapshot out below into, with the history that the workspace began with.
// The replica is a workspace of its own, whose base is what it holds.
func (w *Workspace) Replicate(ctx context.Context, tree, into, scratch string, furnish Furnish) (*Workspace, error) {
	c := new(*w)
	c.Scratch, c.Base.Tree, c.LeftOut, c.homeListing = scratch, tree, nil, nil
	repos, err := c.inspectHeads(ctx)
	if err := errors.Join(err, os.MkdirAll(scratch, 0o700)); err != nil {
		return nil, err
	}
	from := origin{root: w.Source, dir: filepath.Join(w.Source, w.Subdir())}
	redirected, err := c.checkOut(ctx, from, repos, Options{Into: into, Furnish: furnish})
	if err == nil && redirected {
		err = c.Rebase(ctx)
	}
	return c, err
}

// Reset changes the files from what they were at the latest snapshot to those of another. Ignored files stay.
func (w *Workspace) Reset(ctx context.Context, tree string) error {
	_, err := w.git().Output(ctx, "read-tree", "--reset", "-u", tree)
	return err
}

// inspectHeads reads the user's repositories that the workspace began with, the top one first.
func (w *Workspace) inspectHeads(ctx context.Context) ([]*repo, error) {
	var repos []*repo
	for _, prefix := range slices.Sorted(maps.Keys(w.Heads)) {
		if !isRepo(filepath.Join(w.Source, prefix)) {
			continue
		}
		r, err := inspect(ctx, w.Source, prefix)
		if err != nil {
			return nil, err
		}
		repos = append(repos, r)
	}
	return repos, nil
}

// Subdir returns the project's folder as a path from Root: "" or "web/".
func (w *Workspace) Subdir() string { return strings.TrimPrefix(w.Dir+"/", w.Root+"/") }

// RepoOf returns the prefix of the innermost of the user's repositories that holds a path.
func (w *Workspace) RepoOf(path string) (prefix string) {
	for dir := range fsutil.FoldersAround(path) {
		if _, isRepo := w.Heads[dir]; isRepo {
			prefix = dir
		}
	}
	return prefix
}

// InPlace reports whether the workspace is the user's own folder.
func (w *Workspace) InPlace() bool { return w.Root == w.Source }

// Intact reports whether the workspace's files are there to be looked at.
func (w *Workspace) Intact() bool { return fsutil.Exists(w.Root) && !fsutil.Exists(w.rebuildMark()) }

func (w *Workspace) rebuildMark() string { return filepath.Join(w.Scratch, "rebuilding") }

// Rebuild makes a deleted checkout again, from a snapshot. Until setUp has
// succeeded in it, it does not count as intact.
func (w *Workspace) Rebuild(ctx context.Context, tree string, furnish Furnish, setUp func() error) error {
	if err := errors.Join(os.MkdirAll(w.Scratch, 0o700), fsutil.Write(w.rebuildMark(), nil)); err != nil {
		return err
	}
	replica, err := w.Replicate(ctx, tree, filepath.Dir(w.Root), w.Scratch, furnish)
	if err != nil {
		return err
	}
	w.Ignored = replica.Ignored
	if err := setUp(); err != nil {
		return err
	}
	if err := replica.Reset(ctx, tree); err != nil {
		return err
	}
	if _, err := RedirectLinks(w.Root, w.Source); err != nil {
		return err
	}
	return os.Remove(w.rebuildMark())
}
