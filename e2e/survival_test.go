package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestARunFinishesWhileTheDaemonIsDead(t *testing.T) {
	m := newMachine(t)
	args := []string{"--key=k", "echo started >>~/marks/ledger; " + awaitGate + "; echo edited >>a.txt; exit 7", "--check", "grep edited a.txt", "--check", "exit 3"}
	id := m.start(args...)
	m.awaitFile(m.marks, "ledger")
	m.killDaemon()
	m.openGate()
	m.awaitFile(m.state, "runs", id, "1/outcome.json")

	run := m.status(id) // the restarted daemon's very first answer
	tk.Equal(t, "outcome", []string{string(run.State), run.Describe(), string(run.CheckStatus)}, []string{"failed", "exit 7", "failed"})
	tk.Contains(t, m.deputy("diff", id), "+edited")
	checks := m.evidence(id).Checks
	tk.Equal(t, "checks", []string{checks[0].Describe(), checks[1].Describe()}, []string{"exit 0", "exit 3"})
	tk.Equal(t, "the run of a retry", m.start(args...), id)
	tk.Equal(t, "the agent's own ledger", tk.Read(t, m.marks, "ledger"), "started\n")
}

func TestARestartedDaemonTakesUpLiveAndQueuedRuns(t *testing.T) {
	m := newRacingMachine(t)
	m.env = append(m.env, "SOURCE=from-the-daemon")
	m.configure("max_parallel: 2", "", `keyed: {command: [sh-agent], env: {KEY: "${SOURCE}"}}`)
	live, doomed := m.start(awaitGate), m.start(forever)
	queued := m.start("--agent=keyed", `echo "$KEY"`)
	m.awaitRunning(live)
	m.awaitRunning(doomed)
	m.killDaemon()

	tk.Equal(t, "states", []facts.State{m.status(live).State, m.status(queued).State}, []facts.State{facts.Running, facts.Queued})
	tk.Equal(t, "the cancelled run", decode[api.Run](m, "cancel", doomed).State, facts.Cancelled)
	tk.Equal(t, "claim", m.wait(queued, facts.Finished).Claim, "from-the-daemon")
	m.openGate()
	m.wait(live, facts.Finished)
}

func TestAKilledSupervisorMeansLost(t *testing.T) {
	t.Parallel()
	for name, daemonToo := range map[string]bool{"under a live daemon": false, "with the daemon": true} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			sleeper := m.sleeper()
			id := m.start("echo started >>~/marks/ledger; echo partial >>a.txt; "+sleeper+" & touch ~/marks/begun; wait", "--check", "true")
			m.awaitFile(m.marks, "begun")
			if daemonToo {
				m.killDaemon()
			}
			pid := m.supervisorOf(id)
			m.killSupervisor(id)
			tk.Eventually(t, "the supervisor is gone", func() bool { return !slices.Contains(m.processes("supervise"), pid) })

			tk.Equal(t, "the very next read", decode[api.RunList](m, "ls").Runs[0].State, facts.Lost)
			run := m.status(id)
			tk.Equal(t, "exit", run.Exit, facts.Exit{})
			tk.Equal(t, "checks", run.CheckStatus, facts.CheckError)
			tk.Contains(t, m.deputy("diff", id), "+partial")
			tk.Equal(t, "survivors", m.processes(sleeper), nil)
			tk.Equal(t, "the agent's own ledger", tk.Read(t, m.marks, "ledger"), "started\n")
		})
	}
}

func TestASupervisorKilledBeforeTheAgentStartedIsReplaced(t *testing.T) {
	m := newMachine(t)
	m.configure("", `setup: ["echo half >>a.txt; touch ~/marks/begun; `+awaitGate+`"]`, "")
	id := m.start("echo started >>~/marks/ledger; cat a.txt")
	m.awaitFile(m.marks, "begun")
	tk.Check(t, os.Remove(filepath.Join(m.marks, "begun")))
	m.killSupervisor(id)
	m.awaitFile(m.marks, "begun")
	m.openGate()
	tk.Equal(t, "what the agent found", m.wait(id, facts.Finished).Claim, "a\nhalf")
	tk.Equal(t, "the agent's own ledger", tk.Read(t, m.marks, "ledger"), "started\n")
}

func TestARunWhoseFilesAreGoneIsNotStartedAgain(t *testing.T) {
	m := newMachine(t)
	id := m.start("echo started >>~/marks/ledger; " + awaitGate)
	m.awaitRunning(id)
	m.killDaemon()
	m.openGate()
	m.awaitFile(m.state, "runs", id, "1/outcome.json")
	tk.Check(t, os.RemoveAll(filepath.Join(m.state, "runs")))
	tk.Contains(t, m.wait(id, facts.Lost).Reason, "are gone")
	tk.Equal(t, "the agent's own ledger", tk.Read(t, m.marks, "ledger"), "started\n")
}

func TestOneDaemonPerStateFolder(t *testing.T) {
	m := newMachine(t)
	id := m.start(awaitGate)
	serve := m.command(binary, "serve")
	tk.Check(t, serve.Start())
	tk.Eventually(t, "serve has taken over from the daemon on demand", func() bool {
		status, _ := m.daemon()
		return status.PID == serve.Process.Pid
	})

	second := m.try("serve", "--listen=127.0.0.1:0")
	tk.Contains(t, second.stderr, "a daemon is already running", "deputy stop")
	tk.Equal(t, "exit code", second.code, 1)

	m.deputy("stop")
	tk.Check(t, serve.Wait())
	m.openGate()
	m.wait(id, facts.Finished)
}

func TestAnAgentCannotStartTheDaemon(t *testing.T) {
	m := newMachine(t)
	id := m.start(awaitGate + "; DEPUTY_HOME=~/deputy deputy ls")
	m.awaitRunning(id)
	m.deputy("stop")
	m.openGate()
	m.awaitFile(m.state, "runs", id, "1/outcome.json")
	tk.Contains(t, m.wait(id, facts.Failed).Reason, "a process of a run cannot start it")
}

func TestARunThatCannotBeLaunchedHarmsNoOther(t *testing.T) {
	m := newMachine(t)
	m.configure("max_parallel: 2", "", "")
	bystander, filler := m.start(awaitGate), m.start(forever)
	doomed := m.start("true")
	m.awaitRunning(bystander)
	m.awaitRunning(filler)
	tk.Write(t, m.project, tk.Files{".deputy.yaml": "checks: [oops"})
	m.deputy("cancel", filler)
	tk.Contains(t, m.wait(doomed, facts.Failed).Reason, ".deputy.yaml:1:")
	m.openGate()
	m.wait(bystander, facts.Finished)
}

func TestEditsAfterAnUnseenCrashAreNotUndone(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.home, tk.Files{"mine": "", "notes/old.txt": ""})
	id := m.start("--in-place", "touch agents; echo done that; exec "+m.sleeper())
	tk.Eventually(t, "the agent has spoken", func() bool { return strings.Contains(m.deputy("logs", id), "done that") })
	agent := "sh " + filepath.Join(m.home, "bin", "sleeper")
	tk.Eventually(t, "the agent sleeps", func() bool { return len(m.processes(agent)) > 0 })
	m.killDaemon()
	m.killSupervisor(id)
	for _, pid := range m.processes(agent) {
		_ = syscall.Kill(pid, syscall.SIGKILL) // one may be a child that has just ended
	}
	tk.Sh(t, m.home, "mv mine notes shop")

	tk.Contains(t, m.deputy("status", id), "after the agent had ended, which cannot be told from its own in mine, notes/old.txt\n")
	m.refused([]string{"apply", id, "--undo", "--yes"}, "conflict", "mine")
}

func TestEditsBeforeARoundThatWasNotRecordedAreNotUndone(t *testing.T) {
	m := newMachine(t)
	m.configure("max_snapshot_size: 10KB", "", "")
	id := m.run(facts.Finished, "--in-place", "if [ $DEPUTY_ROUND = 1 ]; then echo agent >a.txt; else seq 9000 >big; fi").RunID
	tk.Write(t, m.project, tk.Files{"a.txt": "mine\n"})
	tk.Equal(t, "the second round", decode[api.Run](m, "follow-up", id).DiffIncomplete, true)
	m.refused([]string{"apply", id, "--undo", "--yes"}, "not recorded")
	m.configure("", "", "")
	m.try("verify", id)
	tk.Equal(t, "files", m.files(id), []string{"modified a.txt", "added big"})
	m.refused([]string{"apply", id, "--undo", "--yes"}, "the agent's in a.txt;")
}
