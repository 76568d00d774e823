package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/client"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/daemon"
	"github.com/deputy/deputy/internal/release"
	"github.com/deputy/deputy/mcp"
)

func (a *app) serveCommand() *cobra.Command {
	o := daemon.Options{Home: a.home, Version: release.Version(), Log: slog.New(slog.NewTextHandler(os.Stderr, nil)), Ready: func() {}}
	cmd := &cobra.Command{
		Use: "serve", Short: "Run the daemon in the foreground",
		Long:    "Run the daemon in the foreground. Other commands start one in the background when they need it, and this one takes over from that.",
		Example: "  deputy serve --listen 127.0.0.1:8080", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := config.ValidListen(o.Listen); o.Listen != "" && err != nil {
				return misuse{err}
			}
			if o.OnDemand {
				return serveOnDemand(cmd.Context(), o)
			}
			return daemon.Run(cmd.Context(), o)
		},
	}
	cmd.Flags().StringVar(&o.Listen, "listen", "", "the `address` for MCP over HTTP (default: the listen setting)")
	cmd.Flags().BoolVar(&o.OnDemand, client.OnDemandFlag, false, "")
	cmd.Flags().Lookup(client.OnDemandFlag).Hidden = true
	return cmd
}

// serveOnDemand tells the client that started it when it serves, or why it cannot.
func serveOnDemand(ctx context.Context, o daemon.Options) error {
	syscall.CloseOnExec(client.ReadyFD)
	ready := os.NewFile(client.ReadyFD, "ready")
	o.Ready = func() { ready.Close() }
	err := daemon.Run(ctx, o)
	if err != nil && !errors.Is(err, daemon.ErrRunning) {
		fmt.Fprint(ready, err)
	}
	return err
}

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use: "stop", Short: "Stop the daemon; runs go on", Args: takes(0, 0),
		Long: "Stop the daemon. Started runs go on, and queued ones wait. The next command starts a new daemon, with that shell's environment.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			what := "daemon"
			if a.served != a.home {
				what = "fleet's front"
			}
			scheduled := len(a.activeSchedules(cmd.Context())) > 0
			switch stopped, err := client.Existing(a.served).Stop(cmd.Context()); {
			case errors.Is(err, client.ErrNoDaemon):
				a.out.Say("The %s is not running.", what)
			case err != nil:
				return err
			default:
				a.out.Say("Stopped the %s (pid %d). Started runs go on.", what, stopped.PID)
				if scheduled {
					a.aside.Say("Schedules wait for the next daemon; `deputy schedule list` starts one.")
				}
			}
			return nil
		},
	}
}

func (a *app) mcpCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use: "mcp", Short: "Speak MCP on standard input and output", Args: takes(0, 0),
		Example: "  codex mcp add deputy -- deputy mcp\n  claude mcp add deputy -- deputy mcp --role reviewer",
		RunE: func(cmd *cobra.Command, _ []string) error {
			role, err := api.ParseRole(name)
			if err != nil {
				return err
			}
			return mcp.New(a.daemon, release.Version()).ServeStdio(api.WithCaller(cmd.Context(), api.Caller{Role: role}), os.Stdin, os.Stdout)
		},
	}
	cmd.Flags().StringVar(&name, "role", string(api.Dispatcher), strings.Join(api.Roles, ", "))
	complete(cmd, "role", fixed(api.Roles))
	return cmd
}
