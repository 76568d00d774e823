package jobs

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/awake"
	"github.com/deputy/deputy/internal/config"
)

const (
	// passTime keeps a pass within the time that a client waits. The next one does the rest.
	passTime = 30 * time.Second
	// orphanInterval spares most passes a look at the folder of every run there ever was.
	orphanInterval = time.Hour
)

// reaping is what the reaper keeps between passes.
type reaping struct {
	mu          sync.Mutex
	orphansSeen time.Time
	touched     sync.Map // an unfinished run's id to the time awake at which it last showed life
	reprieves   sync.Map // an open run's id to its reprieves
}

func (r *reaping) touch(run Run) {
	if run.State.Done() {
		r.touched.Delete(run.ID)
		r.reprieves.Delete(run.ID)
	} else {
		r.touched.Store(run.ID, awake.Now())
	}
}

// quiet is how long a run has shown no life, while this daemon ran and the machine was awake.
func (r *reaping) quiet(run Run) time.Duration {
	last, _ := r.touched.LoadOrStore(run.ID, time.Duration(0))
	return awake.Now() - last.(time.Duration)
}

// pass is one round of the reaper.
type pass struct {
	*Service
	ctx    context.Context
	limits config.Limits
	dryRun bool

	mu     sync.Mutex
	report api.Reaped
}

// GC runs the reaper now.
func (s *Service) GC(ctx context.Context, req api.GCRequest) (api.Reaped, error) {
	if _, err := s.traffic.Authorize(ctx, api.OpGC); err != nil {
		return api.Reaped{}, err
	}
	return s.reap(req.DryRun, true), nil
}

// Reap is the reaper's scheduled pass. What it does goes into the log and the runs' histories.
func (s *Service) Reap() { s.reap(false, false) }

func (s *Service) reap(dryRun, thorough bool) api.Reaped {
	s.reaping.mu.Lock()
	defer s.reaping.mu.Unlock()
	ctx, cancel := context.WithTimeout(s.ctx, passTime)
	defer cancel()
	c, brokenSettings := s.currentSettings()
	p := &pass{Service: s, ctx: ctx, limits: c.Limits, dryRun: dryRun, report: api.Reaped{DryRun: dryRun, Actions: []api.Action{}}}
	p.watchUnfinished()
	if brokenSettings != nil { // the owner's keep may be longer than the one that is known
		p.fail("", fmt.Errorf("nothing is deleted while %s", api.AsError(brokenSettings).Message))
		return p.report
	}
	p.tidyDone()
	if thorough || time.Since(s.reaping.orphansSeen) > orphanInterval {
		if p.removeOrphans(); !dryRun && ctx.Err() == nil {
			s.reaping.orphansSeen = time.Now()
		}
	}
	p.report.More = ctx.Err() != nil && !dryRun
	return p.report
}

// act changes a run, if it still is as the reaper found it, and records why.
// The check, do and the record share one transaction.
func (p *pass) act(found Run, what, why string, do func(*Run) error) (acted bool) {
	var failure error
	if acted = p.dryRun; !p.dryRun {
		_, err := p.update(found.ID, func(r *Run) bool {
			if r.Revision != found.Revision {
				return false
			}
			if failure = do(r); failure == nil {
				r.record(event{By: byReaper, Kind: what, Text: why})
			}
			acted = failure == nil
			return acted
		})
		p.fail(found.ID, failure)
		if p.fail(found.ID, err); err != nil && acted { // as on a full disk, which deleting helps to clear
			p.logEvent(found.ID, event{Round: found.Round, By: byReaper, Kind: what, Text: why})
		}
	}
	if acted {
		p.did(api.Action{RunID: found.ID, Action: what, Reason: why})
	}
	return acted
}

func (p *pass) did(action api.Action) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.report.Actions = append(p.report.Actions, action)
}

func (p *pass) fail(runID string, err error) {
	if err == nil {
		return
	}
	p.log.Warn("the reaper had trouble", "run", runID, "error", err)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.report.Problems = append(p.report.Problems, api.Action{RunID: runID, Action: "none", Reason: err.Error()})
}
