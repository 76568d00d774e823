package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

var (
	chaosRuns = flag.Int("chaos.runs", 30, "how many runs TestChaos makes; scripts/chaos makes 1,000")
	chaosSeed = flag.Uint64("chaos.seed", 1, "the seed of their plans")
)

const (
	chaosClients = 8
	// A tenth as many kills of the daemon as there are runs, and half as many of supervisors, with some to spare.
	runsPerDaemonKill     = 8
	runsPerSupervisorKill = 14
	diskFullFor           = 2 * time.Second
)

// errand is one task: what is planned for it, and what deputy said.
type errand struct {
	key              string
	exitCode         int
	work, cancelIn   time.Duration
	cancel, followUp bool

	acknowledged []string // the id in each reply to a dispatch
	began, ended time.Time
}

type chaos struct {
	*machine
	errands []*errand
	done    atomic.Int64

	daemonKills, supervisorKills int
	orphaned                     map[string]bool // the runs whose supervisor was killed
	fullDisk                     [][2]time.Time
}

func TestChaos(t *testing.T) {
	m := onItsOwnDisk(t, fmt.Sprint(32+*chaosRuns/2, "m"))
	if m == nil {
		return
	}
	m.supervisorsMayComplain = true
	m.configure("max_parallel: 6\nmin_free_disk: 1KB\nreaper: \"@every 1s\"\nkeep_settled: 1s", "", "")
	m.sleeper()
	c, random := &chaos{machine: m, orphaned: map[string]bool{}}, rand.New(rand.NewPCG(*chaosSeed, 0))
	todo := make(chan *errand, *chaosRuns)
	for i := range *chaosRuns {
		c.errands = append(c.errands, &errand{
			key: fmt.Sprint("task", i), exitCode: max(0, random.IntN(12)-6), work: time.Duration(random.IntN(600)) * time.Millisecond,
			cancel: random.IntN(6) == 0, cancelIn: time.Duration(random.IntN(700)) * time.Millisecond, followUp: random.IntN(10) == 0,
		})
		if e := c.errands[i]; e.cancel && !e.followUp && i%2 == 0 {
			e.work = time.Hour // so that a cancel which is ignored leaves it stuck
		}
		todo <- c.errands[i]
	}
	close(todo)

	start := time.Now()
	var clients sync.WaitGroup
	for range chaosClients {
		clients.Go(func() {
			for e := range todo {
				c.run(e)
				c.done.Add(1)
			}
		})
	}
	c.wreak(random)
	clients.Wait()
	t.Logf("%d runs in %v, with %d kills of the daemon, %d of supervisors, and the disk full %d times",
		len(c.errands), time.Since(start).Round(time.Second), c.daemonKills, c.supervisorKills, len(c.fullDisk))
	c.judge()
}

// insist repeats a call until it is answered, as a client does after a fault. It returns "" if that never happens.
func (c *chaos) insist(args ...string) string {
	for deadline := time.Now().Add(tk.Patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if out := c.try(args...); out.code == 0 {
			return strings.TrimSpace(out.stdout)
		}
	}
	return ""
}

func (c *chaos) await(id string) {
	for deadline := time.Now().Add(tk.Patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if strings.Contains(c.try("status", "--json", id).stdout, `"done":true`) {
			return
		}
	}
}

func (c *chaos) run(e *errand) {
	e.began = time.Now()
	defer func() { e.ended = time.Now() }()
	goal := fmt.Sprintf("echo start %s $DEPUTY_ROUND >>~/marks/ledger; [ -s work.txt ] || echo %[1]s >work.txt && echo wrote %[1]s $DEPUTY_ROUND >>~/marks/ledger; (setsid ~/bin/sleeper &) >/dev/null 2>&1; sleep %.2f; echo exit %[1]s $DEPUTY_ROUND >>~/marks/ledger; exit %[3]d", e.key, e.work.Seconds(), e.exitCode)
	dispatch := func(int) string { return c.insist("run", "--detach", "--key", e.key, "--check=test -f work.txt", goal) }
	e.acknowledged = together(2, dispatch)
	id := e.acknowledged[0]
	if e.cancel {
		time.Sleep(e.cancelIn)
		c.insist("cancel", id)
	}
	if c.await(id); e.followUp {
		together(2, func(int) string { return c.insist("follow-up", id, "--detach", "--key=again") })
		c.await(id)
	}
	e.acknowledged = append(e.acknowledged, dispatch(0))
}

// wreak spreads the faults over the runs, until all are done.
func (c *chaos) wreak(random *rand.Rand) {
	for done := 0; done < len(c.errands); done = int(c.done.Load()) {
		time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
		if c.daemonKills*runsPerDaemonKill <= done {
			c.killDaemonNow()
		}
		if c.supervisorKills*runsPerSupervisorKill <= done {
			c.killASupervisor(random)
		}
		if len(c.fullDisk) < min(3, 1+len(c.errands)/100) && done > (len(c.fullDisk)+1)*len(c.errands)/4 {
			from := time.Now()
			for killed := false; time.Since(from) < diskFullFor; time.Sleep(20 * time.Millisecond) {
				if c.fillDisk(); !killed && time.Since(from) > diskFullFor/2 {
					killed = c.killDaemonNow()
				}
			}
			c.freeDisk()
			c.fullDisk = append(c.fullDisk, [2]time.Time{from, time.Now()})
		}
	}
}

func (c *chaos) killDaemonNow() bool {
	status, err := c.daemon()
	if err != nil || syscall.Kill(status.PID, syscall.SIGKILL) != nil {
		return false
	}
	c.daemonKills++
	return true
}

func (c *chaos) killASupervisor(random *rand.Rand) {
	pids := c.processes("supervise " + c.state + "/runs/")
	if len(pids) == 0 {
		return
	}
	pid := pids[random.IntN(len(pids))]
	command := c.exec(c.command("ps", "-ww", "-o", "args=", "-p", fmt.Sprint(pid))).stdout
	if id := regexp.MustCompile(regexp.QuoteMeta(c.state) + `/runs/([^/]+)/`).FindStringSubmatch(command); id != nil && syscall.Kill(pid, syscall.SIGKILL) == nil {
		c.supervisorKills++
		c.orphaned[id[1]] = true
	}
}

// judge holds what deputy says against the agents' own ledger.
func (c *chaos) judge() {
	ledger, states, faults := map[string]int{}, map[facts.State]int{}, map[string][]string{}
	for line := range strings.Lines(tk.Read(c.t, c.marks, "ledger")) {
		ledger[strings.TrimSpace(line)]++
	}
	for _, e := range c.errands {
		var run api.Run
		readable := json.Unmarshal([]byte(c.try("status", "--json", e.acknowledged[0]).stdout), &run) == nil
		states[run.State]++
		entry := func(kind string, round int) int { return ledger[fmt.Sprint(kind, " ", e.key, " ", round)] }
		for fault, found := range map[string]bool{
			"double starts":             entry("start", 1) > 1 || entry("start", 2) > 1 || entry("start", 3) > 0,
			"acknowledged runs missing": !readable || run.IdempotencyKey != e.key || e.acknowledged[1] != run.RunID || e.acknowledged[2] != run.RunID,
			"wrong exit codes":          (run.ExitCode != nil && (*run.ExitCode != e.exitCode || entry("exit", run.Round) != 1)) || (run.State == facts.Finished && !run.Success()),
			"stuck runs":                readable && (!run.Done || (e.followUp && run.Round != 2)),
			"runs whose work is lost":   entry("wrote", 1) > 0 && !c.stillHas(run, e.key),
			"unexplained endings":       run.Done && !c.explains(e, run),
		} {
			if faults[fault] = append([]string{}, faults[fault]...); found {
				faults[fault] = append(faults[fault], fmt.Sprintf("%s: %s %s %s", e.key, run.State, run.Describe(), run.Reason))
			}
		}
	}
	c.stopAndCheckDatabase()
	for _, pid := range c.processes(c.home + "/") {
		faults["leftover processes"] = append(faults["leftover processes"], fmt.Sprint(pid))
		_ = syscall.Kill(pid, syscall.SIGTERM) // it may have ended meanwhile
	}
	c.stopped = true
	c.t.Logf("endings: %v", states)
	for _, fault := range []string{"double starts", "acknowledged runs missing", "wrong exit codes", "stuck runs", "leftover processes", "runs whose work is lost", "unexplained endings"} {
		if found := faults[fault]; len(found) > 0 {
			c.t.Errorf("%d %s, such as %s", len(found), fault, found[0])
		} else {
			c.t.Logf("0 %s", fault)
		}
	}
	if c.daemonKills < len(c.errands)/10 || c.supervisorKills < len(c.errands)/20 || len(c.fullDisk) == 0 {
		c.t.Error("there were too few faults")
	}
}

// stillHas reports whether an agent's work is in its diff, or in a workspace that could not be recorded.
func (c *chaos) stillHas(run api.Run, work string) bool {
	file, _ := os.ReadFile(filepath.Join(run.WorkspacePath, "work.txt")) // it may be gone
	return strings.Contains(c.try("diff", run.RunID).stdout, "+"+work) || (run.DiffIncomplete && string(file) == work+"\n")
}

// explains reports whether a run ended as planned, or met a fault that accounts for how it did.
func (c *chaos) explains(e *errand, run api.Run) bool {
	metFullDisk := false
	for _, during := range c.fullDisk {
		metFullDisk = metFullDisk || (e.began.Before(during[1]) && e.ended.After(during[0]))
	}
	switch {
	case run.State == facts.Cancelled:
		return e.cancel
	case run.State == facts.Lost:
		return c.orphaned[run.RunID]
	case strings.Contains(run.Reason, "the disk was full"):
		return metFullDisk
	}
	return run.ExitCode != nil && (run.State == facts.Finished) == (e.exitCode == 0) && (run.CheckStatus == facts.CheckPassed || metFullDisk || e.cancel)
}
