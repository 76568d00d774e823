package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
	"github.com/deputy/deputy/internal/home"
)

// GitDirs says where one of the user's repositories keeps its things.
type GitDirs struct {
	WorkTree string
	// Own and Common differ in a linked worktree.
	Own, Common string
}

// GitDirs returns those of the user's repositories that the workspace began with. It starts no process.
func (w *Workspace) GitDirs() (all []GitDirs) {
	for prefix := range w.Heads {
		d := GitDirs{WorkTree: filepath.Join(w.Source, prefix)}
		d.Own = gitDirOf(d.WorkTree)
		if d.Common = d.Own; d.Own != filepath.Join(d.WorkTree, ".git") {
			d.Common = leadsTo(filepath.Join(d.Own, "commondir"), "", d.Own)
		}
		all = append(all, d)
	}
	return all
}

// gitDirOf follows the .git file of a linked worktree or submodule.
func gitDirOf(dir string) string {
	dotGit := filepath.Join(dir, ".git")
	return leadsTo(dotGit, "gitdir: ", dotGit)
}

// leadsTo returns the path that a file holds after a prefix.
func leadsTo(file, prefix, otherwise string) string {
	path, found := strings.CutPrefix(strings.TrimRight(readText(file), "\r\n"), prefix)
	if !found || path == "" {
		return otherwise
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return fsutil.RealPath(path)
}

// Tracks reports whether the workspace's git has a file at or below a path.
func (w *Workspace) Tracks(ctx context.Context, path string) bool {
	_, err := git.Untrusted(w.Root).Output(ctx, "ls-files", "--error-unmatch", "--", ":(literal)"+path)
	return err == nil
}

// Controls returns the files and folders that decide which programs git runs in the repository.
func (d GitDirs) Controls(ctx context.Context) ([]string, error) {
	g := git.User(d.WorkTree)
	g.Hooks = true // none runs, but their path is not overridden
	records, err := g.List(ctx, "config", "-z", "--list", "--show-origin")
	if err != nil {
		return nil, err
	}
	from := func(dir, path string) string {
		if path = home.ExpandTilde(path); filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	paths := []string{
		filepath.Join(d.Common, "config"), filepath.Join(d.Common, "config.worktree"), filepath.Join(d.Common, "modules"), filepath.Join(d.Common, "worktrees"),
		filepath.Join(d.Own, "config.worktree"), filepath.Join(d.Own, "commondir"), filepath.Join(d.Own, "gitdir"),
	}
	if dotGit := filepath.Join(d.WorkTree, ".git"); d.Own != dotGit {
		paths = append(paths, dotGit)
	}
	for pair := range slices.Chunk(records, 2) {
		file, isFile := strings.CutPrefix(pair[0], "file:")
		if !isFile {
			continue
		}
		file = from(d.WorkTree, file)
		paths = append(paths, file)
		switch key, value, _ := strings.Cut(pair[len(pair)-1], "\n"); {
		case value == "":
		case key == "core.hookspath":
			paths = append(paths, from(d.WorkTree, value))
		case strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path"): // it may be empty, or not apply now
			paths = append(paths, from(filepath.Dir(file), value))
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !fsutil.Exists(path) })
	return slices.Compact(append(paths, filepath.Join(d.Common, "hooks"))), nil
}

// RemoveRedirection removes a file that would have git take its settings and hooks from elsewhere.
// It does not exist in a sound repository, so no mount can keep it from being made.
func (d GitDirs) RemoveRedirection() (removed bool) {
	return os.Remove(filepath.Join(d.Common, "commondir")) == nil
}
