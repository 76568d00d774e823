// Package workspace gives a run its files and records what happens to them.
//
// A snapshot is a git tree of the bytes on disk. It is taken through a git
// directory and an index that deputy owns, so no filter, hook, attribute or
// index flag of the user or the agent has a say in it, and the user's
// repository is only ever read.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/trees"
)

// Options say where a workspace comes from and where its parts go.
type Options struct {
	Project string // the project's folder
	Into    string // the folder for an isolated checkout; empty to work in place
	Commit  string // start from this commit and not from the files as they are
	Furnish Furnish
	// Shared is a file through which several isolated workspaces get the same base: the first one's.
	Shared string

	Stores          string   // the folder of all snapshot stores
	Scratch         string   // a folder for this workspace's index and ignore rules
	Private         string   // deputy's state folder, never recorded even if it lies in the project
	Leftovers       []string // globs of new files that are not the agent's work
	MaxFileSize     int64
	MaxSnapshotSize int64
}

// Furnish adds what a snapshot does not hold to a new checkout, before anything looks at it.
type Furnish func(ctx context.Context, checkout *Workspace) error

// Workspace is a folder with a base snapshot. It is stored as JSON, so that
// another process can go on taking snapshots of it.
type Workspace struct {
	// Root is what snapshots cover and their paths start from: the top of the repository.
	Root string `json:"root"`
	// Dir is the project's folder: Root, or a folder below it.
	Dir  string   `json:"dir"`
	Base Snapshot `json:"base"`
	// Source is the folder of the user's that Root is, or is a copy of.
	Source string `json:"source"`
	// Origin is the project's tree, which differs from the base's if setup changed files.
	Origin string `json:"origin"`
	// OriginAt is a moment before the user's files were read for it. It is zero if it is a commit's.
	OriginAt time.Time `json:"origin_at,omitzero"`
	// Heads are the commits that the user's repositories were at, by prefix. It is nil in format 1.
	Heads map[string]Head `json:"heads"`
	// Repos are the base's repositories by prefix.
	Repos map[string]repoAtBase `json:"repos"`
	// Ignored maps what was there and ignored in the base to its inode.
	Ignored map[string]uint64 `json:"ignored,omitempty"`
	// HiddenRules are the ignored .gitignore files of the project and the base.
	HiddenRules []string `json:"hidden_rules,omitempty"`
	// LeftOut is what the project has and an isolated checkout did not get.
	LeftOut []facts.Omission `json:"left_out,omitempty"`

	Store       string   `json:"store"`
	Scratch     string   `json:"scratch"`
	Private     string   `json:"private,omitempty"`
	Leftovers   []string `json:"leftovers,omitempty"`
	MaxFileSize int64    `json:"max_file_size"`
	// MaxSnapshotSize bounds what one snapshot may add to the store. It is 0 for no bound.
	MaxSnapshotSize int64 `json:"-"`

	listed      listedTree
	homeListing *listing // of the user's folder, if this workspace has just made one
}

// Prepare takes the base snapshot and, unless working in place, makes the
// checkout, replacing what an interrupted attempt left. The notes say what a
// reviewer should know about the starting point.
func Prepare(ctx context.Context, o Options) (w *Workspace, notes []string, err error) {
	from, err := locate(ctx, o.Project)
	if err != nil {
		return nil, nil, err
	}
	store, err := openStore(o.Stores, from)
	if err != nil {
		return nil, nil, err
	}
	if err := errors.Join(fsutil.RemoveTree(o.Scratch), os.MkdirAll(o.Scratch, 0o700)); err != nil {
		return nil, nil, err
	}
	w = &Workspace{
		Source: from.root, Root: from.root, Dir: from.dir, Store: store, Scratch: o.Scratch, MaxFileSize: o.MaxFileSize, MaxSnapshotSize: o.MaxSnapshotSize,
		Private: below(from.root, o.Private), Leftovers: o.Leftovers, Heads: map[string]Head{},
	}
	var repos []*repo
	if o.Commit == "" {
		if repos, err = w.baselineOnce(ctx, from.repo, o.Shared); err != nil {
			return nil, nil, fmt.Errorf("cannot snapshot %s: %w", from.root, err)
		}
	}
	if o.Into != "" {
		if err := w.isolate(ctx, from, repos, o); err != nil {
			return nil, nil, err
		}
	}
	return w, conflictNotes(repos), nil
}

// baselineOnce takes the base snapshot, unless another workspace has left one in shared.
func (w *Workspace) baselineOnce(ctx context.Context, top *repo, shared string) ([]*repo, error) {
	if shared == "" {
		return w.baselineOfProject(ctx, top)
	}
	lock, err := fsutil.AwaitLock(ctx, shared+".lock")
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	var first Workspace
	err = round.ReadJSON(shared, &first)
	if errors.Is(err, fs.ErrNotExist) {
		repos, err := w.baselineOfProject(ctx, top)
		if err != nil {
			return nil, err
		}
		return repos, round.WriteJSON(shared, w)
	} else if err != nil {
		return nil, err
	}
	w.Base, w.Origin, w.Heads, w.Repos, w.HiddenRules = first.Base, first.Origin, first.Heads, first.Repos, first.HiddenRules
	w.OriginAt = first.OriginAt
	return w.inspectHeads(ctx)
}

// Load reads a run's workspace file. The state folder may have been moved or restored elsewhere since it was written.
func Load(file string) (*Workspace, error) {
	w := &Workspace{}
	if err := round.ReadJSON(file, w); err != nil {
		return nil, err
	}
	state := func(inRunDir string) string { return filepath.Dir(filepath.Dir(filepath.Dir(inRunDir))) }
	was, is := state(w.Scratch), state(file)
	if was == is {
		return w, nil
	}
	w.Scratch, w.Store = is+strings.TrimPrefix(w.Scratch, was), is+strings.TrimPrefix(w.Store, was)
	if w.InPlace() {
		return w, nil
	}
	resolved, err := filepath.EvalSymlinks(is)
	root := resolved + strings.TrimPrefix(w.Root, state(w.Root))
	w.Root, w.Dir = root, filepath.Join(root, w.Subdir())
	return w, err
}

// baselineOfProject starts from the index of the project's previous snapshot,
// so that only the files changed since then are read.
func (w *Workspace) baselineOfProject(ctx context.Context, top *repo) ([]*repo, error) {
	cache := filepath.Join(w.Store, "project.index")
	// The copy keeps the file's time, by which git knows which entries to distrust.
	if err := fsutil.CopyFile(cache, w.index()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	steady, err := w.SteadySource()
	if err != nil {
		return nil, err
	}
	defer steady.Close()
	w.OriginAt = time.Now()
	repos, found, err := w.baseline(ctx, top)
	if err != nil {
		return nil, err
	}
	w.homeListing = &found
	for _, r := range repos {
		if !r.plain() {
			w.Heads[r.prefix] = r.head
		}
	}
	// Git replaces an index and never writes into it, so a link is as good as a copy.
	link := filepath.Join(w.Scratch, "index.link")
	if os.Link(w.index(), link) == nil {
		_ = os.Rename(link, cache) // only a cache
	}
	return repos, nil
}

// Rebase makes the files as they now are the base, so that what setup did is
// not taken for the agent's work.
func (w *Workspace) Rebase(ctx context.Context) error {
	top, err := inspect(ctx, w.Root, "")
	if err == nil {
		_, _, err = w.baseline(ctx, top)
	}
	return err
}

func (w *Workspace) index() string { return filepath.Join(w.Scratch, "index") }

func (w *Workspace) git() git.Git {
	return git.Git{GitDir: w.Store, WorkTree: w.Root, Index: w.index(), NoUserConfig: true}
}

// Trees is the store of the snapshots, which needs no files.
func (w *Workspace) Trees() trees.Store {
	return trees.Store{Git: git.Git{GitDir: w.Store, NoUserConfig: true}}
}

func conflictNotes(repos []*repo) []string {
	var paths []string
	for _, r := range repos {
		paths = append(paths, r.conflicted...)
	}
	if len(paths) == 0 {
		return nil
	}
	return []string{"The project had unresolved merge conflicts when the run began: " + text.Clip(strings.Join(paths, ", "), 500)}
}
