package workspace

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/git"
)

// attempts is how often a snapshot is tried: git gives up when a busy build
// removes a file under its hands.
const attempts = 5

// Snapshot is the state of a workspace at one moment.
type Snapshot struct {
	Tree    string    `json:"tree"`
	Omitted omissions `json:"omitted,omitempty"`
}

// Snapshot records the files as they are now, under the base's ignore rules.
func (w *Workspace) Snapshot(ctx context.Context) (snapshot Snapshot, err error) {
	err = w.retry(func() error {
		found, err := w.list(ctx, "--exclude-from="+w.rulesFile())
		if err != nil {
			return err
		}
		snapshot, err = w.record(ctx, found, nil, true)
		return err
	})
	return snapshot, err
}

// baseline records the files under the ignore rules as they are now, and fixes
// those rules for later snapshots. It returns the repositories that it met.
func (w *Workspace) baseline(ctx context.Context, top *repo) (repos []*repo, err error) {
	err = w.retry(func() error {
		var found listing
		if found, repos, err = w.survey(ctx, top); err != nil {
			return err
		}
		rules := outerRules(repos) + treeRules(w.Root, found.files)
		if err := os.WriteFile(w.rulesFile(), []byte(rules), 0o600); err != nil {
			return err
		}
		var tracked []string
		for _, r := range repos {
			tracked = append(tracked, r.tracked...)
		}
		base, err := w.record(ctx, found, tracked, false)
		if err != nil {
			return err
		}
		for _, r := range repos {
			for path := range r.submodules {
				if entries, err := os.ReadDir(filepath.Join(w.Root, path)); err == nil && len(entries) == 0 {
					base.Omitted[path+"/"] = omission{Reason: facts.EmptySubmodule}
				}
			}
		}
		w.Base = base
		return nil
	})
	return repos, err
}

// survey lists the files that git would, and reads every repository among them.
func (w *Workspace) survey(ctx context.Context, top *repo) (listing, []*repo, error) {
	repos := []*repo{top}
	add := func(prefix string) error {
		if !isRepo(filepath.Join(w.Root, prefix)) || slices.ContainsFunc(repos, func(r *repo) bool { return r.prefix == prefix }) {
			return nil
		}
		r, err := inspect(ctx, w.Root, prefix)
		repos = append(repos, r)
		return err
	}
	for done := 0; ; {
		for ; done < len(repos); done++ {
			for _, path := range slices.Sorted(maps.Keys(repos[done].submodules)) {
				if behindLink(w.Root, path+"/.git") {
					continue
				}
				if err := add(path + "/"); err != nil {
					return listing{}, nil, err
				}
			}
		}
		if err := os.WriteFile(w.rulesFile(), []byte(outerRules(repos)), 0o600); err != nil {
			return listing{}, nil, err
		}
		found, err := w.list(ctx, "--exclude-from="+w.rulesFile(), "--exclude-per-directory=.gitignore")
		if err != nil {
			return listing{}, nil, err
		}
		for _, prefix := range found.nested {
			if err := add(prefix); err != nil {
				return listing{}, nil, err
			}
		}
		if done == len(repos) { // otherwise there are new rules to list by
			return found, repos, nil
		}
	}
}

func (w *Workspace) rulesFile() string { return filepath.Join(w.Scratch, "ignore-rules") }

func (w *Workspace) retry(attempt func() error) error {
	for n := 1; ; n++ {
		if err := removeFile(w.index() + ".lock"); err != nil {
			return err
		}
		err := attempt()
		var failed *git.Error
		if n == attempts || !errors.As(err, &failed) || strings.Contains(failed.Stderr, "No space left") {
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
