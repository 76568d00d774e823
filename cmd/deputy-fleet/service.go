package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fleet"
	"github.com/deputy/deputy/internal/service"
)

func (a *app) serviceCommand() *cobra.Command {
	var printOnly bool
	cmd := &cobra.Command{
		Use: "service (worker | serve)", Short: "Write a systemd user unit or launchd plist for the worker or the front",
		ValidArgs: []string{"worker", "serve"}, Args: cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) error { return a.writeService(args[0], printOnly) },
	}
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the file, and write nothing")
	return cmd
}

// writeService gives it the environment of the daemon's own service, since a worker may start a daemon.
func (a *app) writeService(command string, printOnly bool) error {
	c, err := config.Load(a.home)
	if err != nil {
		return err
	}
	env, withheld := service.Environment(environ.Current(), a.home, c)
	if _, err := fleet.Load(a.home, env); err != nil {
		return fmt.Errorf("a service gets none of this shell's secrets, and would fail: %w", err)
	}
	program, err := service.InstalledProgram("deputy-fleet")
	if err != nil {
		return err
	}
	name := "deputy-fleet-" + command
	s := service.Service{Manager: service.Native(), Name: name, Program: program, Command: command, Env: env, Log: filepath.Join(a.home.State, name+".log")}
	if printOnly {
		return s.Print(os.Stdout)
	}
	if err := s.Install(a.out); err != nil {
		return err
	}
	if command == "worker" {
		service.WarnOfWithheld(a.aside, withheld, c)
	}
	return nil
}
