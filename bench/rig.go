//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/proc"
)

// patience bounds every wait, so that a broken part ends with an error.
const patience = 5 * time.Minute

// rig is a new home folder with an environment built from nothing, in which one part is measured.
type rig struct {
	*report
	ctx      context.Context
	program  string
	samples  int
	home     string
	env      []string
	agent    *agent
	cleanups []func()
}

// failure ends a part. A measurement has no use for going on after an error.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func attempt(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

func withRig(ctx context.Context, program string, samples int, results *report, measure func(*rig)) error {
	r := &rig{report: results, ctx: ctx, samples: samples}
	defer func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			if err := attempt(cleanup); err != nil {
				fmt.Fprintln(os.Stderr, "bench: while cleaning up:", err)
			}
		}
	}()
	return attempt(func() {
		r.program = must(filepath.Abs(must(exec.LookPath(program))))
		// Not in /tmp, which may be in memory, where an fsync costs nothing.
		cache := filepath.Join(must(os.UserCacheDir()), "deputy-dev")
		check(os.MkdirAll(cache, 0o700))
		r.home = must(os.MkdirTemp(cache, "bench-"))
		r.later(func() { check(fsutil.RemoveTree(r.home)) })
		r.later(r.endProcesses)
		r.env = []string{"HOME=" + r.home, "PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8"}
		r.write(".gitconfig", "[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n")
		r.agent = newAgent(r)
		measure(r)
	})
}

// endProcesses ends all that have the rig's home, since jobs outlive their servers. A supervisor takes its sandbox along.
func (r *rig) endProcesses() {
	deadline := time.Now().Add(patience)
	for empty := 0; empty < 2; time.Sleep(rest) { // one search misses a process that is just starting
		if empty++; proc.SignalAll("HOME", r.home, syscall.SIGTERM) > 0 {
			empty = 0
		}
		if time.Now().After(deadline) {
			check(fmt.Errorf("processes with HOME=%s do not end", r.home))
		}
	}
}

func (r *rig) later(cleanup func()) { r.cleanups = append(r.cleanups, cleanup) }

func (r *rig) path(name string) string { return filepath.Join(r.home, name) }

func (r *rig) write(name, content string) string {
	check(os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	check(os.WriteFile(r.path(name), []byte(content), 0o700))
	return r.path(name)
}

func (r *rig) command(dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, slices.Clip(r.env)
	return cmd
}

func (r *rig) run(dir string, args ...string) string { return output(r.command(dir, args...)) }

func output(cmd *exec.Cmd) string {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		check(fmt.Errorf("%s: %w: %s%s", cmd, err, &stdout, &stderr))
	}
	return strings.TrimSpace(stdout.String())
}

// background starts a server, and returns what stops it. The end of the part does so too.
func (r *rig) background(cmd *exec.Cmd) (stop func()) {
	check(cmd.Start())
	stop = func() {
		if cmd.ProcessState == nil {
			check(cmd.Process.Signal(syscall.SIGTERM))
			_ = cmd.Wait() // it may die of the signal
		}
	}
	r.later(stop)
	return stop
}

func (r *rig) until(what string, holds func() bool) {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if check(r.ctx.Err()); time.Now().After(deadline) {
			check(fmt.Errorf("gave up waiting until %s", what))
		}
	}
}
