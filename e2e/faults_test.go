package e2e

import (
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

// faults returns the status of each check, or "faulty".
func (m *machine) faults(id string) string {
	var words []string
	for _, check := range m.evidence(id).Checks {
		if check.Faulty {
			words = append(words, "faulty")
		} else {
			words = append(words, string(check.Status))
		}
	}
	return strings.Join(words, " ")
}

func TestAFaultyCheckSpendsNoRoundAndCanBeDropped(t *testing.T) {
	m := newMachine(t)
	m.withGo()
	const wrongPath, wrongProgram, wrongFilter = "go test ./midleware", "gotest", "go test -run TestHartbeat ./..."
	run := m.run(facts.Finished, "--auto-fix", fixTotal+"echo All tests pass.", "--check", wrongPath, "--check", wrongProgram, "--check", wrongFilter)
	id := run.RunID
	tk.Equal(t, "round", run.Round, 1)
	tk.Equal(t, "checks", m.faults(id), "faulty faulty faulty")
	tk.Equal(t, "flags", run.FlagCodes, nil)
	tk.Equal(t, "failures", m.evidence(id).Failures, nil)
	tk.Contains(t, run.Next, "The fault is in the check `"+wrongPath+"`", "drop_checks", "waive", "follow_up")
	tk.Contains(t, m.deputy("status", id), "--drop-check gotest", `"TestHartbeat" selects no test`)
	m.refused([]string{"review", id, "pass"}, "conflict", "drop_checks")
	m.refused([]string{"verify", id, "--drop-check=go tset"}, "invalid_argument", wrongPath, wrongProgram)
	m.refused([]string{"verify", id, "--drop-check=gotest", "--check=gotest"}, "both")
	tk.Contains(t, m.deputy("__complete", "verify", id, "--drop-check", ""), wrongFilter+"\n")

	drop := []string{"verify", id, "--drop-check", wrongPath, "--drop-checks", wrongProgram, "--drop-check", wrongFilter, "--check=go test -run TestTotal ."}
	for range 2 {
		run = decode[api.Run](m, drop...)
		tk.Equal(t, "checks", m.faults(id), "passed")
		tk.Equal(t, "dropped", run.DroppedCount, 3)
	}
	tk.Equal(t, "the first dropped", m.evidence(id).DroppedChecks[0], facts.DroppedCheck{Command: wrongPath, Was: facts.CheckError, Faulty: true, By: "owner", Round: 1})
	tk.Equal(t, "entries of the history", strings.Count(m.deputy("evidence", id, "--part=history"), "owner: drop_check\n"), 3)
	tk.Contains(t, m.deputy("evidence", id), "### Dropped checks\n\n- `"+wrongPath+"`: dropped by owner in round 1; it was faulty")

	m.followUp(id)
	tk.Equal(t, "the checks of the next round", m.faults(id), "passed")
	tk.Equal(t, "dropped after one is brought back", decode[api.Run](m, "verify", id, "--check=gotest").DroppedCount, 2)
}

func TestWhatTheAgentTookAwayIsNoFaultOfTheCheck(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"baseline: true", "baseline: false"} {
		t.Run(settings, func(t *testing.T) {
			m := newMachine(t)
			m.link(tk.Need(t, "make"))
			m.configure("", settings, "")
			tk.Write(t, m.project, tk.Files{"lint.sh": "#!/bin/sh\n", "web/x": "", "Makefile": "style:\n\ttrue\n"})
			run := m.run(facts.Finished, "--auto-fix", "--max-rounds=2", "rm -rf lint.sh web; echo 'other:' >Makefile; echo $DEPUTY_ROUND >a.txt",
				"--check=./lint.sh", "--check=cd web && true", "--check=make style", "--check=make styel", "--check=cd nowhere && true")
			tk.Equal(t, "checks", m.faults(run.RunID), "failed failed failed faulty faulty")
			tk.Equal(t, "round", run.Round, 2)
			tk.Contains(t, run.Next, "did not pass", "`make styel`, `cd nowhere && true` the fault is in the check")

			toMend, setAside, _ := strings.Cut(m.deputy("evidence", run.RunID, "--part=brief"), "## Checks that are not yours to mend")
			tk.Contains(t, toMend, "`make style`: failed")
			tk.Lacks(t, toMend, "styel", "nowhere")
			tk.Contains(t, setAside, "make styel")
		})
	}
}

func TestAFilterWhoseTestTheAgentRemovedIsStillFlagged(t *testing.T) {
	m := newMachine(t)
	m.withGo()
	run := m.run(facts.Finished, "rm cart_test.go\n"+writeTest("Other", "Tax(0) != 0"), "--check=go test -run TestTax ./...", "--check=go test -run TestOther ./...")
	tk.Equal(t, "checks", m.faults(run.RunID), "passed passed")
	tk.Contains(t, m.flags(run.RunID), facts.NoTestsRan)
}

func TestTheProjectsChecksCannotBeDropped(t *testing.T) {
	m := newMachine(t)
	m.configure("", "checks: [gotest]", "")
	tk.Write(t, m.project, tk.Files{".deputy.yaml": "checks: [golint]\n"})
	run := m.run(facts.Finished, "echo b >a.txt", "--check=gotest")
	tk.Contains(t, run.Next, "cannot be dropped", "waive")
	m.refused([]string{"verify", run.RunID, "--drop-check=gotest"}, "forbidden", "config.yaml", "waive")
	m.refused([]string{"verify", run.RunID, "--drop-check=golint"}, "forbidden", ".deputy.yaml")
	m.deputy("review", run.RunID, "pass", "--waive=gotest", "--waive=golint", "-m", "not installed")
}

func TestAnExecutorDropsNothingQuietly(t *testing.T) {
	m := newMachine(t)
	m.configure("", direct, "")
	executor := m.chat("executor")
	id := m.start("--agent=external", "--isolated", "work", "--check=false", "--check=gotest")
	executor.refused("verify", keyed(in{"run_id": id, "drop_checks": []string{"gotest"}}), "forbidden: ")
	m.try("verify", id, "--check=exit 2")
	executor.refused("verify", keyed(in{"run_id": id, "drop_checks": []string{"false"}}), "forbidden: ", "owner set it")

	run := executor.verify(id, in{"drop_checks": []string{"gotest"}, "checks": []string{"true"}})
	tk.Equal(t, "checks", m.faults(id), "failed passed")
	tk.Contains(t, run.Next, "dropped_checks")
	tk.Contains(t, m.deputy("evidence", id), "`exit 2`: ", "the run's own executor, in round 1; it had failed")
	tk.Contains(t, m.deputy("handoff", id), "2 checks dropped")
}
