package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
	"github.com/deputy/deputy/internal/text"
)

// origin is the user's side of a workspace.
type origin struct {
	root string // the top of the repository, or dir for a plain folder
	dir  string
	repo *repo
}

// Root returns the top of the repository around a project, or the project's
// folder if there is none, with links resolved. It starts no process.
func Root(project string) (string, error) {
	dir, err := filepath.EvalSymlinks(project)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", project)
	}
	if err := unix.Access(dir, unix.R_OK|unix.X_OK); err != nil {
		return "", fmt.Errorf("%s: %w", project, err)
	}
	userHome, _ := filepath.EvalSymlinks(os.Getenv("HOME"))
	for top := dir; ; top = filepath.Dir(top) {
		// A dotfiles repository does not make the home folder part of every project.
		if (top == userHome && top != dir) || top == filepath.Dir(top) {
			return dir, nil
		}
		if isRepo(top) {
			return top, nil
		}
	}
}

// IsPlainInRepo reports whether root is no repository, but lies in one.
func IsPlainInRepo(root string) bool {
	dir := root
	for !isRepo(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir != root && isRepo(dir)
}

func isRepo(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil && (info.Mode().IsRegular() || fsutil.Exists(filepath.Join(dir, ".git", "HEAD")))
}

func locate(ctx context.Context, project string) (origin, error) {
	root, dir, err := rootAndDir(ctx, project)
	if err != nil {
		return origin{}, err
	}
	top, err := inspect(ctx, root, "")
	return origin{root: root, dir: dir, repo: top}, err
}

// rootAndDir is Root, except that a folder which its repository ignores stands alone.
func rootAndDir(ctx context.Context, project string) (root, dir string, err error) {
	if root, err = Root(project); err != nil {
		return "", "", err
	}
	if dir, err = filepath.EvalSymlinks(project); err != nil || root == dir {
		return root, dir, err
	}
	switch _, err := git.User(root).Output(ctx, "check-ignore", "--quiet", "--", dir); {
	case err == nil:
		return dir, dir, nil
	case git.IsNo(err):
		return root, dir, nil
	default:
		return "", "", err
	}
}

// ResolveCommit returns the id of the commit that a revision names in a project.
func ResolveCommit(ctx context.Context, project, revision string) (string, error) {
	root, _, err := rootAndDir(ctx, project)
	if err != nil {
		return "", err
	}
	if !isRepo(root) {
		return "", fmt.Errorf("base needs a git repository, and %s is a plain folder; leave base out", project)
	}
	commit, err := git.User(root).Output(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if git.IsNo(err) {
		return "", fmt.Errorf("base %s is not a commit of this repository; give a branch, tag or commit id that it has", text.Quote(revision))
	}
	return commit, err
}
