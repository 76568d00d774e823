package sandbox

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
)

type access int

const (
	hidden access = iota
	readable
	writable
)

// rule gives a path, which has no link in it, and all below it an access.
type rule struct {
	path   string
	access access
	source string // what is shown there: the path itself, unless it has a stand-in
	// overlay is set if source is one. The real files are then in sight, but not written.
	overlay *Overlay
}

func (r rule) standsIn() bool { return r.source != r.path }

// covers reports whether the real files below the rule are out of reach.
func (r rule) covers() bool { return r.access == hidden || r.standsIn() }

// layout is a policy as it applies to the files that are there now.
type layout struct {
	rules map[string]rule
	// links lead to something open, from a hidden folder.
	links []string
	// refused were to be open, but are reached through a link in an open folder.
	refused []string
}

func (p *Policy) layOut() layout {
	l := layout{rules: map[string]rule{}}
	for _, path := range p.Hidden {
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && path == filepath.Clean(path) { // as most are; follow would find that more slowly
			continue
		}
		if resolved, _, exists := follow(path); exists && filepath.IsAbs(path) {
			l.set(resolved, hidden)
		}
	}
	var open []string
	for _, path := range p.Writable {
		open = append(open, fsutil.RealPath(path))
	}
	l.grant(p.Readable, readable, open)
	l.grant(p.Writable, writable, open)
	for _, r := range p.placed {
		l.rules[r.path] = r
	}
	protected := slices.Clip(p.Protected)
	for _, s := range p.standIns {
		switch resolved, links, exists := follow(s.path); {
		case exists && s.access == writable && anyWithin(open, links):
			l.refused, protected = append(l.refused, s.path), append(protected, resolved)
		case exists:
			l.rules[resolved] = rule{path: resolved, access: s.access, source: s.source}
		}
	}
	for _, path := range protected {
		if resolved, _, _ := follow(path); filepath.IsAbs(path) && l.at(resolved).access == writable && !l.at(resolved).covers() {
			l.set(resolved, readable)
		}
	}
	l.prune()
	l.pin()
	l.links = slices.DeleteFunc(l.links, func(link string) bool { return l.at(link).access != hidden })
	l.links = slices.Compact(slices.Sorted(slices.Values(l.links)))
	return l
}

func (l *layout) set(path string, a access) {
	l.rules[path] = rule{path: path, access: a, source: path}
}

// grant opens paths, but none through a link in an open folder: an earlier command could have aimed that anywhere.
func (l *layout) grant(paths []string, a access, open []string) {
	for _, path := range paths {
		switch resolved, links, exists := follow(path); {
		case !exists || !filepath.IsAbs(path):
		case anyWithin(open, links):
			l.refused = append(l.refused, path)
		default:
			l.set(resolved, a)
			l.links = append(l.links, links...)
		}
	}
}

func anyWithin(folders, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return fsutil.Within(folder, path) })
	})
}

// at returns the rule that decides about a path.
func (l *layout) at(path string) rule {
	for ; path != "/"; path = filepath.Dir(path) {
		if r, found := l.rules[path]; found {
			return r
		}
	}
	return cmp.Or(l.rules["/"], rule{path: "/", access: readable, source: "/"})
}

// prune drops the rules that change nothing, since each costs a mount.
func (l *layout) prune() {
	for _, r := range l.sorted() {
		switch around := l.at(filepath.Dir(r.path)); {
		case r.standsIn(), r.path == "/":
		case r.access == hidden && around.covers() && around.overlay == nil, r.access == around.access && !around.covers():
			delete(l.rules, r.path)
		}
	}
}

// pin makes a rule, and so a mount that cannot be renamed, of each folder between an open one and
// a closed path in it. Otherwise a command could move that folder aside and make the path anew.
func (l *layout) pin() {
	for _, r := range l.sorted() {
		around := l.at(filepath.Dir(r.path))
		for dir := filepath.Dir(r.path); around.access == writable && !around.covers() && dir != around.path; dir = filepath.Dir(dir) {
			l.set(dir, writable)
		}
	}
}

// sorted returns the rules with each folder before what is in it.
func (l *layout) sorted() []rule {
	return slices.SortedFunc(maps.Values(l.rules), func(a, b rule) int { return cmp.Compare(a.path, b.path) })
}

// follow resolves a path as far as it exists, and returns the links on the way.
func follow(path string) (resolved string, links []string, exists bool) {
	const maxLinks = 40
	resolved = "/"
	for rest := strings.Split(path, "/"); len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		if err != nil || len(links) > maxLinks {
			return filepath.Join(next, filepath.Join(rest...)), links, false
		}
		if info.Mode()&os.ModeSymlink == 0 {
			resolved = next
			continue
		}
		target, _ := os.Readlink(next) // if it has just gone, the path ends up missing
		if links, rest = append(links, next), append(strings.Split(target, "/"), rest...); filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, links, true
}
