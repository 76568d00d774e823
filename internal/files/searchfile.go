package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/secretfile"
	"github.com/deputy/deputy/internal/text"
)

// lineOverlap is the longest match that is sure to be found in a line longer than a chunk.
const lineOverlap = 4 << 10

func (s *searcher) searchFile(ctx context.Context, p place) error {
	f, version, err := p.openStamped()
	if err != nil {
		return err
	}
	defer f.Close()
	if s.at.line > 0 && s.at.changed != version.changed {
		s.err = api.Errorf(api.Stale, "%s has changed since the previous page ended in it; search again without a cursor", text.Quote(p.path))
		return fs.SkipAll
	}
	src, err := s.searchable(ctx, f, version)
	if err != nil || src.SectionReader == nil {
		return err
	}
	if s.at.line == 0 {
		s.at.changed, s.at.offset, s.at.line = version.changed, src.start(), 1
	}
	for s.at.offset < src.Size() {
		if s.outOfTime() {
			return s.stop()
		}
		if err := errors.Join(ctx.Err(), s.searchChunk(src)); err != nil {
			return err
		}
		s.advanced = true
	}
	return nil
}

// searchable returns no source for a file that is binary or clearly has no match.
// One with a key is an error whether it matches or not, so that no search tells anything of the key.
func (s *searcher) searchable(ctx context.Context, f *os.File, version stamp) (source, error) {
	src := source{SectionReader: io.NewSectionReader(f, 0, version.size)}
	head := sampleSize
	if version.size <= chunkSize {
		head = chunkSize
	}
	var err error
	if s.raw, err = src.bytesAt(s.raw, 0, head); err != nil || encodingOfStart(s.raw) == binary {
		return source{}, err
	}
	if version.size > chunkSize {
		found, err := surveyLarge(ctx, s.at.path, f, version)
		if src.encoding = found.encoding; err == nil && found.hasKey {
			err = errKey(s.at.path)
		}
		return src, err
	}
	enc := encodingOf(s.raw)
	content := decode(enc, s.raw)
	if secretfile.HoldsKey(content) {
		return source{}, errKey(s.at.path)
	}
	if s.lower = lowerASCII(s.lower, s.secrets.Between(nil, content, nil)); !s.pattern.mayMatch(s.lower) {
		return source{}, nil
	}
	return source{inMemory(bytes.Clone(s.raw)), enc}, nil
}

// searchChunk searches whole lines from s.at on, or a part of a very long one, and moves s.at past them.
func (s *searcher) searchChunk(src source) error {
	chunk, err := src.pieceAt(s.raw, s.at.offset, chunkSize)
	if err != nil {
		return err
	}
	s.raw = chunk.raw
	content, advance := chunk.text, len(chunk.text)
	if end := bytes.LastIndexByte(content, '\n') + 1; !chunk.last && end > 0 {
		content, advance = content[:end], end
	} else if !chunk.last {
		advance = runeStart(content, len(content)-lineOverlap)
	}
	// The masked text is searched, so that no pattern can try guesses at a secret.
	if content, err = src.masked(s.secrets, content, s.at.offset, s.at.offset+chunk.rawSize(len(content))); err != nil {
		return err
	}
	if s.lower = lowerASCII(s.lower, content); s.pattern.mayMatch(s.lower) {
		if err := s.searchLines(content); err != nil {
			return err
		}
	}
	s.at.offset += chunk.rawSize(advance)
	s.at.line += bytes.Count(content, []byte("\n"))
	return nil
}

func (s *searcher) searchLines(content []byte) error {
	number, lower := s.at.line-1, s.lower
	for line := range bytes.Lines(content) {
		number++
		lowerLine := lower[:len(line)]
		if lower = lower[len(line):]; number <= s.at.done || !s.pattern.mayMatch(lowerLine) {
			continue
		}
		line = bytes.TrimRight(line, "\r\n")
		if at := s.pattern.index(line, lowerLine); at >= 0 {
			if err := s.add(api.Match{Line: number, Text: excerpt(line, at)}); err != nil {
				return err
			}
			s.at.done = number
		}
	}
	return nil
}

// excerpt returns a line, or the part of a long one around a match.
func excerpt(line []byte, matchStart int) string {
	const limit, before = 300, 100
	if len(line) <= limit {
		return text.Valid(string(line))
	}
	start := runeStart(line, max(0, min(matchStart-before, len(line)-limit)))
	end := runeStart(line, min(len(line), start+limit+3))
	shown := text.Valid(string(line[start:end]))
	if start > 0 {
		shown = "…" + shown
	}
	if end < len(line) {
		shown += "…"
	}
	return shown
}
