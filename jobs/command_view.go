package jobs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/command"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/workspace"
)

// commandDir is the command's own folder, or for a question its round's.
func (s *Service) commandDir(run Run, id string) round.Dir {
	if id == run.Question {
		return s.roundDir(run, 1)
	}
	return command.In(s.home.RunDir(run.ID), id)
}

func (s *Service) commandDirs(run Run) ([]round.Dir, error) {
	return command.All(s.home.RunDir(run.ID))
}

func (s *Service) runningCommands(run Run) ([]round.Dir, error) {
	return command.Running(s.home.RunDir(run.ID))
}

func (s *Service) findCommand(run Run, id string) (round.Dir, error) {
	dirs, err := s.commandDirs(run)
	if err != nil {
		return "", err
	}
	if id == run.Question || slices.ContainsFunc(dirs, func(dir round.Dir) bool { return command.ID(dir) == id }) {
		return s.commandDir(run, id), nil
	}
	return "", api.Errorf(api.NotFound, "the run has no command %s; give the command_id that run_command returned, or see evidence with part history", text.Quote(id))
}

// awaitCommand returns a command's status once it is done, or else after wait.
func (s *Service) awaitCommand(ctx context.Context, run Run, id string, wait time.Duration) (round.Status, error) {
	if id != run.Question {
		ctx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		return command.Await(ctx, s.commandDir(run, id))
	}
	run, err := s.await(ctx, run, wait, func(r Run) bool { return !r.asks() })
	if err != nil || run.asks() {
		return round.Status{Summary: run.Summary}, err
	}
	status, err := s.commandDir(run, id).Status()
	if !status.State.Done() { // it ended with no supervisor
		status = command.NeverStarted()
	}
	return status, err
}

func (s *Service) commandView(ctx context.Context, run Run, id string, status round.Status, replayed bool) (v api.Command, err error) {
	v = api.Command{RunID: run.ID, CommandID: id, Done: status.State.Done(), Exit: status.Exit, Replayed: replayed}
	if status.Reason != status.Describe() {
		v.Reason = text.Abridge(status.Reason, 1000)
	}
	if v.Text, v.Abridged, err = command.Output(s.commandDir(run, id), !v.Done); err != nil {
		return v, err
	}
	v.Stale = v.Done && replayed && s.changedSince(ctx, run, id, status)
	switch {
	case !v.Done:
		v.Next = "It is still going; repeat this call to wait on, or call cancel with this run_id and command_id."
	case v.Stale:
		v.Next = "This is the old result, and the files have changed since; use a new idempotency_key to run it again."
	case id == run.Question && status.MayHaveChanged():
		v.Next = "It ran on a copy, so its changes are not in the project; to change files, dispatch with agent external."
	case v.Abridged:
		v.Next = `For the whole output, call tail with this run_id and command_id, and cursor "0".`
	case id == run.Question:
		v.Next = "It ran on a copy of the project without its secrets and remotes; nothing is left to do."
	default:
		v.Next = "When the work is complete, call verify: a command's output is not evidence."
	}
	return v, nil
}

// changedSince takes files that cannot be looked at for changed.
func (s *Service) changedSince(ctx context.Context, run Run, id string, status round.Status) bool {
	w, err := s.workspaceOf(run)
	if err != nil || status.Exit == (facts.Exit{}) {
		return false // there is no result to go stale
	}
	if id == run.Question {
		spec, err := s.commandDir(run, id).Spec()
		changed, blind := w.SourceChanged(ctx, workspace.Options{
			Project: spec.Project, Stores: s.home.Snapshots(), Private: s.home.State, MaxFileSize: spec.MaxFileSize, MaxSnapshotSize: w.MaxSnapshotSize,
		})
		return changed || cmp.Or(err, blind) != nil
	}
	if !w.Intact() {
		return run.tree() != status.CheckedTree
	}
	tree, err := w.Glance(ctx)
	return err != nil || tree != status.CheckedTree
}
