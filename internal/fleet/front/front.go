// Package front is the service over a fleet of machines. It holds no run logic:
// it finds the machine that a call is about, and passes the call on through Temporal.
package front

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"

	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/fleet"
	"github.com/deputy/deputy/internal/home"
	"github.com/deputy/deputy/internal/traffic"
	"github.com/deputy/deputy/internal/turns"
)

// Options connect a front to the process that serves it.
type Options struct {
	Home   home.Home
	Fleet  fleet.Settings
	Limits func() config.Limits
	// Announce puts a notice into the outbox.
	Announce func(api.Notice) error
	Log      *slog.Logger
}

// Front implements the service.
type Front struct {
	link     *fleet.Link
	roster   *fleet.Roster
	ledger   *ledger
	worker   worker.Worker
	traffic  *traffic.Traffic
	keys     turns.Turns
	announce func(api.Notice) error

	stop       context.CancelFunc
	background sync.WaitGroup
}

var _ api.Service = (*Front)(nil)

// Open waits for Temporal, and takes up the workflows that an earlier front has left.
func Open(ctx context.Context, o Options) (_ *Front, err error) {
	f := &Front{traffic: traffic.New(o.Limits), announce: o.Announce}
	if f.ledger, err = openLedger(filepath.Join(o.Home.State, "placements.db")); err != nil {
		return nil, err
	}
	if f.link, err = fleet.Connect(ctx, o.Fleet, o.Log); err != nil {
		return nil, errors.Join(err, f.ledger.bolt.Close())
	}
	fronts, _ := f.link.Fronts(ctx) // only for a warning
	for _, host := range fronts {
		if host != o.Fleet.Host {
			o.Log.Warn("another front has just served this fleet; stop one of the two, or dispatches hang and can start twice", "host", host)
		}
	}
	f.roster = fleet.NewRoster(f.link)
	f.worker = worker.New(f.link.Client, f.link.FrontQueue(), worker.Options{
		LocalActivityWorkerOnly: true, MaxConcurrentWorkflowTaskPollers: 4,
		DeadlockDetectionTimeout: fleet.AskTime, // agents' builds can starve a process for the default second
	})
	f.register(f.worker)
	ctx, f.stop = context.WithCancel(ctx)
	f.background.Go(func() { f.keepCheckingUp(ctx) })
	if err := f.worker.Start(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// registry is a worker, or a test's replayer.
type registry interface {
	RegisterWorkflowWithOptions(any, workflow.RegisterOptions)
}

func (f *Front) register(registry registry) {
	registry.RegisterWorkflowWithOptions(f.runWorkflow, workflow.RegisterOptions{Name: fleet.RunWorkflow})
	registry.RegisterWorkflowWithOptions(f.cancelWorkflow, workflow.RegisterOptions{Name: fleet.CancelWorkflow})
	registry.RegisterWorkflowWithOptions(f.noticeWorkflow, workflow.RegisterOptions{Name: fleet.NoticeWorkflow})
}

// Close leaves the workflows to the next front. Runs go on.
func (f *Front) Close() {
	f.stop()
	f.background.Wait()
	f.worker.Stop()
	f.link.Close()
	_ = f.ledger.bolt.Close() // every write was synced
}

// admit authorizes a call, and bounds its time. The machine checks the caller again.
func (f *Front) admit(ctx context.Context, op string) (_ context.Context, done func(), err error) {
	_, err = f.traffic.Authorize(ctx, op)
	ctx, done = context.WithTimeout(ctx, fleet.CallTime)
	return ctx, done, err
}
