package main

import (
	"bufio"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/terminal"
)

func canAsk() bool { return terminal.IsTerminal(os.Stdin) && terminal.IsTerminal(os.Stderr) }

// ask returns the line that the person types, or false after Ctrl-C or Ctrl-D.
func (a *app) ask(ctx context.Context, question string) (answer string, answered bool) {
	a.aside.Print(terminal.Normal.Of("%s ", question))
	// A terminal hands over one line per read, so nothing is lost with the buffer.
	answer, err := interruptible(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
	if err != nil {
		a.aside.Line()
		return "", false
	}
	return strings.TrimSpace(answer), true
}

func isYes(answer string) bool {
	return slices.Contains([]string{"y", "yes", "ｙ", "是", "好"}, strings.ToLower(answer))
}

// interruptible lets Ctrl-C end a read from standard input.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
