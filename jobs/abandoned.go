package jobs

import (
	"cmp"
	"fmt"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

// giveUpOn ends a run whose request nobody answers, or whose external executor has gone away.
func (p *pass) giveUpOn(id string) {
	release, _ := p.turns.Try(id)
	if release == nil { // somebody is using it
		return
	}
	run, why, err := p.overdue(id)
	p.fail(id, err)
	stopped := why != "" && p.act(run, kindStop, why, func(r *Run) error {
		if r.parked() {
			r.end(facts.TimedOut, why)
		} else {
			r.close(closing{Ending: round.Ending{State: facts.TimedOut, Reason: why}, QuietSince: r.TouchedAt})
		}
		return nil
	})
	if release(); stopped && !p.dryRun {
		_, _ = p.await(p.ctx, run, endingTime, func(r Run) bool { return r.step() != run.step() }) // only so that gc returns after the effect
	}
}

// overdue returns the run as it is now, and why it should end, if it should.
func (p *pass) overdue(id string) (run Run, why string, err error) {
	if run, err = p.run(id); err != nil || (!run.parked() && !run.isOpen()) {
		return run, "", err
	}
	if run.Request != nil {
		if limit := time.Duration(p.limits.AnswerTimeout); p.reaping.quiet(run) > limit {
			why = fmt.Sprintf("stopped by the reaper, because nobody answered its request for a %s within %s (answer_timeout)", run.Request.Kind, text.Duration(limit))
		}
		return run, why, nil
	}
	running, err := p.runningCommands(run)
	if err != nil {
		return run, "", err
	}
	if len(running) > 0 {
		p.reaping.touch(run)
		return run, "", nil
	}
	o, err := p.order(id)
	limit := cmp.Or(time.Duration(o.Brief.TimeoutSeconds)*time.Second, time.Duration(p.limits.ExternalTimeout))
	if err == nil && p.reaping.quiet(run) > limit && !p.filesMoved(run) {
		why = fmt.Sprintf("stopped by the reaper as abandoned: no work and no verify for %s (external_timeout, or the brief's timeout); its work is kept, and verify takes it up again", text.Duration(limit))
	}
	return run, why, err
}

// maxReprieves is few, because in place the changes may as well be the user's, who wants the folder back.
const maxReprieves = 3

// reprieves counts how often a run was spared since its last call, and has its files at the last time.
type reprieves struct {
	lastCall time.Time
	count    int
	tree     string
}

// filesMoved takes a change since the last such look for a sign of an executor that makes no calls while it works.
func (p *pass) filesMoved(run Run) bool {
	stored, _ := p.reaping.reprieves.Load(run.ID)
	given, _ := stored.(reprieves)
	if !given.lastCall.Equal(run.TouchedAt) {
		opened, _ := p.stepDir(run).Status() // without it, any tree is news once
		given = reprieves{lastCall: run.TouchedAt, tree: opened.StartTree}
	}
	w, err := p.workspaceOf(run)
	if err != nil || !run.hasOwnHands(&run.work) || given.count == maxReprieves {
		return false
	}
	tree, err := w.Glance(p.ctx)
	if err != nil || tree == given.tree {
		return p.ctx.Err() != nil
	}
	if !p.dryRun {
		p.reaping.reprieves.Store(run.ID, reprieves{run.TouchedAt, given.count + 1, tree})
		p.reaping.touch(run)
	}
	return true
}
