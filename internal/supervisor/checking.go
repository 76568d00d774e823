package supervisor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deputy/deputy/internal/checks"
	"github.com/deputy/deputy/internal/evidence"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/trees"
)

// checking runs a round's checks on the base and on the recorded result, each in a view of its own.
type checking struct {
	*supervisor
	edits []trees.Edit // the agent's
	seen  evidence.Observed
	// At most one of these is set. Neither is if the base was not needed.
	baseIsSetUp, baseSetupFails bool
	// cachedFrom is the first check whose result on the base is an earlier run's.
	cachedFrom int
}

// runChecks records the findings however far it got.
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
	c := &checking{supervisor: s, seen: evidence.Observed{Outcomes: make([]checks.Outcome, len(s.status.Checks)), Written: map[string]string{}}}
	err = c.run(ctx)
	_ = fsutil.RemoveTree(s.trialFolder()) // or the next run, or the reaper, says why not
	turn.Close()
	return errors.Join(err, s.conclude(c.seen))
}

// awaitTurn keeps two runs of a project from checking at once, which would have them fight over ports.
func (s *supervisor) awaitTurn(ctx context.Context) (*os.File, error) {
	path := filepath.Join(s.spec.CheckDir, round.TurnLock)
	if turn, err := fsutil.TryLock(path); !errors.Is(err, fsutil.ErrLocked) {
		return turn, err
	}
	s.say("waiting for the checks of another run of this project")
	return fsutil.AwaitLock(ctx, path)
}

func (c *checking) run(ctx context.Context) (err error) {
	changes := c.status.Changes
	if c.edits, err = c.workspace.Trees().Edits(ctx, changes.BaseTree, changes.Tree, false); err != nil {
		return err
	}
	if err := c.compare(ctx, c.checkBase); err != nil {
		return err
	}
	if err := c.checkResult(ctx); err != nil {
		return err
	}
	if err := c.compare(ctx, c.renewBase); err != nil || !c.spec.ProveTests {
		return err
	}
	return c.doWithout(ctx, "The new tests could not be run on the old code", c.prove(ctx))
}

// compare does some work on the base, if that differs from the result and is wanted.
func (c *checking) compare(ctx context.Context, work func(context.Context) error) error {
	if len(c.edits) == 0 || c.spec.NoBaseline || c.baseSetupFails {
		return nil
	}
	err := work(ctx)
	c.baseSetupFails = errors.As(err, new(*setupFailure))
	return c.doWithout(ctx, "The checks could not be compared with the base", err)
}

// doWithout makes a caveat of what went wrong on the base. Only a cancel ends the checking.
func (c *checking) doWithout(ctx context.Context, what string, err error) error {
	if err != nil && ctx.Err() == nil {
		c.status.Caveat(what + " (see the base log): " + err.Error())
	}
	return context.Cause(ctx)
}

// checkResult checks again, on copies, if the user builds or installs meanwhile: their products would pass for the result's.
func (c *checking) checkResult(ctx context.Context) error {
	for _, solid := range []bool{false, true} {
		c.say("making a view of the result")
		t, err := c.openTrial(ctx, round.ChecksLog, c.edits, solid)
		if failure, failed := errors.AsType[*setupFailure](err); failed && ctx.Err() == nil {
			return c.failAll(ctx, failure)
		} else if err != nil {
			return err
		}
		if err := c.checkIn(ctx, t); !errors.Is(err, errDisturbed) {
			return err
		}
		for i, check := range c.status.Checks {
			c.status.Checks[i] = facts.Check{Command: check.Command, Status: facts.CheckPending}
			c.seen.Outcomes[i].Result, c.seen.Outcomes[i].Retry = nil, nil
		}
	}
	return errDisturbed // which a view without layers never is
}

var errDisturbed = errors.New("the user's files changed beneath the checks")

func (c *checking) checkIn(ctx context.Context, t *trial) error {
	for i := range c.status.Checks {
		if err := c.publish(); err != nil {
			return err
		}
		if err := c.checkOne(ctx, t, i); err != nil {
			return err
		}
	}
	c.explainView(t)
	timedOut := slices.ContainsFunc(c.seen.Outcomes, func(o checks.Outcome) bool { return o.Result.TimedOut })
	if len(c.edits) == 0 && !timedOut { // it is the base
		c.keep(ctx, t.at.view, false)
	}
	return c.doubtProducts(ctx, t)
}

func (c *checking) checkOne(ctx context.Context, t *trial, i int) error {
	check := facts.Check{Command: c.status.Checks[i].Command, Tree: c.status.Changes.Tree}
	outcome := &c.seen.Outcomes[i]
	c.say("check: %s", check.Command)
	result, written, err := t.check(ctx, &check)
	c.noteWritten(check.Command, written)
	outcome.Result = result
	if err == nil && result.Complete() && check.Status == facts.CheckFailed {
		c.say("check failed, and runs once more: %s", check.Command)
		outcome.Retry, _, err = t.check(ctx, &facts.Check{Command: check.Command})
		if check.Flaky = outcome.Flaky(); check.Flaky {
			check.Reason = "flaky: a second try went differently"
		}
	}
	if check.Status == facts.CheckPassed {
		if folder := t.at.view.Disturbed(); folder != "" {
			c.say("%s was written to during the check, so the checks run again on copies", folder)
			return errDisturbed
		}
	}
	if len(c.edits) == 0 && !c.spec.NoBaseline {
		outcome.Base = outcome.Result
	}
	c.status.Checks[i] = check
	c.say("check %s: %s", check.Status, check.Command)
	return err
}

// noteWritten notes the files that a check changed, apart from the reports that it is meant to write.
func (c *checking) noteWritten(command string, written []trees.Edit) {
	for _, edit := range written {
		fromDir, _ := filepath.Rel("/"+c.workspace.Subdir(), "/"+edit.Path) // both are absolute
		isReport := slices.ContainsFunc(c.spec.JUnit, func(glob string) bool { return doublestar.MatchUnvalidated(filepath.Clean(glob), fromDir) })
		if !isReport {
			c.seen.Written[edit.Path] = cmp.Or(c.seen.Written[edit.Path], command)
		}
	}
}

// failAll is for a result that cannot be set up. That is the agent's doing only if the base can be.
func (c *checking) failAll(ctx context.Context, failure *setupFailure) error {
	if len(c.edits) > 0 && !c.baseIsSetUp && !c.baseSetupFails {
		_, err := c.openTrial(ctx, round.BaseLog, nil, false)
		c.baseIsSetUp = err == nil
	}
	status, reason := facts.CheckFailed, "the change breaks the setup: "+failure.summary()
	if !c.baseIsSetUp {
		status, reason = facts.CheckError, "setup fails with or without the change: "+failure.summary()+"; "+failure.fix
	}
	for i, check := range c.status.Checks {
		c.status.Checks[i] = facts.Check{
			Command: check.Command, Status: status, Reason: text.Line(reason, round.MaxNote), Tree: c.status.Changes.Tree,
			Exit: failure.result.Exit, LogCursor: strconv.FormatInt(failure.result.logStart, 10), Output: failure.result.lastLines,
		}
	}
	return context.Cause(ctx)
}
