package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

// withDatabase stops the daemon and opens its database.
func (m *machine) withDatabase(use func(*bolt.Tx) error) {
	m.t.Helper()
	m.deputy("stop")
	db, err := bolt.Open(filepath.Join(m.state, "deputy.db"), 0o600, nil)
	tk.Check(m.t, err)
	defer func() { tk.Check(m.t, db.Close()) }()
	tk.Check(m.t, db.Update(use))
}

func (m *machine) stopAndCheckDatabase() {
	m.t.Helper()
	m.withDatabase(func(tx *bolt.Tx) (err error) {
		for problem := range tx.Check() {
			err = problem
		}
		return err
	})
}

// expectHolds fails unless now has all that before had. Advice may change.
func expectHolds(t *testing.T, path string, now, before any) {
	t.Helper()
	switch before := before.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range before {
			if name != "next" {
				expectHolds(t, path+"."+name, fields[name], value)
			}
		}
	case []any:
		items, _ := now.([]any)
		tk.Equal(t, "the length of "+path, len(items), len(before))
		for i := range before {
			expectHolds(t, fmt.Sprintf("%s[%d]", path, i), items[i], before[i])
		}
	default:
		tk.Equal(t, path, now, before)
	}
}

func (m *machine) expectStoredScheduleAndOutbox() {
	scheduled := decode[api.Dispatched](m, "schedule", "run", "每年")
	tk.Equal(m.t, "the schedule's claim", scheduled.Claim, "scheduled")
	tk.Write(m.t, m.state, tk.Files{"tell": "#!/bin/sh\necho $DEPUTY_RUN_ID >>told\n"})
	m.deputy("notify", "retry")
	m.awaitEmptyOutbox()
	tk.Contains(m.t, tk.Read(m.t, m.state, "told"), m.schedule("每年").Ticks[1].RunIDs[0])
}

// openFixture unpacks a state folder where it was written, since a project's id comes from its path.
func openFixture(t *testing.T, name string) (m *machine, dir string) {
	dir = "/tmp/deputy-fixture-" + name
	lock, err := fsutil.Lock(dir + ".lock")
	tk.Check(t, err)
	t.Cleanup(func() { tk.Check(t, fsutil.RemoveTree(dir)); lock.Close() })
	tk.Check(t, fsutil.RemoveTree(dir))
	tk.Sh(t, ".", "mkdir -m 700 "+dir+"; tar -xzof testdata/state/"+name+".tar.gz -C "+dir)
	m = newMachine(t)
	m.state, m.project, m.env = dir+"/deputy", dir+"/shop", append(m.env, "DEPUTY_HOME="+dir+"/deputy")
	return m, dir
}

// Each fixture was written by scripts/fixture with the version that introduced its format, and is never changed.
func TestEveryStoredFormatOpens(t *testing.T) {
	t.Parallel()
	fixtures, _ := filepath.Glob("testdata/state/format-*.tar.gz")
	tk.Equal(t, "there are fixtures", len(fixtures) >= 2, true)
	for _, fixture := range fixtures {
		name := strings.TrimSuffix(filepath.Base(fixture), ".tar.gz")
		t.Run(name, func(t *testing.T) {
			m, dir := openFixture(t, name)

			for line := range strings.Lines(tk.Read(t, dir, "replies")) {
				command, reply, _ := strings.Cut(line, "\t")
				var before any
				tk.Check(t, json.Unmarshal([]byte(reply), &before))
				expectHolds(t, command, decode[any](m, strings.Fields(command)...), before)
			}
			byKey := func(key string) string { return decode[api.RunList](m, "ls", "--key", key).Runs[0].RunID }
			m.wait(byKey("lost"), facts.Lost)
			tk.Equal(t, "the lost run's files", m.files(byKey("lost")), []string{"added partial"})
			tk.Equal(t, "the queued run's claim", m.wait(byKey("queued"), facts.Finished).Claim, "at last")
			tk.Equal(t, "a retry", decode[api.Dispatched](m, "run", "--key=queued", "echo at last").Replayed, true)
			status, err := m.daemon()
			tk.Check(t, err)
			tk.Contains(t, httpClient{status.URL, strings.TrimSpace(tk.Read(t, dir, "token"))}.call("list_runs", "{}"), byKey("open"))
			if strings.Contains(tk.Read(t, dir, "replies"), "WAIT_PLAN") {
				c, external := m.chat("dispatcher"), byKey("external")
				tk.Equal(t, "a repeated edit", must[api.Edited](c, "edit_file", in{"run_id": external, "path": "a.txt", "old_text": "a", "new_text": "aa", "idempotency_key": "edit"}).Replayed, true)
				tk.Equal(t, "a repeated command", c.command(external, "echo once >>ran.txt", in{"idempotency_key": "command"}).Describe(), "exit 0")
				tk.Equal(t, "the open run's files", tk.Tree(t, c.verify(external).WorkspacePath, ".git"), tk.Files{"a.txt": "aa\n", "n.txt": "2\n", "ran.txt": "once\n"})
				m.deputy("answer", byKey("waiting"), "go on")
				tk.Equal(t, "the waiting run's claim", m.wait(byKey("waiting"), facts.Finished).Claim, "planned")
			}

			if strings.Contains(tk.Read(t, dir, "replies"), "schedule show") {
				m.expectStoredScheduleAndOutbox()
			}

			m.followUp(byKey("open"))
			m.deputy("review", byKey("open"), "pass")
			m.deputy("apply", byKey("open"))
			tk.Equal(t, "what was applied", tk.Read(t, m.project, "说明.txt"), "1\n2\n")
			settings := tk.Read(t, m.state, "config.yaml")
			tk.Write(t, m.state, tk.Files{"config.yaml": settings + "keep: 1ms\n"})
			tk.Contains(t, strings.Join(m.gc(), "\n"), "remove_workspace "+byKey("failed"))
			m.stopAndCheckDatabase()
		})
	}
}

func TestANewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	m := newMachine(t)
	m.run(facts.Finished, "true")
	var format []byte
	m.withDatabase(func(tx *bolt.Tx) error {
		format = append(format, tx.Bucket([]byte("meta")).Get([]byte("format"))...)
		return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("99"))
	})
	before := tk.Read(t, m.state, "deputy.db")
	m.refused([]string{"ls"}, `format "99"`, "upgrade deputy")
	tk.Equal(t, "the database is unchanged", tk.Read(t, m.state, "deputy.db") == before, true)
	m.withDatabase(func(tx *bolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), format) })
}

func TestADamagedRecordHidesNoOther(t *testing.T) {
	m := newMachine(t)
	m.configure("max_parallel: 1", "", "")
	good, damaged := m.run(facts.Finished, "touch x").RunID, m.run(facts.Finished, "--key=k", "echo started >>~/marks/ledger").RunID
	alive, waiting, behind := m.start(awaitGate), m.start("true"), m.start("true")
	m.withDatabase(func(tx *bolt.Tx) error {
		runs := tx.Bucket([]byte("runs"))
		tk.Check(t, runs.Put([]byte(waiting), []byte("{}")))
		return runs.Put([]byte(damaged), []byte(`{"id": oops`))
	})
	m.openGate()
	m.wait(alive, facts.Finished)
	m.wait(behind, facts.Finished)
	list := decode[api.RunList](m, "ls")
	tk.Equal(t, "unreadable", list.Unreadable, []string{waiting, damaged})
	tk.Equal(t, "runs", []string{list.Runs[0].RunID, list.Runs[2].RunID}, []string{behind, good})
	m.refused([]string{"status", damaged}, "is damaged")
	m.refused([]string{"run", "--key=k", "echo started >>~/marks/ledger"}, "is damaged")
	tk.Equal(t, "the agent's own ledger", tk.Read(t, m.marks, "ledger"), "started\n")
	m.configure("keep: 1ms", "", "")
	tk.Lacks(t, strings.Join(m.gc(), "\n"), damaged)
}

func TestABackupOfALiveDaemonIsRestoredElsewhere(t *testing.T) {
	m := newMachine(t)
	m.configure("max_parallel: 1", "", "")
	done := m.run(facts.Finished, "--key=k", "echo $DEPUTY_ROUND >>a.txt", "--check=true").RunID
	alive, queued := m.start(awaitGate), m.start("echo started >>~/marks/ledger")
	m.awaitRunning(alive)
	file := filepath.Join(m.home, "备份.tar.gz")
	m.deputy("backup", file)
	m.refused([]string{"backup", file}, "exists")
	m.refused([]string{"backup", m.home + "/no/such.tar.gz"}, "no folder")
	m.openGate()
	m.wait(queued, facts.Finished)
	report := m.deputy("evidence", done)

	m.deputy("stop")
	tk.Check(t, fsutil.RemoveTree(m.state))
	m.state = filepath.Join(m.home, "restored")
	m.env = append(m.env, "DEPUTY_HOME="+m.state)
	tk.Sh(t, m.home, "mkdir -m 700 restored; tar -xzf "+file+" -C restored")
	for _, id := range []string{alive, queued} {
		tk.Contains(t, m.wait(id, facts.Lost).Reason, "restored")
	}
	tk.Equal(t, "the agent's own ledger", tk.Read(t, m.marks, "ledger"), "started\n")
	tk.Equal(t, "the report", m.deputy("evidence", done), report)
	tk.Equal(t, "the run of a retry", m.start("--key=k", "echo $DEPUTY_ROUND >>a.txt", "--check=true"), done)

	tk.Contains(t, m.followUp(done).WorkspacePath, m.state)
	m.deputy("review", done, "pass")
	m.deputy("apply", done)
	tk.Equal(t, "the file", tk.Read(t, m.project, "a.txt"), "a\n1\n2\n")
	later := m.start("touch ~/marks/begun; " + forever)
	m.awaitFile(m.marks, "begun")
	m.killDaemon()
	tk.Equal(t, "a run of the restored daemon after a restart", m.status(later).State, facts.Running)
}

func TestFilesAreForTheOwnerOnly(t *testing.T) {
	m := newMachine(t)
	tk.Check(t, os.Chmod(m.state, 0o755))
	tk.Equal(t, "exit code", m.exec(m.command("sh", "-ec", `umask 0; id=$(deputy run -d 'echo b >>a.txt' --check=true); deputy wait $id
		deputy review $id pass; deputy apply $id; deputy backup "$DEPUTY_HOME"`)).code, 0)
	// Below its closed folder, a checkout keeps the usual modes.
	tk.Equal(t, "what others can reach", tk.Sh(t, m.state, `find . -mindepth 1 -perm /077 -print -o -path './workspaces/*' -prune`), "")
}

func TestWorkDoneSinceABackupIsNotUndoneWithARestoredRun(t *testing.T) {
	m := newMachine(t)
	id := m.start("--agent=external", "x")
	m.deputy("backup", m.home+"/backup.tar.gz")
	m.deputy("cancel", id)
	m.deputy("stop")
	tk.Write(t, m.project, tk.Files{"mine.txt": "weeks of work\n"})
	tk.Sh(t, m.home, "rm -rf deputy; mkdir -m 700 deputy; tar -xzf backup.tar.gz -C deputy")
	m.wait(id, facts.Lost)
	m.deputy("verify", id)
	m.refused([]string{"apply", "--undo", "--yes", id}, "cannot be told from the agent's in mine.txt")
}
