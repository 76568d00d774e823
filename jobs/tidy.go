package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/logfile"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

// tidyDone removes the workspaces and logs that done runs no longer need. Their
// records, diffs, evidence and snapshots stay, and from those a workspace can be made again.
func (p *pass) tidyDone() {
	for run := range p.untidy {
		if p.ctx.Err() != nil {
			return
		}
		if run.Damage == nil && (p.expired(run) || (p.sparesWorkspace(run) && fsutil.Exists(p.home.WorkspaceDir(run.ID)))) {
			p.tidy(run.ID)
			p.emptyTrash()
		}
	}
}

// untidy reads a few runs at a time, so that the daemon's memory does not grow with their number.
func (p *pass) untidy(yield func(Run) bool) {
	for next := (Filter{Untidy: true, Limit: 20}); ; {
		runs, err := p.store.ListRuns(next)
		if p.fail("", err); len(runs) == 0 {
			return
		}
		for _, run := range runs {
			if next.Before = run.Seq; !yield(run) {
				return
			}
		}
	}
}

func (r *Run) untouched() time.Duration { return time.Since(cmp.Or(r.TouchedAt, r.EndedAt)) }

func (p *pass) expired(run Run) bool { return run.untouched() > time.Duration(p.limits.Keep) }

// sparesWorkspace reports whether, by its record, nobody needs a run's workspace any more.
func (p *pass) sparesWorkspace(run Run) bool {
	if run.asks() { // it is only a copy, and a chat asks many
		return true
	}
	concluded := run.Discarded || len(run.Applications) > 0 || run.State == facts.Finished
	return run.settled() && concluded && run.WorkspaceHeld != run.Revision && run.untouched() > time.Duration(p.limits.KeepSettled)
}

func (p *pass) tidy(id string) {
	release, _ := p.turns.Try(id)
	if release == nil { // somebody is using it
		return
	}
	defer release()
	run, err := p.run(id)
	if _, active := p.queue.ticketOf(id, run.step()); err != nil || !run.State.Done() || (active && len(run.Survivors) > 0) {
		p.fail(id, err)
		return
	}
	workspace := p.home.WorkspaceDir(id)
	onlyCopy := run.Changes == nil && run.DiffIncomplete && !run.Discarded && !run.asks()
	why := fmt.Sprintf("The run is done, and keep is %s.", text.Duration(time.Duration(p.limits.Keep)))
	if fsutil.Exists(workspace) && !onlyCopy {
		if !p.mayRemoveWorkspace(run) {
			return
		}
		if run.asks() && !p.expired(run) {
			why = "The command has ended."
		} else if !p.expired(run) {
			why = fmt.Sprintf("The run is settled, and keep_settled is %s.", text.Duration(time.Duration(p.limits.KeepSettled)))
		}
		p.act(run, kindRemoveWorkspace, why, func(*Run) error { return p.trash(workspace) })
	}
	if p.expired(run) && run.LogsRemoved < run.Revision {
		p.act(run, kindRemoveLogs, why, func(r *Run) error {
			err := p.removeLogs(run)
			r.LogsRemoved, r.Tidy = r.Revision, err == nil && !fsutil.Exists(workspace)
			return err
		})
	}
}

// mayRemoveWorkspace looks at the files themselves. Edits made by hand go into
// a snapshot and start the clock again, and what no snapshot holds waits for keep.
func (p *pass) mayRemoveWorkspace(run Run) bool {
	expired := p.expired(run)
	if !expired && !p.sparesWorkspace(run) {
		return false
	}
	if !expired && !run.asks() && slices.Contains(run.result().FlagCodes, facts.IgnoredFilesChanged) {
		p.holdWorkspace(run, "the ignored files that the agent changed")
		return false
	}
	if unwanted := run.Discarded || run.asks(); unwanted || run.Changes == nil {
		return expired || unwanted
	}
	w, now, err := p.snapshot(p.ctx, run)
	if err != nil || w == nil {
		p.fail(run.ID, err)
		return err == nil
	}
	status, edited, err := p.editedSinceLook(run, now)
	if edited && !p.dryRun {
		_, err = p.noteEdits(p.ctx, run, w, now, status)
	}
	if p.fail(run.ID, err); err != nil || edited {
		return false
	}
	// Beside work that was applied, commits and build output are by-products. With no change to show, they may be the work.
	extra := w.Unrecorded(now, len(run.Applications) == 0)
	if expired || extra == "" {
		return true
	}
	p.holdWorkspace(run, extra)
	return false
}

func (p *pass) holdWorkspace(run Run, unrecorded string) {
	p.act(run, kindKeepWorkspace, "It stays until keep, because no snapshot holds "+text.Line(unrecorded, 300)+".", func(r *Run) error {
		r.WorkspaceHeld = r.Revision
		return nil
	})
}

func (p *pass) removeLogs(run Run) (err error) {
	dirs, err := p.commandDirs(run)
	if err != nil {
		return err
	}
	for n := 1; n <= run.Round; n++ {
		dirs = append(dirs, p.roundDir(run, n))
	}
	for _, dir := range dirs {
		entries, _ := fsutil.ReadDir(string(dir)) // a round that never started has no folder
		for _, entry := range entries {
			if logfile.IsPart(entry.Name()) {
				err = errors.Join(err, os.Remove(dir.Path(entry.Name())))
			}
		}
	}
	index := p.stepDir(run).RunPath("snapshot/index") // only a cache
	return errors.Join(err, fsutil.RemoveFile(index), fsutil.RemoveTree(p.stepDir(run).RunPath(round.OriginalsFolder)))
}

// trash takes a folder away in one step, so that half a workspace is never taken for an edited one.
func (p *pass) trash(dir string) error {
	if err := os.MkdirAll(p.home.Trash(), 0o700); err != nil {
		return err
	}
	return os.Rename(dir, filepath.Join(p.home.Trash(), uuid.NewString()))
}

func (p *pass) emptyTrash() {
	entries, err := os.ReadDir(p.home.Trash())
	if p.dryRun || errors.Is(err, fs.ErrNotExist) {
		return
	}
	for _, entry := range entries {
		if uuid.Validate(entry.Name()) == nil {
			err = errors.Join(err, fsutil.RemoveTree(filepath.Join(p.home.Trash(), entry.Name())))
		}
	}
	p.fail("", err)
}
