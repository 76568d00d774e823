package workspace

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
)

type change struct {
	round.Change
	sections int // two when a file became a link, which git shows as a deletion and an addition
}

// Diff writes the patch between two snapshots, in the form that "git apply" takes.
func (w *Workspace) Diff(ctx context.Context, from, to string, patch io.Writer) (facts.Changes, []round.Change, error) {
	total := facts.Changes{BaseTree: from, Tree: to}
	if to == from {
		return total, nil, nil
	}
	g := w.Trees()
	renames := "--find-renames"
	list := func() ([]string, error) {
		return g.List(ctx, "diff-tree", "-r", renames, "-z", "--raw", "--numstat", from, to)
	}
	records, err := list()
	// git apply does not see that a renamed link is gone, and refuses a folder in its place.
	if slices.ContainsFunc(records, func(r string) bool { return strings.HasPrefix(r, ":120000 ") && strings.Contains(r, " R") }) {
		renames = "--no-renames"
		records, err = list()
	}
	if err != nil {
		return total, nil, err
	}
	sections := &sectionFinder{}
	if _, err := g.Stream(ctx, nil, io.MultiWriter(patch, sections), "diff-tree", "-r", renames, "--patch", "--binary", from, to); err != nil {
		return total, nil, err
	}
	var changes []round.Change
	starts := slices.Concat(sections.starts, []int64{sections.offset})
	for _, c := range parseChanges(records) {
		if len(starts) <= c.sections {
			return total, nil, fmt.Errorf("git's patch has no part for %s", c.Path)
		}
		c.Start, c.End, starts = starts[0], starts[c.sections], starts[c.sections:]
		changes = append(changes, c.Change)
		total.FilesChanged++
		total.Insertions += c.Insertions
		total.Deletions += c.Deletions
	}
	return total, changes, nil
}

// Differences returns the paths at which two trees differ, sorted.
func (w *Workspace) Differences(ctx context.Context, from, to string) ([]string, error) {
	if from == to {
		return nil, nil
	}
	return w.Trees().List(ctx, "diff-tree", "-r", "-z", "--name-only", from, to)
}

// parseChanges reads "diff-tree -z --raw --numstat": first the raw records of
// all files, then their counts in the same order.
func parseChanges(records []string) []change {
	next := func() (record string) {
		if len(records) > 0 {
			record, records = records[0], records[1:]
		}
		return record
	}
	var changes []change
	for len(records) > 0 && strings.HasPrefix(records[0], ":") {
		raw := next()
		c := change{sections: 1}
		c.Status, c.Path = "modified", next()
		switch strings.TrimRight(raw[strings.LastIndexByte(raw, ' ')+1:], "0123456789") {
		case "A":
			c.Status = "added"
		case "D":
			c.Status = "deleted"
		case "R":
			c.Status, c.OldPath = "renamed", c.Path
			c.Path = next()
		case "T":
			c.sections = 2
		}
		changes = append(changes, c)
	}
	for i := range changes {
		c := &changes[i]
		added, rest, _ := strings.Cut(next(), "\t")
		deleted, _, _ := strings.Cut(rest, "\t")
		c.Binary = added == "-"
		c.Insertions, _ = strconv.Atoi(added) // a binary file counts as 0
		c.Deletions, _ = strconv.Atoi(deleted)
		if c.OldPath != "" {
			next()
			next()
		}
	}
	return changes
}

// sectionFinder notes where each file's header starts in a patch. Lines of
// content cannot be mistaken for one, since they start with a space, + or -.
type sectionFinder struct {
	starts    []int64
	offset    int64
	lineStart int64
	line      []byte // the first bytes of the current line
}

func (f *sectionFinder) Write(p []byte) (int, error) {
	const header = "diff --git "
	for part := range bytes.Lines(p) {
		f.line = append(f.line, part[:min(len(part), len(header)-len(f.line))]...)
		f.offset += int64(len(part))
		if part[len(part)-1] == '\n' {
			if string(f.line) == header {
				f.starts = append(f.starts, f.lineStart)
			}
			f.line, f.lineStart = f.line[:0], f.offset
		}
	}
	return len(p), nil
}
