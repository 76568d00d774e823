package proc

import (
	"os"
	"syscall"
	"time"
)

const (
	// Grace is the time between SIGTERM and SIGKILL.
	Grace = 5 * time.Second
	// cleanupTime is how long the commands that a signal handler starts are left alone.
	cleanupTime = time.Second
	killTime    = 3 * time.Second
)

// process names one process for good: an id is reused, but not with the same start time.
type process struct {
	pid     int
	started int64
}

// entry is a row of the system's table of live processes.
type entry struct {
	process
	parent int
	name   string
}

// Survivor is a process that even SIGKILL did not end: another user's, or one stuck in the kernel.
type Survivor struct {
	PID     int    `json:"pid"`
	Started int64  `json:"started"`
	Name    string `json:"name"`
}

// Alive reports whether it still runs.
func (s Survivor) Alive() bool {
	now, alive := lookUp(s.PID)
	return alive && now.started == s.Started
}

// SignalAll sends a signal, once, to the processes that have a variable. It returns how many it found.
func SignalAll(name, value string, signal syscall.Signal) (found int) {
	for _, e := range processTable() {
		if variable(e.pid, name) == value {
			e.signal(signal)
			found++
		}
	}
	return found
}

// EndMarked ends the other processes that carry mark, with their descendants,
// and returns those that survive.
func EndMarked(mark string) []Survivor {
	return end(untilTwiceEmpty(func() []process { return family(mark, false) }))
}

func untilTwiceEmpty(scan func() []process) func() ([]process, bool) {
	var empty bool
	return func() ([]process, bool) {
		found, wasEmpty := scan(), empty
		empty = len(found) == 0
		return found, empty && wasEmpty
	}
}

// end signals what find returns until find is sure that nothing is left. One
// empty scan is not enough: it misses the child of a process that forks and
// exits meanwhile. It has to poll, because only a parent is told when a process exits.
func end(find func() (alive []process, none bool)) (survivors []Survivor) {
	start := time.Now()
	asked := map[process]bool{}
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		alive, none := find()
		first, elapsed := len(asked) == 0, time.Since(start)
		if none || (elapsed > Grace+killTime && (!first || len(alive) == 0)) {
			for _, p := range alive {
				now, _ := lookUp(p.pid)
				survivors = append(survivors, Survivor{PID: p.pid, Started: p.started, Name: now.name})
			}
			return survivors
		}
		for _, p := range alive {
			if elapsed > Grace {
				asked[p] = true
				p.signal(syscall.SIGKILL)
			} else if first || (!asked[p] && elapsed > cleanupTime) {
				asked[p] = true
				p.signal(syscall.SIGTERM, syscall.SIGCONT)
			}
		}
		time.Sleep(pause)
	}
}

// family returns the marked processes and their descendants, parents first.
// With own it adds this process's descendants, which for the daemon would be every run.
func family(mark string, own bool) []process {
	self := os.Getpid()
	children := map[int][]process{}
	var marked []process
	for _, e := range processTable() {
		children[e.parent] = append(children[e.parent], e.process)
		if e.pid != self && variable(e.pid, MarkVariable) == mark {
			marked = append(marked, e.process)
		}
	}
	var found []process
	seen := map[int]bool{self: true}
	var visit func([]process)
	visit = func(processes []process) {
		for _, p := range processes {
			if !seen[p.pid] {
				seen[p.pid] = true
				found = append(found, p)
				visit(children[p.pid])
			}
		}
	}
	if own {
		visit(children[self])
	}
	visit(marked)
	return found
}

func (p process) signal(signals ...syscall.Signal) {
	// On Linux the handle pins the process, so the id cannot be reused after the check.
	handle, err := os.FindProcess(p.pid)
	if err != nil {
		return
	}
	defer handle.Release()
	if now, alive := lookUp(p.pid); alive && now.process == p {
		for _, s := range signals {
			_ = handle.Signal(s) // one that cannot be signalled is reported as a survivor
		}
	}
}
