package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/deputy/deputy/e2e/internal/model"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestAgentClaimsSuccessIsCaughtAndMendsItInTheSameSession(t *testing.T) {
	forEachQuickAgent(t, func(t *testing.T, m *machine, a realAgent) {
		m.withGo()
		endpoint := a.install(m, model.Key,
			model.Step{Run: fixTotal}, model.Step{Say: "Done. All tests pass."},
			model.Step{Run: fixDiscount}, model.Step{Run: "git diff --stat"}, model.Step{Say: "折扣也修好了。"},
		)
		first := m.run(facts.Finished, "--agent", a.name, "Make the pineapple tests pass.", "--check", goTest)
		id := first.RunID
		e := m.evidence(id)
		tk.Equal(t, "the first round", fmt.Sprintln(e.CheckStatus, e.FlagCodes, e.Failures[0].Test, e.Tests.Fixed), "failed [claim_contradicted] shop.TestDiscount [shop.TestTotal]\n")
		m.refused([]string{"review", id, "pass"}, "shop.TestDiscount")

		second := m.followUp(id, "/clear 折扣还不对")
		tk.Equal(t, "session", second.SessionID, first.SessionID)
		resumed := endpoint.Requests()[2]
		tk.Contains(t, resumed, `"Done. All tests pass."`, "/clear 折扣还不对", "shop.TestDiscount", "cart_test.go:13", "got 10, want 9")
		tk.Equal(t, "the brief is sent once", strings.Count(resumed, "## Goal"), 1)
		tk.Equal(t, "the second round", fmt.Sprintln(second.Round, second.CheckStatus, second.FlagCodes, second.Claim), "2 passed [] 折扣也修好了。\n")
		tk.Equal(t, "tokens of each round, and of both",
			[]int64{decode[api.Evidence](m, "evidence", id, "--round=1").Usage.InputTokens, second.Usage.InputTokens, second.TotalUsage.InputTokens},
			[]int64{2 * model.InputTokens, 3 * model.InputTokens, 5 * model.InputTokens})
		tk.Equal(t, "cost", fmt.Sprintf("%.6f", second.Usage.CostUSD), fmt.Sprintf("%.6f", first.Usage.CostUSD*3/2))

		m.deputy("review", id, "pass")
		m.deputy("apply", id)
		tk.Equal(t, "the tests in the user's folder", m.exec(m.command("sh", "-c", goTest)).code, 0)
	})
}

func TestAgentWhoseSessionIsGoneGetsTheBriefAndTheHistory(t *testing.T) {
	forEachQuickAgent(t, func(t *testing.T, m *machine, a realAgent) {
		endpoint := a.install(m, model.Key, model.Step{Run: "echo round $DEPUTY_ROUND >>a.txt"}, model.Step{Say: "Half of it is done."})
		first := m.run(facts.Finished, "--agent", a.name, "Paint it pineapple.")
		tk.Sh(t, m.home, "rm -rf .codex/sessions .codex/*.sqlite* .claude/projects .local/share/opencode")

		second := m.followUp(first.RunID, "Now the other half.")
		tk.Equal(t, "it has a new session", second.SessionID != "" && second.SessionID != first.SessionID, true)
		tk.Contains(t, endpoint.Requests()[2], "Paint it pineapple.", "Half of it is done.", "modified `a.txt`", "Now the other half.")
		tk.Equal(t, "the file", tk.Read(t, second.WorkspacePath, "a.txt"), "a\nround 1\nround 2\n")
		tk.Equal(t, "tokens", second.Usage.InputTokens, 2*model.InputTokens)
		tk.Contains(t, strings.Join(m.evidence(first.RunID).Notes, "\n"), "session was gone")
	})
}

func TestAgentResumesAfterItsSupervisorWasKilled(t *testing.T) {
	forEachQuickAgent(t, func(t *testing.T, m *machine, a realAgent) {
		endpoint := a.install(m, model.Key, model.Step{Run: "echo first"},
			model.Step{Run: `[ $DEPUTY_ROUND = 2 ] || { touch begun; sleep 600; }`}, model.Step{Run: "touch ended"}, model.Step{Say: "Done."})
		id := m.start("--agent", a.name, "Paint it pineapple.")
		m.awaitRunning(id)
		m.awaitFile(m.status(id).WorkspacePath, "begun")
		tk.Eventually(t, "the session is known", func() bool { return m.status(id).SessionID != "" })
		m.killSupervisor(id)
		lost := m.wait(id, facts.Lost)

		tk.Equal(t, "session", m.followUp(id).SessionID, lost.SessionID)
		tk.Contains(t, endpoint.Requests()[2], "echo first", "It ended as lost")
		tk.Equal(t, "files", m.files(id), []string{"added begun", "added ended"})
	})
}

func TestEachRoundKeepsItsOwn(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.home, tk.Files{"bin/other": "#!/bin/sh\ncat >~/marks/prompt; echo $DEPUTY_MODEL >other.txt\n"})
	m.configure("", "", "other: {command: other}")
	id := m.run(facts.Finished, "--model=big", "touch file$DEPUTY_ROUND; echo 'checks: [exit 1]' >.deputy.yaml; echo said $DEPUTY_ROUND", "--check=date >coverage.txt").RunID
	m.deputy("review", id, "fail", "-m", "名字不好")
	cursor := decode[api.Log](m, "logs", id, "--stream=stdout").NextCursor
	second := m.followUp(id, "Rename it.", "--key=k", "--round=1")
	tk.Equal(t, "the second round", fmt.Sprintln(second.Round, second.Review, second.CheckStatus), "2 pending passed\n")

	tk.Equal(t, "files", m.files(id), []string{"added .deputy.yaml", "added file1", "added file2"})
	tk.Lacks(t, m.deputy("diff", id, "--round=1"), "file2")
	tk.Equal(t, "the round's own diff", strings.Count(m.deputy("evidence", id, "--part=round_diff"), "diff --git"), 1)
	tk.Equal(t, "logs and claims", []string{m.deputy("logs", id, "-s=stdout", "-r=1"), m.deputy("logs", id, "-s=stdout"), m.deputy("evidence", id, "-p=claim", "-r=1")}, []string{"said 1", "said 2", "said 1"})
	tk.Equal(t, "reading on from round 1", m.deputy("logs", id, "-s=stdout", "--cursor", cursor), "said 2")
	tk.Equal(t, "the first round's review", decode[api.Evidence](m, "evidence", id, "--round=1").Review, facts.ReviewFailed)

	tk.Equal(t, "replayed", decode[api.Dispatched](m, "follow-up", id, "Rename it.", "--key=k", "--round=1").Replayed, true)
	m.refused([]string{"follow-up", id, "Something else.", "--key=k"}, "conflict", id)
	m.refused([]string{"follow-up", id, "--round=1"}, "stale")
	m.refused([]string{"review", id, "fail", "--round=1"}, "stale")
	m.refused([]string{"follow-up", id, "--agent=nobody"}, "not_found")

	third := m.followUp(id, "--agent=other")
	tk.Contains(t, tk.Read(t, m.marks, "prompt"), "touch file$DEPUTY_ROUND", "said 1", "名字不好", "Rename it.", "said 2", "added `file2`")
	tk.Equal(t, "the first agent's model", tk.Read(t, third.WorkspacePath, "other.txt"), "\n")
}

func TestTwentySimultaneousFollowUpsStartOneRound(t *testing.T) {
	m := newRacingMachine(t)
	id, c := m.run(facts.Finished, "echo started >>~/marks/ledger").RunID, m.httpClient("dispatcher")
	replies := together(20, func(int) string { return c.call("follow_up", `{"run_id":"`+id+`","idempotency_key":"k"}`) })
	tk.Equal(t, "replays", strings.Count(strings.Join(replies, ""), `"replayed":true`), 19)
	tk.Equal(t, "round", m.wait(id, facts.Finished).Round, 2)
	tk.Equal(t, "starts", tk.Read(t, m.marks, "ledger"), "started\nstarted\n")
}

func TestTheLimitOfRounds(t *testing.T) {
	m := newMachine(t)
	m.configure("max_rounds: 2\nmax_rounds_limit: 3", "", "")
	m.refused([]string{"run", "true", "--max-rounds=4"}, "limit: ", "max_rounds_limit")
	id := m.run(facts.Finished, "date +%N >>a.txt", "--check=test -f missing").RunID
	tk.Equal(t, "phase", m.followUp(id).Phase, "BLOCKED")
	m.refused([]string{"follow-up", id, "--key=k"}, "limit: ", "`test -f missing` failed", "max_rounds 3")
	m.refused([]string{"follow-up", id, "--max-rounds=4"}, "limit: ")
	tk.Equal(t, "the raised limit", m.followUp(id, "--key=k", "--max-rounds=3").MaxRounds, 3)
	m.refused([]string{"follow-up", id}, "limit: ", "max_rounds_limit")
}

func TestFollowUpResumesWhateverWentWrong(t *testing.T) {
	t.Parallel()
	for state, trouble := range map[facts.State]string{facts.Failed: "exit 1", facts.TimedOut: forever, facts.Cancelled: forever, facts.Lost: forever} {
		t.Run(string(state), func(t *testing.T) {
			m := newMachine(t)
			args := []string{"echo $DEPUTY_ROUND >>a.txt; touch ~/marks/begun; [ $DEPUTY_ROUND = 2 ] || " + trouble, "--check=grep 2 a.txt"}
			if state == facts.TimedOut {
				args = append(args, "--timeout=5s")
			}
			id := m.start(args...)
			switch m.awaitFile(m.marks, "begun"); state {
			case facts.Cancelled:
				m.refused([]string{"follow-up", id}, "conflict")
				m.deputy("cancel", id)
			case facts.Lost:
				m.killSupervisor(id)
			}
			m.wait(id, state)
			run := m.followUp(id)
			tk.Equal(t, "the run", []string{run.Reason, string(run.CheckStatus), tk.Read(t, run.WorkspacePath, "a.txt")}, []string{"", "passed", "a\n1\n2\n"})
		})
	}
}

func TestFollowUpAfterAFailedSetupStartsAfresh(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{".deputy.yaml": "setup: touch half; false"})
	id := m.run(facts.Failed, "touch done").RunID
	m.refused([]string{"verify", id}, "nothing to verify")
	tk.Write(t, m.project, tk.Files{".deputy.yaml": "setup: test ! -e half"})
	m.followUp(id)
	tk.Equal(t, "files", m.files(id), []string{"added done"})
}

func TestADeletedWorkspaceIsRebuilt(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{".gitignore": "node_modules\n"})
	m.configure("", "setup: mkdir node_modules", "")
	run := m.run(facts.Finished, "test -d node_modules && git log --format=%s >log$DEPUTY_ROUND")
	tk.Sh(t, m.project, "git commit -q --allow-empty -m later")
	tk.Check(t, os.RemoveAll(m.state+"/workspaces/"+run.RunID))
	m.followUp(run.RunID)
	tk.Check(t, os.RemoveAll(m.state+"/workspaces/"+run.RunID))
	m.deputy("review", run.RunID, "pass")
	m.deputy("apply", run.RunID)
	tk.Equal(t, "what the rounds wrote", tk.Read(t, m.project, "log1")+tk.Read(t, m.project, "log2"), "start\nstart\n")
}

func TestARoundCancelledInTheQueueKeepsTheWorkSoFar(t *testing.T) {
	m := newMachine(t)
	m.configure("max_parallel: 1", "", "")
	id := m.run(facts.Finished, "echo $DEPUTY_ROUND >>a.txt", "--check=true").RunID
	blocker := m.start(awaitGate)
	m.deputy("verify", id, "--detach")
	tk.Equal(t, "after a cancelled verification", decode[api.Run](m, "cancel", id).CheckStatus, facts.CheckPassed)
	m.deputy("follow-up", id, "Do not forget this.", "--detach")
	run := decode[api.Run](m, "cancel", id)
	tk.Equal(t, "the run", fmt.Sprintln(run.Round, run.State, run.CheckStatus, run.Settled, m.files(id)), "2 cancelled passed false [modified a.txt]\n")
	m.deputy("follow-up", id, "--detach")
	m.killDaemon()
	m.openGate()
	m.wait(blocker, facts.Finished)
	tk.Equal(t, "the file", tk.Read(t, m.wait(id, facts.Finished).WorkspacePath, "a.txt"), "a\n1\n3\n")
	tk.Contains(t, m.deputy("evidence", id, "--part=brief"), "Do not forget this.")
}

func TestAutoFix(t *testing.T) {
	t.Parallel()
	const inRound = "case $DEPUTY_ROUND in\n1) %s ;;\n2) %s ;;\n3) %s ;;\nesac"
	for name, c := range map[string]struct {
		rounds [3]string
		want   string
	}{
		"through a failure and a cheat": {[3]string{fixTotal, "rm cart_test.go", "git checkout cart_test.go; " + fixDiscount}, "3 finished passed [] WAIT_REVIEW"},
		"until nothing changes":         {[3]string{fixTotal, "true", fixDiscount}, "2 finished failed [] WAIT_REVIEW"},
		"until the rounds are used":     {[3]string{fixTotal, "touch 2", "touch 3"}, "3 finished failed [] BLOCKED"},
		"not after a failed agent":      {[3]string{fixTotal + "exit 1", fixDiscount, "true"}, "1 failed failed [] WAIT_REVIEW"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.withGo()
			run := decode[api.Run](m, "run", "--auto-fix", "--check", goTest, fmt.Sprintf(inRound, c.rounds[0], c.rounds[1], c.rounds[2]))
			tk.Equal(t, "the run", fmt.Sprintln(run.Round, run.State, run.CheckStatus, run.FlagCodes, run.Phase), c.want+"\n")
			tk.Equal(t, "review", run.Review, facts.ReviewPending)
		})
	}
}

func TestAutoFixGoesOnAfterTheDaemonWasDead(t *testing.T) {
	m := newMachine(t)
	id := m.start("--auto-fix", "--in-place", awaitGate+"; echo $DEPUTY_ROUND >>a.txt", "--check=grep 2 a.txt")
	m.awaitRunning(id)
	m.killDaemon()
	m.openGate()
	m.awaitFile(m.state, "runs", id, "1", "outcome.json")
	tk.Equal(t, "checks", m.wait(id, facts.Finished).CheckStatus, facts.CheckPassed)
	tk.Equal(t, "the file", tk.Read(t, m.project, "a.txt"), "a\n1\n2\n")
	tk.Contains(t, m.deputy("evidence", id, "--part=history"), "round 2, auto_fix: follow_up")
}

func TestRivals(t *testing.T) {
	m := newMachine(t)
	m.withGo()
	tk.Write(t, m.home, tk.Files{
		"bin/cheat":  "#!/bin/sh\nrm cart_test.go\n",
		"bin/honest": "#!/bin/sh\n" + fixTotal + fixDiscount,
	})
	m.configure("max_parallel: 1", "", "cheat: {command: cheat}\nhonest: {command: honest}")
	m.refused([]string{"run", "true", "--key=k", "--rival=honest", "--rival=nobody"}, "not_found")
	m.refused([]string{"run", "true", "--key=k", "--rival=honest", "--in-place"}, "isolated")
	dispatch := []string{"run", "--detach", "--key=k", "--rival=cheat", "--rival=honest", "--check", goTest, awaitGate + "\n" + fixTotal}
	first := decode[api.Dispatched](m, dispatch...)
	m.awaitRunning(first.RunID)
	tk.Sh(t, m.project, "echo 'checks: [exit 1]' >.deputy.yaml; git add .; git commit -qm meanwhile")
	again := decode[api.Dispatched](m, dispatch...)
	tk.Equal(t, "the replay", append(again.RivalRunIDs, again.RunID), append(first.RivalRunIDs, first.RunID))
	tk.Equal(t, "done too early", decode[api.Evidence](m, "evidence", first.RunID, "--part=compare").Done, false)

	m.openGate()
	base := m.wait(first.RunID, facts.Finished).Changes.BaseTree
	for _, id := range first.RivalRunIDs {
		run := m.wait(id, facts.Finished)
		tk.Equal(t, "base, history and checks", []string{run.Changes.BaseTree, tk.Sh(t, run.WorkspacePath, "git log -1 --format=%s"), string(run.CheckStatus)}, []string{base, "cart", "passed"})
	}
	var order []string
	compared := decode[api.Evidence](m, "evidence", first.RivalRunIDs[0], "--part=compare")
	for _, s := range compared.Ranking {
		order = append(order, s.Agent)
	}
	tk.Equal(t, "ranking", order, []string{"honest", "cheat", "sh"})
	tk.Contains(t, *compared.Text, "| 1 | "+first.RivalRunIDs[1][:8]+" | honest |", "tests_removed")
	tk.Equal(t, "runs under the key", len(decode[api.RunList](m, "ls", "--key=k").Runs), 3)
	tk.Contains(t, m.deputy(append(dispatch[:1:1], dispatch[2:]...)...), "| 3 |", "(honest, exit 0")
}
