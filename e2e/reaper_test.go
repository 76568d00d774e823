package e2e

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/deputy/deputy/e2e/internal/model"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	tk "github.com/deputy/deputy/internal/testkit"
)

// never is a schedule under which only gc runs the reaper.
const never = `reaper: "@every 1000h"` + "\n"

// gc returns a line for each thing that the reaper did.
func (m *machine) gc(args ...string) (lines []string) {
	reaped := decode[api.Reaped](m, append([]string{"gc"}, args...)...)
	tk.Equal(m.t, "the reaper's problems", reaped.Problems, nil)
	for _, a := range reaped.Actions {
		lines = append(lines, a.Action+" "+a.RunID+strings.TrimPrefix(a.Path, m.state+"/"))
	}
	return lines
}

func (m *machine) freezeSupervisor(id string) {
	m.awaitFile(m.marks, "begun")
	tk.Check(m.t, syscall.Kill(m.supervisorOf(id), syscall.SIGSTOP))
}

func TestAFrozenSupervisor(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings, timeout string
		cancel            bool
		want              facts.State
		reason            string
	}{
		"for too long":      {"frozen_timeout: 1s", "1h", false, facts.Lost, "supervisor was frozen"},
		"past its deadline": {"", "8s", false, facts.TimedOut, "past its time limit of 8s"},
		"and a cancel":      {"", "1h", true, facts.Cancelled, "cancelled by owner"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			sleeper := m.sleeper()
			m.configure(`reaper: "@every 1s"`+"\n"+c.settings, "", "")
			id, healthy := m.start("--timeout", c.timeout, "echo partial >>a.txt; touch ~/marks/begun; "+sleeper), m.start(awaitGate)
			if m.freezeSupervisor(id); c.cancel {
				tk.Equal(t, "the reply to the cancel", decode[api.Run](m, "cancel", id).State, c.want)
			}
			tk.Contains(t, m.wait(id, c.want).Reason, c.reason)
			tk.Contains(t, m.deputy("diff", id), "+partial")
			tk.Equal(t, "survivors", m.processes(sleeper), nil)
			if !c.cancel {
				tk.Contains(t, m.deputy("evidence", id, "--part=history"), "reaper: stop\n", c.reason)
			}
			m.openGate()
			m.wait(healthy, facts.Finished)
		})
	}
}

func TestASupervisorThatAnswersButMissesItsDeadline(t *testing.T) {
	m := newMachine(t)
	m.configure(`reaper: "@every 1s"`+"\nfrozen_timeout: 5s", "", "")
	id := m.start("echo partial >>a.txt; touch ~/marks/begun; " + forever)
	m.awaitFile(m.marks, "begun")
	// The supervisor has read its orders, so only the reaper learns of this deadline.
	dir := round.In(filepath.Join(m.state, "runs", id), "1")
	spec, err := dir.Spec()
	spec.Timeout = time.Second
	tk.Check(t, cmp.Or(err, dir.WriteSpec(spec, "", "")))
	tk.Contains(t, m.wait(id, facts.TimedOut).Reason, "stopped by the reaper", "time limit of 1s")
	tk.Contains(t, m.deputy("diff", id), "+partial")
}

func TestASupervisorThatWakesUpInTimeIsLeftAlone(t *testing.T) {
	m := newMachine(t)
	m.configure(never, "", "")
	id := m.start("touch ~/marks/begun; " + awaitGate)
	m.freezeSupervisor(id)
	tk.Equal(t, "what the reaper did", m.gc(), nil)
	m.configure(never+"frozen_timeout: 1s", "", "")
	tk.Equal(t, "what it would do", m.gc("--dry-run"), []string{"stop " + id})
	tk.Check(t, syscall.Kill(m.supervisorOf(id), syscall.SIGCONT))
	tk.Equal(t, "what it did once the supervisor was back", m.gc(), nil)
	m.openGate()
	m.wait(id, facts.Finished)
}

// Stopped processes see the clock jump, as those of a resumed virtual machine do.
func TestASuspendedMachineUsesUpNoLimit(t *testing.T) {
	m := newMachine(t)
	const limit = 15 * time.Second
	m.configure(fmt.Sprintf("reaper: \"@every 1s\"\ntimeout: %v\nidle_timeout: %[1]v\nfrozen_timeout: %[1]v", limit), "", "")
	tk.Sh(t, m.home, "mkfifo wake")
	id := m.start("touch ~/marks/begun; read line <~/wake")
	m.awaitFile(m.marks, "begun")
	daemon, err := m.daemon()
	tk.Check(t, err)
	both := []int{daemon.PID, m.supervisorOf(id)}
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGCONT} {
		for _, pid := range both {
			tk.Check(t, syscall.Kill(pid, signal))
		}
		if signal == syscall.SIGSTOP {
			time.Sleep(limit + time.Second) // this is the suspension, not a wait
		}
	}
	tk.Equal(t, "what the reaper did", m.gc(), nil)
	tk.Equal(t, "state", m.status(id).State, facts.Running)
	tk.Sh(t, m.home, "echo >wake")
	m.wait(id, facts.Finished)
}

func TestTheIdleLimit(t *testing.T) {
	t.Parallel()
	const forAWhile = "end=$(($(date +%s) + 7)); while [ $(date +%s) -lt $end ]; do "
	t.Run("silence", func(t *testing.T) {
		m := newMachine(t)
		m.configure("idle_timeout: 2s", "", "")
		id := m.start("echo partial >>a.txt; echo 'quota exceeded' >&2; " + forever)
		m.awaitRunning(id)
		m.killDaemon()
		m.awaitFile(m.state, "runs", id, "1/outcome.json")
		tk.Contains(t, m.wait(id, facts.TimedOut).Reason, "idle", "quota exceeded")
		tk.Equal(t, "files", m.files(id), []string{"modified a.txt"})
	})
	t.Run("a setup that hangs", func(t *testing.T) {
		m := newMachine(t)
		m.configure("idle_timeout: 2s", "setup: "+forever, "")
		tk.Contains(t, m.run(facts.TimedOut, "true").Reason, "idle")
	})
	for name, goal := range map[string]string{"silent work": forAWhile + ":; done", "only output": "for i in $(seq 14); do echo .; sleep 0.5; done"} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.configure("idle_timeout: 3s", "", "")
			m.run(facts.Finished, goal)
		})
	}
}

func TestAgentThatWaitsOutAQuotaIsIdle(t *testing.T) {
	forEachQuickAgent(t, func(t *testing.T, m *machine, a realAgent) {
		a.install(m, model.Key, model.Step{Run: "echo partial >>a.txt"}, model.Step{Quota: true})
		m.configure("idle_timeout: 9s", "", "")
		run := decode[api.Run](m, "run", "--agent", a.name, "anything")
		// Claude Code gives up by itself, and OpenCode waits without a word.
		want := map[string][]string{"codex": {"timed_out", "idle", "429"}, "claude": {"failed", "quota"}, "opencode": {"timed_out", "idle"}}
		tk.Contains(t, string(run.State)+" "+run.Reason, want[a.name]...)
		tk.Equal(t, "it can be resumed", run.SessionID != "", true)
	})
}

func TestWorkspacesAndLogsGoAndTheWorkStays(t *testing.T) {
	m := newMachine(t)
	m.configure(never, "", "")
	applied, open := m.passed("touch applied"), m.run(facts.Finished, "--key=k", "echo $DEPUTY_ROUND >>open; echo said", "--check=true").RunID
	m.deputy("apply", applied)
	alive := m.start(awaitGate)
	tk.Equal(t, "with the default times", m.gc(), nil)

	m.configure(never+"keep_settled: 1ms", "", "")
	workspace := m.status(applied).WorkspacePath
	tk.Equal(t, "a dry run", m.gc("--dry-run"), []string{"remove_workspace " + applied})
	tk.Equal(t, "the workspace after a dry run", fsutil.Exists(workspace), true)
	tk.Equal(t, "once it is settled", m.gc(), []string{"remove_workspace " + applied})
	tk.Equal(t, "the workspace, and its path", fmt.Sprint(fsutil.Exists(workspace), m.status(applied).WorkspacePath), "false")
	tk.Contains(t, m.deputy("evidence", applied, "--part=history"), "reaper: remove_workspace\n    The run is settled")

	tk.Write(t, m.status(open).WorkspacePath, tk.Files{"by-hand": "mine\n"})
	m.configure(`reaper: "@every 1s"`+"\nkeep: 1ms", "", "")
	tk.Eventually(t, "the schedule has removed the logs", func() bool { return strings.Contains(m.try("logs", open).stderr, "were deleted") })
	tk.Equal(t, "what is left to do", m.gc(), nil)
	tk.Equal(t, "workspaces, logs and trash", tk.Sh(t, m.state, "ls workspaces; find runs -name '*.log' ! -path '*"+alive+"*'; ls trash"), alive)

	m.configure(never, "", "")
	tk.Equal(t, "the run of the key", m.start("--key=k", "echo $DEPUTY_ROUND >>open; echo said", "--check=true"), open)
	tk.Equal(t, "files and claim", append(m.files(open), m.deputy("evidence", open, "--part=claim")), []string{"added by-hand", "added open", "said"})
	m.followUp(open)
	m.deputy("review", open, "pass")
	m.deputy("apply", open)
	m.deputy("apply", applied, "--undo", "--yes")
	tk.Equal(t, "the user's files", tk.Tree(t, m.project, ".git"), tk.Files{"a.txt": "a\n", "by-hand": "mine\n", "open": "1\n2\n"})
	tk.Contains(t, tk.Read(t, m.state, "daemon.log"), "msg=remove_logs run="+open+" round=1 by=reaper why=", "msg=apply run="+open+" round=2 by=owner")
}

func TestTheReaperDeletesOnlyWhatDeputyMade(t *testing.T) {
	m := newMachine(t)
	m.configure(never+"keep_settled: 1ms", "", "")
	inPlace := m.run(facts.Finished, "--in-place", "touch mine").RunID
	linker := m.run(facts.Finished, "ln -s ~/shop link; mkdir locked; touch locked/f; chmod 500 locked").RunID
	m.deputy("cancel", linker, "--discard")
	empty, worked, link := uuid.NewString(), uuid.NewString(), uuid.NewString()
	tk.Write(t, m.state, tk.Files{
		"workspaces/" + empty + "/shop/a.txt": "", "workspaces/notes/a.txt": "", "checks/0123/scratch/a.txt": "",
		"workspaces/" + worked + "/shop/a.txt": "", "runs/" + worked + "/1/started": "",
	})
	tk.Sh(t, m.state, "touch -t 200001010000 runs/"+worked+"/1 runs/"+worked)
	tk.Check(t, os.Symlink(m.project, filepath.Join(m.state, "workspaces", link)))
	before := tk.Tree(t, m.project)

	tk.Equal(t, "at once", m.gc(), []string{"remove_workspace " + linker, "remove_folder workspaces/" + empty, "remove_folder checks/0123/scratch"})
	m.configure(never+"keep: 1ms\nbroken: [", "", "")
	m.refused([]string{"gc"}, "nothing is deleted while the settings have a mistake")
	m.configure(never+"keep: 1ms", "", "")
	tk.Equal(t, "after keep", m.gc(), []string{"remove_logs " + linker, "remove_logs " + inPlace, "remove_folder workspaces/" + worked, "remove_folder runs/" + worked})
	tk.Equal(t, "what stays", tk.Sh(t, m.state, "ls workspaces trash | xargs"), "trash: workspaces: "+link+" notes")
	tk.Equal(t, "the project", tk.Tree(t, m.project), before)
}

func TestAWorkspaceThatIsTheOnlyCopyStaysUntilItIsDiscarded(t *testing.T) {
	m := newMachine(t)
	m.configure(never+"keep: 1ms\nmax_snapshot_size: 10KB", "", "")
	id := m.run(facts.Failed, "seq 9000 >big").RunID
	tk.Equal(t, "at first", m.gc(), []string{"remove_logs " + id})
	m.try("follow-up", id)
	tk.Equal(t, "after a round that could not start", m.gc(), []string{"remove_logs " + id})
	m.deputy("cancel", id, "--discard")
	tk.Contains(t, strings.Join(m.gc(), "\n"), "remove_workspace "+id)
}

func TestASettledWorkspaceWithMoreThanItsSnapshotWaitsForKeep(t *testing.T) {
	m := newMachine(t)
	const soon = never + "keep_settled: 1ms\nmax_file_size: 1KB"
	m.configure(soon, "", "")
	tk.Write(t, m.project, tk.Files{".gitignore": "out/\n"})
	empty := m.run(facts.Finished, "git status").RunID
	stashed, ignored := m.run(facts.Finished, "echo work >>a.txt; git stash").RunID, m.run(facts.Finished, "mkdir out; touch out/report").RunID
	m.run(facts.Failed, "exit 1")
	large, committed := m.passed("touch one"), m.passed("touch two; git add .; git commit -qm two")
	m.deputy("apply", large)
	m.deputy("apply", committed)
	tk.Sh(t, m.status(large).WorkspacePath, "seq 1000 >by-hand")

	want := []string{"remove_workspace " + committed, "keep_workspace " + large, "keep_workspace " + ignored, "keep_workspace " + stashed, "remove_workspace " + empty}
	tk.Equal(t, "a dry run", m.gc("--dry-run"), want)
	tk.Equal(t, "at first", m.gc(), want)
	tk.Equal(t, "next time", m.gc(), nil)
	m.configure(soon+"\nkeep: 1ms", "", "")
	tk.Equal(t, "after keep", strings.Count(strings.Join(m.gc(), "\n"), "remove_workspace"), 4)
}

func TestTheReaperComesToEveryRunOfMany(t *testing.T) {
	m := newMachine(t)
	m.configure(never+"keep: 1ms", "", "")
	var want []string
	for range 25 { // more than it reads at a time
		id := m.start("--plan-first", "true")
		m.deputy("cancel", id)
		want = slices.Insert(want, 0, "remove_logs "+id)
	}
	tk.Equal(t, "a dry run", m.gc("--dry-run"), want)
	tk.Equal(t, "at first", m.gc(), want)
	tk.Equal(t, "next time", m.gc(), nil)
}
