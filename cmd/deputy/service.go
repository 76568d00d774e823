package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/doctor"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/service"
	"github.com/deputy/deputy/internal/terminal"
	"github.com/deputy/deputy/internal/text"
)

func (a *app) serviceCommand() *cobra.Command {
	managers, s := []string{service.Systemd, service.Launchd}, service.Service{Log: a.home.DaemonLog()}
	var printOnly bool
	cmd := &cobra.Command{
		Use: "service", Short: "Write a systemd user unit or launchd plist for the daemon", Args: takes(0, 0),
		Long: `Write a systemd user unit, or on macOS a launchd plist, that keeps the daemon running. It
records this shell's PATH, and no secret. Run it again after you install an agent.`,
		Example: "  deputy service\n  deputy service --print",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if s.Manager != service.Systemd && s.Manager != service.Launchd {
				return misusef("unknown service manager %s; %s", text.Quote(s.Manager), text.Choices(s.Manager, managers))
			}
			c, err := config.Load(a.home)
			if err != nil {
				return misuse{err}
			}
			if s.Program, err = installedProgram(); err != nil {
				return err
			}
			var withheld []string
			if s.Env, withheld = service.Environment(environ.Current(), a.home, c); printOnly {
				_, err = os.Stdout.WriteString(s.File())
				return err
			}
			return a.installService(cmd.Context(), s, c, withheld)
		},
	}
	native := map[bool]string{false: service.Systemd, true: service.Launchd}[runtime.GOOS == "darwin"]
	cmd.Flags().StringVar(&s.Manager, "manager", native, "systemd or launchd")
	cmd.Flags().BoolVar(&printOnly, "print", false, "print the file, and write nothing")
	complete(cmd, "manager", fixed(managers))
	return cmd
}

// installedProgram prefers the name on PATH, which a package manager keeps pointing at the newest version.
func installedProgram() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(program, "/go-build") {
		return "", misusef("this deputy was started by go run, and will be deleted; run `go install ./cmd/deputy`, and then `deputy service`")
	}
	onPath, _ := exec.LookPath("deputy") // it need not be there
	named, namedErr := os.Stat(onPath)
	if running, err := os.Stat(program); err == nil && namedErr == nil && filepath.IsAbs(onPath) && os.SameFile(named, running) {
		return onPath, nil
	}
	return program, nil
}

func (a *app) installService(ctx context.Context, s service.Service, c *config.Config, withheld []string) error {
	old, err := os.ReadFile(s.Path())
	if err == nil && !strings.Contains(string(old), service.Marker) {
		return misusef("%s was not written by deputy; move it away, or compare it with `deputy service --print`", s.Path())
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := errors.Join(a.home.Create(), os.MkdirAll(filepath.Dir(s.Path()), 0o700), fsutil.Write(s.Path(), []byte(s.File()))); err != nil {
		return fmt.Errorf("cannot write the service: %w", err)
	}
	a.out.Say("Wrote %s. Start it with:\n", s.Path())
	for _, command := range s.Commands() {
		a.out.Line(terminal.Cyan.Of("  %s", command))
	}
	if len(withheld) > 0 {
		a.aside.Line(terminal.Yellow.Of("\nThe service does not get %s, which may be secret. If an agent needs one, put it under that agent's env in %s.", strings.Join(withheld, ", "), c.File))
	}
	for _, d := range doctor.CheckAgents(ctx, c, s.Env) {
		if d.Health == api.Broken {
			a.aside.Line(terminal.Yellow.Of("\nIn the service's environment, %s: %s", d.Subject, d.Detail))
		}
	}
	return nil
}
