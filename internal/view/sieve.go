package view

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/secretfile"
	"github.com/deputy/deputy/internal/workspace"
)

// secretFolders are secret when they are ignored. Elsewhere they are names of source code.
var secretFolders = []string{"secrets", "credentials"}

// maxKeyFile is the size up to which a file is searched for a private key.
const maxKeyFile = 32 << 10

// sieve decides which of the user's ignored files a view does not get.
type sieve struct {
	view *View
	// owners are the places that the copy setting names, and included the files that the workspace.IncludeFile does.
	owners, included map[string]bool
	agents           *Traces
	// trusted are the folders in which nothing is taken for a secret: packages come with test keys.
	trusted []string
}

func (v *View) newSieve(agents *Traces) (sieve, error) {
	owners, err := v.copyMatches()
	return sieve{view: v, owners: owners, included: map[string]bool{}, agents: agents}, err
}

// leavesOut is the filter for copying from the user's folder. It notes the secrets that it meets.
func (s *sieve) leavesOut(file string, info fs.FileInfo) bool {
	v := s.view
	place, atHome := strings.CutPrefix(file, v.w.Source+"/")
	switch name := info.Name(); {
	case !atHome:
		return name == ".git" && !info.IsDir()
	case name == ".git" && !info.IsDir(): // it would lead git back to the user's repository
		return true
	case s.agents.wrote(place, info):
		return true
	case v.isHidden(file) && !s.owners[place]:
		return true
	case among(s.owners, place), s.included[place]:
		return false
	case slices.ContainsFunc(s.trusted, func(folder string) bool { return fsutil.Within(folder, file) }):
		return false
	case info.IsDir() && workspace.HoldsDependencies(file):
		s.trusted = append(s.trusted, file)
		return false
	case name == "__pycache__": // there may be hundreds, and Python writes them anew
		return true
	case info.IsDir() && v.Moved() && fsutil.Exists(filepath.Join(file, "CMakeCache.txt")): // it would build the user's files
		return true
	case isSecret(file, place, info):
		v.Secrets = append(v.Secrets, place)
		return true
	}
	return false
}

func isSecret(file, place string, info fs.FileInfo) bool {
	if secretfile.Named(place) || slices.Contains(secretFolders, info.Name()) {
		return true
	}
	// Keys are saved under many names, but not every file of a large folder can be read.
	suspect := path.Ext(place) == ".pem" || !strings.Contains(place, "/")
	if !suspect || !info.Mode().IsRegular() || info.Size() > maxKeyFile {
		return false
	}
	content, _ := os.ReadFile(file) // then it cannot be copied either
	return secretfile.HoldsKey(content)
}

// leftOutIn returns what leavesOut would keep from a copy of a folder.
func (s *sieve) leftOutIn(folder string) (paths []string) {
	v := s.view
	paths = s.agents.writtenIn(folder)
	for _, hidden := range v.hidden {
		if fsutil.Within(folder, hidden) {
			paths = append(paths, hidden)
		}
	}
	// What cannot be read is closed to a command too.
	_ = filepath.WalkDir(folder, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && (entry.Name() == ".git" || hasOnlyProducts(file)) {
			return fs.SkipDir
		}
		name := entry.Name()
		if !secretfile.Named(filepath.Join(filepath.Base(filepath.Dir(file)), name), secretFolders...) && name != ".git" && path.Ext(name) != ".pem" {
			return nil // which spares most files a system call
		}
		if info, err := entry.Info(); err == nil && s.leavesOut(file, info) {
			if paths = append(paths, file); entry.IsDir() {
				return fs.SkipDir
			}
		}
		return nil
	})
	return paths
}
