package daemon

import (
	"os"
	"runtime/debug"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/fsutil"
)

const maxOwnLog = 8 << 20

// reaperClock runs the reaper on the schedule that the settings have.
type reaperClock struct {
	cron     *cron.Cron
	job      cron.Job
	schedule config.Schedule
	entry    cron.EntryID
}

func startReaper(reap func()) *reaperClock {
	r := &reaperClock{cron: cron.New(), job: cron.NewChain(cron.SkipIfStillRunning(cron.DiscardLogger)).Then(cron.FuncJob(reap))}
	r.cron.Start()
	return r
}

// follow takes up a changed schedule. It also starts afresh when the clock was set back, which cron would sit out.
func (r *reaperClock) follow(schedule config.Schedule) {
	if e := r.cron.Entry(r.entry); schedule == r.schedule && e.Valid() && !e.Next.After(e.Schedule.Next(time.Now().Add(time.Minute))) {
		return
	}
	if parsed, err := schedule.Parse(); err == nil { // the settings have checked it
		r.cron.Remove(r.entry)
		r.schedule, r.entry = schedule, r.cron.Schedule(parsed, r.job)
	}
}

func (d *daemon) reap() {
	if err := d.db.RemoveExpiredGrants(); err != nil {
		d.Log.Warn("cannot remove expired grants", "error", err)
	}
	d.backend.Reap()
	debug.FreeOSMemory() // an idle daemon allocates too little to collect what a busy moment left
}

// capOwnLog keeps the last part of the daemon's log in a second file, and starts the log again.
func (d *daemon) capOwnLog() {
	log := d.Home.DaemonLog()
	if info, err := os.Stat(log); err == nil && info.Size() > maxOwnLog {
		// Standard error stays open on the file, so it cannot be renamed.
		_ = fsutil.CopyFile(log, log+".1") // on a full disk, the space matters more
		_ = os.Truncate(log, 0)
	}
}
