package jobs

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestTheLifeOfARun(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := Run{Round: 1, MaxRounds: 3, AutoFix: rapid.Bool().Draw(t, "auto_fix")}
		run.State = facts.Queued
		for range 20 {
			before, reported := run, round.Status{AgentTree: "new"}
			reported.State = rapid.SampledFrom(facts.States[1:]).Draw(t, "reported")
			if reported.CheckStatus = facts.CheckFailed; rapid.Bool().Draw(t, "recorded") {
				reported.Changes = &facts.Changes{Tree: "new"}
			}
			if run.Unverified != nil && reported.State.Done() {
				reported.State = run.Unverified.State
			}
			step := rapid.SampledFrom([]string{"start", "cancel", "report", "report", "abandon", "follow up", "verify"}).Draw(t, "step")
			changed := map[string]func() bool{
				"start":     run.leaveQueue,
				"cancel":    func() bool { return run.requestCancel("owner", "") },
				"report":    func() bool { return run.advance(reported) },
				"abandon":   func() bool { return run.end(facts.Lost, "gone") },
				"follow up": func() bool { return run.followUp(event{}, "agent") },
				"verify":    func() bool { return run.verify(event{}) },
			}[step]()

			if !changed && !reflect.DeepEqual(run, before) {
				t.Fatalf("it changed without saying so")
			}
			tk.Equal(t, "the revision grew", run.Revision > before.Revision, run.State != before.State || run.step() != before.step())
			tk.Equal(t, "earlier rounds", len(run.Earlier), run.Round-1)
			tk.Equal(t, "evidence has a folder", run.Folder != "", run.Changes != nil)
			switch {
			case run.step() == before.step() && (before.State.Done() && changed || slices.Index(facts.States, run.State) < slices.Index(facts.States, before.State)):
				t.Fatalf("went from %s to %s", before.State, run.State)
			case run.step() != before.step() && !before.State.Done():
				tk.Equal(t, "auto_fix was in order", run.AutoFix && run.Round <= run.MaxRounds && before.CancelReason == "" && before.Unverified == nil, true)
			case before.Unverified != nil && run.State.Done():
				tk.Equal(t, "the state after a verification", run.State, before.Unverified.State)
			}
		}
	})
}

func TestARunWaitingForItsFolderKeepsItsTurnForIt(t *testing.T) {
	var q queue
	for seq, folder := range []string{"/repo/a", "/repo", "/repo/b", "/repository", ""} {
		q.add(&ticket{id: folder, seq: uint64(seq), occupies: folder})
	}
	active := map[string]*ticket{}
	admit := func() (started []string) {
		q.admit(10, func(t *ticket) { started, active[t.id] = append(started, t.id), t })
		return started
	}
	tk.Equal(t, "at first", admit(), []string{"/repo/a", "/repository", ""})
	q.release(active["/repo/a"])
	tk.Equal(t, "next", admit(), []string{"/repo"})
	q.release(active["/repo"])
	tk.Equal(t, "last", admit(), []string{"/repo/b"})
}

func TestRivalsAreRankedByOneThingAfterAnother(t *testing.T) {
	// Each is worse than the one before it in one respect, and better in all that count less.
	worsen := []func(*api.Standing){
		func(*api.Standing) {},
		func(s *api.Standing) { s.Usage.CostUSD = 2 },
		func(s *api.Standing) { s.AgentMS = 9000 },
		func(s *api.Standing) { s.Changes.Insertions = 50 },
		func(s *api.Standing) { s.FlagCodes = []string{facts.OutOfScope, facts.SensitivePath} },
		func(s *api.Standing) { s.FlagCodes = []string{facts.TestsRemoved} },
		func(s *api.Standing) { s.CheckStatus, s.OnlyOldFailures = facts.CheckFailed, true },
		func(s *api.Standing) { s.CheckStatus, s.FlagCodes = facts.CheckFailed, []string{facts.TestsSkipped} },
		func(s *api.Standing) { s.CheckStatus, s.Tests.RegressedCount = facts.CheckFailed, 1 },
		func(s *api.Standing) { s.Changes.FilesChanged = 0 },
		func(s *api.Standing) { s.State = facts.Running },
	}
	var previous api.Standing
	for i, change := range worsen {
		s := api.Standing{State: facts.Finished, AgentMS: 1000}
		s.Result = facts.Result{CheckStatus: facts.CheckPassed, Changes: &facts.Changes{FilesChanged: 1, Insertions: 5}, Tests: &facts.TestTotals{}}
		if change(&s); i > 0 && better(previous, s) >= 0 {
			t.Errorf("standing %d is not worse than the one before it", i)
		}
		previous = s
	}
}
