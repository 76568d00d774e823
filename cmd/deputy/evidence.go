package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/report"
	"github.com/deputy/deputy/internal/terminal"
	"github.com/deputy/deputy/internal/workspace"
)

func (a *app) diffCommand() *cobra.Command {
	req := api.EvidenceRequest{Part: api.PartDiff}
	return a.readsEvidence(&req, &cobra.Command{
		Use: "diff RUN", Short: "Print the agent's changes as a patch",
		Long:    "Print the agent's changes in all rounds so far, and none of yours, as a patch. Its paths start at the top of the repository.",
		Example: "  deputy diff 1a2b3c4d --path src/login.go\n  deputy diff 1a2b3c4d --round 1",
	})
}

func (a *app) evidenceCommand() *cobra.Command {
	var req api.EvidenceRequest
	cmd := a.readsEvidence(&req, &cobra.Command{
		Use: "evidence RUN", Short: "Print what deputy recorded, as Markdown for a pull request",
		Example: "  deputy evidence 1a2b3c4d | gh pr create --title \"Fix the login\" --body-file -\n  deputy evidence 1a2b3c4d --part claim",
	})
	cmd.Flags().StringVarP(&req.Part, "part", "p", api.PartSummary, strings.Join(api.Parts, ", "))
	complete(cmd, "part", fixed(api.Parts))
	return cmd
}

func (a *app) readsEvidence(req *api.EvidenceRequest, cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar(&req.Path, "path", "", "only the diff of this file or folder, named from the top of the repository")
	roundFlag(cmd, &req.Round)
	cursorFlag(cmd, &req.Cursor)
	return a.withJSON(a.forRun(cmd, func(ctx context.Context, id string) error {
		if req.RunID = id; (req.Part == api.PartDiff || req.Part == api.PartRoundDiff) && !a.json {
			return a.patch(ctx, *req)
		}
		return a.evidence(ctx, *req)
	}))
}

func (a *app) patch(ctx context.Context, req api.EvidenceRequest) error {
	if a.served.IsFront {
		defer a.aside.Say("This is the diff as a chat sees it. For a patch to apply, run `deputy diff` on the run's machine.")
		req.Part = cmp.Or(req.Part, api.PartDiff)
		return a.evidence(ctx, req)
	}
	body, err := a.daemon.Patch(ctx, req)
	if err != nil {
		return err
	}
	defer body.Close()
	patch := bufio.NewReader(body)
	if _, err := patch.Peek(1); errors.Is(err, io.EOF) {
		a.aside.Say("The diff is empty.")
	}
	if err := a.out.Patch(patch); err != nil {
		return err
	}
	summary, err := a.daemon.Evidence(ctx, api.EvidenceRequest{RunID: req.RunID, Round: req.Round})
	if err != nil {
		return err
	}
	if summary.DiffIncomplete {
		a.aside.Line(terminal.Yellow.Of("The diff is incomplete; `deputy evidence %s` lists what it leaves out.", terminal.Short(summary.RunID)))
	}
	if req.Path == "" && !terminal.IsTerminal(os.Stdout) {
		a.warnOfSkippedPaths(summary.Findings)
	}
	return nil
}

// warnOfSkippedPaths speaks up where a plain git apply would take part of a patch, or none, and exit 0.
func (a *app) warnOfSkippedPaths(found *api.Findings) {
	here, _ := os.Getwd() // without one there is nothing to warn of
	if here, _ = filepath.EvalSymlinks(here); !fsutil.Within(found.Root, here) {
		return
	}
	skipsAll := workspace.IsPlainInRepo(found.Root)
	for _, file := range found.Files {
		if skipsAll || !fsutil.Within(here, filepath.Join(found.Root, file.Path)) {
			a.aside.Line(terminal.Yellow.Of("Here a plain git apply would skip %s without a word. Use: %s", file.Path, gitApplyCommand(found.Root)))
			return
		}
	}
}

// gitApplyCommand takes a patch whose paths start at root, from any folder.
func gitApplyCommand(root string) string {
	switch here, _ := os.Getwd(); {
	case workspace.IsPlainInRepo(root):
		return "git -C " + terminal.ShellQuote(root) + " --git-dir=/dev/null apply"
	case here != root:
		return "git -C " + terminal.ShellQuote(root) + " apply"
	}
	return "git apply"
}

func (a *app) evidence(ctx context.Context, req api.EvidenceRequest) error {
	page, err := a.daemon.Evidence(ctx, req)
	if err != nil {
		return err
	}
	if a.json {
		return a.out.JSON(page)
	}
	whole := page
	for page.More {
		req.Cursor, req.Round = page.NextCursor, page.Round
		if page, err = a.daemon.Evidence(ctx, req); err != nil {
			return err
		}
		if page.Text != nil {
			a.out.Print(terminal.Span{Text: *whole.Text})
			whole.Text = page.Text
		} else {
			whole.Checks = append(whole.Checks, page.Checks...)
			whole.DroppedChecks = append(whole.DroppedChecks, page.DroppedChecks...)
			whole.Append(page.Lists)
		}
	}
	if whole.Text != nil {
		a.out.Say("%s", strings.TrimSuffix(*whole.Text, "\n"))
		return nil
	}
	return a.report(ctx, whole)
}

func (a *app) report(ctx context.Context, summary api.Evidence) error {
	run, err := a.daemon.Poll(ctx, api.PollRequest{RunID: summary.RunID})
	if err != nil {
		return err
	}
	if summary.Round != run.Round {
		claim, err := a.daemon.Evidence(ctx, api.EvidenceRequest{RunID: run.RunID, Round: summary.Round, Part: api.PartClaim})
		if err != nil {
			return err
		}
		run.Claim = *claim.Text
	}
	a.out.Print(terminal.Span{Text: report.PullRequest(run, summary, run.Claim)})
	return nil
}
