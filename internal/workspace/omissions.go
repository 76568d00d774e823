package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"slices"

	"github.com/deputy/deputy/internal/facts"
)

// omissions maps the paths that a snapshot does not hold to why. A folder's path ends in a slash.
type omissions map[string]omission

type omission struct {
	Reason string `json:"reason"`
	Stamp  string `json:"stamp,omitempty"` // a file's size and time, to notice a change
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

// Unrecorded names something that a checkout has gained and that no snapshot
// holds, or returns "". With byProducts, commits and ignored files count too.
func (w *Workspace) Unrecorded(now Snapshot, byProducts bool) string {
	for _, o := range w.Omitted(now) {
		if o.Changed && o.Reason != facts.Generated {
			return o.Path
		}
	}
	if !byProducts {
		return ""
	}
	// A checkout borrows the project's objects, so any of its own come from a commit or a stash.
	if own, _ := fs.Glob(os.DirFS(w.Root), ".git/objects/[0-9a-f][0-9a-f]/*"); len(own) > 0 {
		return "its commits or stash"
	}
	for _, place := range now.ignored {
		if _, before := w.Ignored[place]; !before && generatedFolder(place, nil) == "" {
			return "the ignored " + place
		}
	}
	return ""
}
