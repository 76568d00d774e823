package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
)

func (a *app) reviewCommand() *cobra.Command {
	var req api.ReviewRequest
	cmd := &cobra.Command{
		Use: "review RUN pass|fail|blocked", Short: "Record your verdict on a run's work",
		Long: `Record your verdict on a run's work. A pass is refused while a check does not pass or a
tampering flag stands, unless you waive it and say why. That holds for a check that failed
before the change too. On a terminal, a pass without --waive asks about each.`,
		Example: `  deputy review 1a2b3c4d pass
  deputy review 1a2b3c4d fail --notes "The timeout is still hard-coded"
  deputy review 1a2b3c4d pass --waive tests_removed --notes "That feature is gone"
  deputy review 1a2b3c4d pass --waive "npm run lint" --notes "The same two warnings as on main"`,
		Args: takes(2, 2),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 1 {
				return slices.Clone(facts.Verdicts), cobra.ShellCompDirectiveNoFileComp
			}
			return firstArgument(a.runIDs)(cmd, args, typed)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			req.RunID, req.Verdict = args[0], args[1]
			req.Waive = splitWaivers(req.Waive)
			return a.review(cmd.Context(), req)
		},
	}
	cmd.Flags().StringVarP(&req.Notes, "notes", "m", "", "your reasons; a follow-up passes them on to the agent")
	cmd.Flags().StringArrayVar(&req.Waive, "waive", nil, "a `blocker` to accept: one check's command, checks for all of them, or a flag's code; repeatable")
	cmd.Flags().StringVar(&req.Tree, "tree", "", "the tree that you read (default: that of the evidence as last shown)")
	cmd.Flags().IntVar(&req.Round, "round", 0, "refuse unless the run is still in this round")
	relayFlags(cmd, &req.Relay)
	a.completeChecks(cmd, "waive", append([]string{facts.ChecksBlocker}, facts.FlagCodes...), facts.Check.Blocks)
	return a.withJSON(cmd)
}

func (a *app) review(ctx context.Context, req api.ReviewRequest) error {
	if req.Tree == "" { // a poll does not look at the workspace, so a change that nobody has seen is refused
		run, err := a.daemon.Poll(ctx, api.PollRequest{RunID: req.RunID})
		if err != nil {
			return err
		}
		if run.Changes != nil {
			req.Tree = run.Changes.Tree
		}
	}
	if req.Verdict == facts.Pass && len(req.Waive) == 0 && canAsk() && !a.json {
		if err := a.askAboutBlockers(ctx, &req); err != nil {
			return err
		}
	}
	return a.decided(a.daemon.Review(ctx, req))
}

// askAboutBlockers adds the person's waiver to a pass. What cannot pass anyway is left for the review to explain.
func (a *app) askAboutBlockers(ctx context.Context, req *api.ReviewRequest) error {
	run, err := a.daemon.Poll(ctx, api.PollRequest{RunID: req.RunID})
	if err != nil || !run.Done || run.Discarded || len(run.Blockers()) == 0 {
		return err
	}
	e, err := a.summaryWithAllChecks(ctx, req.RunID)
	if err != nil || e.Tree == "" || !strings.HasPrefix(e.Tree, req.Tree) {
		return err
	}
	a.aside.Findings(*e.Findings)
	if !a.askToWaive(ctx, req, run, *e.Findings) {
		return a.declined(ctx, "No verdict was recorded.")
	}
	return nil
}

// decided shows the reply to a review or an apply.
func (a *app) decided(run api.Run, err error) error {
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(run)
	}
	a.out.Decision(run)
	return nil
}
