package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/terminal"
	"github.com/deputy/deputy/internal/text"
)

func (a *app) logsCommand() *cobra.Command {
	var req api.TailRequest
	var follow, endOnly bool
	cmd := a.forRun(&cobra.Command{
		Use: "logs RUN", Short: "Print a run's log",
		Example: "  deputy logs -f 1a2b3c4d\n  deputy logs 1a2b3c4d --stream checks --tail",
	}, func(ctx context.Context, id string) error {
		if req.RunID = id; !endOnly && !a.json {
			req.Cursor = cmp.Or(req.Cursor, "0")
		}
		return a.logs(ctx, req, follow)
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing until the run ends")
	cmd.Flags().BoolVar(&endOnly, "tail", false, "start near the end")
	cmd.Flags().StringVarP(&req.Stream, "stream", "s", round.ActivityLog, strings.Join(round.Logs, ", "))
	cmd.Flags().StringVar(&req.CommandID, "command", "", "the output of the chat's command with this `id`")
	roundFlag(cmd, &req.Round)
	cursorFlag(cmd, &req.Cursor)
	complete(cmd, "stream", fixed(round.Logs))
	return a.withJSON(cmd)
}

func (a *app) logs(ctx context.Context, req api.TailRequest, follow bool) error {
	var seen *int
	for {
		page, err := a.daemon.Tail(ctx, req)
		switch {
		case err != nil:
			return err
		case !a.json:
			a.out.Print(terminal.Span{Text: page.Text})
		case !follow:
			return a.out.JSON(page)
		case page.Text != "":
			if err := a.out.JSON(page); err != nil {
				return err
			}
		}
		if req.Cursor, req.MaxBytes = page.NextCursor, text.PageLimit; page.More {
			continue
		}
		if page.Done || !follow {
			if strings.HasSuffix(page.NextCursor, ":0") && !a.json {
				a.aside.Say("The %s log is empty.", page.Stream)
			}
			return nil
		}
		run, err := a.daemon.Poll(ctx, api.PollRequest{RunID: page.RunID, WaitSeconds: redrawSeconds, AfterRevision: seen})
		if seen = &run.Revision; err != nil { // so that a waiting run does not answer at once
			return err
		}
	}
}
