package main

import (
	"cmp"
	"context"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/terminal"
)

// startFlags are those of every command that sets a run going.
type startFlags struct {
	key    string
	detach bool
}

func (f *startFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.key, "key", "k", "", "an idempotency key: the same request with the same key starts nothing new")
	f.addDetachTo(cmd)
}

func (f *startFlags) addDetachTo(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.detach, "detach", "d", false, "print the run's id and return at once")
}

func (f *startFlags) keyOrNew() string { return cmp.Or(f.key, uuid.NewString()) }

// follow says what was started, and waits for it unless asked not to.
func (a *app) follow(ctx context.Context, started api.Dispatched, f startFlags, what string) (err error) {
	id := terminal.Short(started.RunID)
	switch {
	case a.json:
	case started.Replayed:
		a.aside.Say("Run %s already has this key; nothing new was started.", id)
	default:
		a.aside.Line(terminal.Normal.Of("Run %s: %s. ", id, what), terminal.Dim.Of("Watch it with `%s logs -f %s`.", a.aside.Deputy(), id))
	}
	switch {
	case f.detach && a.json:
		return a.out.JSON(started)
	case f.detach:
		a.out.Say("%s", started.RunID)
		return nil
	case started.Agent == brief.External && (started.State == facts.Running || started.State == facts.Waiting): // it is the caller's turn
		return a.show(ctx, started.Run, started)
	}
	if started.Run, err = a.await(ctx, started.Run); err != nil {
		return err
	}
	return a.conclude(ctx, started.Run, started)
}

func (a *app) followDispatch(ctx context.Context, dispatched api.Dispatched, start startFlags, what string) error {
	if len(dispatched.RivalRunIDs) > 0 && !start.detach && !a.json {
		return a.followRivals(ctx, dispatched, what)
	}
	return a.follow(ctx, dispatched, start, what)
}

// followRivals waits for all runs of a dispatch, and concludes with the best.
func (a *app) followRivals(ctx context.Context, dispatched api.Dispatched, what string) error {
	a.aside.Say("Run %s: %s.", terminal.Short(dispatched.RunID), what)
	runs := map[string]api.Run{}
	for _, id := range append([]string{dispatched.RunID}, dispatched.RivalRunIDs...) {
		run, err := a.awaitID(ctx, id)
		if runs[id] = run; err != nil {
			return err
		}
	}
	compared, err := a.daemon.Evidence(ctx, api.EvidenceRequest{RunID: dispatched.RunID, Part: api.PartCompare})
	if err != nil {
		return err
	}
	a.out.Say("%s", *compared.Text)
	best := runs[compared.Ranking[0].RunID]
	return a.conclude(ctx, best, best)
}
