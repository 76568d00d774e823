package view

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/layer"
	"github.com/deputy/deputy/internal/sandbox"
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
	// clones are the places of the git folders that it has let through.
	clones []string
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
	case name == ".git":
		s.clones = append(s.clones, place)
		return false
	case slices.ContainsFunc(s.trusted, func(folder string) bool { return fsutil.Within(folder, file) }):
		return false
	case info.IsDir() && workspace.HoldsDependencies(file):
		s.trusted = append(s.trusted, file)
		return false
	case name == "__pycache__": // there may be hundreds, and Python writes them anew
		return true
	case info.IsDir() && v.Moved() && fsutil.Exists(filepath.Join(file, "CMakeCache.txt")): // it would build the user's files
		v.Unmovable = append(v.Unmovable, place)
		return true
	case v.isSecret(place, info):
		v.Secrets = append(v.Secrets, place)
		return true
	}
	return false
}

func (v *View) isSecret(place string, info fs.FileInfo) bool {
	if secretfile.Named(place) {
		return true
	}
	if slices.Contains(secretFolders, info.Name()) { // where it is built, it mirrors source code
		return workspace.ProductFolder(place) == ""
	}
	// Keys are saved under many names, but not every file of a large folder can be read.
	dir, _ := path.Split(place)
	suspect := path.Ext(place) == ".pem" || dir == "" || dir == v.w.Subdir()
	if !suspect || !info.Mode().IsRegular() || info.Size() > maxKeyFile {
		return false
	}
	content, _ := os.ReadFile(filepath.Join(v.w.Source, place)) // then it cannot be copied either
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
		if err != nil || entry.IsDir() && workspace.HoldsDependencies(file) {
			return fs.SkipDir
		}
		name := entry.Name()
		if !secretfile.Named(filepath.Join(filepath.Base(filepath.Dir(file)), name), secretFolders...) && name != ".git" && path.Ext(name) != ".pem" {
			return nil // which spares most files a system call
		}
		info, err := entry.Info()
		leftOut := err == nil && s.leavesOut(file, info)
		if leftOut {
			paths = append(paths, file)
		}
		if entry.IsDir() && (leftOut || name == ".git") {
			return fs.SkipDir
		}
		return nil
	})
	return paths
}

// mask hides in a layered folder what a copy would leave out.
func (s *sieve) mask(place string) (err error) {
	own, below := s.view.inFiles(place), s.view.Layers[place]
	for _, file := range s.leftOutIn(below) {
		if inner := strings.TrimPrefix(file, below+"/"); !fsutil.BehindLink(own, inner) {
			err = errors.Join(err, layer.Mask(filepath.Join(own, inner)))
		}
	}
	return err
}

// scrubClones takes the credentials out of the settings of the ignored repositories that the view has got.
func (s *sieve) scrubClones() (err error) {
	v := s.view
	for _, place := range s.clones {
		config := path.Join(place, "config")
		scrubbed, had := sandbox.WithoutGitCredentials(filepath.Join(v.w.Source, config))
		if had && (v.below(config) != "" || fsutil.Exists(v.inFiles(config))) && !fsutil.BehindLink(v.w.Root, config) {
			err = errors.Join(err, os.MkdirAll(v.inFiles(place), 0o755), fsutil.Write(v.inFiles(config), scrubbed))
		}
	}
	return err
}
