package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

// recordTime bounds the result snapshot, which is taken even after a cancel.
const recordTime = 10 * time.Minute

// The shell's exit codes for a command that it could not start.
const (
	notExecutable = 126
	notFound      = 127
)

func (s *supervisor) recordChanges() error {
	ctx, cancel := context.WithTimeout(context.Background(), recordTime)
	defer cancel()
	result, err := s.workspace.Snapshot(ctx)
	if err != nil {
		return fmt.Errorf("cannot record the changes in %s: %w", s.workspace.Root, err)
	}
	var total facts.Changes
	var changes []round.Change
	omitted := s.workspace.Omitted(result)
	err = fsutil.WriteStream(s.dir.Path(round.PatchFile), func(patch io.Writer) (err error) {
		total, changes, err = s.workspace.Diff(ctx, s.workspace.Base.Tree, result.Tree, patch)
		return err
	})
	err = errors.Join(err, round.WriteRecords(s.dir.Path(round.FilesFile), changes), round.WriteRecords(s.dir.Path(round.OmittedFile), omitted))
	if err != nil {
		return fmt.Errorf("cannot record the diff: %w", err)
	}
	s.status.Changes, s.status.OmittedCount = &total, len(omitted)
	s.say("%s changed, +%d -%d", text.Count(total.FilesChanged, "file"), total.Insertions, total.Deletions)
	var leftOut []string
	for _, o := range omitted {
		if o.Changed && o.Reason != facts.Generated && o.Reason != facts.NestedHistory {
			leftOut = append(leftOut, o.Path+" ("+o.Reason+")")
		}
	}
	s.status.DiffIncomplete = len(leftOut) > 0
	s.notePaths("The diff is incomplete. It leaves out", leftOut)
	return s.noteSetupOverlap(ctx, result.Tree)
}

// noteSetupOverlap warns when the patch starts from content that the user does not have.
func (s *supervisor) noteSetupOverlap(ctx context.Context, result string) error {
	w := s.workspace
	bySetup, err := w.Differences(ctx, w.Origin, w.Base.Tree)
	if len(bySetup) == 0 {
		return err
	}
	byAgent, err := w.Differences(ctx, w.Base.Tree, result)
	s.notePaths("The diff may not apply to the project, because setup had already changed", slices.DeleteFunc(byAgent, func(path string) bool {
		_, both := slices.BinarySearch(bySetup, path)
		return !both
	}))
	return err
}

func (s *supervisor) runChecks(ctx context.Context) error {
	tree := s.status.Changes.Tree
	for i := range s.status.Checks {
		if err := s.publish(); err != nil {
			return err
		}
		check := &s.status.Checks[i]
		check.Tree = tree
		s.say("check: %s", check.Command)
		s.runCheck(ctx, check)
		s.say("check %s: %s", check.Status, check.Command)
		now, err := s.workspace.Snapshot(ctx)
		if err != nil {
			return cmp.Or(context.Cause(ctx), fmt.Errorf("cannot look at the files after a check: %w", err))
		}
		tree = now.Tree
	}
	written, err := s.workspace.Differences(ctx, s.status.Changes.Tree, tree)
	s.notePaths("The checks changed files. The diff does not have that, though any later check saw it:", written)
	return err
}

func (s *supervisor) runCheck(ctx context.Context, check *facts.Check) {
	limited, cancel := context.WithTimeout(ctx, s.spec.CheckTimeout)
	defer cancel()
	result, err := s.shell(limited, round.ChecksLog, s.workspace.Dir, check.Command)
	check.Exit, check.DurationMS = result.Exit, result.duration.Milliseconds()
	check.LogCursor, check.Output = strconv.FormatInt(result.logStart, 10), result.lastLines
	switch code := result.ExitCode; {
	case err != nil:
		check.Status, check.Reason = facts.CheckError, text.Line(err.Error(), maxNote)
	case result.Stopped && ctx.Err() != nil:
		check.Status, check.Reason = facts.CheckError, "stopped, because the run was cancelled"
	case result.Stopped:
		check.Status, check.Reason = facts.CheckFailed, fmt.Sprintf("stopped at its time limit of %v; raise check_timeout if it needs longer", s.spec.CheckTimeout)
	case result.Success():
		check.Status, check.Output = facts.CheckPassed, ""
	case code != nil && (*code == notFound || *code == notExecutable):
		check.Status, check.Reason = facts.CheckError, "a program that it needs is missing or not executable"
	default:
		check.Status = facts.CheckFailed
	}
}
