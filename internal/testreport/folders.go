package testreport

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// maxFolders bounds the files looked for, for each path.
const maxFolders = 16

var folderChange = lazy.Regexp(`(?:^|[\s;&(])(?:cd|pushd|-C|--prefix|--cwd|--dir) +("[^"$]+"|'[^']+'|[^\s;&|()$"']+)`)

// following returns the site of a command that may change its folder, as in "cd web && npm test".
func (s site) following(command string) site {
	moves := folderChange().FindAllStringSubmatch(command, maxFolders)
	last := s.dir
	for _, move := range moves {
		name := strings.Trim(move[1], `"'`)
		for _, from := range []string{last, s.dir} { // a subshell comes back
			if dir := s.in(from).path(name); !filepath.IsAbs(dir) && s.has(dir) {
				last = filepath.Join(s.roots[0], dir)
				s.folders = append(s.folders, last)
				break
			}
		}
	}
	if len(moves) == 1 && strings.HasPrefix(command, "cd ") { // all of it runs there
		return s.in(last)
	}
	slices.Sort(s.folders)
	s.folders = slices.Compact(s.folders)
	return s
}

// search returns a relative path as seen from the only one of the command's folders that has it.
func (s site) search(printed string) (path string, ok bool) {
	for _, dir := range s.folders {
		if other := s.in(dir).path(printed); s.has(other) && other != path {
			if path != "" {
				return "", false
			}
			path = other
		}
	}
	return path, path != ""
}
