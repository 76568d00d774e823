package jobs

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/supervisor"
	"github.com/deputy/deputy/internal/text"
)

// A command has a folder and a supervisor, as a round does. The folder is its only state.

func (s *Service) commandDir(run Run, id string) round.Dir {
	if id == run.Question {
		return s.roundDir(run, 1)
	}
	return s.folder(run, round.CommandPrefix+id)
}

func commandID(dir round.Dir) string {
	return strings.TrimPrefix(filepath.Base(string(dir)), round.CommandPrefix)
}

// commandDirs leaves out a folder that is still being filled.
func (s *Service) commandDirs(run Run) (dirs []round.Dir) {
	entries, _ := os.ReadDir(s.home.RunDir(run.ID)) // a run that never started has none
	for _, entry := range entries {
		if dir := s.folder(run, entry.Name()); dir.IsCommand() && fsutil.Exists(dir.Path(round.SpecFile)) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (s *Service) findCommand(run Run, id string) (round.Dir, error) {
	if dir := s.commandDir(run, id); id == run.Question || slices.Contains(s.commandDirs(run), dir) {
		return dir, nil
	}
	return "", api.Errorf(api.NotFound, "the run has no command %s; give the command_id that run_command returned, or see evidence with part history", text.Quote(id))
}

func (s *Service) runningCommands(run Run) []round.Dir {
	return slices.DeleteFunc(s.commandDirs(run), func(dir round.Dir) bool {
		status, err := commandStatus(dir)
		return status.State.Done() || (err != nil && !dir.Supervised())
	})
}

// startCommand launches a command's supervisor, unless one lives or has started the command. It needs the run's turn.
func (s *Service) startCommand(run Run, id string, req api.RunCommandRequest) error {
	dir := s.commandDir(run, id)
	if dir.Started() {
		return nil
	}
	spec, err := s.stepDir(run).Spec()
	if err != nil {
		return err
	}
	envs, err := s.environmentsOf(run)
	if err := cmp.Or(err, dir.Create()); err != nil {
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
	spec.Outside, spec.Checks = round.Outside{Shell: req.Command}, nil
	spec.Timeout = cmp.Or(time.Duration(req.TimeoutSeconds)*time.Second, spec.CheckTimeout)
	if err := dir.WriteSpec(spec, "", ""); err != nil {
		return err
	}
	reap, err := supervisor.Launch(dir, lock, envs)
	if err == nil {
		go reap()
	}
	return err
}

// commandStatus also writes off a command whose supervisor has died, and ends its processes.
func commandStatus(dir round.Dir) (round.Status, error) {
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
	status.State, status.Reason = facts.Lost, "its supervisor died, so how far it got is unknown; look at the files before you run it with a new key"
	if !dir.Started() {
		status.Reason = neverStarted
	}
	return status, dir.WriteStatus(status)
}

const neverStarted = "deputy was interrupted before it started the command; run it with a new key"

// awaitCommand returns a command's status once it is done, or else after wait.
func (s *Service) awaitCommand(ctx context.Context, run Run, id string, wait time.Duration) (round.Status, error) {
	dir := s.commandDir(run, id)
	if id == run.Question {
		return s.awaitQuestion(ctx, run, wait)
	}
	if !fsutil.Exists(dir.Path(round.SpecFile)) {
		return round.Status{Summary: facts.Summary{State: facts.Lost, Reason: neverStarted}}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return awaitOutcome(ctx, dir)
}

func (s *Service) awaitQuestion(ctx context.Context, run Run, wait time.Duration) (round.Status, error) {
	run, err := s.await(ctx, run, wait, func(r Run) bool { return !r.asks() })
	if err != nil || run.asks() {
		return round.Status{Summary: run.Summary}, err
	}
	status, err := s.roundDir(run, 1).Status()
	if !status.State.Done() { // it ended with no supervisor
		status.State, status.Reason = facts.Lost, neverStarted
	}
	return status, err
}

func awaitOutcome(ctx context.Context, dir round.Dir) (round.Status, error) {
	for pause := time.Duration(0); ; pause = min(2*pause+100*time.Microsecond, 100*time.Millisecond) {
		status, err := commandStatus(dir)
		if err != nil || status.State.Done() || ctx.Err() != nil {
			return status, err
		}
		time.Sleep(pause) // another reader may have had the lock
		if err := dir.Listen(ctx, func() {}); err != nil && ctx.Err() == nil {
			return status, err
		}
	}
}

// endCommands stops commands, and kills the supervisors that do not listen.
func (s *Service) endCommands(ctx context.Context, dirs []round.Dir, reason string) error {
	for _, dir := range dirs {
		if dir.RequestCancel(reason) != nil { // as on a full disk
			supervisor.Cancel(dir)
		}
	}
	patient, cancel := context.WithTimeout(ctx, endingTime)
	defer cancel()
	for _, dir := range dirs {
		status, err := awaitOutcome(patient, dir)
		if err == nil && !status.State.Done() && ctx.Err() == nil {
			_ = supervisor.Kill(dir) // it may have gone just now
			_, err = awaitOutcome(ctx, dir)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
