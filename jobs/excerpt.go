package jobs

import (
	"io"
	"iter"
	"path"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

type patchIndex = iter.Seq2[round.Record[round.Change], error]

// narrow keeps a patch's parts for one file or folder. It closes the patch if it fails.
func narrow(patch textFile, only string, index patchIndex) (textFile, error) {
	if only = path.Clean(only); only == "." {
		return patch, nil
	}
	parts, err := partsAt(index, only)
	if err != nil {
		patch.Close()
		return textFile{}, err
	}
	parts.whole = patch.SectionReader
	patch.SectionReader = io.NewSectionReader(parts, 0, parts.size)
	return patch, nil
}

func partsAt(index patchIndex, only string) (*excerpt, error) {
	parts := &excerpt{}
	within := func(file string) bool { return strings.HasPrefix(file+"/", only+"/") }
	for record, err := range index {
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
