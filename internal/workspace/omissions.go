package workspace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deputy/deputy/internal/facts"
)

// omissions maps the paths that a snapshot does not hold to why. A folder's path ends in a slash.
type omissions map[string]omission

type omission struct {
	Reason string `json:"reason"`
	Stamp  string `json:"stamp,omitempty"` // a file's size and time, to notice a change
}

// unrecordedPlace returns the file or folder, if any, that keeps a new path out
// of the snapshot. What was ignored or not checked out in the base has no
// earlier content to compare with, and would pass for the agent's creation.
func (r *recording) unrecordedPlace(file string) (place string, why omission) {
	if folder := generatedFolder(file); folder != "" {
		return folder, omission{Reason: facts.Generated}
	}
	if !r.isResult {
		return "", why
	}
	end := 0
	for part := range strings.SplitAfterSeq(file, "/") {
		end += len(part)
		prefix := file[:end]
		_, ignored := slices.BinarySearch(r.Ignored, prefix)
		switch _, isRepo := r.Repos[prefix]; {
		case isRepo: // a submodule in an ignored folder has rules of its own
			place = ""
		case r.Base.Omitted[prefix].Reason == facts.EmptySubmodule:
			return prefix, omission{Reason: facts.EmptySubmodule, Stamp: "filled"}
		case ignored:
			place, why = prefix, omission{Reason: facts.IgnoredAtStart}
		}
	}
	return place, why
}

func (w *Workspace) isLeftover(file string) bool {
	return slices.ContainsFunc(w.Leftovers, func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) })
}

// Omitted lists what the base or result does not hold, what changed first.
func (w *Workspace) Omitted(result Snapshot) []facts.Omission {
	var list []facts.Omission
	for path, before := range w.Base.Omitted {
		after, still := result.Omitted[path]
		changed := after.Stamp != before.Stamp || (!still && before.Reason != facts.EmptySubmodule)
		list = append(list, facts.Omission{Path: path, Reason: before.Reason, Changed: changed})
	}
	for path, after := range result.Omitted {
		if _, known := w.Base.Omitted[path]; !known {
			list = append(list, facts.Omission{Path: path, Reason: after.Reason, Changed: true})
		}
	}
	for _, left := range w.LeftOut {
		_, inBase := w.Base.Omitted[left.Path]
		if _, inResult := result.Omitted[left.Path]; !inBase && !inResult {
			list = append(list, left)
		}
	}
	rank := func(o facts.Omission) int {
		switch {
		case o.Reason == facts.Generated:
			return 2
		case o.Changed:
			return 0
		}
		return 1
	}
	slices.SortFunc(list, func(a, b facts.Omission) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Path, b.Path)) })
	return list
}
