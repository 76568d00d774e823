package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/terminal"
)

func (a *app) answerCommand() *cobra.Command {
	var req api.AnswerRequest
	var file string
	cmd := &cobra.Command{
		Use: "answer RUN [PLAN | -f FILE]", Short: "Give a waiting run its plan",
		Example: "  deputy answer 1a2b3c4d \"Add the check to login.go, then a test\"\n  deputy answer 1a2b3c4d -f plan.md --relayed",
		Args:    takes(1, 2), ValidArgsFunction: firstArgument(a.runIDs),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if req.Text, err = textFrom(cmd.Context(), "plan", args[1:], file); err != nil {
				return err
			}
			req.RunID = args[0]
			return a.answer(cmd.Context(), req)
		},
	}
	cmd.Flags().StringVarP(&file, "file", "f", "", "read the plan from a `file`; - is standard input")
	cmd.Flags().StringVar(&req.RequestID, "request", "", "the request's `id` (default: the one that the run waits for)")
	relayFlags(cmd, &req.Relay)
	return a.withJSON(cmd)
}

func (a *app) answer(ctx context.Context, req api.AnswerRequest) error {
	if req.RequestID == "" {
		switch run, err := a.daemon.Poll(ctx, api.PollRequest{RunID: req.RunID}); {
		case err != nil:
			return err
		case run.Request != nil:
			req.RequestID = run.Request.ID
		case run.Plan != nil: // a repeat is harmless
			req.RequestID = run.Plan.RequestID
		default:
			return misusef("the run is %s, and waits for no answer; see `deputy status %s`", run.State, terminal.Short(run.RunID))
		}
	}
	return a.decided(a.daemon.Answer(ctx, req))
}

func (a *app) handoffCommand() *cobra.Command {
	return a.withJSON(a.forRun(&cobra.Command{
		Use: "handoff RUN", Short: "Print the message that asks a chat for a plan or a review",
		Long:    "Print the message that asks a chat for a plan or a review, for you to paste there. It holds no file contents: the chat reads those through deputy.",
		Example: "  deputy handoff 1a2b3c4d | pbcopy",
	}, func(ctx context.Context, id string) error {
		if err := a.evidence(ctx, api.EvidenceRequest{RunID: id, Part: api.PartHandoff}); err != nil || a.json {
			return err
		}
		run, err := a.daemon.Poll(ctx, api.PollRequest{RunID: id})
		if run.ChatURL != "" {
			a.aside.Line(terminal.Dim.Of("Paste this into %s", run.ChatURL))
		}
		return err
	}))
}

func relayFlags(cmd *cobra.Command, relay *api.Relay) {
	cmd.Flags().BoolVar(&relay.Relayed, "relayed", false, "these are a chat's words, which you pass on")
	chatURLFlag(cmd, &relay.ChatURL)
}

func chatURLFlag(cmd *cobra.Command, address *string) {
	cmd.Flags().StringVar(address, "chat-url", "", "the `address` of the reviewer's chat, to keep with the run")
}
