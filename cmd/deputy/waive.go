package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/client"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/terminal"
	"github.com/deputy/deputy/internal/text"
)

var listOfCodes = lazy.Regexp(`^[a-z_,]*$`)

// splitWaivers takes "tests_skipped,checks" apart, and leaves a command with its commas.
func splitWaivers(values []string) (names []string) {
	for _, value := range values {
		if listOfCodes().MatchString(value) {
			names = append(names, strings.FieldsFunc(value, func(r rune) bool { return r == ',' })...)
		} else {
			names = append(names, value)
		}
	}
	return names
}

// summaryWithAllChecks returns the first page of a run's evidence, with the checks of later pages too.
func (a *app) summaryWithAllChecks(ctx context.Context, id string) (api.Evidence, error) {
	summary, err := a.daemon.Evidence(ctx, api.EvidenceRequest{RunID: id})
	page := summary
	for first := true; err == nil && page.More && (first || len(page.Checks) > 0); first = false {
		page, err = a.daemon.Evidence(ctx, api.EvidenceRequest{RunID: id, Round: summary.Round, Cursor: page.NextCursor})
		if err == nil {
			summary.Checks = append(summary.Checks, page.Checks...)
		}
	}
	return summary, err
}

// askToWaive has the person accept each blocker and say why. It reports whether they did.
func (a *app) askToWaive(ctx context.Context, review *api.ReviewRequest, run api.Run, found api.Findings) bool {
	review.Waive = found.Waivers(run)
	var labels []string
	for _, name := range review.Waive {
		labels = append(labels, waiverLabel(name, found.Checks))
	}
	a.aside.Line(terminal.Yellow.Of("This does not pass without a waiver of: %s.", strings.Join(labels, ", ")))
	if len(labels) > 1 { // for a single one, the reason is consent enough
		for _, label := range labels {
			if answer, _ := a.ask(ctx, "Waive "+label+"? [y/N]"); !isYes(answer) {
				return false
			}
		}
	}
	reason, _ := a.ask(ctx, "Say why that is acceptable, or press Enter to stop:")
	review.Notes = strings.TrimSpace(review.Notes + "\n" + reason)
	return reason != ""
}

func waiverLabel(name string, checks []facts.Check) string {
	at := slices.IndexFunc(checks, func(c facts.Check) bool { return c.Command == name })
	if at < 0 {
		return name
	}
	label := "`" + text.Line(name, 200) + "`"
	switch check := checks[at]; {
	case check.Faulty:
		return label + " (a fault of the check)"
	case check.FailedOnBase():
		return label + " (" + check.BaseWords() + ")"
	}
	return label
}

// completeChecks offers some words for a flag, and the commands of the run's checks that are wanted.
func (a *app) completeChecks(cmd *cobra.Command, flag string, words []string, wanted func(facts.Check) bool) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		offers := slices.Clone(words)
		if len(args) == 0 {
			return offers, cobra.ShellCompDirectiveNoFileComp
		}
		summary, err := client.Existing(a.served).Evidence(cmd.Context(), api.EvidenceRequest{RunID: args[0]})
		if err != nil {
			return offers, cobra.ShellCompDirectiveNoFileComp
		}
		for _, check := range summary.Checks {
			fitsOneLine := text.Line(check.Command, 2*len(check.Command)) == check.Command
			if wanted(check) && fitsOneLine {
				offers = append(offers, check.Command)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp
	}))
}
