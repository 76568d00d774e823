package main

import (
	"bufio"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/terminal"
)

func canAsk() bool { return terminal.IsTerminal(os.Stdin) && terminal.IsTerminal(os.Stderr) }

// ask returns the line that the person types, or false after Ctrl-C or Ctrl-D.
func (a *app) ask(ctx context.Context, question string) (answer string, answered bool) {
	a.aside.Print(terminal.Normal.Of("%s ", question))
	answer, err := readLine(ctx)
	if err != nil {
		a.aside.Line()
		return "", false
	}
	return strings.TrimSpace(answer), true
}

// readLine reads only when a line is there, so that a question which is given up leaves no reader behind to take the next one's.
func readLine(ctx context.Context) (string, error) {
	for !typedWithin(100 * time.Millisecond) {
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
	}
	// A terminal hands over one line per read, so nothing is lost with the buffer.
	return interruptible(ctx, func() (string, error) { return bufio.NewReader(os.Stdin).ReadString('\n') })
}

func typedWithin(wait time.Duration) bool {
	var stdin unix.FdSet // select, because poll does not work on a terminal of macOS
	stdin.Set(unix.Stdin)
	ready, _ := unix.Select(unix.Stdin+1, &stdin, nil, nil, new(unix.NsecToTimeval(wait.Nanoseconds())))
	return ready > 0
}

func discardTypeAhead() {
	for line := make([]byte, 4<<10); typedWithin(0); {
		if _, err := os.Stdin.Read(line); err != nil {
			return
		}
	}
}

// inForeground reports whether reading the terminal would work, and not stop this process.
func inForeground() bool {
	group, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

func isYes(answer string) bool {
	return slices.Contains([]string{"y", "yes", "ｙ", "是", "好"}, strings.ToLower(answer))
}
