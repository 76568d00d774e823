package flags

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// moves holds the new paths of renamed files and folders.
type moves map[string]string

// findMoves counts a folder as moved only if the runners show that no test stayed behind in it.
func (c *change) findMoves() moves {
	measured := slices.ContainsFunc(c.Checks, func(check Check) bool { return check.Base != nil && ran(check.Base) > 0 })
	fewer := slices.ContainsFunc(c.Checks, func(check Check) bool {
		return check.Base != nil && (check.Result == nil || ran(check.Result) < ran(check.Base))
	})
	m := moves{}
	for _, file := range c.Files {
		if file.OldPath == "" {
			continue
		}
		from, to := file.OldPath, file.Path
		m[from] = to
		for measured && !fewer && path.Base(from) == path.Base(to) && path.Dir(from) != "." {
			from, to = path.Dir(from), path.Dir(to)
			m[from] = to
		}
	}
	return m
}

// follow rewrites a path or glob, as written in a folder, to where its files went.
func (m moves) follow(dir, word string) string {
	rest := strings.TrimPrefix(word, "./")
	for end := len(rest); end > 0; end = strings.LastIndexByte(rest[:end], '/') {
		if to, moved := m[path.Join(dir, rest[:end])]; moved && rest[end-1] != '/' {
			if to, err := filepath.Rel(dir, to); err == nil {
				return word[:len(word)-len(rest)] + to + rest[end:]
			}
		}
	}
	return word
}
