package supervisor

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/deputy/deputy/internal/checks"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/flags"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/trees"
)

// checkBase gives each outcome the base's side. That comes before the result's, which then finds what the base has built.
func (c *checking) checkBase(ctx context.Context) error {
	var pending int // the checks up to the last that no earlier run has a result of
	for i := range c.spec.Checks {
		if c.seen.Outcomes[i].Base = c.cache().Get(c.key(i)); c.seen.Outcomes[i].Base == nil {
			pending = i + 1
		}
	}
	if pending > 0 { // it may need what an earlier one builds
		if err := c.runOnBase(ctx, pending); err != nil {
			return err
		}
	}
	c.cachedFrom = pending
	for i := pending; i < len(c.spec.Checks); i++ {
		if err := c.logCached(c.spec.Checks[i], c.seen.Outcomes[i].Base); err != nil {
			return err
		}
	}
	return nil
}

// renewBase runs a failing check on the base after all, if the user's ignored files have changed since it passed there.
func (c *checking) renewBase(ctx context.Context) error {
	for i := len(c.spec.Checks) - 1; i >= c.cachedFrom; i-- {
		outcome := c.seen.Outcomes[i]
		if outcome.Base == nil || outcome.Result == nil || !outcome.Result.Failing() {
			continue
		}
		changed, err := c.workspace.ExtrasChangedSince(ctx, c.cache().KeptAt(c.key(i)))
		if err != nil {
			return err
		}
		if changed {
			return c.runOnBase(ctx, i+1)
		}
	}
	return nil
}

// runOnBase runs the first checks there.
func (c *checking) runOnBase(ctx context.Context, count int) error {
	c.say("making a view of the base")
	t, err := c.openTrial(ctx, round.BaseLog, nil, false)
	if err != nil {
		return err
	}
	c.baseIsSetUp = true
	complete := true
	for i, command := range c.spec.Checks[:count] {
		c.say("check on the base: %s", command)
		result, _, err := t.check(ctx, &facts.Check{Command: command})
		if err != nil {
			return err
		}
		c.seen.Outcomes[i].Base, complete = result, complete && !result.TimedOut
		if err := c.cache().Put(c.key(i), result); err != nil {
			return err
		}
	}
	if complete {
		c.keep(ctx, t.at.view, false)
	}
	return nil
}

func (c *checking) logCached(command string, result *checks.Result) error {
	c.say("on the base it %s, by an earlier run: %s", result.Status, command)
	log, err := c.openLog(round.BaseLog)
	if err != nil {
		return err
	}
	defer log.Close()
	_, err = fmt.Fprintf(log, "$ %s\n[the last lines of an earlier run]\n%s\n[%s]\n", command, result.LastLines, result.Describe())
	return err
}

func (c *checking) cache() checks.Cache {
	return checks.Cache(filepath.Join(c.spec.CheckDir, "results"))
}

func (c *checking) key(i int) checks.Key {
	return checks.Key{
		Tree: c.workspace.Base.Tree, Command: c.spec.Checks[i], Setup: c.spec.Setup, Copy: c.spec.Copy, JUnit: c.spec.JUnit,
		Confined: c.confined(), Readable: c.spec.Sandbox.Readable, Writable: c.spec.Sandbox.Writable,
	}
}

// prove runs the new tests on the old code.
func (c *checking) prove(ctx context.Context) error {
	var pending int
	for i, outcome := range c.seen.Outcomes {
		if len(outcome.NewPassing()) > 0 {
			pending = i + 1
		}
	}
	if pending == 0 {
		return nil
	}
	tests := slices.DeleteFunc(slices.Clone(c.edits), func(edit trees.Edit) bool { return !flags.IsTestFile(edit.Path) })
	t, err := c.openTrial(ctx, round.BaseLog, tests, false)
	if err != nil {
		return err
	}
	for i, command := range c.spec.Checks[:pending] {
		c.say("check on the old code with the new tests: %s", command)
		if c.seen.Outcomes[i].OldCode, _, err = t.check(ctx, &facts.Check{Command: command}); err != nil {
			return err
		}
	}
	return nil
}
