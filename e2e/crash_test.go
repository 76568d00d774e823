package e2e

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

// A step is a commit, a durable write, a launch, or a change to one of the user's files.
func TestACrashAfterEveryStep(t *testing.T) {
	t.Parallel()
	program := crashingBinary(t)
	for name, life := range map[string]func(m *machine, mayBeLost bool){"agent": liveALife, "direct": liveADirectLife} {
		for _, role := range []string{"serve", "supervise"} {
			var steps []string
			t.Run(name+"/"+role+"/counting", func(t *testing.T) {
				steps = crashDuring(life, setUpMachine(t), program, role, 0)
				tk.Equal(t, "there are steps to crash after", len(steps) > 10, true)
			})
			for i, step := range steps {
				if !tk.InSample(i) {
					continue
				}
				t.Run(fmt.Sprintf("%s/%s/%d %s", name, role, i+1, step), func(t *testing.T) { crashDuring(life, newMachine(t), program, role, i+1) })
			}
		}
	}
}

// crashDuring kills the process of a role after one of its steps, and returns them all.
func crashDuring(life func(*machine, bool), m *machine, program, role string, crashAt int) []string {
	t := m.t
	m.program, m.supervisorsMayComplain = program, true
	tk.Write(t, m.home, tk.Files{"crash/" + role + ".steps": "", "crash/" + role + ".at": fmt.Sprint(crashAt), "marks/ledger": ""})
	life(m, role == "supervise" && crashAt > 0)
	steps := strings.Split(strings.TrimSpace(tk.Read(t, m.home, "crash", role+".steps")), "\n")
	tk.Check(t, os.RemoveAll(filepath.Join(m.home, "crash")))
	if len(steps) < crashAt {
		t.Fatalf("there were only %d steps", len(steps))
	}
	m.stopAndCheckDatabase()
	m.stopped = true
	return steps
}

// liveADirectLife edits, runs a command and verifies, through a client that repeats a call when the daemon dies.
func liveADirectLife(m *machine, mayBeLost bool) {
	t := m.t
	m.configure("", direct, "")
	call := func(tool string, inputs in) string {
		encoded, _ := json.Marshal(inputs)
		session := m.command(m.program, "mcp")
		requests, err := session.StdinPipe()
		tk.Check(t, err)
		replies, err := session.StdoutPipe()
		tk.Check(t, cmp.Or(err, session.Start()))
		fmt.Fprintln(requests, toolCall(tool, string(encoded)))
		reply, err := bufio.NewReader(replies).ReadString('\n')
		tk.Check(t, cmp.Or(err, requests.Close(), session.Wait()))
		tk.Lacks(t, reply, `"isError":true`)
		return reply
	}
	id := m.start("--agent=external", "--check=grep -qx aa a.txt", "x")
	call("edit_file", keyed(in{"run_id": id, "path": "a.txt", "old_text": "a", "new_text": "aa"}))
	ran := call("run_command", keyed(in{"run_id": id, "command": "echo ran >>~/marks/ledger; " + m.sleeper() + " &"}))
	if ledger := tk.Read(t, m.marks, "ledger"); !mayBeLost || strings.Contains(ran, `"exit_code"`) {
		tk.Equal(t, "starts", ledger, "ran\n")
		tk.Contains(t, ran, `"exit_code":0`)
	} else {
		tk.Contains(t, "ran\n", ledger)
		tk.Contains(t, ran, `"done":true`, "new key")
	}
	run := decode[api.Run](m, "verify", id)
	if run.State == facts.Lost && mayBeLost {
		run = decode[api.Run](m, "verify", id)
	}
	tk.Equal(t, run.Reason, fmt.Sprintln(run.State, run.CheckStatus, run.Round, m.files(id)), "finished passed 1 [modified a.txt]\n")
	tk.Equal(t, "processes left", m.processes(m.home+"/bin/sleeper"), nil)
}

// liveALife takes a run through two rounds to an apply, repeating each call until it is answered.
func liveALife(m *machine, mayBeLost bool) {
	t := m.t
	insist := func(args ...string) string {
		t.Helper()
		if out := m.try(args...); out.code == 0 {
			return strings.TrimSpace(out.stdout)
		}
		return m.deputy(args...)
	}
	var id string
	ends := func(round int) api.Run {
		t.Helper()
		run := decode[api.Run](m, "wait", id)
		starts := strings.Count(tk.Read(t, m.marks, "ledger"), fmt.Sprintln("round", round))
		switch {
		case run.Round != round || starts > 1:
			t.Fatalf("round %d started %d times, and the run is in round %d", round, starts, run.Round)
		case run.State == facts.Lost && mayBeLost:
			tk.Equal(t, "the lost round's work is in the diff", strings.Contains(m.deputy("diff", id), fmt.Sprint("+round ", round)), strings.Contains(tk.Read(t, run.WorkspacePath, "a.txt"), fmt.Sprint("round ", round)))
		default:
			tk.Equal(t, run.Reason, fmt.Sprintln(run.State, run.Describe(), run.CheckStatus, starts), "finished exit 0 passed 1\n")
		}
		tk.Equal(t, "processes left", m.processes(m.home+"/bin/sleeper"), nil)
		return run
	}

	dispatch := []string{"run", "-d", "--key=k", "--check=true", "echo round $DEPUTY_ROUND >>~/marks/ledger; echo round $DEPUTY_ROUND >>a.txt; touch b.txt; " + m.sleeper() + " &"}
	id = insist(dispatch...)
	ends(1)
	insist("follow-up", id, "-d", "--key=k")
	run := ends(2)
	if run.State == facts.Lost {
		m.try("verify", id)
	}
	want := tk.Tree(t, run.WorkspacePath, ".git")
	insist("review", id, "pass")
	insist("apply", id)
	tk.Equal(t, "the user's files", tk.Tree(t, m.project, ".git"), want)
	tk.Equal(t, "the run of a retry", insist(dispatch...), id)
	tk.Equal(t, "applies in the history", strings.Count(insist("evidence", id, "--part=history"), "to the project's files"), 1)
}

func TestACancelThatRacesAStartOrAFinish(t *testing.T) {
	m := newMachine(t)
	sleeper := m.sleeper()
	m.configure("max_parallel: 2", "", "")
	c := m.httpClient("dispatcher")
	// Each cancel follows a different number of state changes.
	ids := together(16, func(i int) string {
		id := strings.TrimSpace(m.try("run", "-d", "--check=true", fmt.Sprintf("echo %d >>~/marks/ledger; touch x; %s &", i, sleeper)).stdout)
		c.call("poll", fmt.Sprintf(`{"run_id":%q,"wait_seconds":45,"after_revision":%d}`, id, i%4))
		c.call("cancel", `{"run_id":"`+id+`"}`)
		return id
	})
	for i, id := range ids {
		run := decode[api.Run](m, "wait", id)
		starts := strings.Count("\n"+tk.Read(t, m.marks, "ledger"), fmt.Sprintf("\n%d\n", i))
		switch {
		case run.State == facts.Finished:
			tk.Equal(t, "a finished run", fmt.Sprintln(run.Describe(), run.CheckStatus, starts), "exit 0 passed 1\n")
		case run.State != facts.Cancelled || starts > 1 || (starts == 1 && run.Changes == nil):
			t.Fatalf("%d starts, and %+v", starts, run)
		}
		tk.Equal(t, "the run after another cancel", decode[api.Run](m, "cancel", id), run)
	}
	tk.Equal(t, "processes left", m.processes(sleeper), nil)
}
