package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

const direct = "direct: true"

func directMachine(t *testing.T, settings string) (*machine, chat) {
	m := newMachine(t)
	m.configure(never+settings, direct, "")
	return m, m.chat("dispatcher")
}

func TestTheDirectLane(t *testing.T) {
	m, c := directMachine(t, "")
	tk.Write(t, m.project, tk.Files{"mine.txt": "uncommitted\n"})
	run := c.open(in{"checks": []string{"grep -q 好 a.txt"}})
	id := run.RunID
	tk.Equal(t, "the new run", fmt.Sprintln(run.State, run.Workspace, run.WorkspacePath, run.Phase), "running in_place "+m.project+" EXECUTING\n")

	request := keyed(in{"run_id": id, "path": "a.txt", "old_text": "a", "new_text": "aa", "content": ""})
	first, again := must[api.Edited](c, "edit_file", request), must[api.Edited](c, "edit_file", request)
	tk.Contains(t, first.Diff, "-a\n+aa\n")
	first.Replayed = true
	tk.Equal(t, "the repeat", again, first)
	tk.Equal(t, "the file", tk.Read(t, m.project, "a.txt"), "aa\n")
	c.refused("edit_file", keyed(request, in{"new_text": "other"}), "conflict: ", id)
	c.refused("edit_file", keyed(in{"run_id": id, "path": "a.txt", "content": "x", "sha256": strings.Repeat("0", 64)}), "stale: ")
	c.refused("edit_file", keyed(in{"run_id": id, "path": "../outside", "content": "x"}), "forbidden: ")
	c.refused("edit_file", keyed(in{"run_id": id, "path": ".git/config", "content": "x"}), "forbidden: ")
	c.refused("edit_file", keyed(in{"run_id": id, "path": "mine.txt", "old_text": "", "new_text": "", "content": "", "delete": false}), "invalid_argument: ", "wipe")
	c.refused("review", in{"run_id": id, "tree": "12345678", "verdict": "pass"}, "conflict: ", "verify")

	run = c.verify(id, in{"claim": "All checks pass."})
	tk.Equal(t, "after verify", fmt.Sprintln(run.State, run.CheckStatus, run.FlagCodes, run.Phase, run.Claim), "finished failed [claim_contradicted] EXECUTING All checks pass.\n")
	tk.Equal(t, "open runs", len(must[api.Bootstrap](c, "bootstrap", in{"project": "shop"}).OpenRuns), 1)
	run = c.verify(id)
	tk.Equal(t, "the flags after a verify with no claim", run.FlagCodes, []string{facts.ClaimContradicted})

	// A refused edit leaves the evidence standing.
	c.refused("edit_file", keyed(in{"run_id": id, "path": "a.txt", "old_text": "absent", "new_text": "x"}))
	tk.Equal(t, "the run after a refusal", m.status(id), run)

	tk.Write(t, m.project, tk.Files{"mine.txt": "the user's later edit\n"})
	c.edit(id, "aa", "好")
	tk.Equal(t, "the reopened run", fmt.Sprintln(m.status(id).State, m.status(id).Changes), "running <nil>\n")
	tk.Equal(t, "a command's output", c.command(id, "echo made >b.txt; cat a.txt; echo $DEPUTY_RUN_ID >&2").Text, "好\n"+id+"\n")
	run = c.verify(id)
	tk.Equal(t, "at the end", fmt.Sprintln(run.State, run.Round, run.CheckStatus, run.FlagCodes, run.Settled, run.Phase, run.Claim), "finished 1 passed [] true DONE \n")
	tk.Equal(t, "files", m.files(id), []string{"modified a.txt", "added b.txt"})
	tk.Equal(t, "the round's diff", m.deputy("evidence", id, "-p", "round_diff"), m.deputy("diff", id))
	tk.Contains(t, m.deputy("evidence", id, "-p", "history"), "dispatcher: edit_file\n    a.txt", "dispatcher: reopen", "echo made")
	tk.Contains(t, m.deputy("logs", id), "edit: a.txt", "echo made")
	tk.Equal(t, "a late duplicate", must[api.Edited](c, "edit_file", request), first)
	tk.Equal(t, "the run after it", m.status(id), run)

	tk.Contains(t, fmt.Sprint(m.evidence(id).Notes), "left out of the diff, in mine.txt")
	tk.Sh(t, m.project, "mv b.txt ..")
	tk.Contains(t, m.evidence(id).Next, "The files changed after the evidence")
	tk.Sh(t, m.project, "mv ../b.txt .")
	m.deputy("apply", "--undo", "--yes", id)
	tk.Equal(t, "after an undo", tk.Tree(t, m.project, ".git"), tk.Files{"a.txt": "a\n", "mine.txt": "the user's later edit\n"})
}

func TestDirectWorkNeedsTheOwnersSetting(t *testing.T) {
	m := newMachine(t)
	c := m.chat("dispatcher")
	id := c.open().RunID
	c.refused("edit_file", keyed(in{"run_id": id, "path": "a.txt", "delete": true}), "forbidden: ", "direct: true")
	c.refused("run_command", keyed(in{"run_id": id, "command": "rm a.txt"}), "forbidden: ", "direct: true")
	c.refused("run_command", keyed(in{"project": "shop", "command": "true"}), "forbidden: ", "direct: true")
	tk.Equal(t, "files", tk.Tree(t, m.project, ".git"), tk.Files{"a.txt": "a\n"})
	tk.Equal(t, "runs", len(decode[api.RunList](m, "ls").Runs), 1)
}

func TestOneExecutorForAWorkspace(t *testing.T) {
	m, c := directMachine(t, "max_parallel: 1")
	earlier := c.open().RunID
	c.edit(earlier, "a", "b")
	c.verify(earlier)
	agent := m.start("--in-place", "echo agent >agent.txt; "+awaitGate)
	m.awaitRunning(agent)
	behind := c.open()
	tk.Equal(t, "state", behind.State, facts.Queued)
	tk.Contains(t, behind.Next, "Change nothing yet", agent[:8])
	for id, want := range map[string]string{agent: "conflict: ", earlier: "busy: ", behind.RunID: "busy: "} {
		c.refused("edit_file", keyed(in{"run_id": id, "path": "a.txt", "delete": true}), want)
		c.refused("run_command", keyed(in{"run_id": id, "command": "rm a.txt"}), want)
	}
	// The one slot is the agent's, and a copy needs neither that nor the folder.
	copied := c.open(in{"workspace": "isolated"}).RunID
	c.edit(copied, "b", "c")
	tk.Equal(t, "the user's file", tk.Read(t, m.project, "a.txt"), "b\n")

	m.openGate()
	m.wait(agent, facts.Finished)
	must[api.Edited](c, "edit_file", keyed(in{"run_id": behind.RunID, "path": "new/c.txt", "content": ""}))
	next := m.start("--in-place", "true")
	tk.Contains(t, m.status(next).Activity, "waiting for run "+behind.RunID[:8])
	m.run(facts.Finished, "true") // open runs hold no slot
	c.verify(behind.RunID)
	tk.Equal(t, "files", m.files(behind.RunID), []string{"added new/c.txt"})
	m.wait(next, facts.Finished)

	tk.Equal(t, "the copy's phase", c.verify(copied).Phase, facts.WaitReview)
	m.deputy("review", copied, "pass")
	m.deputy("apply", copied)
	tk.Equal(t, "the user's file", tk.Read(t, m.project, "a.txt"), "c\n")
}

func TestAnEditWaitsWhileTheRunPrepares(t *testing.T) {
	m := newMachine(t)
	m.configure("", direct+"\nsetup: ['"+awaitGate+"; echo set up >a.txt']", "")
	c := m.chat("dispatcher")
	request, replies := keyed(in{"project": "shop", "goal": "x", "agent": "external", "workspace": "isolated"}), make(chan string, 2)
	go func() { replies <- c.text("dispatch", request) }()
	var runs []api.ListedRun
	tk.Eventually(t, "the run prepares", func() bool {
		runs = decode[api.RunList](m, "ls", "--state=preparing").Runs
		return len(runs) == 1
	})
	go func() {
		replies <- c.text("edit_file", keyed(in{"run_id": runs[0].RunID, "path": "a.txt", "old_text": "set up", "new_text": "edited"}))
	}()
	c.refused("verify", keyed(in{"run_id": runs[0].RunID}), "conflict: the run is preparing")
	m.openGate()
	tk.Contains(t, <-replies+<-replies, `"state":"running"`, `-set up\n+edited`)
}

func TestTheChatAndAnAgentTakeTurns(t *testing.T) {
	m, c := directMachine(t, "")
	id := m.run(facts.Finished, "--auto-fix", "--check=grep -qx a a.txt", "echo $DEPUTY_ROUND >>agent.txt").RunID
	c.refused("edit_file", keyed(in{"run_id": id, "path": "a.txt", "delete": true}), "conflict: ", "follow_up with agent external")
	tk.Equal(t, "state", must[api.Run](c, "follow_up", keyed(in{"run_id": id, "agent": "external"})).State, facts.Running)
	c.edit(id, "a", "chat")
	tk.Equal(t, "the round after its check failed", c.verify(id).Round, 2)
	run := m.followUp(id, "--agent=sh")
	tk.Equal(t, "the workspace", tk.Tree(t, run.WorkspacePath, ".git"), tk.Files{"a.txt": "chat\n", "agent.txt": "1\n3\n"})
}

func TestAnEditRebuildsAReapedWorkspace(t *testing.T) {
	m, c := directMachine(t, "keep: 1ms")
	id := c.open(in{"workspace": "isolated"}).RunID
	c.edit(id, "a", "b")
	path := c.verify(id).WorkspacePath
	tk.Eventually(t, "the workspace is reaped", func() bool { m.gc(); return !fsutil.Exists(path) })
	c.edit(id, "b", "c")
	c.verify(id)
	tk.Contains(t, m.deputy("diff", id), "-a\n+c")
}

func TestCommands(t *testing.T) {
	m, c := directMachine(t, "")
	sleeper, id := m.sleeper(), c.open().RunID

	request := keyed(in{"run_id": id, "command": "echo once >>~/marks/ledger; echo 开始; " + awaitGate + "; " + sleeper + " & exit 3", "wait_seconds": 0})
	replies := together(5, func(int) string { return c.text("run_command", request) })
	tk.Equal(t, "first replies", strings.Count(strings.Join(replies, ""), `"replayed":false`), 1)
	started := must[api.Command](c, "run_command", request)
	tk.Eventually(t, "tail shows its output", func() bool {
		return must[api.Log](c, "tail", in{"run_id": id, "command_id": started.CommandID}).Text == "开始\n"
	})
	c.refused("verify", keyed(in{"run_id": id}), "busy: ", started.CommandID)
	c.refused("run_command", keyed(request, in{"command": "true"}), "conflict: ")

	m.killDaemon()
	c.reconnect()
	m.openGate()
	request["wait_seconds"] = 45
	ended := must[api.Command](c, "run_command", request)
	tk.Equal(t, "its end", fmt.Sprintln(ended.Done, ended.Describe(), ended.Reason, ended.Stale, ended.Text), "true exit 3  false 开始\n\n")
	tk.Equal(t, "starts", tk.Read(t, m.marks, "ledger"), "once\n")
	tk.Equal(t, "survivors", m.processes(sleeper), nil)
	c.edit(id, "a", "b")
	tk.Equal(t, "stale after an edit", must[api.Command](c, "run_command", request).Stale, true)

	long := c.command(id, `seq -f '第 %g 行 <"&">' 20000`)
	tk.Contains(t, long.Text, "第 1 行", "[…]", "第 20000 行")
	tk.Equal(t, "lines in the whole log", strings.Count(m.deputy("logs", id, "--command", long.CommandID), "行"), 20000)
	tk.Contains(t, c.command(id, sleeper, in{"timeout_seconds": 1}).Reason, "time limit of 1s")
	tk.Equal(t, "a command that reads its input", c.command(id, "cat").Describe(), "exit 0")
	tk.Contains(t, c.command(id, "DEPUTY_HOME=~/deputy deputy cancel "+id).Text, "hidden by the sandbox")
	c.refused("tail", in{"run_id": id, "command_id": "../1"}, "not_found: ")

	background := func() (in, api.Command) {
		request := keyed(in{"run_id": id, "command": "touch ~/marks/begun; " + sleeper, "wait_seconds": 0})
		os.Remove(m.marks + "/begun")
		defer m.awaitFile(m.marks, "begun")
		return request, must[api.Command](c, "run_command", request)
	}
	request, command := background()
	tk.Equal(t, "the run", must[api.Run](c, "cancel", in{"run_id": id, "command_id": command.CommandID, "reason": "够了"}).State, facts.Running)
	tk.Equal(t, "reason", must[api.Command](c, "run_command", request).Reason, "cancelled by dispatcher: 够了")

	request, _ = background()
	m.killSupervisor(id)
	request["wait_seconds"] = 45
	lost := must[api.Command](c, "run_command", request)
	tk.Contains(t, lost.Reason+lost.Describe(), "supervisor died", "no exit code")
	tk.Equal(t, "survivors", m.processes(sleeper), nil)

	background()
	run := must[api.Run](c, "cancel", in{"run_id": id})
	tk.Equal(t, "the cancelled run", fmt.Sprintln(run.State, run.Changes.FilesChanged, m.processes(sleeper)), "cancelled 1 []\n")
	c.refused("run_command", keyed(in{"run_id": id, "command": "true"}), "conflict: the run ended as cancelled")
}

func TestACommandOnAProjectChangesNothing(t *testing.T) {
	m, c := directMachine(t, "")
	tk.Write(t, m.project, tk.Files{"mine.txt": "uncommitted\n"})
	before := tk.Tree(t, m.project)
	request := keyed(in{"project": "shop", "command": "git log --format=%s; git branch --show-current; git status --short", "wait_seconds": 45})
	log := must[api.Command](c, "run_command", request)
	tk.Equal(t, "the answer", fmt.Sprint(log.Done, log.Describe(), log.Text), "trueexit 0start\nmain\n?? mine.txt\n")
	run := m.status(log.RunID)
	tk.Equal(t, "its run", fmt.Sprintln(run.Agent, run.ReadOnly, run.State, run.Settled, run.Phase), "external true finished true DONE\n")
	tk.Equal(t, "its log", must[api.Log](c, "tail", in{"run_id": log.RunID, "command_id": log.CommandID}).Text, log.Text)

	write := must[api.Command](c, "run_command", keyed(in{"project": "shop", "command": "rm a.txt; git commit -qam gone", "wait_seconds": 45}))
	tk.Contains(t, write.Next, "not in the project")
	tk.Equal(t, "the project, with its .git", tk.Tree(t, m.project), before)
	tk.Equal(t, "what the reaper removes", m.gc(), []string{"remove_workspace " + write.RunID, "remove_workspace " + log.RunID})

	log.Replayed = true
	tk.Equal(t, "a repeat", must[api.Command](c, "run_command", request), log)
	tk.Sh(t, m.project, "git commit -q --allow-empty -m later")
	tk.Equal(t, "stale after a commit", must[api.Command](c, "run_command", request).Stale, true)
	c.refused("dispatch", in{"project": "shop", "goal": "x", "idempotency_key": request["idempotency_key"]}, "conflict: ", log.RunID)
	c.refused("edit_file", keyed(in{"run_id": log.RunID, "path": "a.txt", "delete": true}), "read_only")
	tk.Equal(t, "a further command in that run", c.command(log.RunID, "cat a.txt").Text, "a\n")

	endless := must[api.Command](c, "run_command", keyed(in{"project": "shop", "command": forever, "wait_seconds": 0}))
	m.configure(never+"max_parallel: 1", direct, "")
	id := c.open().RunID // in place, it needs no slot
	c.command(id, "touch made")
	tk.Equal(t, "the phase of a change made by a command", c.verify(id).Phase, facts.PhaseDone)
	tk.Equal(t, "state", must[api.Run](c, "cancel", in{"run_id": endless.RunID, "command_id": endless.CommandID}).State, facts.Cancelled)
}

func TestTheReaperEndsWhatNobodyComesBackTo(t *testing.T) {
	m, c := directMachine(t, "")
	parked, planless := m.start("--plan-first", "touch ~/marks/started"), c.open(in{"plan_first": true, "workspace": "isolated"}).RunID
	abandoned, building := c.open().RunID, c.open(in{"workspace": "isolated"}).RunID
	c.edit(abandoned, "a", "half")
	c.command(building, forever, in{"wait_seconds": 0})
	behind := m.start("--in-place", "true")
	working := c.open(in{"workspace": "isolated"})
	tk.Equal(t, "what it does within the limits", m.gc(), nil)
	tk.Write(t, m.project, tk.Files{"mine.txt": "the user's, hours later\n"})
	tk.Write(t, working.WorkspacePath, tk.Files{"a.txt": "by an executor that makes no calls\n"})

	m.configure(never+"external_timeout: 1ms", direct, "")
	tk.Equal(t, "what it would do", m.gc("--dry-run"), []string{"stop " + abandoned})
	tk.Equal(t, "what it does", m.gc(), []string{"stop " + abandoned})
	tk.Contains(t, m.wait(abandoned, facts.TimedOut).Reason, "abandoned", "external_timeout")
	tk.Contains(t, m.deputy("diff", abandoned), "+half")
	for _, want := range [][]string{nil, nil, {"stop " + working.RunID}} {
		tk.Sh(t, working.WorkspacePath, "echo more >>a.txt")
		tk.Equal(t, "what it does while files keep changing", m.gc(), want)
	}
	m.wait(behind, facts.Finished)
	m.refused([]string{"apply", "--undo", "--yes", abandoned}, "cannot be told from the agent's in mine.txt")
	tk.Equal(t, "state once its executor is back", c.verify(abandoned).State, facts.Finished)

	m.configure(never+"answer_timeout: 1ms", direct, "")
	tk.Equal(t, "what it does", m.gc(), []string{"stop " + parked, "stop " + planless})
	for _, id := range []string{parked, planless} {
		run := m.wait(id, facts.TimedOut)
		tk.Contains(t, run.Reason+run.Phase+m.deputy("evidence", id, "-p", "history"), "nobody answered", "BLOCKED", "reaper: stop")
		c.refused("answer", in{"run_id": id, "request_id": "plan-1", "text": "late"}, "conflict: ", "follow_up")
		tk.Equal(t, "the next request", must[api.Run](c, "follow_up", keyed(in{"run_id": id})).Request.ID, "plan-2")
	}
	tk.Equal(t, "an agent started", fsutil.Exists(m.marks+"/started"), false)
}
