package apply

import (
	"context"
	"os"
	"strings"

	"github.com/deputy/deputy/internal/trees"
)

// Commit makes a commit of the change between two snapshots, on top of a
// parent, which may be "" for none. It moves no branch.
func (r Repo) Commit(ctx context.Context, snapshots trees.Store, change Swap, parent, message string) (string, error) {
	edits, err := r.convertedEdits(ctx, snapshots, change, parent)
	if err != nil {
		return "", err
	}
	store, ours := r.store(), trees.Entries{}
	if parent != "" {
		if ours, err = store.Entries(ctx, parent); err != nil {
			return "", err
		}
	}
	changes, conflicts, err := store.Merge(ctx, edits, ours)
	switch {
	case err != nil:
		return "", err
	case len(conflicts) > 0:
		return "", &ConflictError{conflicts}
	case len(changes) == 0:
		return "", refusef("the commit would be empty: git sees no difference to commit %.12s, which has this change already, or never had what it deletes", parent)
	}
	tree, err := store.With(ctx, parent, changes)
	if err != nil {
		return "", err
	}
	return r.commitTree(ctx, tree, parent, message)
}

// convertedEdits returns the change between two snapshots in terms of the repository's own objects.
func (r Repo) convertedEdits(ctx context.Context, snapshots trees.Store, change Swap, parent string) ([]trees.Edit, error) {
	edits, err := snapshots.Edits(ctx, change.Before, change.After, false)
	if err != nil {
		return nil, err
	}
	before, after := trees.Entries{}, trees.Entries{}
	for _, edit := range edits {
		before[edit.Path], after[edit.Path] = edit.From, edit.To
	}
	from, err := r.convert(ctx, snapshots, parent, before)
	if err != nil {
		return nil, err
	}
	to, err := r.convert(ctx, snapshots, parent, after)
	if err != nil {
		return nil, err
	}
	return r.store().Edits(ctx, from, to, true)
}

// convert returns parent's tree with some files of a snapshot as "git add"
// would store them: a snapshot has raw bytes, and a commit has LFS pointers and converted line ends.
func (r Repo) convert(ctx context.Context, snapshots trees.Store, parent string, files trees.Entries) (string, error) {
	dir, err := os.MkdirTemp("", "deputy-commit-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	raw, err := snapshots.With(ctx, "", files)
	if err != nil {
		return "", err
	}
	if err := snapshots.WriteOut(ctx, raw, dir); err != nil {
		return "", err
	}
	gone := trees.Entries{}
	var present []string
	for _, path := range files.Paths() {
		if files[path].Absent() {
			gone[path] = trees.Entry{}
		} else {
			present = append(present, path)
		}
	}
	store := r.store()
	tree, err := store.With(ctx, parent, gone)
	if err != nil {
		return "", err
	}
	return store.WithFiles(ctx, tree, dir, present)
}

func (r Repo) commitTree(ctx context.Context, tree, parent, message string) (string, error) {
	g, args := r.git(), []string{"commit-tree", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	if _, err := g.Output(ctx, "var", "GIT_COMMITTER_IDENT"); err != nil { // the user has set no name
		g.Settings = []string{"user.name=deputy", "user.email=deputy@localhost"}
	}
	var commit strings.Builder
	_, err := g.Stream(ctx, strings.NewReader(message), &commit, args...)
	return strings.TrimSpace(commit.String()), err
}

// Uncommitted returns the user's uncommitted files in which a commit differs from a snapshot.
func (r Repo) Uncommitted(ctx context.Context, snapshots trees.Store, snapshot, commit string) (paths []string, err error) {
	dirty, err := r.git().List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")
	if len(dirty) == 0 {
		return nil, err
	}
	checked, err := snapshots.Entries(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	committed, err := r.store().Entries(ctx, commit)
	for _, record := range dirty { // "XY path"
		if path := record[3:]; checked[path].ID != committed[path].ID {
			paths = append(paths, path)
		}
	}
	return paths, err
}
