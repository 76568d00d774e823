package main

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/client"
	"github.com/deputy/deputy/internal/home"
	"github.com/deputy/deputy/internal/release"
	"github.com/deputy/deputy/internal/terminal"
	"github.com/deputy/deputy/internal/text"
)

// app is what the commands share.
type app struct {
	home home.Home
	// served is the home of the daemon that is called: home, or with --fleet the front's.
	served home.Home
	daemon *client.Client
	out    terminal.Printer // results
	aside  terminal.Printer // progress and advice, on standard error
	json   bool
}

func execute(ctx context.Context) error {
	h, err := home.Locate()
	if err != nil {
		return err
	}
	a := &app{home: h, served: h, daemon: client.New(h), out: terminal.For(os.Stdout), aside: terminal.For(os.Stderr)}
	cobra.EnableCommandSorting = false
	root := group("deputy", "Run coding agents in the background, and record what they really did")
	root.Example = `  deputy demo
  deputy run "Fix the failing login test" --check "go test ./..."
  deputy apply 1a2b3c4d`
	root.Version, root.SilenceErrors, root.SilenceUsage = release.Version(), true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if cmd.Name() == "run" && strings.Contains(err.Error(), "shorthand") {
			return misusef("%w; put -- before a goal that starts with a dash", err)
		}
		return misusef("%w; see `%s --help`", err, cmd.CommandPath())
	})
	a.offerFleet(root)
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	section("Runs:", a.runCommand(), a.lsCommand(), a.statusCommand(), a.waitCommand(), a.logsCommand(), a.cancelCommand())
	section("Results:", a.diffCommand(), a.evidenceCommand(), a.verifyCommand(), a.reviewCommand(), a.followUpCommand(), a.applyCommand())
	section("With a chat as reviewer:", a.handoffCommand(), a.answerCommand())
	section("Without asking:", a.uiCommand(), a.notifyCommand(), a.scheduleCommand())
	section("Setting up:", a.demoCommand(), a.doctorCommand(), a.projectCommand(), a.resourcesCommand(), a.tokenCommand(), a.skillCommand())
	section("Serving:", a.mcpCommand(), a.serveCommand(), a.stopCommand(), a.serviceCommand(), a.gcCommand(), a.backupCommand())
	root.AddCommand(a.versionCommand())
	err = root.ExecuteContext(ctx)
	if refusal, ok := errors.AsType[*api.Error](err); ok { // a front has tokens of its own, and cannot know how it was called
		refusal.Message = strings.ReplaceAll(refusal.Message, "`deputy token ", "`"+a.aside.Deputy()+" token ")
	}
	return err
}

// offerFleet lets the commands call a fleet's front, which has the same socket as a daemon.
func (a *app) offerFleet(root *cobra.Command) {
	fleet := root.PersistentFlags().Bool("fleet", os.Getenv("DEPUTY_FLEET") == "1", "call the fleet's front, and not this machine's daemon (also DEPUTY_FLEET=1)")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if !*fleet {
			return nil
		}
		name := strings.Fields(cmd.CommandPath() + " -")[1]
		if !slices.Contains([]string{"serve", "service", "demo", "doctor", "project", "resources", "schedule", "gc", "backup", "skill"}, name) {
			a.served = a.home.Front()
			a.daemon = client.New(a.served)
			typed := cmd.Flags().Changed("fleet") // DEPUTY_FLEET holds for the next command too
			a.out.Fleet, a.aside.Fleet = typed, typed
		} else if cmd.Flags().Changed("fleet") {
			return misusef("`deputy %s` is for one machine; run it there, without --fleet", name)
		}
		return nil
	}
}

// group is a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.ArbitraryArgs, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		return misusef("unknown command %s; %s", text.Quote(args[0]), text.Choices(args[0], names))
	}}
	cmd.AddCommand(commands...)
	return cmd
}

// takes checks the number of a command's arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return misusef("an argument is missing; usage: %s", cmd.UseLine())
		case len(args) > most:
			return misusef("unexpected argument %s; quote a value that has spaces; usage: %s", text.Quote(args[most]), cmd.UseLine())
		}
		return nil
	}
}

// withJSON gives a command the --json flag.
func (a *app) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON, as the matching MCP tool returns it")
	return cmd
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{Use: "version", Short: "Print the version", Args: takes(0, 0), Run: func(*cobra.Command, []string) {
		a.out.Say("deputy %s (%s, %s/%s)", release.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	}}
}
