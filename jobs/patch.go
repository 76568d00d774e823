package jobs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
)

// mendDiff makes a stored patch and its list of files again from the snapshots, if either is cut short.
func (s *Service) mendDiff(ctx context.Context, run Run, dir round.Dir, diff round.Diff, recorded *facts.Changes) error {
	if recorded == nil || (diff == round.WholeDiff && !recorded.Any()) {
		return nil
	}
	whole, err := isWhole(dir, diff)
	if err != nil || whole {
		return err
	}
	patch := dir.Path(diff.Patch)
	if fsutil.Exists(dir.Path(diff.Masked())) { // only the round's supervisor knew all that was to be masked
		return api.Errorf(api.Unavailable, "%s is damaged, and had secrets masked in it; the user can still read it with `deputy diff`, and verify records it again", patch)
	}
	if err := s.rewriteDiff(ctx, run, dir, diff, recorded); err != nil {
		return api.Errorf(api.Unavailable, "%s is damaged, and could not be made again from the snapshots (%v); verify records the workspace again", patch, err)
	}
	return nil
}

// isWhole reports whether a patch ends where its list of files says that it does.
func isWhole(dir round.Dir, diff round.Diff) (bool, error) {
	patch, err := os.Stat(dir.Path(diff.Patch))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	var last *round.Change
	for record, err := range round.Records[round.Change](dir.Path(diff.Index), 0) {
		if errors.As(err, new(*fs.PathError)) { // that says nothing of what the list holds
			return false, err
		}
		if err != nil {
			return false, nil // a line is damaged
		}
		last = &record.Item
	}
	if last == nil { // an empty patch is as quickly made as proved right
		return false, nil
	}
	hasOffsets := last.End > 0 // a list of format 1 has none
	return !hasOffsets || last.End == patch.Size(), nil
}

func (s *Service) rewriteDiff(ctx context.Context, run Run, dir round.Dir, diff round.Diff, recorded *facts.Changes) error {
	from := recorded.BaseTree
	if diff == round.RoundDiff {
		status, err := dir.Status()
		if err != nil {
			return err
		}
		from = status.StartTree
	}
	files, err := s.workspaceOf(run)
	if err != nil {
		return err
	}
	var changes []round.Change
	err = fsutil.WriteStream(dir.Path(diff.Patch), func(patch io.Writer) (err error) {
		_, changes, err = files.Diff(ctx, from, recorded.Tree, patch)
		return err
	})
	if err != nil {
		return err
	}
	return round.WriteRecords(dir.Path(diff.Index), changes)
}
