package runners

import (
	"bytes"

	"github.com/deputy/deputy/internal/text"
)

// lineSplitter cuts a stream into lines, keeping at most limit bytes of each.
type lineSplitter struct {
	limit   int
	line    func(kept []byte, dropped int)
	pending []byte
	dropped int
}

func (s *lineSplitter) add(p []byte) {
	for len(p) > 0 {
		part, rest, complete := bytes.Cut(p, []byte("\n"))
		keep := min(len(part), s.limit-len(s.pending))
		s.pending = append(s.pending, part[:keep]...)
		s.dropped += len(part) - keep
		if complete {
			s.flush()
		}
		p = rest
	}
}

func (s *lineSplitter) flush() {
	if len(s.pending) > 0 {
		s.line(s.pending, s.dropped)
	}
	s.pending, s.dropped = s.pending[:0], 0
	if cap(s.pending) > 64<<10 {
		s.pending = nil // one huge event must not pin its memory for hours
	}
}

// tailBuffer keeps the end of a stream.
type tailBuffer struct {
	limit int
	data  []byte
}

func (t *tailBuffer) add(p []byte) {
	t.data = append(t.data, p...)
	// Some slack beyond the limit lets String find a character or line start.
	if keep := t.limit + 8; len(t.data) > 2*keep {
		t.data = append(t.data[:0], t.data[len(t.data)-keep:]...)
	}
}

func (t *tailBuffer) String() string { return text.LastLines(string(t.data), t.limit) }
