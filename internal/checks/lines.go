package checks

import (
	"bytes"
	"hash/fnv"
	"regexp"
	"sync"
)

const (
	maxLines      = 20_000
	maxLineLength = 16 << 10
)

// timing matches what differs between any two runs: durations and times of day.
var timing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b\d+(\.\d+)? ?([nµm]?s|secs?|seconds?)\b|(\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d([.,]\d+)?`)
})

// LineSet counts the lines of an output by their hashes, to compare two that deputy cannot read.
type LineSet struct {
	Counts map[uint64]int `json:"counts,omitempty"`
	// Overflow means that the output was too long to compare.
	Overflow bool `json:"overflow,omitempty"`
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
	Root  string
	set   LineSet
	lines int
	line  []byte
}

func (c *LineCounter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if c.set.Overflow = c.set.Overflow || c.lines == maxLines || len(c.line)+len(part) > maxLineLength; c.set.Overflow {
			break
		}
		if c.line = append(c.line, part...); part[len(part)-1] == '\n' {
			c.endLine()
		}
	}
	return len(p), nil
}

func (c *LineCounter) endLine() {
	if line := bytes.TrimSpace(c.line); len(line) > 0 {
		hash := fnv.New64a()
		hash.Write(timing().ReplaceAll(bytes.ReplaceAll(line, []byte(c.Root), nil), nil))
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
	return c.set
}
