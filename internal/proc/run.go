// Package proc runs a command and ends everything that it started.
//
// Agents put their commands in new sessions, so signalling a process group
// misses them. Processes are found by descent instead, and by a mark in their
// environment where the line of descent is broken.
package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/crash"
	"github.com/deputy/deputy/internal/facts"
)

// MarkVariable holds a value that is the same for all processes of a round.
const MarkVariable = "DEPUTY_MARK"

const lastChildTime = 50 * time.Millisecond

// Result is how a command ended.
type Result struct {
	facts.Exit
	// Stopped means that the context ended first.
	Stopped   bool
	Survivors []Survivor
}

// Run starts cmd in a new session and waits until it exits or ctx ends. Then it
// ends all other descendants of this process and all that carry mark.
//
// It reaps every child of this process, orphans included, so nothing else may
// wait for one meanwhile, and cmd's standard streams must be files.
func Run(ctx context.Context, cmd *exec.Cmd, mark string) (Result, error) {
	if ctx.Err() != nil {
		return Result{Stopped: true}, nil
	}
	adopting := adoptOrphans()
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	defer signal.Stop(exits)

	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return Result{}, err
	}
	defer cmd.Process.Release()
	crash.Point("started a command")

	child := reaper{pid: cmd.Process.Pid}
	var result Result
	childrenLeft := child.reap()
	for !child.exited && !result.Stopped {
		select {
		case <-exits:
		case <-ctx.Done():
		}
		childrenLeft = child.reap()
		result.Stopped = !child.exited && ctx.Err() != nil
	}
	// A sandbox's first process ends a moment after it, which is no reason to search them all.
	for patience, waiting := time.After(lastChildTime), child.exited; childrenLeft && waiting; childrenLeft = child.reap() {
		select {
		case <-exits:
		case <-patience:
			waiting = false
		}
	}
	if childrenLeft || !adopting {
		scan := untilTwiceEmpty(func() []process { return family(mark, true) })
		result.Survivors = end(func() ([]process, bool) {
			childrenLeft := child.reap()
			found, none := scan()
			if adopting { // every descendant is or has a child of ours, and the kernel knows of those
				none = len(found) == 0 && !childrenLeft
			}
			return found, none
		})
		child.reap()
	}
	result.Exit = child.exit
	return result, nil
}

// reaper collects ended children, and keeps the status of one.
type reaper struct {
	pid    int
	exited bool
	exit   facts.Exit
}

func (r *reaper) reap() (childrenLeft bool) {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case pid <= 0:
			return err == nil
		case pid != r.pid || r.exited:
		default:
			r.exited, r.exit = true, ExitOf(status)
		}
	}
}

// ExitOf says how a process ended.
func ExitOf(status unix.WaitStatus) facts.Exit {
	if status.Signaled() {
		return facts.Exit{Signal: unix.SignalName(status.Signal())}
	}
	return facts.Exit{ExitCode: new(status.ExitStatus())}
}
