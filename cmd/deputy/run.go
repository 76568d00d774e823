package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
)

func (a *app) runCommand() *cobra.Command {
	var f briefFlags
	var start startFlags
	cmd := &cobra.Command{
		Use:   "run [GOAL | -f BRIEF]",
		Short: "Give a task to an agent",
		Long: `Give a task to an agent, and wait for what it did. Ctrl-C leaves it running.

The agent works in a copy of the project, uncommitted work included, unless
you say --in-place. Exits 0 if the run finished with no failed check and no
tampering flag, 1 if not, and 2 on misuse.`,
		Example: `  deputy run "Fix the failing login test" --check "go test ./..."
  deputy run "Where are sessions stored?" --read-only
  deputy run "Make the tests pass" --check "npm test" --auto-fix --rival claude
  deputy run -f brief.md --agent claude --key login-fix --detach`,
		Args:              takes(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.run(cmd.Context(), f, start, args) },
	}
	a.addBriefFlags(cmd, &f)
	start.addTo(cmd)
	return a.withJSON(cmd)
}

func (a *app) run(ctx context.Context, f briefFlags, start startFlags, args []string) error {
	b, err := a.briefFrom(ctx, f, args)
	if err != nil {
		return misuse{err}
	}
	project, err := a.chooseProject(ctx, f.project)
	if err != nil {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if b.ReadOnly && len(b.Checks) > 0 {
		a.aside.Say("A read-only run runs no checks.")
	}
	// Once sent, the run may exist, so its id must be printed even after Ctrl-C.
	dispatched, err := a.daemon.Dispatch(context.WithoutCancel(ctx), api.DispatchRequest{Project: project, IdempotencyKey: start.keyOrNew(), Brief: b})
	if err != nil {
		return err
	}
	what := dispatched.Agent + " on " + dispatched.ProjectName
	if len(b.Rivals) > 0 {
		what += ", against " + strings.Join(b.Rivals, ", ")
	}
	return a.followDispatch(ctx, dispatched, start, what)
}
