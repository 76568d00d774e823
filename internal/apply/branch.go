package apply

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/git"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/trees"
)

// Repo is a repository of the user's. Only its objects and one branch are ever written.
type Repo struct{ Root string }

// Refusal is something about the repository that the user can change.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func refusef(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }

func (r Repo) git() git.Git { return git.User(r.Root) }

func branchRef(name string) string { return "refs/heads/" + name }

// ValidBranch reports whether git takes name for a branch, and for nothing else.
func (r Repo) ValidBranch(ctx context.Context, name string) bool {
	if len(name) > 200 || name == "HEAD" || name == "@" || strings.HasPrefix(name, "-") || strings.HasPrefix(name, "refs/") {
		return false
	}
	_, err := r.git().Output(ctx, "check-ref-format", branchRef(name))
	return err == nil
}

// Tip returns the commit of a branch, or "" if there is no such branch.
func (r Repo) Tip(ctx context.Context, branch string) (string, error) {
	return r.resolve(ctx, branchRef(branch))
}

// Head returns the commit that is checked out, or "" before the first.
func (r Repo) Head(ctx context.Context) (string, error) { return r.resolve(ctx, "HEAD") }

func (r Repo) resolve(ctx context.Context, ref string) (string, error) {
	tip, err := r.git().Output(ctx, "rev-parse", "--verify", "--quiet", ref)
	if git.IsNo(err) {
		return "", nil
	}
	return tip, err
}

// Contains reports whether commit is tip or one of its ancestors.
func (r Repo) Contains(ctx context.Context, tip, commit string) bool {
	_, err := r.git().Output(ctx, "merge-base", "--is-ancestor", commit, tip)
	return err == nil
}

// Commit makes a commit of the change between two snapshots, on top of a
// parent, which may be "" for none. It moves no branch.
func (r Repo) Commit(ctx context.Context, snapshots trees.Store, change Swap, parent, message string) (string, error) {
	edits, err := snapshots.Edits(ctx, change.Before, change.After, false)
	if err != nil {
		return "", err
	}
	before, after := trees.Entries{}, trees.Entries{}
	for _, edit := range edits {
		before[edit.Path], after[edit.Path] = edit.From, edit.To
	}
	store, ours := trees.Store{Git: r.git()}, trees.Entries{}
	if parent != "" {
		if ours, err = store.Entries(ctx, parent); err != nil {
			return "", err
		}
	}
	var sides [2]string
	for i, side := range []trees.Entries{before, after} {
		if sides[i], err = r.convert(ctx, snapshots, parent, side); err != nil {
			return "", err
		}
	}
	if edits, err = store.Edits(ctx, sides[0], sides[1], true); err != nil {
		return "", err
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
	present := slices.DeleteFunc(files.Paths(), func(path string) bool {
		if files[path].Absent() {
			gone[path] = trees.Entry{}
		}
		return files[path].Absent()
	})
	store := trees.Store{Git: r.git()}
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
	committed, err := trees.Store{Git: r.git()}.Entries(ctx, commit)
	for _, record := range dirty { // "XY path"
		if path := record[3:]; checked[path].ID != committed[path].ID {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// Move moves a branch if it is still at from. An empty commit stands for no branch.
func (r Repo) Move(ctx context.Context, branch, from, to string) error {
	worktrees, err := r.git().Output(ctx, "worktree", "list", "--porcelain")
	if err != nil {
		return err
	}
	if slices.Contains(strings.Split(worktrees, "\n"), "branch "+branchRef(branch)) {
		return refusef("branch %s is checked out, and deputy does not move a branch under your files; switch to another branch first", text.Quote(branch))
	}
	args := []string{"update-ref", "-m", "deputy apply", branchRef(branch), to, from}
	if to == "" {
		args = []string{"update-ref", "-d", branchRef(branch), from}
	}
	_, err = r.git().Output(ctx, args...)
	if failed, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failed.Stderr, "cannot lock ref") {
		return refusef("cannot set branch %s: %s", text.Quote(branch), text.Line(failed.Stderr, 500))
	}
	return err
}
