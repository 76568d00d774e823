package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
)

// RedirectLinks makes the absolute links of a checkout that lead into some
// other folders lead into the checkout, or the user's files would be written through them.
func RedirectLinks(checkout string, others ...string) (changed map[string]bool, err error) {
	changed = map[string]bool{}
	err = filepath.WalkDir(checkout, func(link string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink == 0 {
			return err
		}
		target, err := os.Readlink(link)
		if err != nil || !filepath.IsAbs(target) {
			return err
		}
		target = filepath.Clean(target)
		if dir, err := filepath.EvalSymlinks(filepath.Dir(target)); err == nil { // the project may be reached through a link
			target = filepath.Join(dir, filepath.Base(target))
		}
		at := slices.IndexFunc(others, func(other string) bool { return other != checkout && fsutil.Within(other, target) })
		if at < 0 || fsutil.Within(checkout, target) {
			return nil
		}
		changed[strings.TrimPrefix(link, checkout+"/")] = true
		return errors.Join(os.Remove(link), os.Symlink(filepath.Join(checkout, strings.TrimPrefix(target, others[at])), link))
	})
	return changed, err
}

// keepLinks stops a "git checkout ." from putting redirected links back. It heeds
// the checkout's own git settings, so no command may have run there yet.
func keepLinks(ctx context.Context, checkout string, changed map[string]bool) error {
	if len(changed) == 0 || !isRepo(checkout) {
		return nil
	}
	g := git.User(checkout)
	tracked, err := g.List(ctx, "ls-files", "-z")
	if err == nil {
		_, err = g.Feed(ctx, slices.DeleteFunc(tracked, func(file string) bool { return !changed[file] }), "update-index", "-z", "--skip-worktree", "--stdin")
	}
	return err
}
