package jobs

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/awake"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

// schedule starts what may start. While the disk is short, queued runs wait rather than fail one after another.
func (s *Service) schedule() {
	if c := s.settings.LastGood(); !s.queue.empty() && s.checkDisk(c) == nil {
		s.queue.admit(c.MaxParallel, s.start)
	}
}

// start follows a step until it is done. It keeps trying while the store fails,
// as on a full disk, or while an error may pass, since giving up would leave the run unfinished for good.
func (s *Service) start(t *ticket) {
	t.launched.Store(int64(awake.Now()))
	s.carriers.Go(func() {
		for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
			err := s.carry(t)
			if err == nil || s.ctx.Err() != nil {
				break
			}
			if trouble := text.Line(api.AsError(err).Message, 300); t.trouble.Swap(&trouble) == nil {
				s.log.Error("cannot follow a run; will keep trying", "run", t.id, "error", err)
			}
			select {
			case <-time.After(pause):
			case <-s.ctx.Done():
			}
		}
		s.outlastSurvivors(t)
		s.queue.release(t)
		s.schedule()
	})
}

// outlastSurvivors keeps a step's folder from the next executor while a process that could not be ended may write there.
func (s *Service) outlastSurvivors(t *ticket) {
	dir := round.In(s.home.RunDir(t.id), t.step)
	status, err := dir.Status() // a damaged one names none
	for fsutil.IsPassing(err) && s.ctx.Err() == nil {
		status, err = dir.Status() // which pauses before it fails
	}
	for slices.ContainsFunc(status.Lingering, proc.Survivor.Alive) && s.ctx.Err() == nil {
		t.salvaging.Store(false)
		t.lingering.Store(true)
		select { // only a parent is told when a process ends
		case <-time.After(time.Second):
		case <-s.ctx.Done():
		}
	}
}

// carry goes on from wherever the round's folder says the run is, so a new
// run and one found after a crash take the same path.
func (s *Service) carry(t *ticket) error {
	run, err := s.update(t.id, func(r *Run) bool { return r.step() == t.step && r.leaveQueue() })
	if err != nil || run.State.Done() || run.step() != t.step {
		return err
	}
	dir := s.stepDir(run)
	if err := dir.Create(); err != nil {
		return s.abandon(run, err)
	}
	if run.CancelReason != "" {
		if err := dir.RequestCancel(run.CancelReason); err != nil {
			return err
		}
	}
	t.trouble.Store(nil)
	reap, held := func() {}, false
	for launches := 0; ; launches++ {
		lock, err := s.awaitSupervisor(run, t)
		go reap()
		if err != nil {
			return err
		}
		status, err := dir.Status()
		if err != nil || status.State.Done() {
			lock.Close()
			return s.conclude(run, status, err)
		}
		open, err := dir.ReadOpen()
		if err != nil {
			lock.Close()
			return err
		}
		if open && !held {
			if err := s.hold(t, run, status); err != nil {
				lock.Close()
				return err
			}
			held, launches = true, 0
		}
		t.salvaging.Store(dir.Started() && !open)
		reap, err = s.launch(t, lock, launches)
		lock.Close()
		if err != nil {
			return s.abandon(run, err)
		}
	}
}

// awaitSupervisor follows the round's supervisor, if one lives, and returns the lock once it is gone.
func (s *Service) awaitSupervisor(run Run, t *ticket) (*os.File, error) {
	dir := s.stepDir(run)
	for pause := time.Duration(0); ; pause = min(2*pause+100*time.Microsecond, time.Second) {
		if lock, err := dir.TryLock(); !errors.Is(err, fsutil.ErrLocked) {
			return lock, err
		}
		time.Sleep(pause) // a dying process closes the bell a moment before the lock
		if err := dir.Listen(s.ctx, func() { t.rings.Add(1); s.absorb(run) }); err != nil {
			return nil, err
		}
	}
}

// absorb imports a supervisor's news. What fails here is tried again when it ends.
func (s *Service) absorb(run Run) Run {
	status, err := s.stepDir(run).Status()
	if err != nil || status.State == "" {
		return run
	}
	updated, err := s.updateStep(run, func(r *Run) bool { return r.mirror(s.stepDir(run), status) })
	if err != nil {
		return run
	}
	return updated
}

func (s *Service) conclude(run Run, outcome round.Status, unreadable error) error {
	if unreadable != nil {
		return s.abandon(run, unreadable)
	}
	_, err := s.updateStep(run, func(r *Run) bool { return r.advance(outcome) })
	return err
}

// updateStep changes a run unless it has gone on to another step.
func (s *Service) updateStep(run Run, change func(*Run) bool) (Run, error) {
	return s.update(run.ID, func(r *Run) bool { return r.step() == run.step() && change(r) })
}
