package workspace

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
)

// Generated folders hold what tools install or cache. They ignore themselves,
// or are ignored nearly everywhere, so a project often has no rule for them.
// They are known by name, or by a file in them.
var (
	generatedNames   = []string{"node_modules", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", "htmlcov"}
	generatedMarkers = []string{"CACHEDIR.TAG", "pyvenv.cfg"}
)

// generatedFolder returns the outermost generated folder around a file, or "".
// Those in judged are taken to be generated or not as it says.
func generatedFolder(file string, judged map[string]bool) string {
	for dir := range fsutil.FoldersAround(file) {
		if generated, known := judged[dir]; generated || (!known && slices.Contains(generatedNames, path.Base(dir))) {
			return dir
		}
	}
	return ""
}

// sieve catches the new paths that a snapshot lists but does not hold.
type sieve struct {
	*Workspace
	isResult  bool
	generated map[string]bool
	added     map[string]bool // what the agent's git tracks
	moved     map[identity]bool
}

// identity follows a file through a rename of its folder. The name is part of
// it because inodes are reused.
type identity struct {
	name  string
	inode uint64
}

// newSieve prepares for a listing. A folder with known files, those tracked or in the base, is source.
func (w *Workspace) newSieve(found listing, known []string, isResult bool) *sieve {
	s := &sieve{Workspace: w, isResult: isResult, generated: map[string]bool{}, added: map[string]bool{}, moved: map[identity]bool{}}
	for _, file := range found.files {
		if dir, name := path.Split(file); slices.Contains(generatedMarkers, name) {
			s.generated[dir] = true
		}
	}
	for dir := range foldersOf(known) {
		s.generated[dir] = false
	}
	if isResult {
		for _, file := range found.tracked {
			s.added[file] = true
		}
		for place, inode := range w.Ignored {
			s.moved[identity{path.Base(place), inode}] = true
		}
	}
	return s
}

// catch returns the file or folder, if any, that keeps a path out. What was
// there but unrecorded in the base has no earlier content to compare with,
// and would pass for the agent's creation.
func (s *sieve) catch(file string) (place string, why omission) {
	if dir := generatedFolder(file, s.generated); dir != "" && (!s.added[file] || s.Base.Omitted[dir].Reason != "") {
		return dir, omission{Reason: facts.Generated}
	}
	if !s.isResult {
		return "", why
	}
	for _, place := range append(slices.Collect(fsutil.FoldersAround(file)), file) {
		if s.Base.Omitted[place].Reason == facts.EmptySubmodule {
			return place, omission{Reason: facts.EmptySubmodule, Stamp: "filled"}
		}
		if _, ignored := s.Ignored[place]; ignored || (len(s.moved) > 0 && s.moved[identity{path.Base(place), s.inode(place)}]) {
			return place, omission{Reason: facts.IgnoredAtStart}
		}
	}
	return "", why
}

func (w *Workspace) isLeftover(file string) bool {
	return slices.ContainsFunc(w.Leftovers, func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) })
}

// identify maps a listing's ignored places to their inodes. An ignored folder
// with tracked files is worked in, so its entries are taken one by one.
func (w *Workspace) identify(found listing) map[string]uint64 {
	inodes, workedIn := map[string]uint64{}, foldersOf(found.tracked)
	for pending := found.ignored; len(pending) > 0; pending = pending[1:] {
		place := pending[0]
		if _, isRepo := w.Repos[place]; isRepo {
			continue
		}
		if !workedIn[place] {
			inodes[place] = w.inode(place)
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(w.Root, place)) // what cannot be read cannot be recorded later either
		for _, entry := range entries {
			if name := place + entry.Name(); entry.IsDir() {
				pending = append(pending, name+"/")
			} else {
				pending = append(pending, name)
			}
		}
	}
	return inodes
}

func (w *Workspace) inode(place string) uint64 {
	var stat syscall.Stat_t
	_ = syscall.Lstat(filepath.Join(w.Root, place), &stat) // 0 if it is gone
	return stat.Ino
}

func foldersOf(files []string) map[string]bool {
	folders := map[string]bool{}
	for _, file := range files {
		for dir := range fsutil.FoldersAround(file) {
			folders[dir] = true
		}
	}
	return folders
}
