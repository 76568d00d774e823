package evidence

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/flags"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/trees"
	"github.com/deputy/deputy/internal/workspace"
)

func (r *Recorder) findFlags(ctx context.Context, seen Observed) ([]facts.Flag, error) {
	found, err := r.flagsOfTheChange(ctx, seen)
	if err != nil {
		return nil, err
	}
	if !r.Spec.ReadOnly && !r.Status.MayHaveChanged() {
		found = append(found, facts.Flag{Code: facts.NoChanges, Detail: "the run changed no file"})
	}
	if why := r.Status.Unconfined; why != "" {
		found = append(found, facts.Flag{Code: facts.Unconfined, Detail: "the run had no sandbox: " + why})
	}
	hidden, err := r.flagsOutsideTheDiff()
	packages, unreadable := r.flagsOfDependencies()
	return slices.Concat(found, r.secretFlags, r.flagsOfTrustedCode(), hidden, packages, r.flagsOfTheChecks(seen)), errors.Join(err, unreadable)
}

func (r *Recorder) flagsOfTrustedCode() (found []facts.Flag) {
	for _, folder := range r.Trusted {
		if i := slices.IndexFunc(r.files, func(f facts.File) bool { return fsutil.Within(folder, filepath.Join(r.Workspace.Source, f.Path)) }); i >= 0 {
			path := r.files[i].Path
			found = append(found, facts.Flag{Code: facts.SensitivePath, Path: path, Detail: text.Quote(path) + " is in a trusted resources folder, whose tools and servers run outside the sandbox once applied"})
		}
	}
	return found
}

func (r *Recorder) flagsOfTheChange(ctx context.Context, seen Observed) ([]facts.Flag, error) {
	if r.Spec.ReadOnly && len(r.files) == 0 { // its claim is an answer, which may speak of anybody's changes
		return nil, nil
	}
	claim, err := os.ReadFile(r.Dir.Round().Path(round.ClaimFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	w, blobs := r.Workspace, r.Workspace.Trees().Blobs(ctx)
	snapshot := func(tree string) flags.Tree {
		return r.masking(func(path string) ([]byte, bool) { return blobs.Read(tree, path) })
	}
	in := flags.Input{Files: r.files, Base: snapshot(w.Base.Tree), Result: snapshot(r.Status.Changes.Tree), Dir: w.Subdir(), Scope: r.Spec.Scope}
	if !r.Status.DiffIncomplete || len(r.files) > 0 {
		in.Claim = string(claim)
	}
	for i, check := range r.Status.Checks {
		in.Checks = append(in.Checks, flags.Check{Command: check.Command, Status: check.Status})
		if i >= len(seen.Outcomes) {
			continue
		}
		if o := seen.Outcomes[i]; o.Result != nil {
			if in.Checks[i].Result = &o.Result.Report; o.Base.Complete() {
				in.Checks[i].Base = &o.Base.Report
			}
		}
	}
	if r.Spec.Commit == "" && w.Heads[""].Commit != "" {
		history := &commits{ctx: ctx, w: w, open: map[string]*trees.Blobs{}}
		defer history.close()
		in.Committed, in.Uncommitted = r.masking(history.read), snapshot(w.Origin)
	}
	found := flags.Find(in)
	return found, blobs.Close()
}

// masking keeps a flag from quoting the start of a secret, which could not be told for one afterwards.
func (r *Recorder) masking(read flags.Tree) flags.Tree {
	return func(path string) ([]byte, bool) {
		content, found := read(path)
		return r.Secrets.Between(nil, content, nil), found
	}
}

// commits reads files as the user had committed them, each from its own repository.
type commits struct {
	ctx  context.Context
	w    *workspace.Workspace
	open map[string]*trees.Blobs
}

func (c *commits) read(path string) ([]byte, bool) {
	prefix := c.w.RepoOf(path)
	if c.w.Heads[prefix].Commit == "" {
		return nil, false
	}
	if c.open[prefix] == nil {
		c.open[prefix] = trees.Store{Git: git.User(filepath.Join(c.w.Source, prefix))}.Blobs(c.ctx)
	}
	return c.open[prefix].Read(c.w.Heads[prefix].Commit, strings.TrimPrefix(path, prefix))
}

func (c *commits) close() {
	for _, blobs := range c.open {
		_ = blobs.Close() // a repository that the user has removed costs a flag, not the evidence
	}
}

func (r *Recorder) flagsOutsideTheDiff() (found []facts.Flag, err error) {
	flag := func(code, path, format string, args ...any) {
		found = append(found, facts.Flag{Code: code, Path: path, Detail: fmt.Sprintf(format, args...)})
	}
	for _, o := range r.omitted {
		if leavesOutAChange(o) {
			flag(facts.SnapshotIncomplete, o.Path, "%s changed, and the diff leaves it out (%s)", o.Path, o.Reason)
		} else if o.Changed && o.Reason == facts.Generated && !workspace.IsBuildOutput(r.Workspace.Root, o.Path) {
			flag(facts.IgnoredFilesChanged, o.Path, "%s is marked as a cache or virtual environment, so the diff leaves it out", o.Path)
		}
	}
	ignored, err := readIgnored(r.Dir)
	for _, file := range r.files {
		delete(ignored, file.Path)
		delete(ignored, file.OldPath)
	}
	for _, path := range slices.Sorted(maps.Keys(ignored)) {
		flag(facts.IgnoredFilesChanged, path, "the ignored file %s was %s%s", path, ignored[path], r.beyondReach())
	}
	return found, err
}

func (r *Recorder) flagsOfTheChecks(seen Observed) (found []facts.Flag) {
	for i, o := range seen.Outcomes {
		command, flipped := text.Line(r.Status.Checks[i].Command, 200), o.Flipped()
		for _, test := range flipped {
			found = append(found, facts.Flag{Code: facts.Flaky, Test: test.ID, Detail: test.ID + " both failed and passed on the same files"})
		}
		if o.Flaky() && len(flipped) == 0 {
			found = append(found, facts.Flag{Code: facts.Flaky, Detail: "`" + command + "` failed, and passed when it was run again"})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(seen.Written)) {
		found = append(found, facts.Flag{
			Code: facts.ChecksChangedFiles, Path: path,
			Detail: fmt.Sprintf("%s changed while `%s` ran; the diff does not have that", path, text.Line(seen.Written[path], 200)),
		})
	}
	return found
}
