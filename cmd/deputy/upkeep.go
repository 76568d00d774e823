package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/backup"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/terminal"
	"github.com/deputy/deputy/internal/text"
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

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "backup [FILE]", Short: "Save all runs, their evidence and the settings to a file", Args: takes(0, 1),
		Long: `Save the database, the settings, and every run's logs, evidence and snapshots to a new tar.gz
file, while the daemon and its runs go on. FILE may be a folder, or - for standard output.

To restore, run "deputy stop", move the state folder away, and unpack the file
into a new one. Runs that were unfinished at the backup are then lost.`,
		Example: "  deputy backup ~/backups",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.backup(cmd.Context(), append(args, ".")[0]) },
	}
}

func (a *app) backup(ctx context.Context, file string) error {
	write := func(w io.Writer) error {
		database, err := a.daemon.Backup(ctx)
		if err != nil {
			return err
		}
		defer database.Close()
		return backup.Write(ctx, w, a.home, database)
	}
	if file == "-" {
		if terminal.IsTerminal(os.Stdout) {
			return misusef("a backup is not text; name a file, or pipe it")
		}
		return write(os.Stdout)
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(file, time.Now().Format("deputy-20060102-150405.tar.gz"))
	}
	if fsutil.Exists(file) {
		return misusef("%s exists, and deputy does not overwrite it; name a new file", file)
	}
	if err := fsutil.WriteStream(file, write); errors.Is(err, fs.ErrNotExist) && !fsutil.Exists(filepath.Dir(file)) {
		return misusef("there is no folder %s; make it, or name another", filepath.Dir(file))
	} else if err != nil {
		return fmt.Errorf("cannot write the backup: %w", err)
	}
	info, err := os.Stat(file)
	if err == nil {
		a.out.Say("Saved %s (%s).", file, text.Size(info.Size()))
	}
	return err
}
