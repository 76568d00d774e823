package jobs

import (
	"slices"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

// notesBudget is what the notes may take of a summary's first page.
const notesBudget = 7 << 10

// fitNotes keeps every note, and abridges the longest ones as far as the budget demands.
func fitNotes(notes []string) []string {
	sizes := make([]int, len(notes))
	for i, note := range notes {
		sizes[i] = api.Size(note)
	}
	slices.Sort(sizes)
	room := notesBudget
	for i, size := range sizes {
		share := room / (len(sizes) - i)
		if size > share {
			return abridgeEach(notes, share)
		}
		room -= size // what a short note leaves goes to the longer ones
	}
	return notes
}

func abridgeEach(notes []string, limit int) []string {
	abridged := make([]string, len(notes))
	for i, note := range notes {
		abridged[i] = text.Abridge(note, limit)
	}
	return abridged
}
