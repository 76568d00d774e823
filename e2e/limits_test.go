package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

// together makes some calls at once, and returns their replies.
func together(count int, call func(i int) string) []string {
	replies := make([]string, count)
	var calls sync.WaitGroup
	for i := range replies {
		calls.Go(func() { replies[i] = call(i) })
	}
	calls.Wait()
	return replies
}

func TestTheLimitOfTheQueue(t *testing.T) {
	m := newMachine(t)
	m.configure("max_parallel: 1\nmax_queue: 3", "", "")
	done, c := m.run(facts.Finished, "true").RunID, m.httpClient("dispatcher")
	m.awaitRunning(m.start(awaitGate))
	m.refused([]string{"run", "true", "--rival=sh", "--rival=sh", "--rival=sh"}, "limit: ", "max_queue")
	dispatch := func(i int) string {
		return c.call("dispatch", fmt.Sprintf(`{"project":"shop","goal":"true","idempotency_key":"%d"}`, i))
	}
	tk.Equal(t, "accepted", strings.Count(strings.Join(together(20, dispatch), ""), `"replayed":false`), 3)
	tk.Equal(t, "replayed", strings.Count(strings.Join(together(20, dispatch), ""), `"replayed":true`), 3)
	m.refused([]string{"follow-up", done}, "limit: ")
	m.refused([]string{"run", "true", "--key=later"}, "limit: ")
	m.openGate()
	tk.Eventually(t, "the refused key can be used", func() bool { return m.try("run", "true", "--key=later").code == 0 })
}

func TestTheLimitsOfRequests(t *testing.T) {
	m := newMachine(t)
	m.configure("max_request_size: 8KB\nmax_waiting_polls: 2", "", "")
	id, c := m.start(awaitGate), m.httpClient("dispatcher")
	long := strings.Repeat("#", 9<<10)
	tk.Contains(t, c.call("dispatch", `{"project":"shop","idempotency_key":"k","goal":"`+long+`"}`), "limit: ", "8KB")
	m.refused([]string{"run", long}, "limit: ", "max_request_size")

	poll, replies := `{"run_id":"`+id+`"`, make(chan string, 3)
	for range cap(replies) {
		go func() { replies <- c.call("poll", poll+`,"wait_seconds":45}`) }()
	}
	tk.Contains(t, <-replies, "limit: ", "max_waiting_polls")
	tk.Contains(t, c.call("poll", poll+"}"), `"done":false`)
	m.openGate()
	tk.Contains(t, <-replies, `"done":true`)
	tk.Contains(t, <-replies, `"done":true`)

	m.configure("max_request_rate: 1", "", "")
	tk.Eventually(t, "the client is slowed", func() bool { return strings.Contains(c.call("poll", poll+"}"), "limit: this client") })
	tk.Contains(t, c.call("cancel", poll+"}")+m.httpClient("reviewer").call("list_runs", "{}"), `"done":true`, `"runs":[`)
	tk.Eventually(t, "it is served again", func() bool { return strings.Contains(c.call("poll", poll+"}"), `"done":true`) })
}

func TestALogKeepsItsStartAndItsEnd(t *testing.T) {
	m := newMachine(t)
	m.configure("max_log_size: 64KB", "", "")
	run := m.run(facts.Finished, "touch x; seq 60000; echo the end", "--check=seq 60000; echo why; false")
	tk.Equal(t, "the claim and the check's output", strings.HasSuffix(run.Claim, "the end") && strings.HasSuffix(m.evidence(run.RunID).Checks[0].Output, "\nwhy"), true)
	for _, stream := range []string{"stdout", "activity", "checks", "base"} {
		size, _ := strconv.Atoi(strings.TrimSpace(tk.Sh(t, m.state, "cat runs/*/1/"+stream+".log* | wc -c")))
		tk.Equal(t, stream+" is within the limit", size > 32<<10 && size <= 64<<10, true)
	}
	log := m.deputy("logs", run.RunID, "--stream=stdout") + "\n"
	parts := regexp.MustCompile(`(?s)\A(.*)\n\[deputy dropped (\d+) bytes here[^\n]*\n(.*)\z`).FindStringSubmatch(log)
	whole := tk.Sh(t, m.home, "seq 60000") + "\nthe end\n"
	tk.Equal(t, "the start, the gap and the end", parts[1:], []string{whole[:32<<10], fmt.Sprint(len(whole) - 32<<10 - len(parts[3])), whole[len(whole)-len(parts[3]):]})
	tk.Contains(t, m.deputy("logs", run.RunID, "--tail"), "deputy: finished")
}

func TestTheLimitOfASnapshot(t *testing.T) {
	m := newMachine(t)
	m.configure("max_snapshot_size: 100KB", "", "")
	run := m.run(facts.Failed, "mkdir data; seq 30000 >data/rows; touch small")
	tk.Contains(t, run.Reason, "limit: ", "max_snapshot_size is 100KB", `"data/"`)
	tk.Equal(t, "settled", run.Settled, false)
	tk.Sh(t, m.project, "seq 30000 >mine")
	tk.Contains(t, m.run(facts.Failed, "true").Reason, "limit: ", `"mine"`)

	m.configure("", "", "")
	m.try("verify", run.RunID)
	tk.Equal(t, "files once the limit is raised", m.files(run.RunID), []string{"added data/rows", "added small"})
}

func TestWithLittleDiskNewWorkIsRefusedAndQueuedWorkWaits(t *testing.T) {
	m := newMachine(t)
	m.configure("max_parallel: 1", "", "")
	first, queued := m.start("--key=k", awaitGate), m.start("true")
	m.configure("min_free_disk: 900000GB", "", "")
	m.refused([]string{"run", "true"}, "limit: ", "min_free_disk")
	tk.Equal(t, "the run of a retry", m.start("--key=k", awaitGate), first)
	m.openGate()
	m.wait(first, facts.Finished)
	tk.Contains(t, m.status(queued).Activity, "disk space")
	m.configure("", "", "")
	m.wait(queued, facts.Finished)
}

// onItsOwnDisk returns a machine whose state folder is a file system of some
// size. That needs a mount namespace, so it runs the test again in one, and then returns nil.
func onItsOwnDisk(t *testing.T, size string) *machine {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux's mount namespaces")
	}
	if os.Getenv(binaryVariable) == "" {
		t.Parallel()
		cmd := exec.Command(tk.Need(t, "unshare"), append(append([]string{"--map-root-user", "--mount"}, os.Args...), "-test.v", "-test.run=^"+t.Name()+"$")...)
		cmd.Env = append(os.Environ(), binaryVariable+"="+racingBinary(t))
		out, err := cmd.CombinedOutput()
		if t.Logf("\n%s", out); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
			t.Fatal(err)
		}
		return nil
	}
	var state string
	t.Cleanup(func() { tk.Sh(t, "/", "umount --lazy "+state) })
	m := newMachine(t)
	state = m.state
	tk.Sh(t, "/", "mount -t tmpfs -o mode=700,size="+size+" deputy "+state)
	return m
}

func (m *machine) fillDisk() {
	filler, err := os.OpenFile(filepath.Join(m.state, "filler"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	for _, size := range []int{1 << 20, 4 << 10, 1 << 10} { // a file system may find more room once it has synced
		for block := make([]byte, size); filler != nil; {
			if _, err = filler.Write(block); err != nil {
				break
			}
		}
		_ = filler.Sync()
	}
	if filler.Close(); !fsutil.IsFull(err) {
		m.t.Errorf("cannot fill the disk: %v", err)
	}
}

func (m *machine) freeDisk() { _ = syscall.Unlink(filepath.Join(m.state, "filler")) }

func TestAFullDisk(t *testing.T) {
	m := onItsOwnDisk(t, "32m")
	if m == nil {
		return
	}
	defer m.freeDisk()
	m.configure("min_free_disk: 4MB\nmax_parallel: 3", "", "")
	earlier := m.passed("echo earlier >>a.txt")
	m.fillDisk()
	m.refused([]string{"run", "true", "--key=k"}, "limit: ", "disk")
	m.refused([]string{"apply", earlier}, "limit: the disk is full")
	tk.Equal(t, "the user's files", tk.Tree(t, m.project, ".git"), tk.Files{"a.txt": "a\n"})
	m.freeDisk()

	quiet, loud := m.start("echo work >new.txt; touch ~/marks/begun; "+awaitGate, "--check=true"), m.start("while :; do seq 1000; sleep 0.1; done")
	endless, queued := m.start(forever), m.start("true")
	m.awaitFile(m.marks, "begun")
	m.awaitRunning(endless)
	m.awaitRunning(loud)
	eventually := func(id string, state facts.State) {
		t.Helper()
		var run api.Run
		tk.Eventually(t, "the run is done, or says why not", func() bool {
			m.fillDisk()
			run = m.status(id)
			return run.Done || strings.Contains(run.Activity, "disk is full")
		})
		if run.Done {
			tk.Equal(t, run.Reason, run.State, state)
		}
	}

	eventually(loud, facts.Failed)
	m.killDaemon()
	tk.Contains(t, m.deputy("diff", earlier), "+earlier")
	m.try("cancel", endless)
	eventually(endless, facts.Cancelled)
	m.fillDisk()
	m.openGate()
	eventually(quiet, facts.Failed)

	m.freeDisk()
	m.wait(endless, facts.Cancelled)
	m.wait(queued, facts.Finished)
	tk.Contains(t, m.wait(loud, facts.Failed).Reason, "the disk was full")
	run := m.wait(quiet, facts.Failed)
	tk.Contains(t, run.Describe()+" "+run.Reason, "exit 0 the disk was full")
	tk.Equal(t, "checks after a verification", decode[api.Run](m, "verify", quiet).CheckStatus, facts.CheckPassed)
	tk.Equal(t, "files", m.files(quiet), []string{"added new.txt"})
	m.deputy("apply", earlier)
	m.run(facts.Finished, "true", "--key=k")
	tk.Sh(t, m.state, "git --git-dir=$(echo snapshots/*.git) fsck --no-dangling")
	m.stopAndCheckDatabase()
}
