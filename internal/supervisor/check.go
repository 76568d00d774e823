package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"

	"github.com/deputy/deputy/internal/awake"
	"github.com/deputy/deputy/internal/checks"
	"github.com/deputy/deputy/internal/facts"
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

// runCheck runs a check once, and fills in how that went.
func (s *supervisor) runCheck(ctx context.Context, at place, check *facts.Check) *checks.Result {
	limited, cancel := awake.WithTimeout(ctx, s.spec.CheckTimeout, context.DeadlineExceeded)
	defer cancel()
	result := &checks.Result{}
	ran, err := s.watch(limited, at, check.Command, result)
	if err == nil && s.clearWay(limited, at, ran) {
		ran, err = s.watch(limited, at, check.Command, result)
	}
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
	files := at.view.Workspace()
	watcher, err := testreport.Watch(testreport.Options{Root: files.Root, Dir: files.Dir, ShownAt: at.view.Root, Scratch: scratch, Env: s.envs.Commands, JUnit: s.spec.JUnit, Command: command})
	if err != nil {
		return shellResult{}, err
	}
	at.env, at.writable = watcher.Env(), []string{scratch}
	ran, err := s.shell(ctx, at, command, watcher)
	report, unreadable := watcher.Finish()
	if unreadable != nil && at.log == round.ChecksLog {
		s.status.Caveat(unreadable.Error())
	}
	result.Report = report
	return ran, err
}
