package project

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/files"
	"github.com/deputy/deputy/internal/text"
)

// reader reads a project's files, and turns what is wrong with one into a note.
type reader struct {
	*files.Tree
	notes []string
}

// withReader returns what read finds below root, and its notes. A root that cannot be opened is a note too.
func withReader[T any](root files.Root, read func(*reader) []T) (found []T, notes []string) {
	tree, err := root.Open()
	if err != nil {
		return nil, []string{api.AsError(err).Message}
	}
	defer tree.Close()
	r := &reader{Tree: tree}
	found = read(r)
	return found, r.notes
}

// text returns the start of a file, or false if there is none to use.
func (r *reader) text(name string, limit int) (files.Text, bool) {
	file, err := r.Text(name, limit)
	r.skipped(name, err)
	return file, err == nil
}

// skipped notes why a file was not read, unless there is no error or no such file.
func (r *reader) skipped(name string, err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.note("%s was skipped: %s.", text.Abridge(name, 150), api.AsError(err).Message)
	}
}

func (r *reader) note(format string, args ...any) {
	if note := text.Line(fmt.Sprintf(format, args...), 500); !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

func (r *reader) briefNotes() []string {
	notes := fit(r.notes, 1500)
	if left := len(r.notes) - len(notes); left > 0 {
		notes = append(notes, "Left out: "+text.Count(left, "more note")+".")
	}
	return notes
}
