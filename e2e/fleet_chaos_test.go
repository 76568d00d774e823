package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

// Half of the runs go to a pool, where a dispatch that was carried out twice could start two agents.
func TestAFleetLosesAndDoublesNothingWhenItsPartsAreKilled(t *testing.T) {
	const clients = 8
	runs := int64(100)
	if testing.Short() {
		runs = 24
	}
	f := newFleet(t, ownTemporal, inPool)
	hook := f.withHook()
	targets := []string{"shop", f.shop(0), "shop", f.shop(1), "shop", f.shop(2)}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()

	var started, retries atomic.Int64
	insist := func(call func() error) {
		for err := call(); err != nil && ctx.Err() == nil; err = call() {
			if code := api.AsError(err).Code; code != api.Unavailable && code != api.Busy {
				t.Error(err)
				cancel()
			}
			retries.Add(1)
			time.Sleep(200 * time.Millisecond) // as a client pauses
		}
	}
	ids := make([]string, runs)
	live := func(i int) {
		key := fmt.Sprintf("run-%03d", i)
		req := api.DispatchRequest{Project: targets[i%len(targets)], IdempotencyKey: key, Brief: brief.Brief{Goal: fmt.Sprintf("echo %s | tee -a ~/marks/ledger result.txt; sleep 0.5", key)}}
		var twins [3]api.Dispatched
		dispatch := func(n int) {
			insist(func() (err error) { twins[n], err = f.owner().Dispatch(ctx, req); return err })
		}
		var both sync.WaitGroup
		both.Go(func() { dispatch(0) })
		both.Go(func() { dispatch(1) })
		both.Wait()
		run := twins[0].Run
		for !run.Done && ctx.Err() == nil {
			insist(func() (err error) {
				run, err = f.owner().Poll(ctx, api.PollRequest{RunID: twins[0].RunID, WaitSeconds: 5})
				return err
			})
		}
		dispatch(2)
		if ids[i] = run.RunID; twins[1].RunID != run.RunID || twins[2].RunID != run.RunID || run.State != facts.Finished || !strings.HasSuffix(run.Claim, key) || !run.Changes.Any() {
			t.Errorf("%s has the ids %s, %s and %s, and is %s: %s", key, run.RunID, twins[1].RunID, twins[2].RunID, run.State, run.Reason)
		}
	}
	var all sync.WaitGroup
	defer all.Wait()
	defer cancel()
	for range clients {
		all.Go(func() {
			for i := started.Add(1) - 1; i < runs && ctx.Err() == nil; i = started.Add(1) - 1 {
				live(int(i))
			}
		})
	}

	victims := []*server{f.workers[1], f.front, &f.temporal.server}
	if !testing.Short() {
		victims = append(victims, f.workers[0], f.front, &f.temporal.server, f.workers[2], f.front)
	}
	for i, victim := range victims {
		due := clients + int64(i+1)*(runs-clients)/int64(len(victims)+1)
		tk.Eventually(t, fmt.Sprint(due, " runs have begun"), func() bool { return started.Load() >= due })
		_ = victim.end(syscall.SIGKILL)
		tk.Check(t, victim.start())
	}
	all.Wait()
	tk.Check(t, ctx.Err())

	starts := f.starts()
	for i, start := range starts {
		tk.Contains(t, start, fmt.Sprintf("run-%03d on ", i))
	}
	tk.Equal(t, "starts", len(starts), len(ids))
	var told []string
	tk.Eventually(t, "each result has been told", func() bool { return len(noticesAt(t, hook)) >= len(ids) })
	for _, notice := range noticesAt(t, hook) {
		told = append(told, notice.Data.RunID)
	}
	tk.Equal(t, "the runs that were told of", slices.Sorted(slices.Values(told)), slices.Sorted(slices.Values(ids)))
	t.Logf("%d runs, %d kills, %d calls repeated after a failure, %d notices sent twice", runs, len(victims), retries.Load(), len(hook.Requests())-len(ids))
}
