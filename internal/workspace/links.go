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
	var links []string
	err = filepath.WalkDir(checkout, func(link string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink != 0 {
			links = append(links, strings.TrimPrefix(link, checkout+"/"))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return redirect(checkout, links, others...)
}

// redirect is RedirectLinks for links that are known.
func redirect(checkout string, links []string, others ...string) (changed map[string]bool, err error) {
	changed = map[string]bool{}
	for _, place := range links {
		link := filepath.Join(checkout, place)
		target, _ := os.Readlink(link) // a file system may have no links
		if !filepath.IsAbs(target) {
			continue
		}
		target = filepath.Clean(target)
		if dir, err := filepath.EvalSymlinks(filepath.Dir(target)); err == nil { // the project may be reached through a link
			target = filepath.Join(dir, filepath.Base(target))
		}
		at := slices.IndexFunc(others, func(other string) bool { return other != checkout && fsutil.Within(other, target) })
		if at >= 0 && !fsutil.Within(checkout, target) {
			changed[place] = true
			err = errors.Join(err, os.Remove(link), os.Symlink(filepath.Join(checkout, strings.TrimPrefix(target, others[at])), link))
		}
	}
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
