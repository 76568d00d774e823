package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deputy/deputy/internal/awake"
	"github.com/deputy/deputy/internal/checks"
	"github.com/deputy/deputy/internal/evidence"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/testreport"
	"github.com/deputy/deputy/internal/text"
)

// The shell's exit codes for a command that it could not start.
const (
	notExecutable = 126
	notFound      = 127
)

// briefOutput is how much of a check's output is kept where its findings, or its success, say more.
const briefOutput = 400

// runChecks runs the checks on the result and then on the base, and records
// the findings however far it got.
func (s *supervisor) runChecks(ctx context.Context) error {
	if len(s.status.Checks) == 0 {
		return nil
	}
	if err := s.publish(); err != nil {
		return err
	}
	turn, err := s.awaitTurn(ctx)
	if err != nil {
		return err
	}
	defer turn.Close()
	seen := evidence.Observed{Outcomes: make([]checks.Outcome, len(s.status.Checks)), Written: map[string]string{}}
	if err = s.checkResult(ctx, seen); err == nil && !s.spec.NoBaseline {
		s.status.Comparing = true
		err = cmp.Or(s.publish(), s.checkBase(ctx, seen.Outcomes))
	}
	turn.Close()
	return errors.Join(err, s.conclude(seen))
}

// awaitTurn keeps two runs of a project from checking at once, which would have them fight over ports.
func (s *supervisor) awaitTurn(ctx context.Context) (*os.File, error) {
	if err := os.MkdirAll(s.spec.CheckDir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(s.spec.CheckDir, round.TurnLock)
	if turn, err := fsutil.TryLock(path); !errors.Is(err, fsutil.ErrLocked) {
		return turn, err
	}
	s.say("waiting for the checks of another run of this project")
	return fsutil.AwaitLock(ctx, path)
}

func (s *supervisor) checkResult(ctx context.Context, seen evidence.Observed) error {
	s.status.CheckedTree = s.status.Changes.Tree
	var rewritten []string // files of the recorded tree that a check has changed
	for i := range s.status.Checks {
		if err := cmp.Or(context.Cause(ctx), s.publish()); err != nil {
			return err
		}
		check, outcome := &s.status.Checks[i], &seen.Outcomes[i]
		check.Tree = s.status.CheckedTree
		s.say("check: %s", check.Command)
		outcome.Result = s.runCheck(ctx, s.inWorkspace(round.ChecksLog), check)
		if outcome.Result.Complete() && check.Status == facts.CheckFailed {
			s.say("check failed, and runs once more: %s", check.Command)
			outcome.Retry = s.runCheck(ctx, s.inWorkspace(round.ChecksLog), &facts.Check{Command: check.Command})
			if check.Flaky = outcome.Flaky(); check.Flaky {
				check.Reason = "flaky: a second try went differently"
			}
		}
		if check.Status == facts.CheckPassed && len(rewritten) > 0 {
			check.Status, check.Was = facts.CheckStale, check.Status
			check.Reason = text.Line("it ran after an earlier check had changed "+text.Some(rewritten)+"; verify takes that into the diff", round.MaxNote)
		}
		s.say("check %s: %s", check.Status, check.Command)
		var err error
		if rewritten, err = s.noteWritten(check.Command, seen.Written); err != nil {
			return fmt.Errorf("cannot look at the files after a check: %w", err)
		}
	}
	return context.Cause(ctx)
}

// noteWritten finds the files that a check changed, apart from the reports
// that it is meant to write. It returns those that the recorded tree has too.
func (s *supervisor) noteWritten(command string, written map[string]string) (rewritten []string, err error) {
	ctx, cancel := recordingContext()
	defer cancel()
	now, err := s.workspace.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if s.lastSeen, s.status.CheckedTree = now, now.Tree; now.Tree == s.status.Changes.Tree {
		return nil, nil
	}
	edits, err := s.workspace.Trees().Edits(ctx, s.status.Changes.Tree, now.Tree, false)
	for _, edit := range edits {
		fromDir, _ := filepath.Rel("/"+s.workspace.Subdir(), "/"+edit.Path) // both are absolute
		if slices.ContainsFunc(s.spec.JUnit, func(glob string) bool { return doublestar.MatchUnvalidated(filepath.Clean(glob), fromDir) }) {
			continue
		}
		if written[edit.Path] = cmp.Or(written[edit.Path], command); !edit.From.Absent() {
			rewritten = append(rewritten, edit.Path)
		}
	}
	return rewritten, err
}

// runCheck runs a check once, and fills in how that went.
func (s *supervisor) runCheck(ctx context.Context, at place, check *facts.Check) *checks.Result {
	limited, cancel := awake.WithTimeout(ctx, s.spec.CheckTimeout, context.DeadlineExceeded)
	defer cancel()
	result := &checks.Result{}
	ran, err := s.watch(limited, at, check.Command, result)
	check.Exit, check.DurationMS = ran.Exit, ran.duration.Milliseconds()
	check.LogCursor, check.Output = strconv.FormatInt(ran.logStart, 10), ran.lastLines
	switch code := ran.ExitCode; {
	case err != nil:
		check.Status, check.Reason = facts.CheckError, text.Line(err.Error(), round.MaxNote)
	case ran.Stopped && ctx.Err() != nil:
		check.Status, check.Reason = facts.CheckError, "stopped, because the run was cancelled"
	case ran.Stopped:
		check.Status, check.Reason = facts.CheckFailed, fmt.Sprintf("stopped at its time limit of %s; raise check_timeout if it needs longer", text.Duration(s.spec.CheckTimeout))
	case ran.Success():
		check.Status = facts.CheckPassed
	case code != nil && (*code == notFound || *code == notExecutable):
		check.Status, check.Reason = facts.CheckError, "a program that it needs is missing or not executable"
	default:
		check.Status = facts.CheckFailed
	}
	result.Status, result.Exit, result.TimedOut, result.LastLines = check.Status, ran.Exit, ran.Stopped, ran.lastLines
	result.Report.Partial = result.Report.Partial || !result.Complete()
	describeReport(check, result)
	return result
}

func describeReport(check *facts.Check, result *checks.Result) {
	report := result.Report
	if check.Format = text.Line(result.Format(), 100); len(report.Runners) > 0 {
		check.Tests = &facts.TestCounts{Passed: report.Passed, Failed: report.Failed, Skipped: report.Skipped, Broken: len(report.Broken)}
		check.Partial = report.Partial || report.StoppedEarly
	}
	if report.StoppedEarly && check.Status != facts.CheckPassed {
		check.Reason = cmp.Or(check.Reason, "the runner stopped before it came to all its tests")
	}
	switch passed := check.Status == facts.CheckPassed; {
	case passed && result.Failing():
		check.HidesFailures, check.Reason = true, "it exited 0, but its output shows "+text.Count(report.Failed+len(report.Broken), "failure")
		check.Output = text.LastLines(check.Output, briefOutput)
	case passed && check.Tests != nil:
		check.Output = ""
	case passed, report.Failed+len(report.Broken)+len(report.Problems) > 0:
		check.Output = text.LastLines(check.Output, briefOutput)
	}
}

// watch runs a command and reads its output into result.
func (s *supervisor) watch(ctx context.Context, at place, command string, result *checks.Result) (shellResult, error) {
	scratch, err := os.MkdirTemp(s.spec.Sandbox.Folder, "deputy-check-")
	if err != nil {
		return shellResult{}, err
	}
	defer os.RemoveAll(scratch)
	watcher, err := testreport.Watch(testreport.Options{Root: at.root, Dir: at.dir, Scratch: scratch, Env: at.env, JUnit: s.spec.JUnit, Command: command})
	if err != nil {
		return shellResult{}, err
	}
	at.env, at.writable = at.env.With(watcher.Env()), []string{scratch}
	ran, err := s.shell(ctx, at, command, watcher)
	report, unreadable := watcher.Finish()
	if unreadable != nil && at.log == round.ChecksLog {
		s.status.Caveat(unreadable.Error())
	}
	result.Report = report
	return ran, err
}
