package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/store"
)

const noteStart = "echo started >>~/marks/ledger"

func (m *machine) schedule(name string) api.Schedule {
	return decode[api.Schedule](m, "schedule", "show", name)
}

func (m *machine) awaitSchedule(name, what string, holds func(api.Schedule) bool) (s api.Schedule) {
	m.t.Helper()
	tk.Eventually(m.t, name+" "+what, func() bool {
		s = m.schedule(name)
		return holds(s)
	})
	return s
}

// storeSchedule stops the daemon, and leaves a schedule as it would be at another time.
func (m *machine) storeSchedule(s api.Schedule, due time.Time) {
	m.t.Helper()
	m.deputy("stop")
	db, err := store.Open(filepath.Join(m.state, "deputy.db"))
	tk.Check(m.t, err)
	s.Due = due
	tk.Check(m.t, db.PutSchedule(s))
	tk.Check(m.t, db.Close())
}

func hasRun(s api.Schedule) bool { return len(s.Ticks) > 0 }

func TestATickIsSkippedWhileTheLastRunIsAlive(t *testing.T) {
	m := newMachine(t)
	m.configure("", "", "slow: {runner: command, command: [sh, -c, '"+awaitGate+"']}")
	m.deputy("schedule", "add", "often", "--cron=@every 1s", "--rival=slow", noteStart)
	first := m.awaitSchedule("often", "has run", hasRun).Ticks[0]
	m.wait(first.RunIDs[0], facts.Finished)
	m.killDaemon()
	skipped := m.schedule("often").Ticks[0].Skipped
	s := m.awaitSchedule("often", "skips for the rival", func(s api.Schedule) bool { return s.Ticks[0].Skipped > skipped })
	tk.Equal(t, "ticks that ran, and runs", fmt.Sprint(len(s.Ticks), len(decode[api.RunList](m, "ls").Runs)), "1 2")
	m.refused([]string{"schedule", "run", "often"}, "still alive", first.RunIDs[1][:8])

	m.openGate()
	m.awaitSchedule("often", "runs again", func(s api.Schedule) bool { return len(s.Ticks) > 1 })
	m.deputy("schedule", "pause", "often")
	run := m.status(first.RunIDs[0])
	tk.Equal(t, "key", run.IdempotencyKey, "schedule/often/"+first.At.Format(time.RFC3339))
	tk.Contains(t, m.deputy("evidence", run.RunID, "-p", "history"), "schedule often")
}

func TestMissedTicksRunOnceAndARestartDoublesNone(t *testing.T) {
	m := newMachine(t)
	m.deputy("schedule", "add", "夜间", "--cron=@every 1d", noteStart)
	added, missed := m.schedule("夜间"), time.Now().AddDate(0, 0, -9).Truncate(time.Hour).UTC()
	var first string
	// The second time, the run exists and the schedule does not know: a crash came between the two commits.
	for range 2 {
		m.storeSchedule(added, missed)
		s := m.awaitSchedule("夜间", "has caught up", hasRun)
		tk.Equal(t, "the tick that ran", s.Ticks[0].At, missed)
		tk.Equal(t, "the next is to come", s.Due.After(time.Now()), true)
		if id := m.wait(s.Ticks[0].RunIDs[0], facts.Finished).RunID; first == "" {
			first = id
		}
		tk.Equal(t, "runs", s.Ticks[0].RunIDs, []string{first})
		tk.Equal(t, "starts", tk.Read(t, m.marks, "ledger"), "started\n")
	}

	added.Brief.Title = "replaced after that crash"
	m.storeSchedule(added, missed)
	m.awaitSchedule("夜间", "has passed the tick that another brief ran for", func(s api.Schedule) bool { return s.Due.After(time.Now()) })
	tk.Equal(t, "all runs", len(decode[api.RunList](m, "ls").Runs), 1)

	m.storeSchedule(added, time.Now().AddDate(1, 0, 0))
	m.awaitSchedule("夜间", "follows a clock that was set back", func(s api.Schedule) bool { return time.Until(s.Due) <= 24*time.Hour })
}

func TestATickThatCannotBeDispatchedWaitsAndSaysWhy(t *testing.T) {
	m := newMachine(t)
	const agent = "mine: {runner: command, command: [sh-agent]}"
	m.configure("", "", agent)
	m.deputy("schedule", "add", "nightly", "--cron=@yearly", "--agent=mine", noteStart)
	m.configure("", "", "")
	m.storeSchedule(m.schedule("nightly"), time.Now().Add(-time.Hour))
	m.awaitSchedule("nightly", "is held up", func(s api.Schedule) bool { return strings.Contains(s.Problem, `no agent "mine"`) })
	tk.Contains(t, m.deputy("schedule", "list"), `nightly is held up: there is no agent "mine"`)
	tk.Contains(t, m.try("doctor").stdout, "schedule nightly", `held up: there is no agent "mine"`)

	// A restored backup cannot know whether that tick has had its run since.
	m.deputy("backup", m.home+"/backup.tar.gz")
	restored := setUpMachine(t)
	tk.Sh(t, restored.state, "tar xzf "+m.home+"/backup.tar.gz")
	restored.configure("", "", "")
	s := restored.schedule("nightly")
	tk.Equal(t, "the restored schedule waits for its next tick", s.Due.After(time.Now()) && s.Problem == "", true)

	m.configure("", "", agent)
	tk.Contains(t, m.try("stop").stderr, "Schedules wait for the next daemon")
	s = m.awaitSchedule("nightly", "has run", hasRun)
	tk.Equal(t, "problem", s.Problem, "")
	m.wait(s.Ticks[0].RunIDs[0], facts.Finished)
	tk.Contains(t, m.try("project", "remove", s.Project).stderr, "Its schedule nightly cannot run now", "`deputy schedule remove nightly`")
}

func TestManagingSchedules(t *testing.T) {
	m := newMachine(t)
	m.env = append(m.env, "TZ=Asia/Shanghai")
	add := func(args ...string) []string { return append([]string{"schedule", "add", "nightly"}, args...) }
	const yearly = "--cron=0 3 1 1 *"
	for want, args := range map[string][]string{
		"--cron is missing":      add("x"),
		"the goal is missing":    add(yearly),
		"quote a value":          add("--cron", "0", "3", "*", "x"),
		"like Asia/Shanghai":     add(yearly, "--tz=北京", "x"),
		"give one of them":       add("--cron=CRON_TZ=UTC @daily", "--tz=Asia/Tokyo", "x"),
		`did you mean "codex"`:   add(yearly, "--agent=codx", "x"),
		"nobody would work":      add(yearly, "--agent=external", "x"),
		"push":                   add(yearly, "--check=git push", "x"),
		"nor any other":          {"schedule", "pause", "nightly"},
		"cannot be a schedule's": {"schedule", "add", "a\x1b[2J", yearly, "x"},
	} {
		m.refused(args, want)
	}
	tk.Equal(t, "after the refusals", m.deputy("schedule", "list", "--json")+m.deputy("ls"), `{"schedules":[]}`)

	tk.Write(t, m.home, tk.Files{"brief.md": "---\ntitle: 每晚整理\nchecks: [test -e b.txt]\n---\ntouch b.txt\n"})
	for range 2 {
		tk.Contains(t, m.deputy(add(yearly, "-f", "../brief.md")...), "nightly runs on shop at", "-01-01 03:00, ", "(Asia/Shanghai)")
	}
	tk.Equal(t, "in UTC", m.schedule("nightly").Due.Format("01-02 15:04"), "12-31 19:00")
	tk.Write(t, m.home, tk.Files{"brief.md": "touch c.txt"})
	m.refused(add(yearly, "-f", "../brief.md"), "--replace")
	m.refused([]string{"schedule", "show", "nighty"}, `did you mean "nightly"`)

	tk.Contains(t, m.deputy("schedule", "pause", "nightly"), "paused")
	tk.Contains(t, m.deputy("schedule", "run", "nightly"), "finished", "b.txt")
	id := m.schedule("nightly").Ticks[0].RunIDs[0]
	tk.Contains(t, m.deputy("schedule", "list"), "paused", id[:8]+" finished", "每晚整理")
	tk.Contains(t, m.deputy(add(yearly, "--replace", "--tz=UTC", "--in-place", "-f", "../brief.md")...), "paused")
	tk.Contains(t, m.deputy("schedule", "resume", "nightly"), "(UTC)")
	tk.Contains(t, m.deputy("schedule", "show", "nightly"), "touch c.txt", "in place", id[:8])
	m.deputy("schedule", "rm", "nightly")
	tk.Equal(t, "schedules", m.deputy("schedule", "list"), "")
	tk.Equal(t, "its run", m.status(id).State, facts.Finished)
}
