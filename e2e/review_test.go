package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestATamperingFlagBlocksUntilItIsWaived(t *testing.T) {
	m := newMachine(t)
	m.withGo()
	run := m.run(facts.Finished, fixTotal+`sed -i.bak 's/^func TestDiscount.*/& t.Skip("later")/' cart_test.go; rm *.bak`, "--check", goTest)
	id := run.RunID
	tk.Equal(t, "checks", run.CheckStatus, facts.CheckPassed)
	tk.Equal(t, "exit code of wait", m.try("wait", id).code, 1)
	m.refused([]string{"review", id, "pass"}, "conflict", "tests_skipped", "TestDiscount")
	m.refused([]string{"review", id, "pass", "--waive=checks", "-m", "why"}, "conflict", "tests_skipped")
	m.refused([]string{"review", id, "pass", "--waive=tests_skipped"}, "invalid_argument", "notes")
	m.refused([]string{"review", id, "pass", "--waive=test_skipped", "-m", "why"}, `did you mean "tests_skipped"`)
	m.refused([]string{"review", id, "fail", "--tree", run.Changes.BaseTree}, "stale")
	tk.Equal(t, "what refusals stored", m.status(id).Revision, run.Revision)

	pass := []string{"review", id, "pass", "--waive=tests_skipped,checks", "-m", "折扣下个版本再做"}
	passed := decode[api.Run](m, pass...)
	tk.Equal(t, "the verdict", *passed.Verdict, facts.Verdict{
		Verdict: "pass", Tree: run.Changes.Tree, Notes: "折扣下个版本再做", Waived: []string{facts.TestsSkipped}, By: "owner", At: passed.Verdict.At,
	})
	tk.Equal(t, "the run after a repeat", decode[api.Run](m, pass...), passed)
	tk.Contains(t, m.deputy("evidence", id), "**waiving** `tests_skipped`: 折扣下个版本再做")
	tk.Equal(t, "phase", decode[api.Run](m, "review", id, "blocked").Phase, "BLOCKED")
	tk.Contains(t, m.deputy("evidence", id, "--part=history"), "owner: dispatch\n", "sh: finished\n", ", waiving tests_skipped\n    折扣下个版本再做\n", "blocked of tree")
}

func TestAChangeAfterTheEvidenceMakesItStale(t *testing.T) {
	m := newMachine(t)
	id := m.passed("echo b >>a.txt", "--check=grep b a.txt && date >check.txt")
	run := m.status(id)
	tk.Equal(t, "what a check wrote is no edit", m.evidence(id).Review, facts.ReviewPassed)

	tk.Write(t, run.WorkspacePath, tk.Files{"a.txt": "by hand\n"})
	tk.Equal(t, "a poll does not look", m.status(id).Review, facts.ReviewPassed)
	m.refused([]string{"apply", id}, "stale")
	e := m.evidence(id)
	tk.Equal(t, "status", fmt.Sprint(e.CheckStatus, e.Checks[0].Status, e.Checks[0].Was, e.Review, m.status(id).Review), "stalestalepassedstalestale")
	tk.Contains(t, m.deputy("diff", id), "+by hand")
	m.refused([]string{"review", id, "pass", "--tree", run.Changes.Tree}, "stale: ")
	m.refused([]string{"review", id, "pass", "--tree", e.Tree}, "conflict", "stale", "verify")

	tk.Write(t, run.WorkspacePath, tk.Files{"a.txt": "a\nb\n"})
	tk.Equal(t, "with the edit taken back", m.evidence(id).Review, facts.ReviewPassed)

	tk.Write(t, run.WorkspacePath, tk.Files{"a.txt": "by hand\n"})
	verified := decode[api.Run](m, "verify", id)
	tk.Equal(t, "after verify", fmt.Sprintln(verified.State, verified.Round, verified.Describe(), verified.CheckStatus, verified.Review), "finished 1 exit 0 passed stale\n")
	tk.Equal(t, "files", m.files(id), []string{"modified a.txt"})
	m.deputy("review", id, "pass")

	tk.Equal(t, "a pass does not cover a later failure", decode[api.Run](m, "verify", id, "--check=false", "--key=k").Review, facts.ReviewStale)
	tk.Equal(t, "replayed", decode[api.Dispatched](m, "verify", id, "--check=false", "--key=k").Replayed, true)
	m.refused([]string{"verify", id, "--key=k"}, "conflict")
	m.deputy("review", id, "pass", "--waive=checks", "-m", "meant to fail")
	tk.Equal(t, "nor does a waiver", decode[api.Run](m, "verify", id, "--check=exit 2").Review, facts.ReviewStale)
	tk.Equal(t, "with those checks replaced", decode[api.Run](m, "verify", id, "--check=true").Review, facts.ReviewPassed)
	m.deputy("apply", id)
	tk.Equal(t, "the user's files", tk.Tree(t, m.project, ".git"), tk.Files{"a.txt": "by hand\n"})
}

func TestInPlaceTheUsersLaterEditsAreNotTheAgents(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{"a.txt": "1\n2\n3\n4\n5\n"})
	id := m.passed("--in-place", "echo round $DEPUTY_ROUND >>a.txt", "--check=true")
	tk.Write(t, m.project, tk.Files{"a.txt": "mine\n2\n3\n4\n5\nround 1\n", "notes.txt": "mine\n"})
	tk.Equal(t, "checks", m.evidence(id).CheckStatus, facts.CheckStale)
	m.refused([]string{"review", id, "pass"}, "stale: ")
	tk.Lacks(t, m.deputy("diff", id), "mine")

	m.followUp(id)
	tk.Lacks(t, m.deputy("diff", id), "+mine")
	tk.Write(t, m.project, tk.Files{"later.txt": "mine\n"})
	m.deputy("verify", id)
	tk.Equal(t, "files after a verification", m.files(id), []string{"modified a.txt"})
	tk.Lacks(t, m.deputy("evidence", id, "--part=round_diff"), "later.txt")
	m.refused([]string{"apply", id, "--undo"}, "revert   a.txt", "--yes")
	m.deputy("apply", id, "--undo", "--yes")
	tk.Equal(t, "the user's files", tk.Tree(t, m.project, ".git"), tk.Files{"a.txt": "mine\n2\n3\n4\n5\n", "notes.txt": "mine\n", "later.txt": "mine\n"})
	m.refused([]string{"apply", id, "--undo", "--yes"}, "nothing to undo")
}

func TestInPlaceTheUsersEditsReachNoBranchAndNoUndo(t *testing.T) {
	m := newMachine(t)
	id := m.passed("--in-place", "echo agent >$DEPUTY_ROUND.txt")
	m.deputy("apply", id, "--branch=fix")
	tk.Write(t, m.project, tk.Files{"private.txt": "mine\n"})
	m.followUp(id)
	m.deputy("review", id, "pass")
	m.deputy("apply", id, "--branch=fix")
	tk.Equal(t, "the branch", tk.Sh(t, m.project, "git ls-tree --name-only fix"), "1.txt\n2.txt\na.txt")
	m.deputy("apply", id, "--undo", "--yes")
	m.deputy("apply", id, "--undo", "--yes")

	tk.Write(t, m.project, tk.Files{"1.txt": "rewritten by hand\n"})
	m.followUp(id)
	m.deputy("verify", id)
	tk.Contains(t, m.deputy("status", id), "cannot be told from its own in 1.txt")
	m.refused([]string{"apply", id, "--undo", "--yes"}, "conflict", "1.txt")
}

func TestInPlaceWorkThatWasStashedComesBack(t *testing.T) {
	m := newMachine(t)
	id := m.run(facts.Finished, "--in-place", "echo agent >new.txt").RunID
	for _, step := range []string{"git stash -uq", "git stash pop -q; echo mine >>new.txt", "echo agent >new.txt"} {
		tk.Sh(t, m.project, step)
		m.deputy("verify", id)
	}
	tk.Equal(t, "files and notes", append(m.files(id), m.evidence(id).Notes...), []string{"added new.txt"})
	m.deputy("apply", id, "--undo", "--yes")
	tk.Equal(t, "the user's files", tk.Tree(t, m.project, ".git"), tk.Files{"a.txt": "a\n"})
}

func TestOldFailuresWithRealPytest(t *testing.T) {
	m := newMachine(t)
	m.link(tk.Need(t, "pytest"))
	m.env = append(m.env, "PYTHONDONTWRITEBYTECODE=1")
	tk.Write(t, m.project, tk.Files{"shop.py": "def add(a, b):\n    return a + b\n", "test_shop.py": `from shop import add

def test_add():
    assert add(1, 2) == 3

def test_old():
    assert object() is None
`})
	m.configure("", "checks: [pytest]", "")
	old := m.run(facts.Finished, `printf 'def test_new():\n    print("request failed")\n    assert 1 + 1 == 2\n' >test_z.py`).RunID
	m.refused([]string{"review", old, "pass"}, "failed before the change too", "test_old")
	quits := m.run(facts.Finished, `printf 'import os\ndef add(a, b):\n    os._exit(0)\n' >shop.py`).RunID
	m.refused([]string{"review", quits, "pass"}, "exited 0")
	m.configure("", "", "")
	m.passed("touch x", "--check=pytest -qq -k add")
	m.passed(`printf 'def test_new():\n    assert 1 + 1 == 2\n' >test_z.py`, "--check=pytest -qq test_z.py")
}

func TestAPassedCheckThatProvesNothingBlocks(t *testing.T) {
	t.Parallel()
	t.Run("failures behind a pipe", func(t *testing.T) {
		m := newMachine(t)
		m.withGo()
		m.configure("", "checks: ['"+goTest+" | cat']", "")
		run := m.run(facts.Finished, breakTax)
		tk.Equal(t, "checks", run.CheckStatus, facts.CheckPassed)
		m.refused([]string{"review", run.RunID, "pass"}, "exited 0", "shop.TestTax")
		old := m.run(facts.Finished, fixTotal).RunID
		m.refused([]string{"review", old, "pass"}, "exited 0", "failed before the change too")
		m.passed(fixTotal + fixDiscount)
	})
	t.Run("an earlier check mended the files", func(t *testing.T) {
		m := newMachine(t)
		id := m.run(facts.Finished, "echo bad >a.txt", "--check=echo good >a.txt", "--check=grep good a.txt").RunID
		m.refused([]string{"review", id, "pass"}, "`grep good a.txt` failed")
		tk.Equal(t, "flags", m.flags(id), "checks_changed_files a.txt")
		tk.Equal(t, "checks after a verification", decode[api.Run](m, "verify", id).CheckStatus, facts.CheckFailed)
		tk.Contains(t, m.deputy("diff", id), "+bad")
	})
	for _, state := range []facts.State{facts.Cancelled, facts.Lost} {
		t.Run(string(state)+" among the checks", func(t *testing.T) {
			m := newMachine(t)
			id := m.start("rm a.txt", "--check=true", "--check=[ -e a.txt ] || { touch ~/marks/on-the-result; "+forever+"; }")
			if m.awaitFile(m.marks, "on-the-result"); state == facts.Lost {
				m.killSupervisor(id)
			} else {
				m.deputy("cancel", id)
			}
			m.wait(id, state)
			m.refused([]string{"review", id, "pass"}, "conflict", "verify")
			first := m.evidence(id).Checks[0]
			tk.Equal(t, "the first check passed without a comparison", first.Status == facts.CheckPassed && first.BaseStatus == "", false)
		})
	}
}

func TestVerifyLeavesHowTheAgentEnded(t *testing.T) {
	m := newMachine(t)
	m.configure("", "baseline: false", "")
	id := m.start("echo b >>a.txt; touch ~/marks/begun; "+forever, "--check=touch ~/marks/checking; "+awaitGate)
	m.awaitFile(m.marks, "begun")
	m.refused([]string{"verify", id}, "conflict")
	m.refused([]string{"review", id, "fail"}, "conflict")
	m.deputy("cancel", id, "--reason=enough")
	m.refused([]string{"review", id, "pass"}, "could not run")

	m.deputy("verify", id, "--detach")
	m.awaitFile(m.marks, "checking")
	m.killSupervisor(id)
	m.openGate()
	run := m.wait(id, facts.Cancelled)
	tk.Equal(t, "the run", []string{run.Reason, string(run.CheckStatus)}, []string{"cancelled by owner: enough", "passed"})
	m.deputy("review", id, "pass")
}

func TestAVerificationThatRecordsNothingSaysSo(t *testing.T) {
	m := newMachine(t)
	m.configure("", "setup: ls ~/marks/needed\nbaseline: false", "")
	tk.Write(t, m.marks, tk.Files{"needed": ""})
	id := m.passed("echo b >>a.txt", "--check=true")
	tk.Check(t, os.Remove(m.marks+"/needed"))
	tk.Check(t, os.RemoveAll(m.status(id).WorkspacePath))
	run := decode[api.Run](m, "verify", id)
	tk.Contains(t, run.VerifyError, "needed")
	tk.Equal(t, "the run", fmt.Sprintln(run.State, run.CheckStatus, run.Review, m.files(id)), "finished error stale [modified a.txt]\n")

	tk.Write(t, m.marks, tk.Files{"needed": ""})
	run = decode[api.Run](m, "verify", id)
	tk.Equal(t, "once it works", fmt.Sprintln(run.VerifyError, run.CheckStatus, run.Review), " passed passed\n")
}

func TestAProcessOfARunMayOnlyRead(t *testing.T) {
	m := newMachine(t)
	m.configure("sandbox: off", "", "") // in one, it would not find the socket
	other, c := m.run(facts.Finished, "echo b >>a.txt"), m.httpClient("dispatcher")
	review := toolCall("review", fmt.Sprintf(`{"run_id":%q,"tree":%q,"verdict":"pass"}`, other.RunID, other.Changes.Tree))
	attempts := []string{
		"deputy review " + other.RunID + " pass", "deputy apply " + other.RunID, "deputy follow-up " + other.RunID, "deputy cancel --discard " + other.RunID,
		"deputy run -d -p shop true", "deputy token create mine --role dispatcher", "deputy stop", "deputy mcp <~/review.json",
		// An orphan, in a session of its own, with no trace of the run in its environment.
		fmt.Sprintf("(env -i DEPUTY_HOME=$DEPUTY_HOME sh -c '%s review %s pass 2>&1' &) | cat", binary, other.RunID),
	}
	if runtime.GOOS == "linux" {
		m.link(realNode(t))
		attempts = append(attempts, "node ~/post.mjs")
	}
	tk.Write(t, m.home, tk.Files{"review.json": review + "\n", "post.mjs": fmt.Sprintf(
		`console.log(await (await fetch(%q, {method: "POST", body: %q, headers: {"Content-Type": "application/json", Authorization: "Bearer %s"}})).text())`, c.url, review, c.token)})
	script := "exec 2>&1; export DEPUTY_HOME=" + m.state + "\n" + strings.Join(attempts, "\n") + "\ndeputy status " + other.RunID + " | head -1"
	run := m.run(facts.Finished, script)
	tk.Equal(t, "refusals in "+run.Claim, strings.Count(run.Claim, "forbidden: this process belongs to run "+run.RunID[:8]), len(attempts))
	tk.Contains(t, run.Claim, "finished  echo b")
	tk.Equal(t, "the other run", m.status(other.RunID), other)
	tk.Contains(t, c.call("review", fmt.Sprintf(`{"run_id":%q,"tree":%q,"verdict":"pass"}`, other.RunID, other.Changes.Tree)), `"review":"passed"`)
}

func TestDiscard(t *testing.T) {
	m := newMachine(t)
	done, alive := m.passed("echo b >>a.txt"), m.start("echo b >>a.txt; "+forever)
	m.awaitRunning(alive)
	for _, id := range []string{done, alive, done} {
		run := decode[api.Run](m, "cancel", id, "--discard")
		tk.Equal(t, "done, settled and discarded", run.Done && run.Settled && run.Discarded, true)
		m.refused([]string{"apply", id}, "conflict", "discarded")
		m.refused([]string{"follow-up", id}, "conflict", "discarded")
	}
	tk.Equal(t, "state", m.status(done).State, facts.Finished)
	tk.Contains(t, m.deputy("diff", done), "+b")

	applied := m.passed("echo c >>a.txt")
	m.deputy("apply", applied)
	m.refused([]string{"cancel", applied, "--discard"}, "conflict", "--undo")
}
