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

// banner returns the title of a line such as "=== title ===", and otherwise the line.
func banner(line string, rule byte) (title string, ok bool) {
	if len(line) < 5 || line[0] != rule || line[len(line)-1] != rule {
		return line, false
	}
	inner := strings.Trim(line, string(rule))
	if len(inner) < 3 || inner[0] != ' ' || inner[len(inner)-1] != ' ' {
		return line, false
	}
	return inner[1 : len(inner)-1], true
}
