package supervisor

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/workspace"
)

// In place, what changes while no agent runs is the user's, and moves into the base. That
// does not hold for an executor with hands of its own, whose edits must not escape review.

// continueInPlace always starts from what the last agent left, and not from
// a later verification: the user may have stashed the work then, and have it back now.
func (s *supervisor) continueInPlace(ctx context.Context, last round.Status) (now workspace.Snapshot, err error) {
	w := s.workspace
	steady, err := w.SteadySource()
	if err != nil {
		return now, err
	}
	defer steady.Close()
	if last.AgentFolder != "" {
		if last, err = s.dir.Sibling(last.AgentFolder).Status(); err != nil {
			return now, err
		}
	}
	s.noteMixed(last.Mixed)
	if last.Changes == nil || !s.spec.UnrecordedSince.IsZero() {
		for n := 1; n <= s.spec.Round; n++ { // the rounds that recorded nothing knew of these too
			status, _ := s.dir.Sibling(round.Name(n, 0)).Status() // an unreadable one names none
			s.noteMixed(status.Mixed)
		}
		if now, err = w.Snapshot(ctx); err != nil {
			return now, err
		}
		return now, s.doubtEditsAfter(ctx, s.spec.UnrecordedSince, now.Tree)
	}
	w.Base.Tree, w.Origin = last.Changes.BaseTree, last.Changes.BaseTree
	if now, err = w.Snapshot(ctx); err != nil {
		return now, err
	}
	if s.spec.Unwatched { // not even what seems a check's: the executor may have been at work beside it
		since, err := w.Differences(ctx, last.Changes.Tree, now.Tree)
		s.noteMixed(since)
		return now, err
	}
	mixed, err := w.Adopt(ctx, last.Changes.Tree, now.Tree)
	if s.noteMixed(mixed); err != nil || (s.spec.Verifies == nil && !s.spec.Reopens) {
		return now, err
	}
	if s.spec.Reopens && now.Tree != last.Changes.Tree {
		paths, _ := w.Differences(ctx, last.Changes.Tree, now.Tree) // only for the note
		s.note("Changes after a verify were taken for the user's or a check's, and left out of the diff, in " + text.Some(paths))
	}
	s.status.StartTree, _, err = w.Trees().Carry(ctx, last.Changes.Tree, now.Tree, cmp.Or(last.StartTree, last.Changes.BaseTree))
	return now, err
}

// doubtEditsAfter deals with work that was not recorded when its agent ended:
// whatever was written later may be the user's.
func (s *supervisor) doubtEditsAfter(ctx context.Context, ended time.Time, tree string) error {
	w := s.workspace
	changed, err := w.Differences(ctx, w.Base.Tree, tree)
	if len(changed) == 0 {
		return err
	}
	base, err := w.Trees().Entries(ctx, w.Base.Tree)
	oldFolders := map[string]bool{".": true}
	for file := range base {
		for dir := range fsutil.FoldersAround(file) {
			oldFolders[path.Clean(dir)] = true
		}
	}
	s.noteMixed(slices.DeleteFunc(changed, func(file string) bool {
		// A deleted file shows only in its folder, and so does one whose new folder was moved in.
		for place, seen := file, false; !seen || !oldFolders[place]; place = path.Dir(place) {
			var stat unix.Stat_t
			if unix.Lstat(filepath.Join(w.Root, place), &stat) != nil && place != "." {
				continue
			}
			if seen = true; time.Unix(stat.Ctim.Unix()).After(ended) { // unlike the time of modification, mv and cp -p do not keep it
				return false
			}
		}
		return true
	}))
	return err
}

func (s *supervisor) noteMixed(paths []string) {
	s.status.Mixed = slices.Compact(slices.Sorted(slices.Values(append(s.status.Mixed, paths...))))
}

func (s *supervisor) warnOfMixed() {
	if len(s.status.Mixed) > 0 {
		s.status.Caveat("The diff may include edits made after the agent had ended, which cannot be told from its own in " + text.Some(s.status.Mixed))
	}
}

// lastSignOfLife is when the round's earlier supervisor last wrote a log or its progress.
func (s *supervisor) lastSignOfLife() (last time.Time) {
	for _, file := range []string{s.dir.Log(round.ActivityLog), s.dir.Log(round.StdoutLog), s.dir.Log(round.StderrLog), s.dir.Path(round.ProgressFile)} {
		if info, err := os.Stat(file); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}
