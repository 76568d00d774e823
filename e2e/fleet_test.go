package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/notify/notifytest"
	tk "github.com/deputy/deputy/internal/testkit"
)

const inPool = "pools: {shop: shop}\n"

// starts returns the lines that agents have added to the ledgers of all machines.
func (f *testFleet) starts() (lines []string) {
	for i, m := range f.machines {
		ledger, _ := os.ReadFile(filepath.Join(m.marks, "ledger"))
		for line := range strings.Lines(string(ledger)) {
			lines = append(lines, strings.TrimSpace(line)+" on "+hosts[i])
		}
	}
	slices.Sort(lines)
	return lines
}

func (f *testFleet) withHook() *notifytest.Receiver {
	hook, notify := f.lead().withHook()
	f.configureFront(strings.Replace(notify, "${HOOK_SECRET}", notifytest.Secret, 1))
	return hook
}

func noting(key string) in {
	return in{"idempotency_key": key, "goal": "echo " + key + " >>~/marks/ledger"}
}

func (i in) with(name string, value any) in { return keyed(i, in{name: value}) }

func (c chat) await(id string) api.Run {
	c.m.t.Helper()
	return decode[api.Run](c.m, "wait", id)
}

type workflowInfo struct {
	Execution     struct{ WorkflowID, RunID string }
	HistoryLength string
}

func (f *testFleet) workflowOf(project, key string) workflowInfo {
	f.t.Helper()
	return f.workflow("run", project+"/"+key)
}

func (f *testFleet) workflow(kind, name string) workflowInfo {
	f.t.Helper()
	var found []workflowInfo
	tk.Eventually(f.t, "Temporal lists the workflow", func() bool {
		out, _ := f.temporal.cli("workflow", "list", "--query", "WorkflowType = '"+kind+"'", "--output", "json")
		_ = json.Unmarshal([]byte(out), &found) // it is asked again
		found = slices.DeleteFunc(found, func(w workflowInfo) bool { return !strings.Contains(w.Execution.WorkflowID+"/", "/"+kind+"/"+name+"/") })
		return len(found) > 0
	})
	var described struct{ WorkflowExecutionInfo workflowInfo }
	out, err := f.temporal.cli("workflow", "describe", "--workflow-id", found[0].Execution.WorkflowID, "--output", "json")
	tk.Check(f.t, err)
	tk.Check(f.t, json.Unmarshal([]byte(out), &described))
	return described.WorkflowExecutionInfo
}

func TestAFleetIsOneServiceOverSeveralMachines(t *testing.T) {
	f := newFleet(t, sharedTemporal, "")
	m := f.lead()
	hook := f.withHook()
	c := m.chat("dispatcher")
	_, ofOneDaemon := f.machines[1].httpClient("dispatcher").post(listTools)
	_, ofTheFleet := c.post(listTools)
	tk.Equal(t, "the tool list", ofTheFleet, ofOneDaemon)

	tk.Equal(t, "warnings", f.try(1, "status").stderr, "")
	tk.Write(t, f.machines[2].state, tk.Files{"fleet.yaml": strings.Replace(f.settings, "secret: ", "secret: wrong", 1)})
	tk.Contains(t, f.try(2, "status").stderr, "has no front")

	list := must[api.ProjectList](c, "list_projects", in{})
	for i, p := range list.Projects {
		tk.Equal(t, "a project", fmt.Sprint(p.Host, p.Online, p.Path), fmt.Sprint(hosts[i], true, f.machines[i].project))
	}
	tk.Equal(t, "an agent", list.Agents[len(list.Agents)-1], api.Agent{Name: "sh", Runner: "command", Available: true, Default: true, Hosts: hosts})
	c.refused("bootstrap", in{"project": "shop"}, "several projects", f.shop(2)+" (服务器:")

	// A refusal leaves the key free. A key that the daemon has from elsewhere is a replay or a conflict.
	request := in{"project": f.shop(1), "idempotency_key": "k", "goal": awaitGate + "; echo 私密的改动 >b.txt"}
	c.refused("dispatch", request.with("agent", "nobody"), `not_found: there is no agent "nobody"`)
	c.refused("dispatch", request.with("goal", strings.Repeat("<", 1<<20)), "limit: ", "a fleet carries at most")
	run := must[api.Dispatched](c, "dispatch", request)
	tk.Equal(t, "host, and replayed", fmt.Sprint(run.Host, run.Replayed), "server-1false")
	c.refused("dispatch", request.with("goal", "another"), "conflict: ", run.RunID)
	local := f.machines[2].run(facts.Finished, "--key=k", "true").RunID
	c.refused("dispatch", in{"project": f.shop(2), "idempotency_key": "k", "goal": "false"}, "conflict: ", local)
	replay := must[api.Dispatched](c, "dispatch", in{"project": f.shop(2), "idempotency_key": "k", "goal": "true"})
	tk.Equal(t, "the replay", fmt.Sprint(replay.RunID, replay.Replayed), local+"true")
	unannounced := f.machines[0].run(facts.Finished, "true").RunID
	tk.Equal(t, "the host of a run that was started there", must[api.Run](c, "poll", in{"run_id": unannounced[:8]}).Host, "laptop")

	m.awaitRunning(run.RunID)
	before := f.workflowOf(f.shop(1), "k")
	for range 10 {
		must[api.Run](c, "poll", in{"run_id": run.RunID, "wait_seconds": 0.01})
		must[api.Log](c, "tail", in{"run_id": run.RunID})
	}
	tk.Equal(t, "the run's history after polling", f.workflowOf(f.shop(1), "k"), before)
	f.machines[1].openGate()
	tk.Equal(t, "state", must[api.Run](c, "poll", in{"run_id": run.RunID, "wait_seconds": 45}).State, facts.Finished)
	tk.Contains(t, m.deputy("diff", run.RunID), "+私密的改动")
	tk.Contains(t, m.deputy("evidence", run.RunID, "-p", "history"), "dispatcher")
	tk.Contains(t, m.deputy("ls"), "shop@server-1", "shop@服务器")
	tk.Contains(t, m.deputy("--fleet", "status", run.RunID), "deputy --fleet diff "+run.RunID[:8])
	m.refused([]string{"--fleet", "token", "revoke", "nobody"}, "`deputy --fleet token list`")
	m.refused([]string{"--fleet", "gc"}, "is for one machine")
	m.refused([]string{"apply", "--undo", "--yes", run.RunID}, "is for one machine")

	// Replay and conflict outlast Temporal's memory of the run.
	_, err := f.temporal.cli("workflow", "delete", "--workflow-id", before.Execution.WorkflowID)
	tk.Check(t, err)
	tk.Eventually(t, "the workflow is deleted", func() bool {
		_, err := f.temporal.cli("workflow", "describe", "--workflow-id", before.Execution.WorkflowID)
		return err != nil
	})
	replay = must[api.Dispatched](c, "dispatch", request)
	tk.Equal(t, "the replay", fmt.Sprint(replay.RunID, replay.Replayed), run.RunID+"true")

	var listed []string
	for page := (api.RunList{Paging: api.Paging{More: true}}); page.More; {
		page = must[api.RunList](c, "list_runs", in{"limit": 1, "cursor": page.NextCursor})
		listed = append(listed, page.Runs[0].RunID)
	}
	tk.Equal(t, "the runs of all machines, newest first", listed, []string{unannounced, local, run.RunID})
	board, err := f.owner().Board(t.Context(), api.BoardRequest{})
	tk.Check(t, err)
	tk.Equal(t, "what needs a person", fmt.Sprint(len(board.Runs), board.Runs[0].Host), "1server-1")
	go f.machines[1].try("cancel", "--discard", run.RunID)
	tk.Eventually(t, "the board has changed", func() bool {
		next, err := f.owner().Board(t.Context(), api.BoardRequest{Mark: board.Mark})
		return err == nil && next.Mark != board.Mark && len(next.Runs) == 0
	})

	tk.Eventually(t, "the front has told of every run", func() bool { return len(noticesAt(t, hook)) == 3 })
	stored, _ := filepath.Glob(f.temporal.database + "*")
	for _, file := range stored {
		tk.Equal(t, "Temporal's "+file+" has the brief or the diff", strings.Contains(tk.Read(t, file), "私密"), false)
	}
}

func TestAMachineThatIsAway(t *testing.T) {
	f := newFleet(t, sharedTemporal, "")
	m, shop := f.lead(), f.shop(1)
	hook := f.withHook()
	c := m.chat("dispatcher")
	dispatch := func(request in) api.Dispatched {
		return must[api.Dispatched](c, "dispatch", request.with("project", shop))
	}
	gated := func(key string) in { return noting(key).with("goal", noting(key)["goal"].(string)+"; "+awaitGate) }
	running, unwanted := dispatch(gated("running")).RunID, dispatch(noting("unwanted").with("goal", forever)).RunID
	m.awaitRunning(running)

	// Until its heartbeats are missed, a dispatch may or may not have reached it.
	_ = f.workers[1].end(syscall.SIGKILL)
	doubtful := dispatch(noting("doubtful"))
	tk.Equal(t, "a dispatch as the machine goes silent", doubtful.State, facts.Unreachable)
	tk.Contains(t, must[api.Run](c, "cancel", in{"run_id": doubtful.RunID}).Next, "The cancel is stored")
	tk.Contains(t, must[api.Run](c, "cancel", in{"run_id": unwanted, "reason": "不要了"}).Next, "The cancel is stored")

	silent := dispatch(gated("running"))
	tk.Equal(t, "a replay", fmt.Sprint(silent.RunID, silent.Replayed, silent.Done, silent.State), running+"true falseunreachable")
	c.refused("dispatch", noting("running").with("project", shop), "conflict: ", running)
	c.refused("evidence", in{"run_id": running}, "unavailable: server-1 is unreachable since")
	c.refused("read_file", in{"project": shop, "path": "a.txt"}, "unavailable: server-1 is unreachable")
	found := must[api.RunList](c, "list_runs", in{"idempotency_key": "running"})
	tk.Equal(t, "found by its key", fmt.Sprint(found.Runs[0].RunID, found.UnreachableHosts), running+"[server-1]")
	f.machines[1].openGate()

	waits, cancelled, refused := dispatch(noting("waits")), dispatch(noting("cancelled")), dispatch(noting("refused").with("agent", "nobody"))
	tk.Equal(t, "a dispatch to an offline machine", fmt.Sprint(waits.State, ": ", waits.Activity), "queued: waiting for server-1 to come online")
	c.refused("tail", in{"run_id": waits.RunID}, "conflict: the run is waiting for server-1")
	tk.Equal(t, "cancelled at once", must[api.Run](c, "cancel", in{"run_id": cancelled.RunID}).State, facts.Cancelled)
	tk.Equal(t, "queued runs", len(must[api.RunList](c, "list_runs", in{"state": "queued"}).Runs), 2)
	m.chat("executor").refused("cancel", in{"run_id": waits.RunID}, "forbidden: ")
	tk.Contains(t, f.must(2, "status"), "offline since")

	tk.Check(t, f.front.end(syscall.SIGTERM))
	m.refused([]string{"ls"}, "deputy-fleet serve")
	f.startFront()
	c.reconnect()
	f.startWorker(1)
	for id, want := range map[string]string{
		running: "finished ", waits.RunID: "finished ", unwanted: "cancelled cancelled by dispatcher: 不要了", doubtful.RunID: "cancelled cancelled by dispatcher",
		cancelled.RunID: "cancelled cancelled by dispatcher", refused.RunID: `failed server-1 refused the dispatch: there is no agent "nobody"`,
	} {
		run := c.await(id)
		tk.Contains(t, fmt.Sprint(run.State, " ", run.Reason), want)
	}
	tk.Equal(t, "a replay of the cancelled one", dispatch(noting("cancelled")).RunID, cancelled.RunID)
	tk.Equal(t, "starts", f.starts(), []string{"running on server-1", "waits on server-1"})
	f.saveHistory("waits", "run", shop+"/waits")
	f.saveHistory("doubtful", "run", shop+"/doubtful")
	f.saveHistory("cancel", "cancel", unwanted)

	tk.Contains(t, f.try(0, "forget", "server-1").stderr, "stop its worker first")
	tk.Contains(t, f.try(1, "worker").stderr, "already running")
	f.stopWorker(1)
	orphan := dispatch(noting("orphan")).RunID
	_, err := f.temporal.cli("workflow", "terminate", "--workflow-id", f.workflowOf(shop, "orphan").Execution.WorkflowID)
	tk.Check(t, err)
	tk.Equal(t, "a run whose workflow is gone", must[api.Run](c, "poll", in{"run_id": orphan}).State, facts.Lost)
	tk.Eventually(t, "the front has told of every end", func() bool { return len(noticesAt(t, hook)) == 7 })
	f.must(0, "forget", "server-1")
	tk.Eventually(t, "its project is off the list", func() bool { return len(f.projects()) == 2 })
	tk.Equal(t, "a replay, though its project is off the list", dispatch(noting("waits")).RunID, waits.RunID)
	c.refused("dispatch", noting("new").with("project", shop), "not_found: ")
	stranger := chat{m, httpClient{c.url, m.deputy("token", "create", "stranger", "--role=dispatcher", "--project", f.shop(0))}}
	stranger.refused("dispatch", noting("waits").with("project", shop), "not_found: ")
}

func TestAPoolGoesToAMachineWithAFreeSlot(t *testing.T) {
	f := newFleet(t, sharedTemporal, inPool)
	for _, m := range f.machines {
		m.configure("max_parallel: 1", direct, "")
	}
	m := f.lead()
	c := chat{m, m.httpClient("dispatcher", "--project=shop")}
	pool := must[api.ProjectList](c, "list_projects", in{}).Projects[0]
	tk.Equal(t, "the pool", []any{pool.ID, pool.Host, pool.Members}, []any{"pool:shop", strings.Join(hosts, ", "), []string{f.shop(0), f.shop(1), f.shop(2)}})
	tk.Equal(t, "its files", *must[api.FilePage](c, "read_file", in{"project": "shop", "path": "a.txt"}).Text, "a\n")

	f.machines[0].start(awaitGate)
	var ids []string
	for i := range 4 {
		ids = append(ids, must[api.Run](c, "dispatch", in{"project": "shop", "idempotency_key": fmt.Sprint(i), "goal": "echo run >>~/marks/ledger; " + awaitGate}).RunID)
	}
	tk.Eventually(t, "two have started", func() bool { return len(f.starts()) == 2 })
	tk.Equal(t, "starts", f.starts(), []string{"run on server-1", "run on 服务器"})
	waiting := slices.DeleteFunc(must[api.RunList](c, "list_runs", in{"project": "shop"}).Runs, func(r api.ListedRun) bool { return r.Host != "" })
	tk.Equal(t, "runs that wait for any machine", len(waiting), 2)
	tk.Contains(t, must[api.Run](c, "poll", in{"run_id": waiting[0].RunID}).Activity, "free slot")
	stranger := chat{m, m.httpClient("reviewer", "--project", f.shop(0))}
	stranger.refused("poll", in{"run_id": waiting[0].RunID}, "not_found: ")
	stranger.refused("bootstrap", in{"project": pool.ID}, "not_found: ")

	f.machines[2].openGate()
	for _, r := range waiting {
		run := c.await(r.RunID)
		tk.Equal(t, "where it went", fmt.Sprint(run.State, " ", run.Host, " ", run.Project), "finished 服务器 "+f.shop(2))
	}
	tk.Equal(t, "a run's files, with the pool named too", *must[api.FilePage](c, "read_file", in{"project": pool.ID, "run_id": waiting[0].RunID, "path": "a.txt"}).Text, "a\n")
	c.refused("dispatch", in{"project": "shop", "idempotency_key": "0", "goal": "another"}, "conflict: ", ids[0])

	longest := in{"project": f.shop(2), "idempotency_key": strings.Repeat("键", 85), "goal": "true"}
	tk.Equal(t, "a run with the longest key", c.await(must[api.Run](c, "dispatch", longest).RunID).State, facts.Finished)

	// A command's key stays with its machine too.
	command := in{"project": "shop", "idempotency_key": "c", "command": "echo command >>~/marks/ledger"}
	tk.Equal(t, "done", must[api.Command](c, "run_command", command).Done, true)
	f.stopWorker(0)
	c.refused("run_command", command, "unavailable: laptop is unreachable")
	c.refused("dispatch", noting("c").with("project", "shop"), "conflict: ", "run_command")
	tk.Equal(t, "starts", len(f.starts()), 5)
}

func TestThePageOfAFleet(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs without -short")
	}
	f := newFleet(t, sharedTemporal, inPool)
	m := f.lead()
	f.machines[2].run(facts.Finished, "touch b.txt")
	silent := must[api.Run](m.chat("dispatcher"), "dispatch", noting("k").with("project", f.shop(1))).RunID
	f.stopWorker(1)
	m.browse("web-fleet.mjs", silent, f.shop(1))
}

func TestAStoredCancelWaitsForTheDaemonToo(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs without -short")
	}
	f := newFleet(t, sharedTemporal, "")
	m, remote := f.lead(), f.machines[1]
	c := m.chat("dispatcher")
	id := must[api.Run](c, "dispatch", noting("k").with("project", f.shop(1)).with("goal", forever)).RunID
	m.awaitRunning(id)

	// The worker stays, and cannot start another daemon.
	lock := filepath.Join(remote.state, "start.lock")
	tk.Check(t, errors.Join(os.Remove(lock), os.Mkdir(lock, 0o700)))
	remote.deputy("stop")
	f.awaitOnline(1, false)
	tk.Contains(t, must[api.Run](c, "cancel", in{"run_id": id}).Next, "The cancel is stored")
	tk.Equal(t, "a while later", must[api.Run](c, "poll", in{"run_id": id, "wait_seconds": 2}).State, facts.Unreachable)
	tk.Check(t, os.Remove(lock))
	tk.Equal(t, "state", must[api.Run](c, "poll", in{"run_id": id, "wait_seconds": 30}).State, facts.Cancelled)
}

// A front that starts at the same moment knows the machine only by that workflow's last heartbeat.
func TestARestartedWorkerOfAFleetKeepsItsPresence(t *testing.T) {
	t.Parallel()
	f := startFleet(sharedTemporal(t), "", bareMachine(t))
	id := f.status()[0].ID
	before := f.workflow("machine", id)
	_ = f.workers[0].end(syscall.SIGKILL)
	tk.Check(t, f.workers[0].start())
	tk.Eventually(t, "the new worker attends", func() bool { return strings.Count(tk.Read(t, f.workers[0].log), "online in the fleet") == 2 })
	tk.Equal(t, "the machine's workflow", f.workflow("machine", id), before)
	f.awaitOnline(0, true)
}
