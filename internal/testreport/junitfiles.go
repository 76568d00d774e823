package testreport

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deputy/deputy/internal/text"
)

// junitReports finds the JUnit reports that a command writes.
type junitReports struct {
	dir    string
	globs  []string
	before map[string]os.FileInfo
}

func watchJUnit(dir string, globs []string) (junitReports, error) {
	for _, glob := range globs {
		if !doublestar.ValidatePattern(glob) {
			return junitReports{}, fmt.Errorf("the JUnit path %s is not a valid glob", text.Quote(glob))
		}
	}
	j := junitReports{dir: dir, globs: globs}
	j.before = j.find()
	return j, nil
}

func (j junitReports) find() map[string]os.FileInfo {
	found := map[string]os.FileInfo{}
	for _, glob := range j.globs {
		base, rest := doublestar.SplitPattern(filepath.Clean(glob))
		if !filepath.IsAbs(base) {
			base = filepath.Join(j.dir, base)
		}
		names, _ := doublestar.Glob(os.DirFS(base), rest, doublestar.WithNoFollow()) // fails only for a bad glob
		for _, name := range names {
			path := filepath.Join(base, name)
			if info, err := os.Lstat(path); err == nil && !info.IsDir() {
				found[path] = info
			}
		}
	}
	return found
}

// read returns a run for each report that is new or was written again.
func (j junitReports) read(s site) (runs []*run, err error) {
	now := j.find()
	for _, path := range slices.Sorted(maps.Keys(now)) {
		was, is := j.before[path], now[path]
		if was != nil && os.SameFile(was, is) && was.Size() == is.Size() && was.ModTime().Equal(is.ModTime()) {
			continue
		}
		if r, failure := readJUnitFile(s, path); failure == nil {
			runs = append(runs, r)
		} else if err == nil {
			err = fmt.Errorf("the JUnit report %s is unreadable: %w", s.path(path), failure)
		}
	}
	return runs, err
}

func readJUnitFile(s site, path string) (*run, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return parseJUnit(s, io.LimitReader(file, maxReportSize))
}
