// Package evidence writes down what a workspace holds: the diff, the tests before and after, and the flags.
package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/deputy/deputy/internal/checks"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/workspace"
)

// Recorder fills a folder and a status with the evidence of one snapshot.
type Recorder struct {
	Workspace *workspace.Workspace
	Dir       round.Dir
	Spec      round.Spec
	Status    *round.Status
	Secrets   *redact.Masker
	// Trusted are the user's folders whose code deputy runs outside the sandbox.
	Trusted []string

	files       []facts.File
	omitted     []facts.Omission
	secretFlags []facts.Flag
}

// Observed is what is known beyond the files.
type Observed struct {
	// Outcomes belong to the status's checks, in order. There are none if the checks did not run.
	Outcomes []checks.Outcome
	// Written maps the files that checks wrote to the command that did.
	Written map[string]string
}

// RecordDiff writes the diffs of a snapshot.
func (r *Recorder) RecordDiff(ctx context.Context, result workspace.Snapshot) error {
	w := r.Workspace
	total, changes, hidden, err := r.writeDiff(ctx, round.WholeDiff, w.Base.Tree, result.Tree)
	if err == nil {
		r.secretFlags, err = hidden.flags(r.Dir.Path(round.WholeDiff.Patch), changes)
	}
	if start := r.Status.StartTree; err == nil && start != "" && start != w.Base.Tree {
		_, _, _, err = r.writeDiff(ctx, round.RoundDiff, start, result.Tree)
	}
	if err != nil {
		return fmt.Errorf("cannot record the diff: %w", err)
	}
	for _, change := range changes {
		r.files = append(r.files, change.File)
	}
	r.omitted = w.Omitted(result)
	r.Status.Changes = &total
	r.Status.DiffIncomplete = slices.ContainsFunc(r.omitted, leavesOutAChange)
	return r.noteSetupOverlap(ctx)
}

// writeDiff stores a patch with its secrets masked.
func (r *Recorder) writeDiff(ctx context.Context, diff round.Diff, from, to string) (total facts.Changes, changes []round.Change, hidden masks, err error) {
	if err := fsutil.RemoveFile(r.Dir.Path(diff.Masked())); err != nil { // an earlier try's
		return total, nil, nil, err
	}
	err = fsutil.WriteStream(r.Dir.Path(diff.Patch), func(patch io.Writer) (err error) {
		masked := r.Secrets.Watch(patch, hidden.add)
		total, changes, err = r.Workspace.Diff(ctx, from, to, masked)
		if err = cmp.Or(err, masked.Close()); err != nil || len(hidden) == 0 {
			return err
		}
		return round.WriteJSON(r.Dir.Path(diff.Masked()), total)
	})
	for i, change := range changes {
		changes[i].Start, changes[i].End = hidden.moved(change.Start), hidden.moved(change.End)
	}
	return total, changes, hidden, errors.Join(err, round.WriteRecords(r.Dir.Path(diff.Index), changes))
}

func leavesOutAChange(o facts.Omission) bool {
	return o.Changed && o.Reason != facts.Generated && o.Reason != facts.NestedHistory
}

// noteSetupOverlap warns when the patch starts from content that the user does not have.
func (r *Recorder) noteSetupOverlap(ctx context.Context) error {
	bySetup, err := r.Workspace.Differences(ctx, r.Workspace.Origin, r.Workspace.Base.Tree)
	var both []string
	for _, file := range r.files {
		if _, found := slices.BinarySearch(bySetup, file.Path); found {
			both = append(both, file.Path)
		}
	}
	if len(both) > 0 {
		r.Status.Caveat("The diff may not apply to the project, because setup had already changed " + text.Some(both))
	}
	return err
}

// Conclude writes the findings. Call it after RecordDiff, and again once the checks have run.
func (r *Recorder) Conclude(ctx context.Context, seen Observed) error {
	lists := facts.Lists{Files: r.files, Omitted: r.omitted}
	var sound []checks.Outcome // what a faulty check prints is no finding about the work
	for i, outcome := range seen.Outcomes {
		check := &r.Status.Checks[i]
		outcome.Judge(check, r.Dir.Path(round.WholeDiff.Patch))
		if !check.Faulty {
			sound = append(sound, outcome)
		}
	}
	r.Status.Tests = sortTests(&lists, sound)
	var err error
	if lists.Flags, err = r.findFlags(ctx, seen); err != nil {
		return fmt.Errorf("cannot examine the change: %w", err)
	}
	if lists, err = redact.Fields(r.Secrets, lists); err != nil {
		return err
	}
	if err := round.WriteRecords(r.Dir.Path(round.FindingsFile), byImportance(lists)); err != nil {
		return fmt.Errorf("cannot record the findings: %w", err)
	}
	r.Status.FlagCodes = slices.DeleteFunc(slices.Clone(facts.FlagCodes), func(code string) bool {
		return !slices.ContainsFunc(lists.Flags, func(f facts.Flag) bool { return f.Code == code })
	})
	r.Status.ListCounts = facts.ListCounts{
		FlagCount: len(lists.Flags), FailureCount: len(lists.Failures), ProblemCount: len(lists.Problems), OmittedCount: len(lists.Omitted),
	}
	return nil
}
