package jobs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/logfile"
	"github.com/deputy/deputy/internal/text"
)

// tidyDone removes the workspaces and logs that done runs no longer need. Their
// records, diffs, evidence and snapshots stay, and from those a workspace can be made again.
func (p *pass) tidyDone() {
	runs, err := p.store.ListRuns(Filter{Untidy: true})
	p.fail("", err)
	for _, run := range readable(runs) {
		if p.ctx.Err() != nil {
			return
		}
		if p.expired(run) || (p.sparesWorkspace(run) && fsutil.Exists(p.home.WorkspaceDir(run.ID))) {
			p.tidy(run.ID)
			p.emptyTrash()
		}
	}
}

func (r *Run) untouched() time.Duration { return time.Since(cmp.Or(r.TouchedAt, r.EndedAt)) }

func (p *pass) expired(run Run) bool { return run.untouched() > time.Duration(p.limits.Keep) }

// sparesWorkspace reports whether nobody needs a run's workspace any more. What
// a diff leaves out exists only there, so that waits for keep.
func (p *pass) sparesWorkspace(run Run) bool {
	return run.settled() && (run.Discarded || !run.result().DiffIncomplete) && run.untouched() > time.Duration(p.limits.KeepSettled)
}

func (p *pass) tidy(id string) {
	release, _ := p.turns.try(id)
	if release == nil { // somebody is using it
		return
	}
	defer release()
	run, err := p.run(id)
	if _, active := p.queue.ticketOf(id, run.step()); err != nil || active || !run.State.Done() {
		p.fail(id, err)
		return
	}
	workspace := p.home.WorkspaceDir(id)
	if fsutil.Exists(workspace) && !p.dryRun {
		// Edits made there by hand go into a snapshot, and start the clock again.
		if run, err = p.look(p.ctx, run); err != nil {
			p.fail(id, err)
			return
		}
	}
	why := fmt.Sprintf("The run is settled, and keep_settled is %s.", text.Duration(time.Duration(p.limits.KeepSettled)))
	if p.expired(run) {
		why = fmt.Sprintf("The run is done, and keep is %s.", text.Duration(time.Duration(p.limits.Keep)))
	} else if !p.sparesWorkspace(run) {
		return
	}
	onlyCopy := run.Changes == nil && run.DiffIncomplete && !run.Discarded
	if fsutil.Exists(workspace) && !onlyCopy {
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

func (p *pass) removeLogs(run Run) (err error) {
	for n := 1; n <= run.Round; n++ {
		dir := p.roundDir(run, n)
		entries, _ := os.ReadDir(string(dir)) // a round that never started has no folder
		for _, entry := range entries {
			if logfile.IsPart(entry.Name()) {
				err = errors.Join(err, os.Remove(dir.Path(entry.Name())))
			}
		}
	}
	return errors.Join(err, fsutil.RemoveFile(p.stepDir(run).RunPath("snapshot/index"))) // only a cache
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
