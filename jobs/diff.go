package jobs

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
)

// findDiff returns where a round's patch is stored, or a zero Diff for an empty one.
func (s *Service) findDiff(run Run, n int, w *work, req api.EvidenceRequest) (round.Dir, round.Diff, error) {
	result := w.result()
	dir, diff := s.folder(run, cmp.Or(w.evidenceFolder(), round.Name(n, 0))), round.WholeDiff
	switch {
	case n == run.Round && run.isOpen():
		return dir, diff, api.Errorf(api.Conflict, "the run is open, and its diff is recorded when its executor calls verify (`deputy verify`)")
	case result.Changes == nil && !w.State.Done():
		return dir, diff, api.Errorf(api.Conflict, "the run is %s, and its diff is recorded when the agent ends; wait for that (poll, or `deputy wait`)", w.State)
	case result.Changes == nil && result.DiffIncomplete:
		return dir, diff, api.Errorf(api.Unavailable, "the run's changes could not be recorded; its reason says why, and its files are in %s", w.WorkspacePath)
	case result.MayHaveChanged() && !fsutil.Exists(dir.Path(diff.Patch)):
		return dir, diff, api.Errorf(api.NotFound, "the run's diff was deleted from %s", dir)
	case req.Part == api.PartRoundDiff && dir.Round() != s.roundDir(run, n): // its agent never started
		return dir, round.Diff{}, nil
	case req.Part == api.PartRoundDiff && hasRoundDiff(dir):
		diff = round.RoundDiff
	}
	return dir, diff, nil
}

func hasRoundDiff(dir round.Dir) bool {
	return fsutil.Exists(dir.Path(round.RoundDiff.Patch)) || fsutil.Exists(dir.Path(round.RoundDiff.Index))
}

// openDiff returns a round's patch as it is stored, or its parts for one file or folder.
func (s *Service) openDiff(run Run, n int, w *work, req api.EvidenceRequest) (textFile, error) {
	dir, diff, err := s.findDiff(run, n, w, req)
	if err != nil || diff == (round.Diff{}) {
		return textOf(""), err
	}
	if err := s.mendDiff(s.ctx, run, dir, diff, w.result().Changes); err != nil {
		return textFile{}, err
	}
	patch, err := openText(dir.Path(diff.Patch))
	if err != nil {
		return textFile{}, err
	}
	return narrow(patch, req.Path, round.Records[round.Change](dir.Path(diff.Index), 0))
}

// openTrueDiff is openDiff with no masks. A patch that was stored with some is made again from its snapshots.
func (s *Service) openTrueDiff(ctx context.Context, run Run, n int, w *work, req api.EvidenceRequest) (textFile, error) {
	dir, diff, err := s.findDiff(run, n, w, req)
	if err != nil || !fsutil.Exists(dir.Path(diff.Masked())) {
		return s.openDiff(run, n, w, req)
	}
	var between facts.Changes
	files, err := s.workspaceOf(run)
	if err := cmp.Or(err, round.ReadJSON(dir.Path(diff.Masked()), &between)); err != nil {
		return textFile{}, err
	}
	f, err := os.CreateTemp(string(dir), "patch")
	if err != nil {
		return textFile{}, err
	}
	os.Remove(f.Name()) // it lasts only while it is open
	_, changes, err := files.Diff(ctx, between.BaseTree, between.Tree, f)
	if err != nil {
		return textFile{}, errors.Join(err, f.Close())
	}
	patch, err := textIn(f)
	if err != nil {
		return textFile{}, err
	}
	return narrow(patch, req.Path, func(yield func(round.Record[round.Change], error) bool) {
		for _, change := range changes {
			if !yield(round.Record[round.Change]{Item: change}, nil) {
				return
			}
		}
	})
}
