package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/backup"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/terminal"
	"github.com/deputy/deputy/internal/text"
)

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
