package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/terminal"
)

func (a *app) answerCommand() *cobra.Command {
	var req api.AnswerRequest
	var file string
	var approve, deny bool
	cmd := &cobra.Command{
		Use: "answer RUN [TEXT | -f FILE]", Short: "Give a waiting run its plan, an answer or an approval",
		Long: "Give a waiting run its plan, answer its agent's question, or approve or deny what the agent asks to do.\nWith only RUN, on a terminal, it shows the question or approval and asks you.",
		Example: `  deputy answer 1a2b3c4d "Add the check to login.go, then a test"
  deputy answer 1a2b3c4d -f plan.md --relayed
  deputy answer 1a2b3c4d --approve --for-run
  deputy answer 1a2b3c4d --deny "Use the staging board"`,
		Args: takes(1, 2), ValidArgsFunction: firstArgument(a.runIDs),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if approve = approve || req.ForRun; approve && deny {
				return misusef("--deny contradicts --approve and --for-run; give one of them")
			} else if approve || deny {
				req.Approve = &approve
			}
			if req.Text, err = textFrom(cmd.Context(), "answer", args[1:], file); err != nil {
				return err
			}
			req.RunID = args[0]
			return a.answer(cmd.Context(), req)
		},
	}
	cmd.Flags().StringVarP(&file, "file", "f", "", "read the text from a `file`; - is standard input")
	cmd.Flags().BoolVar(&approve, "approve", false, "approve this one call")
	cmd.Flags().BoolVar(&req.ForRun, "for-run", false, "approve that tool for the rest of the run")
	cmd.Flags().BoolVar(&deny, "deny", false, "deny it; the agent gets TEXT as the reason")
	cmd.Flags().StringVar(&req.RequestID, "request", "", "the request's `id` (default: the one that the run waits for)")
	relayFlags(cmd, &req.Relay)
	return a.withJSON(cmd)
}

func (a *app) answer(ctx context.Context, req api.AnswerRequest) error {
	run, err := a.daemon.Poll(ctx, api.PollRequest{RunID: req.RunID})
	switch {
	case err != nil:
		return err
	case req.RequestID != "":
	case run.Request.FromAgent() && req.Text == "" && req.Approve == nil && canAsk():
		if !a.interview(ctx, run) {
			return exitCode(exitFailure)
		}
		return nil
	case run.Request != nil:
		req.RequestID = run.Request.ID
	case run.Plan != nil && req.Approve == nil: // a repeat is harmless
		req.RequestID = run.Plan.RequestID
	default:
		return misusef("the run is %s, and waits for no answer; see `%s status %s`", run.State, a.aside.Deputy(), terminal.Short(run.RunID))
	}
	answered, err := a.daemon.Answer(ctx, req)
	if _, _, fromAgent := facts.ParseRequestID(req.RequestID); err != nil || a.json || !fromAgent {
		return a.decided(answered, err)
	}
	if run.Request != nil && run.Request.ID == req.RequestID { // without --request, it may not be the one that was seen
		a.out.Request(*run.Request)
	}
	a.out.Answered(req)
	return nil
}

// announce tells the person who waits for a run that it waits for them.
func (a *app) announce(ctx context.Context, run api.Run) {
	switch {
	case !run.Request.FromAgent():
		a.aside.Say("It waits for a plan: give one with `%s answer %s PLAN`, or ask a chat with `%[1]s handoff %[2]s`.", a.aside.Deputy(), terminal.Short(run.RunID))
	case canAsk() && inForeground():
		a.interview(ctx, run)
	default:
		a.aside.Request(*run.Request)
		a.aside.NextSteps(run)
	}
}

// interview puts the agent's request to the person at the terminal, and reports whether they settled it.
func (a *app) interview(ctx context.Context, run api.Run) bool {
	open, settled := context.WithCancel(ctx)
	defer settled()
	go func() {
		defer settled()
		for now, err := run, error(nil); err == nil && now.Request != nil && now.Request.ID == run.Request.ID; {
			now, err = a.daemon.Poll(open, api.PollRequest{RunID: run.RunID, WaitSeconds: api.MaxWait.Seconds(), AfterRevision: &now.Revision})
		}
	}()
	a.aside.Request(*run.Request)
	if run.Request.Abridged {
		a.aside.Say("That is abridged; `%s evidence -p request %s` has all of it.", a.aside.Deputy(), terminal.Short(run.RunID))
	}
	req := api.AnswerRequest{RunID: run.RunID, RequestID: run.Request.ID}
	if !a.askFor(open, run.Request.Kind, &req) {
		return false
	}
	if _, err := a.daemon.Answer(ctx, req); err != nil {
		a.aside.Say("%v", err)
		return false
	}
	a.aside.Answered(req)
	return true
}

func (a *app) askFor(ctx context.Context, kind string, req *api.AnswerRequest) (answered bool) {
	question := "Your answer:"
	if kind == facts.ApprovalRequest {
		question = "Approve? [y]es once, [a]lways in this run, [n]o, or a reason to deny:"
	}
	discardTypeAhead() // what was typed before the request appeared does not answer it
	for req.Text == "" {
		if req.Text, answered = a.ask(ctx, question); !answered {
			return false
		}
	}
	if kind == facts.ApprovalRequest {
		word := strings.ToLower(req.Text)
		req.ForRun = word == "a" || word == "ａ" || word == "always"
		if req.Approve = new(req.ForRun || isYes(word)); *req.Approve || word == "n" || word == "no" {
			req.Text = ""
		}
	}
	return true
}
