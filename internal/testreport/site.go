package testreport

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

// site is where a program ran, and the ledger for what it said.
type site struct {
	*ledger
	roots   []string // the top of the repository: without links, and then by its other paths
	dir     string
	folders []string // others that the command goes to
}

func newSite(root, dir string) site {
	s := site{ledger: &ledger{}, roots: []string{filepath.Clean(root)}, dir: dir}
	if resolved, err := filepath.EvalSymlinks(root); err == nil && resolved != s.roots[0] {
		s.roots = []string{resolved, s.roots[0]}
	}
	return s
}

func (s site) in(dir string) site {
	s.dir, s.folders = dir, nil
	return s
}

// path makes a printed path start at the top of the repository. One outside it comes back absolute.
func (s site) path(printed string) string {
	path := strings.TrimPrefix(printed, "file://")
	if filepath.IsAbs(path) {
		path, _ = s.cutRoot(filepath.Clean(path))
		return path
	}
	here, _ := s.cutRoot(filepath.Join(s.dir, path))
	if len(s.folders) > 0 && !s.has(here) {
		if other, ok := s.search(path); ok {
			return other
		}
	}
	return here
}

func (s site) cutRoot(path string) (string, bool) {
	for _, root := range s.roots {
		if path == root {
			return ".", true
		}
		if rest, ok := strings.CutPrefix(path, root+"/"); ok {
			return rest, true
		}
	}
	return path, false
}

// owns reports whether a printed path is the project's own, and not a library's.
func (s site) owns(printed string) bool {
	path := s.path(printed)
	return !filepath.IsAbs(path) && !strings.HasPrefix(printed, "node:") &&
		!strings.Contains(path, "node_modules/") && !strings.Contains(path, "site-packages/")
}

// has reports whether a path from the top of the repository exists.
func (s site) has(path string) bool {
	_, err := os.Lstat(filepath.Join(s.roots[0], path))
	return err == nil
}

// scrub makes a text plain, and the same in any checkout.
func (s site) scrub(printed string) string {
	if !isPlainASCII(printed) {
		printed = text.Plain(printed)
	}
	for _, root := range s.roots {
		if strings.Contains(printed, root) {
			printed = strings.ReplaceAll(printed, "file://"+root+"/", "")
			printed = strings.ReplaceAll(printed, root+"/", "")
		}
	}
	return printed
}

// message prepares a text for the report. It is empty once the ledger is full.
func (s site) message(printed string) string {
	message := text.Abridge(strings.TrimSpace(s.scrub(printed)), maxMessage)
	if !s.spend(len(message)) {
		return ""
	}
	return strings.Clone(message)
}
