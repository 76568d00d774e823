package jobs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/home"
	"github.com/deputy/deputy/internal/round"
	tk "github.com/deputy/deputy/internal/testkit"
)

// notesShown returns the notes on the first page of a summary whose other parts are as long as they get.
func notesShown(t *testing.T, status round.Status) []string {
	s := &Service{home: home.At(t.TempDir())}
	run := Run{ID: "run", Round: 1}
	run.Reason = strings.Repeat("r", 2<<10)
	run.Verdict = &facts.Verdict{Notes: strings.Repeat("v", maxNotesShown)}
	tk.Check(t, s.stepDir(run).Create())
	tk.Check(t, s.stepDir(run).WriteStatus(status))

	page := api.Evidence{Round: 1}
	tk.Check(t, s.summarize(&page, run, &run.work, "", nil))
	tk.Equal(t, "it fits", api.Size(page)+summaryReserve <= api.MaxReply, true)
	return page.Notes
}

func TestADozenNotesAreShownWhole(t *testing.T) {
	var status round.Status
	var want []string
	for i := range 12 {
		note := fmt.Sprint(i, strings.Repeat(" word", 100))
		status.Note(note)
		status.Note(note)
		want = append(want, note)
	}
	tk.Equal(t, "the notes", notesShown(t, status), want)
}

func TestAFloodOfNotesIsAbridgedAndCounted(t *testing.T) {
	var status round.Status
	status.Note("A short one.")
	for i := range 99 {
		status.Note(fmt.Sprintf("note %d %s the end", i, strings.Repeat("<中", 60)))
		status.Caveat(fmt.Sprintf("caveat %d %s the end", i, strings.Repeat("<中", 60)))
	}
	notes := notesShown(t, status)
	tk.Equal(t, "how many are shown", len(notes), 50)
	tk.Equal(t, "the short one", notes[0], "A short one.")
	tk.Contains(t, notes[23], "note 22 ", "the end")
	tk.Equal(t, "the count of the other notes", notes[24], "Further notes, left out here: 76")
	tk.Equal(t, "the count of the other caveats", notes[49], "Further notes, left out here: 75")
}
