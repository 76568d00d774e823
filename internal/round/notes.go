package round

import (
	"slices"
	"strconv"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

const (
	// MaxNote is the length of a note.
	MaxNote = 600
	// maxNotes is far more than a round has to say, unless something repeats itself.
	maxNotes = 24
	// furtherNotes and a count stand after the last note that is kept. The count is
	// in the list, so that it goes wherever the list is copied.
	furtherNotes = "Further notes, left out here: "
)

// Note adds to Notes.
func (s *Status) Note(note string) { s.Notes = withNote(s.Notes, note) }

// Caveat adds to Caveats.
func (s *Status) Caveat(note string) { s.Caveats = withNote(s.Caveats, note) }

func withNote(notes []string, note string) []string {
	note = text.Line(note, MaxNote)
	if slices.Contains(notes, note) {
		return notes
	}
	if len(notes) < maxNotes {
		return append(notes, note)
	}
	further := 0
	if len(notes) > maxNotes {
		further, _ = strconv.Atoi(strings.TrimPrefix(notes[maxNotes], furtherNotes)) // it was written below
	}
	return append(notes[:maxNotes:maxNotes], furtherNotes+strconv.Itoa(further+1))
}
