package checks

import (
	"bytes"
	"hash/fnv"
	"slices"

	"github.com/deputy/deputy/internal/lazy"
)

const (
	maxLines      = 20_000
	maxLineLength = 16 << 10
)

// volatile matches what differs between any two runs: durations, times of day, the names of npm's logs, and addresses.
var volatile = lazy.Regexp(`\b\d+(\.\d+)? ?([nµm]?s|secs?|seconds?)\b|(\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d([.,]\d+)?|\d{4}-\d\d-\d\dT[\d_]+Z|\b0x[0-9a-fA-F]+`)

// npm takes the run's id in the checkout's path for a secret, and prints *** for it.
var runID = lazy.Regexp(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// LineSet is what two outputs are compared by where deputy cannot read them.
type LineSet struct {
	// Counts counts the lines by their hashes.
	Counts map[uint64]int `json:"counts,omitempty"`
	// Overflow means that there were too many for that.
	Overflow bool `json:"overflow,omitempty"`
	// Alarms are the lines that tell of a failure before or after a test runner's own output.
	Alarms []string `json:"alarms,omitempty"`
}

// Within reports whether other has every line of s.
func (s LineSet) Within(other LineSet) bool {
	for hash, count := range s.Counts {
		if count > other.Counts[hash] {
			return false
		}
	}
	return !s.Overflow
}

// LineCounter is a writer that builds a LineSet.
type LineCounter struct {
	// Root is the checkout's folder, which is left out of the lines.
	Root   string
	set    LineSet
	alarms alarms
	lines  int
	line   []byte
}

func (c *LineCounter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		c.set.Overflow = c.set.Overflow || c.lines >= maxLines || len(c.line)+len(part) > maxLineLength
		if c.line = append(c.line, part[:min(len(part), maxLineLength-len(c.line))]...); part[len(part)-1] == '\n' {
			c.endLine()
		}
	}
	return len(p), nil
}

func (c *LineCounter) endLine() {
	c.alarms.read(c.line, c.Root)
	if line := bytes.TrimSpace(c.line); len(line) > 0 && !c.set.Overflow {
		if bytes.Contains(line, []byte("/***")) {
			line = bytes.ReplaceAll(line, []byte(runID().ReplaceAllString(c.Root, "***")), nil)
		}
		hash := fnv.New64a()
		hash.Write(volatile().ReplaceAll(bytes.ReplaceAll(line, []byte(c.Root), nil), nil))
		if c.set.Counts == nil {
			c.set.Counts = map[uint64]int{}
		}
		c.set.Counts[hash.Sum64()]++
	}
	c.line, c.lines = c.line[:0], c.lines+1
}

// Finish ends the output.
func (c *LineCounter) Finish() LineSet {
	c.endLine()
	c.set.Alarms = slices.Concat(c.alarms.before, c.alarms.since)
	return c.set
}
