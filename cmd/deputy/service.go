package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/doctor"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/service"
	"github.com/deputy/deputy/internal/terminal"
	"github.com/deputy/deputy/internal/text"
)

func (a *app) serviceCommand() *cobra.Command {
	managers, s := []string{service.Systemd, service.Launchd}, service.Service{Name: "deputy", Command: "serve", Log: a.home.DaemonLog()}
	var printOnly bool
	cmd := &cobra.Command{
		Use: "service", Short: "Write a systemd user unit or launchd plist for the daemon", Args: takes(0, 0),
		Long: `Write a systemd user unit, or on macOS a launchd plist, that keeps the daemon running. It
records this shell's PATH, and no secret. Run it again after you install an agent.`,
		Example: "  deputy service\n  deputy service --print",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if !slices.Contains(managers, s.Manager) {
				return misusef("unknown service manager %s; %s", text.Quote(s.Manager), text.Choices(s.Manager, managers))
			}
			c, err := config.Load(a.home)
			if err != nil {
				return misuse{err}
			}
			if s.Program, err = service.InstalledProgram("deputy"); err != nil {
				return err
			}
			var withheld []string
			s.Env, withheld = service.Environment(environ.Current(), a.home, c)
			if printOnly {
				return s.Print(os.Stdout)
			}
			if err := s.Install(a.out); err != nil {
				return err
			}
			service.WarnOfWithheld(a.aside, withheld, c)
			a.warnOfBrokenAgents(cmd.Context(), c, s.Env)
			return nil
		},
	}
	cmd.Flags().StringVar(&s.Manager, "manager", service.Native(), "systemd or launchd")
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the file, and write nothing")
	complete(cmd, "manager", fixed(managers))
	return cmd
}

func (a *app) warnOfBrokenAgents(ctx context.Context, c *config.Config, serviceEnv environ.Env) {
	for _, d := range doctor.CheckAgents(ctx, c, serviceEnv) {
		if d.Health == api.Broken {
			a.aside.Line(terminal.Yellow.Of("\nIn the service's environment, %s: %s", d.Subject, d.Detail))
		}
	}
}
