// Command deputy runs coding agents in the background and records what they really did.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/deputy/deputy/internal/acp"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/supervisor"
	"github.com/deputy/deputy/internal/terminal"
)

const (
	exitFailure     = 1
	exitMisuse      = 2
	exitInterrupted = 130
)

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (e exitCode) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// misuse is a mistake in how the command was called.
type misuse struct{ error }

func (m misuse) Unwrap() error { return m.error }

func misusef(format string, args ...any) error { return misuse{fmt.Errorf(format, args...)} }

func main() {
	if len(os.Args) == 3 && os.Args[1] == supervisor.Command {
		os.Exit(exitCodeFor(supervisor.Main(os.Args[2])))
	}
	if len(os.Args) == 3 && os.Args[1] == acp.BridgeCommand {
		os.Exit(exitCodeFor(acp.Bridge(os.Args[2], os.Stdin, os.Stdout)))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	os.Exit(exitCodeFor(execute(ctx)))
}

// exitCodeFor prints an error and returns the exit code for it.
func exitCodeFor(err error) int {
	var silent exitCode
	switch {
	case err == nil:
		return 0
	case errors.As(err, &silent):
		return int(silent)
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	}
	terminal.For(os.Stderr).Line(terminal.Red.Of("deputy: "), terminal.Normal.Of("%v", err))
	if code := api.AsError(err).Code; errors.As(err, new(misuse)) || !slices.Contains([]api.Code{api.Unavailable, api.Forbidden, api.Busy}, code) {
		return exitMisuse
	}
	return exitFailure
}
