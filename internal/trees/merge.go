package trees

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
)

// Merge makes edits on ours, which may have changes of its own. It returns the
// entries that must change, and the paths of the edits that it had to leave out.
func (s Store) Merge(ctx context.Context, edits []Edit, ours Entries) (changes Entries, conflicts []string, err error) {
	changes = Entries{}
	for _, edit := range edits {
		current := ours[edit.OldPath]
		renamed, target := edit.OldPath != edit.Path, ours[edit.Path]
		if renamed && current.Absent() { // it may have been moved there already
			current, target = target, Entry{}
		}
		merged, clean, err := s.mergeEntry(ctx, edit.From, current, edit.To)
		switch {
		case err != nil:
			return nil, nil, err
		case renamed && (!clean || merged.Absent()):
			conflicts = append(conflicts, edit.OldPath)
		case !clean, renamed && !target.Absent() && target != merged:
			conflicts = append(conflicts, edit.Path)
		default:
			changes[edit.OldPath] = Entry{}
			changes[edit.Path] = merged
		}
	}
	maps.DeleteFunc(changes, func(path string, entry Entry) bool { return entry == ours[path] })
	for _, path := range obstructed(ours, changes) {
		conflicts = append(conflicts, path)
		delete(changes, path)
	}
	slices.Sort(conflicts)
	return changes, conflicts, nil
}

// Carry makes the change between two trees on a third, leaving out the files in conflict.
func (s Store) Carry(ctx context.Context, from, to, onto string) (tree string, conflicts []string, err error) {
	if from == to {
		return onto, nil, nil
	}
	edits, err := s.Edits(ctx, from, to, false)
	if err != nil {
		return "", nil, err
	}
	ours, err := s.Entries(ctx, onto)
	if err != nil {
		return "", nil, err
	}
	changes, conflicts, err := s.Merge(ctx, edits, ours)
	if err != nil {
		return "", nil, err
	}
	tree, err = s.With(ctx, onto, changes)
	return tree, conflicts, err
}

// obstructed returns the new files whose place is a folder, or whose folder is a file.
func obstructed(ours, changes Entries) []string {
	isFile, isFolder := map[string]bool{}, map[string]bool{}
	for path, entry := range ours {
		if _, changed := changes[path]; !changed && !entry.Absent() {
			isFile[path+"/"] = true
			for dir := range fsutil.FoldersAround(path) {
				isFolder[dir] = true
			}
		}
	}
	var paths []string
	for path, entry := range changes {
		blocked := isFolder[path+"/"]
		for dir := range fsutil.FoldersAround(path) {
			blocked = blocked || isFile[dir]
		}
		if blocked && !entry.Absent() {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s Store) mergeEntry(ctx context.Context, base, ours, theirs Entry) (merged Entry, clean bool, err error) {
	if merged, clean = eitherSide(base, ours, theirs); clean {
		return merged, merged != Obstacle, nil
	}
	if !base.IsRegular() || !ours.IsRegular() || !theirs.IsRegular() {
		return Entry{}, false, nil
	}
	merged.Mode, _ = eitherSide(base.Mode, ours.Mode, theirs.Mode) // there are only two modes, so two sides agree
	if merged.ID, clean = eitherSide(base.ID, ours.ID, theirs.ID); clean {
		return merged, true, nil
	}
	merged.ID, err = s.mergeText(ctx, base.ID, ours.ID, theirs.ID)
	return merged, merged.ID != "", err
}

// eitherSide merges values of which at most one side changed, or both alike.
func eitherSide[T comparable](base, ours, theirs T) (merged T, clean bool) {
	if ours == base {
		return theirs, true
	}
	return ours, theirs == base || theirs == ours
}

// mergeText returns the merged blob, or "" for overlapping edits or a binary file.
func (s Store) mergeText(ctx context.Context, base, ours, theirs string) (string, error) {
	dir, err := os.MkdirTemp("", "deputy-merge-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	args := []string{"merge-file", "--stdout"}
	for _, id := range []string{ours, base, theirs} {
		file, err := os.Create(filepath.Join(dir, id))
		if err != nil {
			return "", err
		}
		_, err = s.Stream(ctx, nil, file, "cat-file", "blob", id)
		if err := errors.Join(err, file.Close()); err != nil {
			return "", err
		}
		args = append(args, file.Name())
	}
	var merged bytes.Buffer
	_, err = s.Stream(ctx, nil, &merged, args...)
	// It exits with the number of conflicts.
	if failed, ok := errors.AsType[*git.Error](err); ok && ((failed.ExitCode > 0 && failed.ExitCode < 128) || strings.Contains(failed.Stderr, "Cannot merge binary")) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	var id strings.Builder
	_, err = s.Stream(ctx, &merged, &id, "hash-object", "-w", "--no-filters", "--stdin")
	return strings.TrimSpace(id.String()), err
}
