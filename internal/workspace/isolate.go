package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
)

// isolate moves w from the project to a checkout of its own.
func (w *Workspace) isolate(ctx context.Context, from origin, repos []*repo, o Options) error {
	redirected, err := w.checkOut(ctx, from, repos, o)
	if err != nil || (!redirected && o.Commit == "" && len(w.Base.Omitted) == 0) {
		return err
	}
	return w.Rebase(ctx)
}

func (w *Workspace) checkOut(ctx context.Context, from origin, repos []*repo, o Options) (redirectedLinks bool, err error) {
	if err := errors.Join(fsutil.RemoveTree(o.Into), os.MkdirAll(o.Into, 0o700)); err != nil {
		return false, err
	}
	into, err := filepath.EvalSymlinks(o.Into)
	if err != nil {
		return false, err
	}
	former := w.Root
	// The folder keeps its name, from which some tools take the project's.
	w.Root = filepath.Join(into, filepath.Base(from.root))
	w.Private, w.Ignored, w.Base.ignored = "", nil, nil // those are in the project, not in the checkout
	w.Dir = filepath.Join(w.Root, strings.TrimPrefix(from.dir, from.root))
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		return false, err
	}
	if o.Commit != "" {
		err = w.checkOutCommit(ctx, from.root, from.repo, o.Commit)
	} else {
		err = w.checkOutBase(ctx, from.root, repos)
	}
	if err != nil {
		return false, fmt.Errorf("cannot make the checkout: %w", err)
	}
	var changed map[string]bool
	if o.Commit != "" {
		changed, err = RedirectLinks(w.Root, former, from.root)
	} else {
		changed, err = redirect(w.Root, w.listed.links, former, from.root)
	}
	if err == nil && o.Furnish != nil {
		err = o.Furnish(ctx, w)
		w.noteExtras()
	}
	if err == nil && o.Commit == "" {
		err = w.completeIndexes(ctx, repos)
	}
	if err != nil {
		return false, err
	}
	return len(changed) > 0, keepLinks(ctx, w.Root, changed)
}

// checkOutBase writes out the base snapshot. That brings submodules, LFS
// content and uncommitted work just as the user has them, without a network.
func (w *Workspace) checkOutBase(ctx context.Context, root string, repos []*repo) error {
	if err := removeIndex(w.index()); err != nil {
		return err
	}
	var writing errgroup.Group
	writing.SetLimit(4)
	writing.Go(func() error {
		_, err := w.git().Output(ctx, "read-tree", "--reset", "-u", w.Base.Tree)
		return err
	})
	var empty []string
	writing.Go(func() error { // while the disk is busy
		found, err := w.listAtHome(ctx)
		if err == nil {
			empty = w.findEmptyFolders(found)
			_, err = w.Paths(ctx)
		}
		return err
	})
	for _, r := range repos {
		if r.prefix == "" { // the others wait for their folders
			writing.Go(func() error { return w.lendHistory(ctx, r) })
		}
	}
	if err := writing.Wait(); err != nil {
		return err
	}
	w.makeEmptyFolders(empty)
	for _, r := range repos {
		if r.prefix != "" {
			writing.Go(func() error { return w.lendHistory(ctx, r) })
		}
	}
	return errors.Join(writing.Wait(), w.bringLargeFiles(root, repos))
}

// lendHistory gives the checkout's copy of r its history, and the index of its HEAD, so that
// "git status" there shows the user's uncommitted work as uncommitted.
func (w *Workspace) lendHistory(ctx context.Context, r *repo) error {
	if r.plain() {
		return nil
	}
	var pinned string
	if began := w.Heads[r.prefix]; began.Commit != r.head.Commit { // the user has committed since the snapshot
		pinned = began.Commit
	}
	history, err := readHistory(ctx, r, pinned)
	if err == nil {
		err = w.borrow(r, history)
	}
	if err != nil || !w.hasCommit(r) {
		return err
	}
	g := git.User(filepath.Join(w.Root, r.prefix))
	_, err = g.Output(ctx, "-c", "index.version=2", "-c", "core.splitIndex=false", "read-tree", "HEAD")
	return err
}

func (w *Workspace) hasCommit(r *repo) bool {
	return w.Heads[r.prefix].Commit != "" || r.head.Commit != ""
}

// bringLargeFiles copies the tracked files that are too large for a snapshot.
// An untracked one, such as a data set, is left out unless copy names it.
func (w *Workspace) bringLargeFiles(root string, repos []*repo) error {
	for file, why := range w.Base.Omitted {
		tracks := func(r *repo) bool {
			_, found := slices.BinarySearch(r.tracked, file)
			return found
		}
		switch {
		case why.Reason == facts.TooLarge && slices.ContainsFunc(repos, tracks) && fsutil.Exists(filepath.Join(root, file)):
			if err := w.bring(root, file); err != nil {
				return err
			}
		case why.Reason != facts.NestedHistory && why.Reason != facts.EmptySubmodule && why.Reason != facts.Generated:
			w.LeftOut = append(w.LeftOut, facts.Omission{Path: file, Reason: why.Reason})
		}
	}
	return nil
}

func (w *Workspace) bring(root, file string) error {
	to := filepath.Join(w.Root, file)
	if fsutil.Exists(to) || fsutil.BehindLink(w.Root, file) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return fsutil.CopyFile(filepath.Join(root, file), to)
}

func (w *Workspace) completeIndexes(ctx context.Context, repos []*repo) error {
	for _, r := range repos {
		if !w.hasCommit(r) {
			continue
		}
		if err := w.completeIndex(ctx, r); err != nil {
			return fmt.Errorf("cannot make the checkout: %w", err)
		}
	}
	return nil
}

// completeIndex fits the index of a checkout's HEAD to the files, once those are final.
func (w *Workspace) completeIndex(ctx context.Context, r *repo) error {
	g := git.User(filepath.Join(w.Root, r.prefix))
	if r.prefix == "" {
		_ = w.handOverStats(filepath.Join(g.GitDir, "index")) // it only saves time
	}
	for path := range r.submodules { // one that is not checked out is an empty folder
		if !fsutil.BehindLink(w.Root, path) && !fsutil.Exists(filepath.Join(w.Root, path)) {
			if err := os.MkdirAll(filepath.Join(w.Root, path), 0o755); err != nil {
				return err
			}
		}
	}
	if len(r.sparse) == 0 {
		return nil
	}
	deleted, err := g.List(ctx, "ls-files", "-z", "--deleted")
	if err != nil {
		return err
	}
	outside := slices.DeleteFunc(deleted, func(file string) bool {
		_, sparse := slices.BinarySearch(r.sparse, r.prefix+file)
		return !sparse
	})
	_, err = g.Feed(ctx, outside, "update-index", "-z", "--skip-worktree", "--stdin")
	return err
}

// checkOutCommit checks a commit out as the user's git would, with each
// submodule that the user has.
func (w *Workspace) checkOutCommit(ctx context.Context, root string, r *repo, commit string) error {
	w.Heads[r.prefix] = Head{Commit: commit}
	history, err := readHistory(ctx, r, commit)
	if err == nil {
		err = w.borrow(r, history)
	}
	if err != nil {
		return err
	}
	g := git.User(filepath.Join(w.Root, r.prefix))
	if _, err := g.Output(ctx, "read-tree", "--reset", "-u", "HEAD"); err != nil {
		return fmt.Errorf("%w; in %s, fetch commit %s with its LFS files", err, r.dir, commit)
	}
	checkedOut, err := inspect(ctx, w.Root, r.prefix)
	if err != nil {
		return err
	}
	for path, pinned := range checkedOut.submodules {
		if !isRepo(filepath.Join(root, path)) {
			continue
		}
		sub, err := inspect(ctx, root, path+"/")
		if err != nil {
			return err
		}
		if err := w.checkOutCommit(ctx, root, sub, pinned); err != nil {
			return err
		}
	}
	return nil
}
