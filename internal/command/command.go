// Package command starts, follows and ends the shell commands of an external run.
//
// A command has a folder and a supervisor, as a round does. The folder is its
// only state, so any daemon can answer for it.
package command

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/logfile"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/supervisor"
	"github.com/deputy/deputy/internal/text"
)

// Of a long output, Output returns the start and the end.
const outputHead, outputTail = 4 << 10, 8 << 10

// NeverStarted is the status of a command that was asked for, and of which there is no trace.
func NeverStarted() round.Status {
	return round.Status{Summary: facts.Summary{State: facts.Lost, Reason: "deputy was interrupted before it started the command; run it with a new key"}}
}

// In returns the folder of a run's command.
func In(runDir, id string) round.Dir { return round.In(runDir, round.CommandPrefix+id) }

// ID returns the id of a folder's command.
func ID(dir round.Dir) string {
	return strings.TrimPrefix(filepath.Base(string(dir)), round.CommandPrefix)
}

// All returns a run's commands, but none whose folder is still being filled.
// Its only errors are passing ones: a run that never started has no folder, and no commands.
func All(runDir string) (dirs []round.Dir, err error) {
	entries, err := fsutil.ReadDir(runDir)
	if fsutil.IsPassing(err) {
		return nil, err
	}
	for _, entry := range entries {
		if dir := round.In(runDir, entry.Name()); dir.IsCommand() && fsutil.Exists(dir.Path(round.SpecFile)) {
			dirs = append(dirs, dir)
		}
	}
	return dirs, nil
}

// Running returns those of All that have not ended.
func Running(runDir string) (running []round.Dir, err error) {
	all, err := All(runDir)
	if err != nil {
		return nil, err
	}
	for _, dir := range all {
		status, err := statusOf(dir)
		if fsutil.IsPassing(err) {
			return nil, err
		}
		ended := status.State.Done() || (err != nil && !dir.Supervised())
		if !ended {
			running = append(running, dir)
		}
	}
	return running, nil
}

// Start launches a command's supervisor, unless one lives or has started the command.
func Start(dir round.Dir, spec round.Spec, envs round.Environments) error {
	if err := dir.Create(); err != nil {
		return err
	}
	lock, err := dir.TryLock()
	if errors.Is(err, fsutil.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	if status, err := dir.Status(); err != nil || status.State.Done() || dir.Started() {
		return err
	}
	if err := dir.WriteSpec(spec, "", ""); err != nil { // first: Await takes a command without orders for one that never started
		return err
	}
	reap, err := supervisor.Launch(dir, lock, func() (round.Environments, error) { return envs, nil })
	if err == nil {
		go reap()
	}
	return err
}

// Await returns a command's status once it is done, or else as it is when ctx ends.
func Await(ctx context.Context, dir round.Dir) (round.Status, error) {
	if !fsutil.Exists(dir.Path(round.SpecFile)) {
		return NeverStarted(), nil
	}
	for pause := time.Duration(0); ; pause = min(2*pause+100*time.Microsecond, 100*time.Millisecond) {
		status, err := statusOf(dir)
		if err != nil || status.State.Done() || ctx.Err() != nil {
			return status, err
		}
		time.Sleep(pause) // another reader may have had the lock
		if err := dir.Listen(ctx, func() {}); err != nil && ctx.Err() == nil {
			return status, err
		}
	}
}

// statusOf also writes off a command whose supervisor has died, and ends its processes.
func statusOf(dir round.Dir) (round.Status, error) {
	status, err := dir.Status()
	if err != nil || status.State.Done() {
		return status, err
	}
	lock, err := dir.TryLock()
	if errors.Is(err, fsutil.ErrLocked) {
		return status, nil
	} else if err != nil {
		return status, err
	}
	defer lock.Close()
	if status, err = dir.Status(); err != nil || status.State.Done() {
		return status, err
	}
	proc.EndMarked(string(dir))
	if status = NeverStarted(); dir.Started() {
		status.Reason = "its supervisor died, so how far it got is unknown; look at the files before you run it with a new key"
	}
	return status, dir.WriteStatus(status)
}

// End stops commands, and kills the supervisors that have not done so after patience.
func End(ctx context.Context, dirs []round.Dir, reason string, patience time.Duration) error {
	for _, dir := range dirs {
		if dir.RequestCancel(reason) != nil { // as on a full disk
			supervisor.Cancel(dir)
		}
	}
	patient, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for _, dir := range dirs {
		status, err := Await(patient, dir)
		if err == nil && !status.State.Done() && ctx.Err() == nil {
			_ = supervisor.Kill(dir) // it may have gone just now
			_, err = Await(ctx, dir)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// Output returns what a command has printed, as plain text that fits a reply.
func Output(dir round.Dir, growing bool) (output string, abridged bool, err error) {
	log, err := logfile.Open(dir.Log(round.StdoutLog))
	if err != nil {
		return "", false, err
	}
	defer log.Close()
	log.Growing = growing
	start, err := log.PageAt(0, outputHead+outputTail)
	if err != nil || (!start.More && len(text.Head(start.Text, outputHead+outputTail)) == len(start.Text)) {
		return text.Plain(start.Text), false, err
	}
	end, err := log.LastPage(0, outputTail)
	return text.Plain(text.Head(start.Text, outputHead)) + "\n" + text.Gap + "\n" + text.Plain(text.LastLines(end.Text, outputTail)), true, err
}
