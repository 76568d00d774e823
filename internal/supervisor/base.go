package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/deputy/deputy/internal/checks"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/flags"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/trees"
	"github.com/deputy/deputy/internal/workspace"
)

// The base is checked after the agent has ended. Beside it, the two would fight
// over ports, and a failure caused by that would hide a regression.

// scratch is a checkout of the base, made when the first result is not in the cache.
type scratch struct {
	*supervisor
	// folder is the same for all runs of a project, so that build caches keyed by path work.
	folder  string
	replica *workspace.Replica
	tree    string // what the replica holds
	next    int    // the check after the last that ran there, in order from the first
}

// checkBase adds the base's side to each outcome. What keeps it from doing so is a caveat, not a failure of the run.
func (s *supervisor) checkBase(ctx context.Context, outcomes []checks.Outcome) error {
	sc := &scratch{supervisor: s, folder: filepath.Join(s.spec.CheckDir, round.ScratchFolder)}
	err := sc.compare(ctx, outcomes)
	if err == nil && s.spec.ProveTests {
		err = sc.prove(ctx, outcomes)
	}
	if err = cmp.Or(err, fsutil.RemoveTree(sc.folder)); err != nil && ctx.Err() == nil {
		s.status.Caveat("The checks could not be compared with the base (see the base log): " + err.Error())
	}
	s.status.Comparing = ctx.Err() != nil
	return context.Cause(ctx)
}

func (s *scratch) compare(ctx context.Context, outcomes []checks.Outcome) (err error) {
	for i := range outcomes {
		outcome := &outcomes[i]
		switch {
		case !outcome.Result.Ended() && !outcome.Result.TimedOut:
		case !s.status.MayHaveChanged():
			outcome.Base = outcome.Result
		default:
			if outcome.Base, err = s.result(ctx, s.workspace.Base.Tree, i, "the base"); err != nil {
				return err
			}
		}
	}
	return nil
}

// prove runs the new tests on the old code.
func (s *scratch) prove(ctx context.Context, outcomes []checks.Outcome) (err error) {
	var tree string
	for i := range outcomes {
		if len(outcomes[i].NewPassing()) == 0 {
			continue
		}
		if tree == "" {
			if tree, err = s.baseWithNewTests(ctx); err != nil {
				return err
			}
		}
		if outcomes[i].OldCode, err = s.result(ctx, tree, i, "the old code with the new tests"); err != nil {
			return err
		}
	}
	return nil
}

func (s *scratch) baseWithNewTests(ctx context.Context) (string, error) {
	store, changes := s.workspace.Trees(), s.status.Changes
	edits, err := store.Edits(ctx, changes.BaseTree, changes.Tree, false)
	if err != nil {
		return "", err
	}
	tests := trees.Entries{}
	for _, edit := range edits {
		if flags.IsTestFile(edit.Path) {
			tests[edit.Path] = edit.To
		}
	}
	return store.With(ctx, changes.BaseTree, tests)
}

// result returns what the ith check says of a tree.
func (s *scratch) result(ctx context.Context, tree string, i int, what string) (*checks.Result, error) {
	if result := s.cache().Get(s.key(tree, i)); result != nil {
		s.say("on %s it %s, by an earlier run: %s", what, result.Status, s.spec.Checks[i])
		return result, s.logCached(s.spec.Checks[i], result)
	}
	result, err := s.runOn(ctx, tree, i, what)
	if err != nil {
		return nil, err
	}
	return result, s.cache().Put(s.key(tree, i), result)
}

func (s *scratch) logCached(command string, result *checks.Result) error {
	log, err := s.openLog(round.BaseLog)
	if err != nil {
		return err
	}
	defer log.Close()
	_, err = fmt.Fprintf(log, "$ %s\n[the last lines of an earlier run]\n%s\n[%s]\n", command, result.LastLines, result.Describe())
	return err
}

func (s *scratch) cache() checks.Cache {
	return checks.Cache(filepath.Join(s.spec.CheckDir, "results"))
}

func (s *scratch) key(tree string, i int) checks.Key {
	return checks.Key{
		Tree: tree, Command: s.spec.Checks[i], Setup: s.spec.Setup, Copy: s.spec.Copy, JUnit: s.spec.JUnit,
		Confined: s.confined(), Readable: s.spec.Sandbox.Readable, Writable: s.spec.Sandbox.Writable,
	}
}

func (s *scratch) runOn(ctx context.Context, tree string, i int, what string) (*checks.Result, error) {
	if err := s.show(ctx, tree); err != nil {
		return nil, err
	}
	result := s.run(ctx, i, what)
	if result.Status != facts.CheckPassed { // it may need what a skipped check builds
		for s.next <= i {
			result = s.run(ctx, s.next, what)
		}
	}
	return result, context.Cause(ctx)
}

func (s *scratch) run(ctx context.Context, i int, what string) *checks.Result {
	if i == s.next {
		s.next++
	}
	s.say("check on %s: %s", what, s.spec.Checks[i])
	return s.runCheck(ctx, s.inCheckout(round.BaseLog, s.replica.Root, s.replica.Dir), &facts.Check{Command: s.spec.Checks[i]})
}

// show makes the checkout hold a tree. It is set up as the workspace was: from the user's files.
func (s *scratch) show(ctx context.Context, tree string) error {
	if s.replica == nil {
		s.say("making a scratch checkout of the base")
		limited, cancel := s.withLimits(ctx)
		defer cancel()
		if err := fsutil.RemoveTree(s.folder); err != nil {
			return err
		}
		replica, err := s.workspace.Replicate(limited, s.workspace.Origin, filepath.Join(s.folder, "files"), filepath.Join(s.folder, "index"), s.spec.Copy)
		if err != nil {
			return err
		}
		if err := s.runSetup(limited, s.inCheckout(round.BaseLog, replica.Root, replica.Dir)); err != nil {
			return err
		}
		s.replica, s.tree = &replica, s.workspace.Origin
	}
	if s.tree == tree {
		return nil
	}
	s.tree, s.next = tree, 0
	return s.replica.Reset(ctx, tree)
}
