package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/terminal"
)

func (a *app) applyCommand() *cobra.Command {
	var req api.ApplyRequest
	var undo, yes bool
	cmd := a.forRun(&cobra.Command{
		Use: "apply RUN", Short: "Take a run's work into your files or onto a branch, or take it back",
		Long: `Merge a run's work into your files as they are now, or commit it to a new branch.
It is all or nothing: a conflict names the files and changes none.

It needs a review that passed. On a terminal, it shows you the evidence, asks, and
records your answer as that review.`,
		Example: `  deputy apply 1a2b3c4d
  deputy apply 1a2b3c4d --branch fix/login --push
  deputy apply 1a2b3c4d --undo`,
	}, func(ctx context.Context, id string) error {
		switch req.RunID = id; {
		case undo && req != api.ApplyRequest{RunID: id}:
			return misusef("--undo takes back the last apply, wherever it went; leave out --to, --branch and --push")
		case undo:
			return a.undo(ctx, id, yes)
		case yes:
			return misusef("--yes goes only with --undo; to apply without being asked, first run `%s review %s pass`", a.aside.Deputy(), id)
		}
		return a.apply(ctx, req)
	})
	cmd.Flags().StringVar(&req.To, "to", "", "files (default) or branch")
	cmd.Flags().StringVarP(&req.Branch, "branch", "b", "", "the new branch's `name` (default: deputy/RUN)")
	cmd.Flags().BoolVar(&req.Push, "push", false, "push the new branch, if the project allows it")
	cmd.Flags().BoolVar(&undo, "undo", false, "take back the last apply, or what the run did in place")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "undo without being asked")
	complete(cmd, "to", fixed([]string{facts.ToFiles, facts.ToBranch}))
	return a.withJSON(cmd)
}

func (a *app) apply(ctx context.Context, req api.ApplyRequest) error {
	if canAsk() && !a.json {
		if err := a.askForReview(ctx, req); err != nil {
			return err
		}
	}
	return a.decided(a.daemon.Apply(ctx, req))
}

// askForReview records a pass if the person gives one. What cannot be applied anyway is left for apply to explain.
func (a *app) askForReview(ctx context.Context, req api.ApplyRequest) error {
	e, err := a.summaryWithAllChecks(ctx, req.RunID)
	if err != nil {
		return err
	}
	run, err := a.daemon.Poll(ctx, api.PollRequest{RunID: req.RunID})
	where := "to your files in " + e.Root
	if req.To == facts.ToBranch || req.Branch != "" || req.Push {
		where = "to a branch"
	} else if run.Workspace == brief.InPlace {
		return err
	}
	if err != nil || !e.Done || e.Review == facts.ReviewPassed || e.Changes == nil || run.Discarded || run.ReadOnly || (run.Settled && !e.Changes.Any()) {
		return err
	}
	a.aside.Facts(run, *e.Findings)
	review := api.ReviewRequest{RunID: run.RunID, Round: e.Round, Tree: e.Tree, Verdict: facts.Pass}
	if !a.askWithDiff(ctx, run.RunID, "Apply this "+where+"?") {
		return a.declined(ctx, "Nothing was applied.")
	}
	if len(e.Blockers) == 0 {
		review.Notes = "Accepted at the terminal."
	} else if !a.askToWaive(ctx, &review, run, *e.Findings) {
		return a.declined(ctx, "Nothing was applied.")
	}
	_, err = a.daemon.Review(ctx, review)
	return err
}

func (a *app) askWithDiff(ctx context.Context, id, question string) bool {
	for {
		answer, _ := a.ask(ctx, question+" [y/N, d for the diff]")
		if !strings.EqualFold(answer, "d") {
			return isYes(answer)
		}
		if err := a.patch(ctx, api.EvidenceRequest{RunID: id, Part: api.PartDiff}); err != nil {
			a.aside.Line(terminal.Red.Of("%v", err))
		}
	}
}

func (a *app) declined(ctx context.Context, message string) error {
	a.aside.Say("%s", message)
	return cmp.Or[error](ctx.Err(), exitCode(exitFailure))
}

func (a *app) undo(ctx context.Context, id string, yes bool) error {
	plan, err := a.daemon.Undo(ctx, api.UndoRequest{RunID: id})
	if err != nil {
		return err
	}
	a.aside.Undo(plan)
	if !yes && !canAsk() {
		return misusef("there is no terminal to ask on, so nothing was changed; add --yes to undo this")
	}
	if !yes {
		if answer, _ := a.ask(ctx, "Go ahead? [y/N]"); !isYes(answer) {
			return a.declined(ctx, "Nothing was changed.")
		}
	}
	undone, err := a.daemon.Undo(ctx, api.UndoRequest{RunID: id, Delivery: plan.Delivery})
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(undone)
	}
	a.out.Say("Undone. `deputy diff %s` still has the work.", terminal.Short(undone.RunID))
	return nil
}
