package sandbox

import (
	"slices"

	"github.com/deputy/deputy/internal/fsutil"
)

// Surprises are where a policy does what its owner may not expect.
type Surprises struct {
	// Missing were asked for, and are not there.
	Missing []string
	// Unopened were asked for, but are reached through a link that a command could change.
	Unopened []string
	// Programs are in a writable checkout, but read-only because they are on PATH.
	Programs []string
	// Covered are in a writable checkout, but hidden or replaced.
	Covered []string
}

// Surprises looks at the files that are there now.
func (p *Policy) Surprises() (s Surprises) {
	l := p.layOut()
	s.Missing = slices.DeleteFunc(slices.Clone(p.opened), fsutil.Exists)
	for _, path := range l.refused {
		if slices.Contains(p.opened, path) || slices.ContainsFunc(p.standIns, func(in standIn) bool { return in.path == path }) {
			s.Unopened = append(s.Unopened, path)
		}
	}
	if !slices.Contains(p.Writable, p.root) {
		return s
	}
	for _, path := range p.programs {
		if resolved := fsutil.RealPath(path); fsutil.Within(p.root, resolved) && l.at(resolved).access == readable {
			s.Programs = append(s.Programs, resolved)
		}
	}
	for _, r := range l.sorted() {
		if r.covers() && r.overlay == nil && fsutil.Within(p.root, r.path) {
			s.Covered = append(s.Covered, r.path)
		}
	}
	return s
}
