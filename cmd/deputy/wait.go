package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/terminal"
)

// redrawSeconds paces the clock and the activity. A change of state wakes the wait at once.
const redrawSeconds = 0.2

func (a *app) waitCommand() *cobra.Command {
	return a.withJSON(a.forRun(&cobra.Command{
		Use:     "wait RUN",
		Short:   "Wait for a run to end",
		Long:    "Wait for a run to end. Exits 0 if it finished with no failed check and no tampering flag, 1 if not, and 2 on misuse.",
		Example: "  deputy wait 1a2b3c4d && deputy apply 1a2b3c4d",
	}, func(ctx context.Context, id string) error {
		run, err := a.awaitID(ctx, id)
		if err != nil {
			return err
		}
		return a.conclude(ctx, run, run)
	}))
}

func (a *app) awaitID(ctx context.Context, id string) (api.Run, error) {
	run, err := a.daemon.Poll(ctx, api.PollRequest{RunID: id})
	if err != nil {
		return run, err
	}
	return a.await(ctx, run)
}

// await shows a run's progress until it is done.
func (a *app) await(ctx context.Context, run api.Run) (api.Run, error) {
	progress := terminal.Progress{Printer: a.aside}
	request := api.PollRequest{RunID: run.RunID, WaitSeconds: api.MaxWait.Seconds()}
	if progress.Interactive {
		request.WaitSeconds = redrawSeconds
	}
	var err error
	var asked string
	for !run.Done && err == nil {
		if progress.Interactive || !a.json {
			progress.Show(run)
		}
		if run.Request != nil && run.Request.ID != asked && !a.json {
			asked = run.Request.ID
			progress.Clear()
			a.announce(ctx, run)
		}
		request.AfterRevision = new(run.Revision)
		run, err = a.daemon.Poll(ctx, request)
	}
	progress.Clear()
	if id := terminal.Short(request.RunID); err != nil {
		a.aside.Say("Detached; the run goes on. Come back with `%s wait %s`, or stop it with `%[1]s cancel %[2]s`.", a.aside.Deputy(), id)
	}
	return run, err
}

// conclude shows a run that is done, and turns how it went into the exit code.
func (a *app) conclude(ctx context.Context, run api.Run, reply any) error {
	if err := a.show(ctx, run, reply); err != nil {
		return err
	}
	if run.State != facts.Finished || len(run.Blockers()) > 0 {
		return exitCode(exitFailure)
	}
	return nil
}

// show prints a run for a person, or with --json the reply that held it.
func (a *app) show(ctx context.Context, run api.Run, reply any) error {
	if a.json {
		return a.out.JSON(reply)
	}
	evidence, err := a.daemon.Evidence(ctx, api.EvidenceRequest{RunID: run.RunID})
	if err != nil {
		return err
	}
	if run.Done { // that look at the workspace may have changed the run
		if run, err = a.daemon.Poll(ctx, api.PollRequest{RunID: run.RunID}); err != nil {
			return err
		}
	}
	a.out.Result(run, *evidence.Findings)
	return nil
}
