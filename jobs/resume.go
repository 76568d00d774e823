package jobs

import (
	"cmp"
	"os"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/round"
)

// resume takes up the unfinished runs. Results that arrived while no daemon
// was running are imported first, so that the very first poll sees them.
func (s *Service) resume() error {
	runs, err := s.unfinished()
	if err != nil {
		return err
	}
	if s.store.Restored() {
		return s.writeOff(runs)
	}
	for _, run := range runs {
		s.takeUp(run)
	}
	return nil
}

func (s *Service) takeUp(run Run) {
	t, dir := ticketFor(run), s.stepDir(run)
	if run.parked() {
		return
	}
	if run.State == facts.Queued {
		s.queue.add(t)
	} else if now := s.absorb(run); !now.State.Done() && now.step() == t.step {
		if t.salvaging.Store(dir.Started() && !dir.Open() && !dir.Supervised()); t.salvaging.Load() {
			_ = os.WriteFile(dir.Path(round.UnwatchedFile), nil, 0o600) // if not even this can be written, nor can the diff
		}
		s.queue.adopt(t, s.start)
	}
}

// writeOff ends the runs that a backup caught unfinished. Even a queued one may have run since.
func (s *Service) writeOff(runs []Run) error {
	for _, run := range runs {
		commands, err := s.commandDirs(run)
		if err != nil {
			return err
		}
		for _, dir := range append(commands, s.stepDir(run)) {
			proc.EndMarked(string(dir))
		}
		_, err = s.update(run.ID, func(r *Run) bool {
			if r.Unverified == nil { // in place, whatever was written since may be the user's
				r.UnrecordedSince = cmp.Or(r.UnrecordedSince, r.TouchedAt)
			}
			return r.end(facts.Lost, "it was "+string(r.State)+" when the backup was made from which deputy was restored, so what became of it is unknown")
		})
		if err != nil {
			return err
		}
	}
	return s.store.ForgetRestore()
}
