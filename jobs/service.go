// Package jobs is the service behind every front: it stores runs, queues them,
// starts their supervisors, and answers questions about them.
package jobs

import (
	"context"
	"log/slog"
	"os"
	"sync"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/awake"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/home"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/traffic"
	"github.com/deputy/deputy/internal/turns"
)

// store is the transactions that the service needs. It is not exported, so that it can grow.
type store interface {
	// CreateRuns stores the runs of one dispatch, unless the project has a run
	// with their key: then it returns that one.
	CreateRuns([]Run) ([]Run, error)
	// UpdateRun applies change, and writes the result if it returns true.
	UpdateRun(id string, change func(*Run) bool) (Run, error)
	// FindRuns returns at most two runs whose id starts with prefix.
	FindRuns(prefix string) ([]Run, error)
	// ListRuns returns the newest runs that match.
	ListRuns(Filter) ([]Run, error)
	HasRun(id string) (bool, error)
	Order(id string) ([]byte, error)
	History(id string) ([][]byte, error)
	// Restored reports whether the store comes from a backup, until ForgetRestore is called.
	Restored() bool
	ForgetRestore() error
}

// Filter selects runs. An empty field matches all.
type Filter struct {
	ProjectID string
	State     string
	Key       string
	Untidy    bool   // only done runs that still have a workspace or logs; it goes with none of the above
	Before    uint64 // only runs with a lower Seq
	Limit     int
}

// Service implements deputy's operations on one machine.
type Service struct {
	home     home.Home
	settings *config.Source
	store    store
	log      *slog.Logger
	env      environ.Env
	host     string

	queue   queue
	waiters waiters
	turns   turns.Turns
	traffic *traffic.Traffic
	reaping reaping
	secrets secrets

	ctx      context.Context // ends when the service closes; runs go on
	stop     context.CancelFunc
	carriers sync.WaitGroup
}

var _ api.Service = (*Service)(nil)

// Start returns a service that has taken up the runs left by the previous one.
func Start(h home.Home, settings *config.Source, db store, log *slog.Logger) (*Service, error) {
	s := &Service{home: h, settings: settings, store: db, log: log, env: environ.Current()}
	s.traffic = traffic.New(func() config.Limits { return settings.LastGood().Limits })
	s.host, _ = os.Hostname() // only a label
	s.ctx, s.stop = context.WithCancel(context.Background())
	awake.Now()         // the clock of the runs that are taken up starts here
	s.queue.pause(true) // until it is known which runs are active
	if err := s.resume(); err != nil {
		s.Close()
		return nil, err
	}
	s.recoverDeliveries()
	s.queue.pause(false)
	s.schedule()
	return s, nil
}

// Close stops following runs. Their supervisors go on.
func (s *Service) Close() {
	s.queue.pause(true)
	s.stop()
	s.reaping.mu.Lock() // a pass may be under way
	defer s.reaping.mu.Unlock()
	s.carriers.Wait()
}

// SettingsChanged lets queued runs use a raised max_parallel, or space that has returned.
func (s *Service) SettingsChanged() { s.schedule() }

// update changes a run, and tells the queue and those who wait for the run.
func (s *Service) update(id string, change func(*Run) bool) (Run, error) {
	var before Run
	var events []event
	run, err := s.store.UpdateRun(id, func(r *Run) bool {
		before = *r
		changed := change(r)
		events = r.unsaved.events
		return changed
	})
	if err != nil {
		return run, err
	}
	for _, e := range events {
		s.logEvent(id, e)
	}
	if len(events) == 0 && run.Revision == before.Revision {
		return run, nil
	}
	s.reaping.touch(run)
	if run.State == facts.Queued && (run.step() != before.step() || before.parked()) {
		s.queue.add(ticketFor(run))
		s.schedule()
	} else if before.State == facts.Queued && run.State.Done() {
		s.queue.withdraw(id, run.step())
		s.schedule()
	}
	s.waiters.wake(id)
	return run, nil
}

func (s *Service) folder(run Run, name string) round.Dir {
	return round.In(s.home.RunDir(run.ID), name)
}

// stepDir is the folder of the run's current round or verification.
func (s *Service) stepDir(run Run) round.Dir { return s.folder(run, run.step()) }

// roundDir is the folder with a round's logs, prompt and claim.
func (s *Service) roundDir(run Run, n int) round.Dir { return s.folder(run, round.Name(n, 0)) }
