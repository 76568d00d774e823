package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

// copyMatches brings over the files that a project's copy setting names. A
// glob may match nothing; a plain name must exist.
func copyMatches(ctx context.Context, from, to string, patterns []string) error {
	for _, pattern := range patterns {
		matches := []string{filepath.Clean(pattern)}
		if !fsutil.Exists(filepath.Join(from, pattern)) {
			if !strings.ContainsAny(pattern, "*?[{") {
				return fmt.Errorf("the copy setting names %s, which is not in %s; create it, or take it out of the setting", text.Quote(pattern), from)
			}
			var err error
			if matches, err = doublestar.Glob(os.DirFS(from), matches[0], doublestar.WithNoFollow()); err != nil {
				return err
			}
		}
		for _, match := range matches {
			if err := copyPath(ctx, from, to, match); err != nil {
				return fmt.Errorf("cannot copy %s: %w", text.Quote(match), err)
			}
		}
	}
	return nil
}

// copyPath copies a file or folder to the same place below another root. If
// the path itself is an ignored link, what it points to is copied: the link
// might dangle there, or lead the agent's writes to the user's file.
func copyPath(ctx context.Context, fromRoot, toRoot, path string) error {
	if info, err := os.Lstat(filepath.Join(toRoot, path)); err == nil && !info.IsDir() {
		return nil // the checkout has it
	}
	if behindLink(toRoot, path) {
		return errors.New("it lies behind a link; name its real place")
	}
	source, err := filepath.EvalSymlinks(filepath.Join(fromRoot, path))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Join(toRoot, path)), 0o755); err != nil {
		return err
	}
	return filepath.WalkDir(source, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || ctx.Err() != nil {
			return cmp.Or(err, context.Cause(ctx))
		}
		target := filepath.Join(toRoot, path, strings.TrimPrefix(file, source))
		existing, err := os.Lstat(target)
		switch {
		case entry.IsDir() && (entry.Name() == ".git" || (err == nil && !existing.IsDir())):
			return fs.SkipDir
		case err == nil, entry.Name() == ".git": // a .git file would lead git back to the user's repository
			return nil
		case entry.IsDir():
			return os.Mkdir(target, 0o755)
		case entry.Type()&fs.ModeSymlink != 0:
			destination, err := os.Readlink(file)
			if err != nil {
				return err
			}
			return os.Symlink(destination, target)
		case entry.Type().IsRegular():
			return fsutil.CopyFile(file, target)
		}
		return nil
	})
}
