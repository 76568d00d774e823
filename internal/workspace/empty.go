package workspace

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/fsutil"
)

// findEmptyFolders returns those of the user's that git passes over, the outer ones first. A command may need one to write to.
func (w *Workspace) findEmptyFolders(found listing) (empty []string) {
	listed := foldersOf(slices.Concat(found.files, found.tracked, found.ignored, found.hiddenRules, found.unreadable))
	listed[""] = true
	closed := map[string]bool{}
	for _, place := range slices.Concat(found.ignored, found.unreadable) {
		closed[place] = true
	}
	var visit func(folder string)
	visit = func(folder string) {
		entries, _ := os.ReadDir(filepath.Join(w.Source, folder)) // the user has just removed it
		if !listed[folder] {
			if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !entry.IsDir() }) || !w.predatesOrigin(folder) {
				return
			}
			empty = append(empty, folder)
		}
		for _, entry := range entries {
			if inner := folder + entry.Name() + "/"; entry.IsDir() && entry.Name() != ".git" && !closed[inner] {
				visit(inner)
			}
		}
	}
	visit("")
	return empty
}

// predatesOrigin tells a folder of the user's from one that an agent has made or emptied in place.
func (w *Workspace) predatesOrigin(folder string) bool {
	var stat unix.Stat_t
	return unix.Lstat(filepath.Join(w.Source, folder), &stat) == nil && time.Unix(stat.Ctim.Unix()).Before(w.OriginAt)
}

func (w *Workspace) makeEmptyFolders(folders []string) {
	for _, folder := range folders {
		if !fsutil.BehindLink(w.Root, filepath.Clean(folder)) {
			_ = os.Mkdir(filepath.Join(w.Root, folder), 0o755) // unless the tree has a file there, or has lost the folder around it
		}
	}
}
