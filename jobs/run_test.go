package jobs

import (
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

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
		func(s *api.Standing) { s.CheckStatus, s.FaultyChecks = facts.CheckError, true },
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
