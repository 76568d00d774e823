package jobs_test

import (
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/home"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/jobs"
	"github.com/deputy/deputy/store"
)

// errorLog notices whether anything is logged to it.
type errorLog struct{ written atomic.Bool }

func (l *errorLog) Write(p []byte) (int, error) {
	l.written.Store(true)
	return len(p), nil
}

func TestARunThatEndsWhileNoFileCanBeOpenedIsNotLost(t *testing.T) {
	dir := tk.Dir(t)
	gate := filepath.Join(dir, "gate")
	tk.Repo(t, filepath.Join(dir, "shop"), tk.Files{"a.txt": "a\n"})
	tk.Write(t, dir, tk.Files{
		"agent":             "#!/bin/sh\nuntil [ -e " + gate + " ] || [ ! -e " + dir + " ]; do sleep 0.02; done\n",
		"state/config.yaml": "sandbox: off\nprojects: {shop: {path: ../shop}}\nagents: {mine: {command: [" + dir + "/agent]}}\n",
	})
	h := home.At(filepath.Join(dir, "state"))
	settings, err := config.Open(h)
	tk.Check(t, err)
	db, err := store.Open(h.Database())
	tk.Check(t, err)
	defer func() { tk.Check(t, db.Close()) }()
	var complaints errorLog
	log := slog.New(slog.NewTextHandler(&complaints, &slog.HandlerOptions{Level: slog.LevelError}))
	first, err := jobs.Start(h, settings, db, log)
	tk.Check(t, err)

	// The handle by which the supervisor is reaped gets a number above the limit, so closing it frees nothing.
	crowd := make([]*os.File, tk.DescriptorLimit)
	for i := range crowd {
		crowd[i], err = os.Open(os.DevNull)
		tk.Check(t, err)
	}
	ctx := api.WithCaller(t.Context(), api.Caller{Name: "owner", Role: api.Owner})
	run, err := first.Dispatch(ctx, api.DispatchRequest{Project: "shop", IdempotencyKey: "k", Brief: brief.Brief{Goal: "x", Agent: "mine"}})
	tk.Check(t, err)
	state := func() facts.State {
		stored, err := db.FindRuns(run.RunID)
		tk.Check(t, err)
		return stored[0].State
	}
	tk.Eventually(t, "the agent runs", func() bool { return state() == facts.Running })
	for _, file := range crowd {
		file.Close()
	}

	// A second daemon opens the bell below the limit. The reaper returns once it has heard it.
	first.Close()
	second, err := jobs.Start(h, settings, db, log)
	tk.Check(t, err)
	defer second.Close()
	_, err = second.GC(ctx, api.GCRequest{})
	tk.Check(t, err)

	// The supervisor's end frees one descriptor, which is enough for its lock and not for its outcome.
	release := tk.UseUpDescriptors(t)
	tk.Check(t, os.Mkdir(gate, 0o700))
	tk.Eventually(t, "the daemon has tried to read the outcome", func() bool { return complaints.written.Load() || state().Done() })
	release()
	tk.Eventually(t, "the run is done", func() bool { return state().Done() })
	tk.Equal(t, "the state", state(), facts.Finished)
}
