package jobs

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
)

// removeOrphans removes the folders that deputy made and that no run owns, as
// after the database was replaced. A run is stored before its folders are made.
func (p *pass) removeOrphans() {
	defer p.emptyTrash()
	for _, parent := range []string{p.home.WorkspaceDir(""), p.home.RunDir("")} {
		entries, _ := os.ReadDir(parent) // there is none before the first run
		for _, entry := range entries {
			id := entry.Name()
			if parsed, err := uuid.Parse(id); p.ctx.Err() != nil || !entry.IsDir() || err != nil || parsed.String() != id {
				continue
			}
			if owned, err := p.store.HasRun(id); err != nil || owned || p.mayBeWanted(id) {
				p.fail(id, err)
				continue
			}
			p.removeFolder(filepath.Join(parent, id), "No run owns it.")
		}
	}
	p.removeScratch()
}

// mayBeWanted holds an orphan back while it is at work, and for keep if an agent has worked in it.
func (p *pass) mayBeWanted(id string) bool {
	steps, _ := os.ReadDir(p.home.RunDir(id))
	for _, step := range steps {
		dir := round.In(p.home.RunDir(id), step.Name())
		info, err := step.Info()
		if err != nil || !info.IsDir() {
			continue
		}
		if dir.Supervised() || (dir.Started() && time.Since(info.ModTime()) < time.Duration(p.limits.Keep)) {
			return true
		}
	}
	return false
}

// removeScratch removes the checkouts of a base that a killed supervisor left.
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
