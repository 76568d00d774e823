//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
)

// acknowledgement times a dispatch, whose run then really takes place.
func (d *deputy) acknowledgement() time.Duration {
	id, took := d.dispatch(inPlace)
	d.finish(id)
	return took
}

func measureAcknowledgement(r *rig) {
	d := r.deputy("deputy", r.project(2000), "")
	dispatch, echo, write := of(d.acknowledgement), of(r.echo()), of(r.boltWrite())
	interleave(3*r.samples, dispatch, echo, write)
	r.target("`dispatch` acknowledged, durably", dispatch.ms(), 3*(echo.ms()+write.ms()), "ms", fmt.Sprintf("3 × (echo call %s + bbolt write %s)", echo, write))
}

func measureCommands(r *rig) {
	const earlier = 1000
	dir := r.project(2000)
	d, p, s := r.deputy("deputy", dir, ""), r.pueue(dir), r.spooler(dir)
	d.withHistory(earlier)
	p.withHistory(earlier)
	s.withHistory(earlier)

	var runID, taskID, jobID string
	var pid int
	addRun := func() {
		var run api.Run
		check(json.Unmarshal([]byte(output(d.command("run", "--detach", "--in-place", "--json", "Add a line to the notes"))), &run))
		runID = run.RunID
	}
	adding := func(add, finish func()) *series {
		return of(func() time.Duration {
			took := timed(add)
			r.agent.awaitStart(1)
			finish()
			return took
		})
	}
	run := adding(addRun, func() { r.agent.end(1); d.await(runID) })
	add := adding(func() { taskID = p.add() }, func() { p.finish(taskID) })
	spool := adding(func() { jobID = s.add() }, func() { s.finish(jobID) })
	nohup := adding(func() { pid = r.nohup(dir) }, func() { r.agent.end(1); r.awaitExit(pid) })
	interleave(r.samples, run, add, spool, nohup)
	r.beside("Command that adds a job, 1,000 earlier ones, ms", standing{run.String(), add.String(), spool.String(), nohup.String()})
	r.target("`deputy run --detach`, 1,000 earlier runs", run.ms(), add.ms(), "ms", "`pueue add`")

	finished := runID
	addRun()
	taskID, jobID, pid = p.add("--label", "one"), s.add(), r.nohup(dir)
	r.agent.awaitStart(4)
	status := of(timing(func() { output(d.command("status", runID)) }))
	statusDone := of(timing(func() { output(d.command("status", finished)) }))
	byLabel, byID := of(timing(func() { p.run("status", "label=one") })), of(timing(func() { p.run("log", taskID) }))
	state := of(timing(func() { s.run("-s", jobID) }))
	ps := of(timing(func() { r.run(dir, "ps", "-p", fmt.Sprint(pid)) }))
	interleave(r.samples, status, byLabel, byID, state, ps)
	r.agent.end(4)
	d.await(runID)
	interleave(r.samples, statusDone)
	r.beside("Command that shows one job, ms", standing{fmt.Sprintf("%s (done: %s)", status, statusDone), fmt.Sprintf("%s (`log`: %s)", byLabel, byID), state.String(), ps.String()})
	r.target("`deputy status` of a running run", status.ms(), byLabel.ms(), "ms", "`pueue status label=…`")
	r.target("`deputy status` of a done run, 2,000 files", statusDone.ms(), byLabel.ms(), "ms", "the same")
}

// starting times from a request to the first line of the agent. begin returns what ends the job.
func (r *rig) starting(begin func() (finish func())) *series {
	return of(func() time.Duration {
		started := make(chan time.Time, 1)
		go func() {
			defer close(started)
			_ = attempt(func() { started <- r.agent.awaitStart(1) }) // told below
		}()
		start := time.Now()
		finish := begin()
		at, heard := <-started
		if !heard {
			check(os.ErrDeadlineExceeded)
		}
		finish()
		return at.Sub(start)
	})
}

func (d *deputy) starting(b brief.Brief) *series {
	return d.rig.starting(func() func() {
		id, _ := d.dispatch(b)
		return func() { d.agent.end(1); d.await(id) }
	})
}

// outOfStep keeps the samples from falling in step with a peer that looks at its queue on a timer.
func outOfStep(period time.Duration) { time.Sleep(rand.N(period)) }

func measureStartInPlace(r *rig) {
	dir := r.project(2000)
	d, p, s := r.deputy("deputy", dir, ""), r.pueue(dir), r.spooler(dir)
	viaPueue := func(options ...string) *series {
		return r.starting(func() func() {
			id := p.add(options...)
			return func() { p.finish(id); outOfStep(300 * time.Millisecond) }
		})
	}
	own, queued, immediate := d.starting(inPlace), viaPueue(), viaPueue("--immediate")
	spooled := r.starting(func() func() {
		id := s.add()
		return func() { s.finish(id) }
	})
	nohup := r.starting(func() func() {
		pid := r.nohup(dir)
		return func() { r.agent.end(1); r.awaitExit(pid) }
	})
	snapshot := of(timing(func() { r.snapshot(dir) }))
	interleave(r.samples, own, queued, immediate, spooled, nohup, snapshot)

	const what = "Dispatch to agent started, in place, 2,000 files"
	r.beside(what+", ms", standing{own.String(), fmt.Sprintf("%s (`--immediate`: %s)", queued, immediate), spooled.String(), nohup.String()})
	r.target(what, own.ms(), 1.5*(nohup.ms()+snapshot.ms()), "ms", fmt.Sprintf("1.5 × (`nohup` %s + snapshot %s)", nohup, snapshot))
	r.target("The same", own.ms(), queued.ms()/3, "ms", "a third of pueue's")
}

func measureStartIsolated(r *rig) {
	dir := r.project(50_000)
	own := r.deputy("deputy", dir, "").starting(brief.Brief{})
	var trees int
	worktree := of(timing(func() {
		trees++
		r.run(dir, "git", "worktree", "add", "--quiet", "--detach", r.path(fmt.Sprint("worktree", trees)))
	}))
	onAQuietDisk(own, worktree)
	interleave(r.samples/6+1, own, worktree)
	r.target("Dispatch to agent started, isolated, 50,000 files", own.ms(), worktree.ms(), "ms", "`git worktree add`")
}

// ending times from telling the agent to exit to the return of a wait that has already begun.
func (r *rig) ending(within time.Duration, begin func() (wait func())) *series {
	const toBeginWaiting = 50 * time.Millisecond
	return of(func() time.Duration {
		wait, returned := begin(), make(chan error, 1)
		r.agent.awaitStart(1)
		go func() { returned <- attempt(wait) }()
		time.Sleep(toBeginWaiting)
		outOfStep(within)
		if len(returned) > 0 {
			check(cmp.Or(<-returned, errors.New("a wait returned while its agent was running")))
		}
		return timed(func() { r.agent.end(1); check(<-returned) })
	})
}

func measureEnd(r *rig) {
	dir := r.project(2000)
	d, p, s := r.deputy("deputy", dir, ""), r.pueue(dir), r.spooler(dir)
	poll := r.ending(time.Millisecond, func() func() {
		id, _ := d.dispatch(inPlace)
		return func() { d.await(id) }
	})
	wait := r.ending(2*time.Second, func() func() {
		id := p.add()
		return func() { p.run("wait", "--quiet", id) }
	})
	spooled := r.ending(time.Millisecond, func() func() {
		id := s.add()
		return func() { s.run("-w", id) }
	})
	ps := r.ending(10*time.Millisecond, func() func() {
		pid := r.nohup(dir)
		return func() { r.awaitExit(pid) }
	})
	interleave(r.samples/2+1, poll, wait, spooled, ps)
	r.beside("Agent exit to the client knowing, ms", standing{poll.String(), wait.String(), spooled.String(), ps.String()})
	r.target("Agent exit to a waiting `poll` returning, diff recorded, 2,000 files", poll.ms(), wait.ms()/10, "ms", "a tenth of `pueue wait`")
}
