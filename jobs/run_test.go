package jobs

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestARunOnlyMovesForward(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := Run{Summary: facts.Summary{State: facts.Queued}}
		for range 8 {
			before, reported := run, facts.Summary{State: rapid.SampledFrom(facts.States[1:]).Draw(t, "reported")}
			changed := rapid.SampledFrom([]func(*Run) bool{
				(*Run).leaveQueue,
				func(r *Run) bool { return r.requestCancel("asked") },
				func(r *Run) bool { return r.advance(reported) },
			}).Draw(t, "step")(&run)

			if !changed || before.State.Done() {
				tk.Equal(t, "the run", run, before)
			}
			tk.Equal(t, "the revision grew", run.Revision > before.Revision, run.State != before.State)
			if slices.Index(facts.States, run.State) < slices.Index(facts.States, before.State) {
				t.Fatalf("went back from %s to %s", before.State, run.State)
			}
		}
	})
}

func TestARunWaitingForItsFolderKeepsItsTurnForIt(t *testing.T) {
	var q queue
	for seq, folder := range []string{"/repo/a", "/repo", "/repo/b", "/repository", ""} {
		q.add(&ticket{id: folder, seq: uint64(seq), occupies: folder})
	}
	admit := func() (started []string) {
		q.admit(10, func(t *ticket) { started = append(started, t.id) })
		return started
	}
	tk.Equal(t, "at first", admit(), []string{"/repo/a", "/repository", ""})
	q.remove("/repo/a")
	tk.Equal(t, "next", admit(), []string{"/repo"})
	q.remove("/repo")
	tk.Equal(t, "last", admit(), []string{"/repo/b"})
}
