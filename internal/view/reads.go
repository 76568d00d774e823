package view

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/fsutil"
)

// MayHaveRead reports whether a command has read a file of an ignored folder. It is true where nobody can tell.
func (v *View) MayHaveRead(folder string) (read bool) {
	if v.below(filepath.Clean(folder)) != "" || !v.notesReads() {
		return fsutil.Exists(v.inFiles(folder))
	}
	_ = filepath.WalkDir(v.inFiles(folder), func(file string, entry fs.DirEntry, err error) error { // what is gone is not read
		if read = err == nil && entry.Type().IsRegular() && wasRead(file); read {
			return fs.SkipAll
		}
		return nil
	})
	return read
}

// wasRead rests on a copy's having the same time of access as of change.
func wasRead(file string) bool {
	var stat unix.Stat_t
	return unix.Lstat(file, &stat) == nil && stat.Atim != stat.Mtim
}

// notesReads reports whether the file system keeps times of access, which is the owner's choice.
func (v *View) notesReads() bool {
	sample, earlier := filepath.Join(v.folder, "sample"), time.Now().Add(-time.Minute)
	if os.WriteFile(sample, []byte{0}, 0o600) != nil || os.Chtimes(sample, earlier, earlier) != nil {
		return false
	}
	_, err := os.ReadFile(sample)
	return err == nil && wasRead(sample)
}
