package files

import (
	"cmp"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

// selection is the files that a glob names.
type selection struct {
	base    string // a file, or the folder that holds them all; it has no link in it
	glob    string // for the path from base
	negated bool
}

// selectFiles reads a glob as people mean it: a path that exists stands for
// itself and all below it, and a glob without a slash is for names at any depth.
func (t *Tree) selectFiles(given string) (selection, error) {
	glob, negated := strings.CutPrefix(cmp.Or(strings.TrimSpace(given), "."), "!")
	anyDepth := !strings.Contains(strings.TrimSuffix(glob, "/"), "/")
	name, err := t.clean(glob)
	if err != nil {
		return selection{}, err
	}
	s := selection{base: ".", glob: name, negated: negated}
	switch _, info, err := t.Stat(name); {
	case !negated && isForbidden(err) && !strings.ContainsAny(name, "*?"):
		return s, err
	case !negated && info != nil && (info.IsDir() || !anyDepth):
		s.base, s.glob = name, "**"
	case !doublestar.ValidatePattern(name):
		return s, api.Errorf(api.InvalidArgument, `glob %s has a [ or { that is not closed; write it like src/**/*.{ts,tsx}, with \ before a bracket that is part of a name`, text.Quote(given))
	case strings.HasSuffix(glob, "/") || !strings.ContainsAny(name, "*?"):
		s.glob += "/**" // which matches a file of that name too
	}
	if anyDepth {
		s.glob = "**/" + s.glob
	}
	for !negated { // take the folders that exist off the front, even those named like app/[id]
		first, rest, more := strings.Cut(s.glob, "/")
		if _, info, _ := t.Stat(path.Join(s.base, first)); !more || info == nil || !info.IsDir() {
			break
		}
		s.base, s.glob = path.Join(s.base, first), rest
	}
	p, err := t.follow(s.base)
	if err != nil {
		return s, err
	}
	p.close()
	s.base = p.path
	return s, nil
}

func (s selection) has(file string) bool {
	if s.base != "." {
		file = strings.TrimPrefix(file, s.base+"/")
	}
	return doublestar.MatchUnvalidated(s.glob, file) != s.negated
}
