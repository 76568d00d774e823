package jobs_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/home"
	"github.com/deputy/deputy/internal/supervisor"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/jobs"
	"github.com/deputy/deputy/store"
)

// TestMain lets the test binary be a supervisor, as deputy's is.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != supervisor.Command {
		m.Run()
	} else if err := supervisor.Main(os.Args[2]); err != nil {
		panic(err)
	}
}

func TestTheReaperTakesUpARunThatNothingFollows(t *testing.T) {
	dir := tk.Dir(t)
	tk.Repo(t, filepath.Join(dir, "shop"), tk.Files{"a.txt": "a\n"})
	tk.Write(t, dir, tk.Files{"state/config.yaml": "projects: {shop: {path: ../shop}}\nagents: {mine: {command: [touch, made]}}\n"})
	h := home.At(filepath.Join(dir, "state"))
	settings, err := config.Open(h)
	tk.Check(t, err)
	db, err := store.Open(h.Database())
	tk.Check(t, err)
	defer func() { tk.Check(t, db.Close()) }()
	start := func() *jobs.Service {
		service, err := jobs.Start(h, settings, db, slog.New(slog.DiscardHandler))
		tk.Check(t, err)
		return service
	}
	// The one stores the run and starts nothing, and the other never hears of it.
	closed, service := start(), start()
	defer service.Close()
	closed.Close()
	ctx := api.WithCaller(t.Context(), api.Caller{Name: "owner", Role: api.Owner})
	run, err := closed.Dispatch(ctx, api.DispatchRequest{Project: "shop", IdempotencyKey: "k", Brief: brief.Brief{Goal: "x", Agent: "mine"}})
	tk.Check(t, err)

	var reaped api.Reaped
	tk.Eventually(t, "the reaper acts", func() bool {
		reaped, err = service.GC(ctx, api.GCRequest{})
		return err != nil || len(reaped.Actions) > 0
	})
	tk.Equal(t, "what it did", reaped.Actions, []api.Action{{RunID: run.RunID, Action: "take_up", Reason: "Nothing was following the run."}})
	done, err := service.Poll(ctx, api.PollRequest{RunID: run.RunID, WaitSeconds: 45})
	tk.Check(t, err)
	tk.Equal(t, "state", done.State, facts.Finished)
	tk.Equal(t, "files changed", done.Changes.FilesChanged, 1)
}
