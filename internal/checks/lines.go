package checks

import (
	"bytes"
	"hash/fnv"
	"regexp"
	"slices"
	"sync"

	"github.com/deputy/deputy/internal/text"
)

const (
	maxLines      = 20_000
	maxLineLength = 16 << 10
)

// timing matches what differs between any two runs: durations and times of day.
var timing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b\d+(\.\d+)? ?([nµm]?s|secs?|seconds?)\b|(\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d([.,]\d+)?`)
})

// alarm matches a line that tells of a failure, and calm one that only names a passing test or sums up.
var (
	alarm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(FAIL(ED|URE)?|ERROR|[Ff]ailed)\b|\b[Ee]rror:|失败|失敗`)
	})
	calm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(ok |✓|✔|▶|=== |--- PASS|# Subtest|\{")|\b(PASSED|SKIPPED)\b|\.\.\. ok$|\b\d+ failed\b`)
	})
)

// LineSet counts the lines of an output by their hashes, to compare two that deputy cannot read.
type LineSet struct {
	Counts map[uint64]int `json:"counts,omitempty"`
	// Overflow means that the output was too long to compare.
	Overflow bool `json:"overflow,omitempty"`
	// Alarms are the lines that tell of a failure, without their numbers.
	Alarms map[uint64]bool `json:"alarms,omitempty"`
}

// AlarmsWithin reports whether other has every alarm of s.
func (s LineSet) AlarmsWithin(other LineSet) bool {
	for hash := range s.Alarms {
		if !other.Alarms[hash] {
			return false
		}
	}
	return true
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
		c.set.Overflow = c.set.Overflow || c.lines >= maxLines || len(c.line)+len(part) > maxLineLength
		if c.line = append(c.line, part[:min(len(part), maxLineLength-len(c.line))]...); part[len(part)-1] == '\n' {
			c.endLine()
		}
	}
	return len(p), nil
}

func (c *LineCounter) endLine() {
	line := bytes.TrimSpace(c.line)
	c.line, c.lines = c.line[:0], c.lines+1
	if c.set.Counts == nil {
		c.set.Counts, c.set.Alarms = map[uint64]int{}, map[uint64]bool{}
	}
	if len(line) > 0 && !c.set.Overflow {
		c.set.Counts[hashOf(c.steady(line))]++
	}
	if len(c.set.Alarms) < maxLines && mayAlarm(line) {
		if line := c.steady([]byte(text.Plain(string(line)))); alarm().Match(line) && !calm().Match(line) {
			c.set.Alarms[hashOf(withoutDigits(line))] = true
		}
	}
}

// steady removes what differs between any two runs.
func (c *LineCounter) steady(line []byte) []byte {
	return bytes.TrimSpace(timing().ReplaceAll(bytes.ReplaceAll(line, []byte(c.Root), nil), nil))
}

// mayAlarm spares nearly all lines the patterns.
func mayAlarm(line []byte) bool {
	return slices.ContainsFunc([]string{"FAIL", "ERROR", "ailed", "rror:", "失"}, func(word string) bool { return bytes.Contains(line, []byte(word)) })
}

func withoutDigits(line []byte) []byte {
	return slices.DeleteFunc(line, func(b byte) bool { return b >= '0' && b <= '9' })
}

func hashOf(line []byte) uint64 {
	hash := fnv.New64a()
	hash.Write(line)
	return hash.Sum64()
}

// Finish ends the output.
func (c *LineCounter) Finish() LineSet {
	c.endLine()
	return c.set
}
