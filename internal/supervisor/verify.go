package supervisor

import (
	"context"
	"errors"
	"fmt"
	"io"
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
		total, changes, err = s.workspace.Diff(ctx, result, patch)
		return err
	})
	err = errors.Join(err, round.WriteRecords(s.dir.Path(round.FilesFile), changes), round.WriteRecords(s.dir.Path(round.OmittedFile), omitted))
	if err != nil {
		return fmt.Errorf("cannot record the diff: %w", err)
	}
	s.status.Changes, s.status.OmittedCount = &total, len(omitted)
	s.say("%s changed, +%d -%d", text.Count(total.FilesChanged, "file"), total.Insertions, total.Deletions)
	for _, o := range omitted {
		if o.Changed && o.Reason != facts.Generated && o.Reason != facts.NestedHistory {
			s.note(fmt.Sprintf("The diff is incomplete: %s changed, and a snapshot cannot hold it (%s). See the omitted list.", text.Quote(o.Path), o.Reason))
			break
		}
	}
	return nil
}

func (s *supervisor) runChecks(ctx context.Context) error {
	tree := s.status.Changes.Tree
	for i := range s.status.Checks {
		if err := s.publish(); err != nil {
			return err
		}
		if i > 0 { // the check before may have changed files
			now, err := s.workspace.Snapshot(ctx)
			if err != nil {
				return err
			}
			tree = now.Tree
		}
		check := &s.status.Checks[i]
		check.Tree = tree
		s.say("check: %s", check.Command)
		s.runCheck(ctx, check)
		s.say("check %s: %s", check.Status, check.Command)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return nil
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
