//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/proc"
)

// startAgents returns once count agents are running, each in a checkout of its own.
func (d *deputy) startAgents(count int) (ids []string) {
	for range count {
		id, _ := d.dispatch(brief.Brief{})
		ids = append(ids, id)
	}
	d.agent.awaitStart(count)
	return ids
}

// supervisors insists on their number, since processes that are not found would seem to cost nothing.
func (d *deputy) supervisors(count int) []int {
	found := slices.DeleteFunc(proc.Children(d.pid), func(pid int) bool {
		return !strings.HasPrefix(procFile(pid, "cmdline"), "deputy\x00supervise\x00")
	})
	if len(found) != count {
		check(fmt.Errorf("/proc lists %d supervisors for %d running agents", len(found), count))
	}
	return found
}

// settling covers two passes of the reaper, so that what an idle daemon does is part of its figures.
const settling = 2*time.Minute + 5*time.Second

func (r *rig) pause(length time.Duration) {
	select {
	case <-time.After(length):
	case <-r.ctx.Done():
		check(r.ctx.Err())
	}
}

func measureMemory(r *rig) {
	const running = 50
	dir := r.project(2000)
	idle, busy := r.deputy("idle", dir, ""), r.deputy("busy", dir, fmt.Sprintln("max_parallel:", running))
	idle.withHistory(100)
	idle.acknowledgement()
	p, s := r.pueue(dir), r.spooler(dir)
	p.withHistory(100)
	s.withHistory(100)
	ids := busy.startAgents(running)
	r.pause(settling)

	rss := func(pid int) string { return figure(megabytes(pid, "Rss")) }
	r.beside("Idle server with 100 earlier jobs, MB RSS", standing{deputy: rss(idle.pid), pueue: rss(p.pid), spooler: rss(s.pid)})
	r.target("Idle daemon, RSS", megabytes(idle.pid, "Rss"), 25, "MB", "")
	var own, whole float64
	for _, supervisor := range busy.supervisors(running) {
		own += megabytes(supervisor, "Pss") / running
		for _, pid := range family(supervisor) {
			whole += megabytes(pid, "Pss") / running
		}
	}
	r.target(fmt.Sprintf("A supervisor with 50 running, PSS (%s with its sandbox and the agent)", figure(whole)), own, 5, "MB", "")
	r.agent.end(running)
	for _, id := range ids {
		busy.await(id)
	}
}

const (
	runningAgents = 200
	waitingPolls  = 1000
)

func measureLoad(r *rig) {
	d := r.deputy("deputy", r.project(100), fmt.Sprintln("max_parallel:", runningAgents))
	// A minute of polls takes in the reaper's pass and the renewal of the waiting ones.
	polls := func(id string) *series {
		s := &series{}
		for end := time.Now().Add(time.Minute); time.Now().Before(end); r.pause(10 * time.Millisecond) {
			s.samples = append(s.samples, d.poll(id))
		}
		return s
	}
	ids := d.startAgents(1)
	idle := polls(ids[0])

	ids = append(ids, d.startAgents(runningAgents-1)...)
	r.pause(5 * time.Second) // the last supervisors are still tidying up
	d.measureCPU("200 running agents and no call")

	var waiters sync.WaitGroup
	var failed atomic.Int64
	for i := range waitingPolls {
		waiters.Go(func() {
			if attempt(func() { d.await(ids[i%len(ids)]) }) != nil {
				failed.Add(1)
			}
		})
		r.pause(20 * time.Millisecond) // as separate clients, they do not all renew at one moment
	}
	loaded := polls(ids[0])
	d.measureCPU("The same, and 1,000 waiting polls, each renewed after 45 s")
	r.agent.end(runningAgents)
	waiters.Wait()

	r.target("The same: errors", float64(failed.Load()), 0, "calls", "")
	r.target("The same: `poll` p99", loaded.percentile(99), 10*idle.percentile(99), "ms", "10 × "+figure(idle.percentile(99))+" when idle")
}

func (d *deputy) measureCPU(during string) {
	processes := []int{d.pid}
	for _, supervisor := range d.supervisors(runningAgents) {
		processes = append(processes, family(supervisor)...)
	}
	all, daemon := cpuTime(processes), cpuTime(processes[:1])
	d.pause(settling)
	all, daemon = cpuTime(processes)-all, cpuTime(processes[:1])-daemon
	share := func(used time.Duration) float64 { return 100 * used.Seconds() / settling.Seconds() }
	d.target(fmt.Sprintf("%s: CPU of all processes (the daemon's share: %s)", during, figure(share(daemon))), share(all), 1, "% of a core", "")
}
