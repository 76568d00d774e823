package jobs

import (
	"cmp"
	"io"
	"path"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

// openDiff returns a round's patch, or its parts for one file or folder.
func (s *Service) openDiff(run Run, n int, w *work, req api.EvidenceRequest) (textFile, error) {
	result := w.result()
	dir, diff := s.folder(run, cmp.Or(w.evidenceFolder(), round.Name(n, 0))), round.WholeDiff
	switch {
	case n == run.Round && run.isOpen():
		return textFile{}, api.Errorf(api.Conflict, "the run is open, and its diff is recorded when its executor calls verify (`deputy verify`)")
	case result.Changes == nil && !w.State.Done():
		return textFile{}, api.Errorf(api.Conflict, "the run is %s, and its diff is recorded when the agent ends; wait for that (poll, or `deputy wait`)", w.State)
	case result.Changes == nil && result.DiffIncomplete:
		return textFile{}, api.Errorf(api.Unavailable, "the run's changes could not be recorded; its reason says why, and its files are in %s", w.WorkspacePath)
	case result.MayHaveChanged() && !fsutil.Exists(dir.Path(diff.Patch)):
		return textFile{}, api.Errorf(api.NotFound, "the run's diff was deleted from %s", dir)
	case req.Part == api.PartRoundDiff && dir.Round() != s.roundDir(run, n): // its agent never started
		return textOf(""), nil
	case req.Part == api.PartRoundDiff && fsutil.Exists(dir.Path(round.RoundDiff.Patch)):
		diff = round.RoundDiff
	}
	only := path.Clean(req.Path)
	if only == "." {
		return openText(dir.Path(diff.Patch))
	}
	parts, err := partsAt(dir.Path(diff.Index), only)
	if err != nil {
		return textFile{}, err
	}
	patch, err := openText(dir.Path(diff.Patch))
	if err == nil {
		parts.whole = patch.SectionReader
		patch.SectionReader = io.NewSectionReader(parts, 0, parts.size)
	}
	return patch, err
}

func partsAt(index, only string) (*excerpt, error) {
	parts := &excerpt{}
	within := func(file string) bool { return strings.HasPrefix(file+"/", only+"/") }
	for record, err := range round.Records[round.Change](index, 0) {
		if err != nil {
			return nil, err
		}
		if change := record.Item; within(change.Path) || (change.OldPath != "" && within(change.OldPath)) {
			parts.add(change.Start, change.End)
		}
	}
	if parts.size == 0 {
		return nil, api.Errorf(api.NotFound, "the run changed nothing at %s; give a path from the summary's files, or leave it out", text.Quote(only))
	}
	return parts, nil
}

// excerpt reads some ranges of a text as if they were joined.
type excerpt struct {
	whole  io.ReaderAt
	ranges []struct{ start, end int64 }
	size   int64
}

func (e *excerpt) add(start, end int64) {
	e.size += end - start
	if last := len(e.ranges) - 1; last >= 0 && e.ranges[last].end == start {
		e.ranges[last].end = end
		return
	}
	e.ranges = append(e.ranges, struct{ start, end int64 }{start, end})
}

func (e *excerpt) ReadAt(p []byte, offset int64) (n int, err error) {
	for _, r := range e.ranges {
		if length := r.end - r.start; offset >= length {
			offset -= length
			continue
		}
		read, err := e.whole.ReadAt(p[n:min(int64(len(p)), int64(n)+r.end-r.start-offset)], r.start+offset)
		if n, offset = n+read, 0; err != nil || n == len(p) {
			return n, err
		}
	}
	return n, io.EOF
}
