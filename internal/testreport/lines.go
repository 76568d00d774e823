package testreport

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

// lineEnds is how much is kept of each end of a long line.
const lineEnds = 16 << 10

// lineSplitter turns bytes into plain lines of bounded length.
type lineSplitter struct {
	emit    func(line string)
	pending []byte
}

func (l *lineSplitter) write(p []byte) {
	for len(p) > 0 {
		piece, rest, ended := bytes.Cut(p, []byte{'\n'})
		l.pending = append(l.pending, piece[:min(len(piece), lineEnds)]...)
		l.pending = append(l.pending, piece[min(len(piece), max(lineEnds, len(piece)-lineEnds)):]...)
		if len(l.pending) > 8*lineEnds {
			l.pending = keepEnds(l.pending, lineEnds)
		}
		if ended {
			l.endLine()
		}
		p = rest
	}
}

func (l *lineSplitter) endLine() {
	line := string(bytes.TrimRight(keepEnds(l.pending, lineEnds), "\r"))
	l.pending = l.pending[:0]
	if isPlainASCII(line) {
		l.emit(line)
		return
	}
	for redrawn := range strings.SplitSeq(text.Plain(line), "\n") {
		l.emit(redrawn)
	}
}

// keepEnds cuts out, in place, all but n bytes at each end.
func keepEnds(b []byte, n int) []byte {
	if len(b) <= 2*n {
		return b
	}
	return append(b[:n], b[len(b)-n:]...)
}

func isPlainASCII(s string) bool {
	for i := range len(s) {
		if c := s[i]; c > '~' || c < ' ' && c != '\t' {
			return false
		}
	}
	return true
}

// excerpt gathers the start and the end of any number of lines, without the blank ones.
type excerpt struct {
	kept  []byte
	lines int // kept or not
}

func (e *excerpt) add(line string) {
	if line = strings.TrimSpace(line); line == "" {
		return
	}
	e.kept, e.lines = append(append(e.kept, text.Clip(line, maxMessage)...), '\n'), e.lines+1
	if len(e.kept) > 8*maxMessage {
		e.kept = keepEnds(e.kept, 2*maxMessage)
	}
}

func (e *excerpt) reset()         { e.kept, e.lines = e.kept[:0], 0 }
func (e *excerpt) String() string { return string(e.kept) }

// number returns 0 for what is not a plausible count or line number.
func number(s string) int {
	n, err := strconv.ParseUint(s, 10, 31)
	if err != nil {
		return 0
	}
	return int(n)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func hasAnyPrefix(s string, prefixes ...string) bool {
	_, ok := cutAnyPrefix(s, prefixes...)
	return ok
}

func cutAnyPrefix(s string, prefixes ...string) (string, bool) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(s, prefix); ok {
			return rest, true
		}
	}
	return s, false
}
