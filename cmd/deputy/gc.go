package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/terminal"
)

func (a *app) gcCommand() *cobra.Command {
	var req api.GCRequest
	cmd := &cobra.Command{
		Use: "gc", Short: "Run the reaper now: stop stuck runs, and delete what is no longer needed", Args: takes(0, 0),
		Long: `Run the reaper now. It stops runs whose supervisor is frozen, and deletes workspaces and logs
as the settings keep and keep_settled say. Records, diffs and evidence stay.`,
		Example: "  deputy gc --dry-run",
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.gc(cmd.Context(), req) },
	}
	cmd.Flags().BoolVarP(&req.DryRun, "dry-run", "n", false, "only say what it would do")
	return a.withJSON(cmd)
}

func (a *app) gc(ctx context.Context, req api.GCRequest) error {
	all := api.Reaped{DryRun: req.DryRun, Actions: []api.Action{}}
	for more := true; more; {
		pass, err := a.daemon.GC(ctx, req)
		if err != nil {
			return err
		}
		all.Actions, all.Problems, more = append(all.Actions, pass.Actions...), pass.Problems, pass.More && len(pass.Actions) > 0
	}
	if a.json {
		if err := a.out.JSON(all); err != nil {
			return err
		}
	} else {
		a.showReaped(all)
	}
	if len(all.Problems) > 0 {
		return exitCode(exitFailure)
	}
	return nil
}

func (a *app) showReaped(reaped api.Reaped) {
	rows := [][]terminal.Span{terminal.Header("RUN OR FOLDER", "ACTION", "WHY")}
	for _, action := range reaped.Actions {
		rows = append(rows, []terminal.Span{{Text: cmp.Or(action.Path, terminal.Short(action.RunID))}, {Text: action.Action}, {Text: action.Reason}})
	}
	if len(reaped.Actions) == 0 {
		a.aside.Say("Nothing to do.")
	} else if a.out.Table(rows); reaped.DryRun {
		a.aside.Say("This was a dry run; nothing was changed.")
	}
	for _, problem := range reaped.Problems {
		a.aside.Line(terminal.Red.Of("%s: ", cmp.Or(terminal.Short(problem.RunID), "deputy")), terminal.Normal.Of("%s", problem.Reason))
	}
}
