// Package apply brings a run's change into the user's files or onto a branch, and takes it back.
package apply

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/trees"
)

// Files is a folder of the user's, and the store that holds its snapshots.
type Files struct {
	Store       trees.Store
	Root        string
	MaxFileSize int64
}

// Swap is a change of some files, from which it can be finished after a crash,
// or undone. Its two trees hold only those files.
type Swap struct {
	Before string `json:"before"`
	After  string `json:"after"`
	// Perms holds the unusual permissions of deleted files, which a tree cannot.
	Perms map[string]fs.FileMode `json:"perms,omitempty"`
	// WereEmpty holds the folders that it filled, which an undo must not remove.
	WereEmpty map[string]bool `json:"were_empty,omitempty"`
}

// Reversed is the swap that takes this one back.
func (s Swap) Reversed() Swap {
	s.Before, s.After = s.After, s.Before
	return s
}

// ConflictError names the files in which both sides changed the same thing.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string { return fmt.Sprintf("conflict in %q", e.Paths) }

// Plan is a merge that has been worked out and not yet written.
type Plan struct {
	Swap
	root    string
	staging string
	store   trees.Store
	found   disk
	changes trees.Entries
	keep    map[string]bool // folders that stay even if they end up empty
}

// Plan merges the change between two trees with the files as they are now.
func (f Files) Plan(ctx context.Context, change Swap) (*Plan, error) {
	edits, err := f.Store.Edits(ctx, change.Before, change.After, true)
	if err != nil {
		return nil, err
	}
	plan, conflicts, err := f.plan(ctx, edits, change)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		return nil, &ConflictError{conflicts}
	}
	plan.staging = stagingFolder(f.Root, plan.Swap)
	return plan, nil
}

func (f Files) plan(ctx context.Context, edits []trees.Edit, change Swap) (*Plan, []string, error) {
	if _, err := os.Stat(f.Root); err != nil { // or every file would look deleted
		return nil, nil, fmt.Errorf("the project's folder is gone: %w", err)
	}
	found, err := f.readDisk(ctx, edits)
	if err != nil {
		return nil, nil, err
	}
	changes, conflicts, err := f.Store.Merge(ctx, edits, found.entries)
	if err != nil {
		return nil, nil, err
	}
	p := &Plan{
		Swap: Swap{Perms: map[string]fs.FileMode{}, WereEmpty: map[string]bool{}},
		root: f.Root, store: f.Store, found: found, changes: changes, keep: change.WereEmpty,
	}
	before := trees.Entries{}
	for path, entry := range changes {
		if before[path] = found.entries[path]; before[path].Absent() {
			if dir, empty := found.emptyFolderAround(f.Root, path); empty {
				p.WereEmpty[dir] = true
			}
		}
		if info := found.infos[path]; info != nil && info.Mode().IsRegular() && !entry.IsRegular() {
			if perm := info.Mode().Perm(); perm != 0o644 && perm != 0o755 {
				p.Perms[path] = perm
			}
		} else if perm, known := change.Perms[path]; known {
			p.Perms[path] = perm
		}
	}
	if p.Before, err = f.Store.With(ctx, "", before); err != nil {
		return nil, nil, err
	}
	p.After, err = f.Store.With(ctx, "", changes)
	return p, conflicts, err
}

// Files lists what writing the plan will do.
func (p *Plan) Files() []facts.File {
	var files []facts.File
	for _, path := range p.changes.Paths() {
		file := facts.File{Path: path, Status: "modified"}
		if p.changes[path].Absent() {
			file.Status = "deleted"
		} else if p.found.entries[path].Absent() {
			file.Status = "added"
		}
		files = append(files, file)
	}
	return files
}

// stagingFolder is in the project, because files can be renamed only within a
// file system. Its name is the same in both directions, so Recover finds it.
func stagingFolder(root string, swap Swap) string {
	return filepath.Join(root, ".deputy-apply-"+min(swap.Before, swap.After)[:8]+max(swap.Before, swap.After)[:8])
}
