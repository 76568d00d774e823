package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
)

func (a *app) verifyCommand() *cobra.Command {
	var f startFlags
	var req api.VerifyRequest
	cmd := a.forRun(&cobra.Command{
		Use: "verify RUN", Short: "Record a run's files and run its checks",
		Long: "Record a run's files and run its checks: to end an external round, or after editing a workspace by hand. It uses up no round, and exits as wait does.",
		Example: "  deputy verify 1a2b3c4d\n  deputy verify 1a2b3c4d --check \"go vet ./...\"\n" +
			"  deputy verify 1a2b3c4d --drop-check \"go vet ./midleware\" --check \"go vet ./middleware\"",
	}, func(ctx context.Context, id string) error {
		req.RunID, req.IdempotencyKey = id, f.keyOrNew()
		started, err := a.daemon.Verify(context.WithoutCancel(ctx), req)
		if err != nil {
			return err
		}
		return a.follow(ctx, started, f, "verifying")
	})
	cmd.Flags().StringArrayVarP(&req.Checks, "check", "c", nil, "a further `command` to run, now and in later rounds; repeatable")
	cmd.Flags().StringArrayVar(&req.DropChecks, "drop-check", nil, "the `command` of a check of the brief or of a verify, to take off the run; repeatable")
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "drop-checks" { // as the tool's input is called
			return "drop-check"
		}
		return pflag.NormalizedName(name)
	})
	a.completeChecks(cmd, "drop-check", nil, func(check facts.Check) bool { return check.Requested })
	cmd.Flags().StringVar(&req.Claim, "claim", "", "for an external run: your `report` of what you did")
	chatURLFlag(cmd, &req.ChatURL)
	f.addTo(cmd)
	return a.withJSON(cmd)
}

func (a *app) followUpCommand() *cobra.Command {
	var f startFlags
	var req api.FollowUpRequest
	var file string
	cmd := &cobra.Command{
		Use: "follow-up RUN [FEEDBACK | -f FILE]", Aliases: []string{"followup", "follow_up"}, Short: "Have the agent do another round",
		Long: `Have the agent do another round, in the same workspace and session. It is told your
feedback, the failing tests, the error lines and the flags. This also resumes a
run that failed, was cancelled, timed out or was lost. Exits as wait does.`,
		Example: "  deputy follow-up 1a2b3c4d\n  deputy follow-up 1a2b3c4d \"Keep the old function name\" --agent claude",
		Args:    takes(1, 2), ValidArgsFunction: firstArgument(a.runIDs),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			req.RunID, req.IdempotencyKey = args[0], f.keyOrNew()
			if req.Feedback, err = textFrom(cmd.Context(), "feedback", args[1:], file); err != nil {
				return err
			}
			started, err := a.daemon.FollowUp(context.WithoutCancel(cmd.Context()), req)
			if err != nil {
				return err
			}
			return a.follow(cmd.Context(), started, f, fmt.Sprintf("round %d of %d, by %s", started.Round, started.MaxRounds, started.Agent))
		},
	}
	cmd.Flags().StringVarP(&file, "file", "f", "", "read the feedback from a `file`; - is standard input")
	cmd.Flags().StringVarP(&req.Agent, "agent", "a", "", "hand the work to another agent, which gets the brief and the history")
	cmd.Flags().IntVar(&req.MaxRounds, "max-rounds", 0, "raise the run's limit of rounds")
	cmd.Flags().IntVar(&req.Round, "round", 0, "refuse unless the run is still in this round")
	f.addTo(cmd)
	complete(cmd, "agent", a.agentNames)
	return a.withJSON(cmd)
}
