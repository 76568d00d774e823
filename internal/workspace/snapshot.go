package workspace

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
)

// attempts is how often a snapshot is tried: git gives up when a busy build
// removes a file under its hands.
const attempts = 5

// Snapshot is the state of a workspace at one moment.
type Snapshot struct {
	Tree    string    `json:"tree"`
	Omitted omissions `json:"omitted,omitempty"`
	ignored []string  // the files and folders that it passed over
}

// repoAtBase is what later snapshots need to know of a repository in the base.
type repoAtBase struct {
	OuterRules string `json:"outer_rules,omitempty"` // the user's global ones, and info/exclude
	TreeRules  string `json:"tree_rules,omitempty"`  // its .gitignore files, flattened
}

// Snapshot records the files as they are now. A file counts if the ignore
// rules of the base or of now let it through, or if git was made to track it.
func (w *Workspace) Snapshot(ctx context.Context) (snapshot Snapshot, err error) {
	list := func() (listing, error) {
		return w.walk(func(prefix string) (listing, error) { return w.listForResult(ctx, prefix) })
	}
	err = w.retry(func() (err error) {
		snapshot, err = w.record(ctx, list, true)
		return err
	})
	return snapshot, err
}

func (w *Workspace) listForResult(ctx context.Context, prefix string) (listing, error) {
	base := w.Repos[prefix]
	found, err := w.listNow(ctx, prefix, base.OuterRules)
	if err != nil {
		return found, err
	}
	newlyIgnored := slices.DeleteFunc(slices.Clone(found.ignored), func(place string) bool {
		_, before := w.Ignored[place]
		return before
	})
	if len(newlyIgnored) > 0 && w.treeRules(prefix, found) != base.TreeRules {
		hidden, err := w.listUnder(ctx, prefix, base.OuterRules+base.TreeRules, newlyIgnored)
		if err != nil {
			return found, err
		}
		found.add(hidden)
	}
	for _, file := range found.hiddenRules {
		if !slices.Contains(w.HiddenRules, file) {
			found.files = append(found.files, file)
		}
	}
	found.tracked, err = w.trackedNow(ctx, prefix)
	if err != nil {
		return found, err
	}
	found.nested = slices.AppendSeq(found.nested, maps.Keys(w.Repos))
	found.nested = slices.DeleteFunc(found.nested, func(other string) bool { return other == prefix || !strings.HasPrefix(other, prefix) })
	return found, nil
}

// trackedNow lists what the agent's git tracks, ignored files that it added by
// force included. Its index is read through deputy's git directory, and can
// only bring more into view, so a missing or unreadable one is no error.
func (w *Workspace) trackedNow(ctx context.Context, prefix string) ([]string, error) {
	g := w.git()
	g.Index = filepath.Join(gitDirOf(filepath.Join(w.Root, prefix)), "index")
	files, err := g.List(ctx, "ls-files", "-z")
	if fsutil.IsPassing(err) {
		return nil, err
	}
	for i := range files {
		files[i] = prefix + files[i]
	}
	return slices.DeleteFunc(files, func(file string) bool { return !filepath.IsLocal(file) }), nil
}

// baseline records the files that git would, and fixes the ignore rules for
// later snapshots. It returns the repositories that it met, the top one first.
func (w *Workspace) baseline(ctx context.Context, top *repo) (repos []*repo, found listing, err error) {
	err = w.retry(func() error {
		base, err := w.record(ctx, func() (_ listing, err error) {
			found, repos, err = w.listForBase(ctx, top)
			return found, err
		}, false)
		if err == nil {
			w.Base, w.Origin = base, cmp.Or(w.Origin, base.Tree)
		}
		return err
	})
	if err != nil {
		return nil, found, err
	}
	for _, r := range repos {
		for path := range r.submodules {
			if entries, err := os.ReadDir(filepath.Join(w.Root, path)); err == nil && len(entries) == 0 {
				w.Base.Omitted[path+"/"] = omission{Reason: facts.EmptySubmodule}
			}
		}
	}
	w.Ignored, w.HiddenRules = w.identify(found), append(w.HiddenRules, found.hiddenRules...)
	return repos, found, nil
}

func (w *Workspace) listForBase(ctx context.Context, top *repo) (all listing, repos []*repo, err error) {
	w.Repos = map[string]repoAtBase{}
	all, err = w.walk(func(prefix string) (found listing, err error) {
		r := top
		if prefix != "" {
			if r, err = inspect(ctx, w.Root, prefix); err != nil {
				return found, err
			}
		}
		outer := r.outerRules()
		found, err = w.listNow(ctx, prefix, outer)
		w.Repos[prefix] = repoAtBase{OuterRules: outer, TreeRules: w.treeRules(prefix, found)}
		repos, found.tracked = append(repos, r), r.tracked
		for path := range r.submodules {
			found.nested = append(found.nested, path+"/")
		}
		return found, err
	})
	return all, repos, err
}

func (w *Workspace) retry(attempt func() error) error {
	if err := removeDamagedIndex(w.index()); err != nil {
		return err
	}
	for n := 1; ; n++ {
		if err := fsutil.RemoveFile(w.index() + ".lock"); err != nil {
			return err
		}
		err := attempt()
		var failed *git.Error
		if n == attempts || !errors.As(err, &failed) || fsutil.IsFull(err) {
			return err
		}
		// The index only saves time, and a crash may have damaged it.
		if !strings.Contains(failed.Stderr, "No such file") {
			if err := removeIndex(w.index()); err != nil {
				return err
			}
		}
	}
}
