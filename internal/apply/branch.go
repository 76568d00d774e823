package apply

import (
	"context"
	"errors"
	"fmt"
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

func (r Repo) store() trees.Store { return trees.Store{Git: r.git()} }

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
