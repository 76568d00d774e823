package jobs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/view"
)

// removeOrphans removes the folders that deputy made and that no run owns, as
// after the database was replaced. A run is stored before its folders are made.
func (p *pass) removeOrphans() {
	defer p.emptyTrash()
	for _, parent := range []string{p.home.WorkspaceDir(""), p.home.TempDir(""), p.home.RunDir("")} {
		entries, _ := os.ReadDir(parent) // there is none before the first run
		for _, entry := range entries {
			id := entry.Name()
			if p.ctx.Err() != nil || !entry.IsDir() || !isRunID(id) {
				continue
			}
			switch owned, err := p.store.HasRun(id); {
			case err != nil:
				p.fail(id, err)
			case owned && !p.dryRun:
				os.Remove(p.orphanMark(id)) // its database is back
			case !owned && !p.mayBeWanted(id):
				p.removeFolder(filepath.Join(parent, id), "No run owns it.")
			}
		}
	}
	p.removeScratch()
	p.removeKept()
}

// mayBeWanted holds an orphan back while it is at work. If an agent has worked in it, that is
// for keep from when it is first seen, in which time the owner may put the right database back.
func (p *pass) mayBeWanted(id string) bool {
	steps, err := os.ReadDir(p.home.RunDir(id))
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // then nobody knows what it holds
		return true
	}
	var worked bool
	for _, step := range steps {
		dir := round.In(p.home.RunDir(id), step.Name())
		if worked = worked || dir.Started(); dir.Supervised() {
			return true
		}
	}
	if !worked {
		return false
	}
	mark, err := os.Stat(p.orphanMark(id))
	if err != nil && !p.dryRun {
		p.log.Warn("no run owns this folder; it will be deleted after keep", "path", p.home.RunDir(id))
		p.fail("", os.WriteFile(p.orphanMark(id), nil, 0o600))
	}
	return err != nil || time.Since(mark.ModTime()) < time.Duration(p.limits.Keep)
}

func (p *pass) orphanMark(id string) string { return filepath.Join(p.home.RunDir(id), "orphaned") }

// removeScratch removes the views for checks that a killed supervisor left.
func (p *pass) removeScratch() {
	entries, _ := os.ReadDir(p.home.Checks())
	for _, entry := range entries {
		dir := filepath.Join(p.home.Checks(), entry.Name())
		if !entry.IsDir() || !fsutil.Exists(filepath.Join(dir, round.ScratchFolder)) {
			continue
		}
		turn, err := fsutil.TryLock(filepath.Join(dir, round.TurnLock))
		if err == nil {
			p.removeFolder(filepath.Join(dir, round.ScratchFolder), "No check is using it.")
			turn.Close()
		} else if !errors.Is(err, fsutil.ErrLocked) {
			p.fail("", err)
		}
	}
}

// removeKept removes the downloads and builds of projects that have had no run for long.
func (p *pass) removeKept() {
	entries, _ := os.ReadDir(p.home.Checks())
	for _, entry := range entries {
		kept := view.Kept{Folder: filepath.Join(p.home.Checks(), entry.Name())}
		if !fsutil.Exists(filepath.Join(kept.Folder, view.KeptFolder)) || kept.Unused() < time.Duration(p.limits.Keep) {
			continue
		}
		err := kept.Drop(func(folder string) error {
			p.removeFolder(folder, "No run has used it for as long as keep.")
			return nil
		})
		if !errors.Is(err, fsutil.ErrLocked) {
			p.fail("", err)
		}
	}
}

func (p *pass) removeFolder(dir, why string) {
	if !p.dryRun {
		if err := p.trash(dir); err != nil {
			p.fail("", err)
			return
		}
		p.log.Info(kindRemoveFolder, "path", dir, "by", byReaper, "why", why)
	}
	p.did(api.Action{Path: dir, Action: kindRemoveFolder, Reason: why})
}
