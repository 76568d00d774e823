package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/client"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/home"
	tk "github.com/deputy/deputy/internal/testkit"
)

// shAgent runs the goal as a shell script, so that a test can say in its brief what the agent does.
const shAgent = `#!/bin/sh
eval "$(sed -n '/^## Goal$/,/^## /p' | grep -v '^## ')"
`

// Shell commands that wait for openGate, and for a cancel.
const (
	awaitGate = "until [ -e ~/gate ]; do sleep 0.02; done"
	forever   = "sleep 600"
)

// machine is a user's account, built from nothing: a home folder, an
// environment, the repository shop, and the command agent sh.
type machine struct {
	t       *testing.T
	home    string
	marks   string // ~/marks, which the settings open so that a confined run can leave a mark for its test
	state   string
	project string
	env     []string
	program string
	// user is set if its commands run as another user than the tests.
	user *syscall.Credential
	// fleet is set if its commands and chats call a front.
	fleet *testFleet
	// supervisorsMayComplain is for tests in which a daemon dies while it launches one.
	supervisorsMayComplain bool
	// stopped means that the test has itself ended all runs and the daemon.
	stopped bool
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	return setUpMachine(t)
}

// newRacingMachine is for a test in which much happens at once.
func newRacingMachine(t *testing.T) *machine {
	m := newMachine(t)
	if m.fleet == nil {
		m.program = racingBinary(t)
	}
	return m
}

func setUpMachine(t *testing.T) *machine {
	m := bareMachine(t)
	if onAFleet(t) {
		m.joinFleet()
	}
	return m
}

func bareMachine(t *testing.T) *machine {
	dir, err := os.MkdirTemp(scratch, "home")
	tk.Check(t, err)
	return machineAt(t, dir)
}

func machineAt(t *testing.T, dir string) *machine {
	m := &machine{t: t, program: binary, home: dir, marks: filepath.Join(dir, "marks"), state: filepath.Join(dir, "deputy"), project: filepath.Join(dir, "shop")}
	m.env = append([]string{
		"HOME=" + dir, "DEPUTY_HOME=" + m.state, "PATH=" + dir + "/bin:" + filepath.Dir(binary) + ":/usr/bin:/bin", "LANG=C.UTF-8",
		"GORACE=atexit_sleep_ms=0",
	}, tk.GitEnv...)
	tk.Repo(t, m.project, tk.Files{"a.txt": "a\n"})
	tk.Write(t, dir, tk.Files{"bin/sh-agent": shAgent})
	m.link(tk.Need(t, "git"))
	tk.Check(t, errors.Join(os.Mkdir(m.state, 0o700), os.Mkdir(m.marks, 0o700)))
	m.configure("", "", "")
	t.Cleanup(m.shutDown)
	return m
}

// configure writes the settings, with further lines at the top, in the project and among the agents.
func (m *machine) configure(top, project, agents string) {
	m.t.Helper()
	indent := func(lines, by string) string { return by + strings.ReplaceAll(lines, "\n", "\n"+by) }
	if !strings.Contains(top, "listen:") {
		top += "\nlisten: 127.0.0.1:0"
	}
	if !strings.Contains(project, "writable:") {
		project += "\nwritable: [~/marks]"
	}
	settings := fmt.Sprintf("%s\ndefault_agent: sh\nprojects:\n  shop:\n    path: ~/shop\n%s\nagents:\n  sh: {runner: command, command: [sh-agent]}\n%s\n",
		top, indent(project, "    "), indent(agents, "  "))
	tk.Check(m.t, fsutil.Write(filepath.Join(m.state, "config.yaml"), []byte(settings)))
	m.handOver(filepath.Join(m.state, "config.yaml"))
	if m.fleet != nil {
		m.fleet.shareSettings(top)
	}
}

// link puts programs on the machine's PATH.
func (m *machine) link(programs ...string) {
	for _, program := range programs {
		tk.Check(m.t, os.Symlink(program, filepath.Join(m.home, "bin", filepath.Base(program))))
	}
}

func (m *machine) openGate() { tk.Write(m.t, m.home, tk.Files{"gate": ""}) }

func (m *machine) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = m.project, m.env
	if m.user != nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: m.user}
	}
	return cmd
}

type output struct {
	stdout, stderr string
	code           int
}

func (m *machine) exec(cmd *exec.Cmd) output {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return output{stderr: err.Error(), code: -1}
	}
	return output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// try runs deputy and returns however that went.
func (m *machine) try(args ...string) output { return m.exec(m.command(m.program, args...)) }

// deputy runs a command that must succeed.
func (m *machine) deputy(args ...string) string {
	m.t.Helper()
	out := m.try(args...)
	if out.code != 0 {
		m.t.Fatalf("deputy %s: exit %d\n%s%s", strings.Join(args, " "), out.code, out.stdout, out.stderr)
	}
	if m.fleet != nil && args[0] == "project" {
		m.fleet.awaitOnline(0, true)
	}
	return strings.TrimSuffix(out.stdout, "\n")
}

func decode[Reply any](m *machine, args ...string) (reply Reply) {
	m.t.Helper()
	command := 1
	if args[0] == "schedule" {
		command++
	}
	out := m.try(slices.Concat(args[:command], []string{"--json"}, args[command:])...)
	if err := json.Unmarshal([]byte(out.stdout), &reply); err != nil {
		m.t.Fatalf("deputy %s: exit %d\n%s%s", strings.Join(args, " "), out.code, out.stdout, out.stderr)
	}
	return reply
}

// start dispatches a run and returns its id.
func (m *machine) start(args ...string) string {
	m.t.Helper()
	return m.deputy(append([]string{"run", "--detach"}, args...)...)
}

// run dispatches a run and expects it to end in a state.
func (m *machine) run(want facts.State, args ...string) api.Run {
	m.t.Helper()
	return m.wait(m.start(args...), want)
}

func (m *machine) wait(id string, want facts.State) api.Run {
	m.t.Helper()
	run := decode[api.Run](m, "wait", id)
	if run.State != want {
		m.t.Fatalf("the run is %s, want %s: %s\n%s", run.State, want, run.Reason, m.deputy("logs", id))
	}
	return run
}

func (m *machine) status(id string) api.Run { return decode[api.Run](m, "status", id) }

func (m *machine) evidence(id string) api.Evidence { return decode[api.Evidence](m, "evidence", id) }

func (m *machine) files(id string) (files []string) {
	for _, f := range m.evidence(id).Files {
		files = append(files, f.Status+" "+f.Path)
	}
	return files
}

// flags returns a line with the code and the path or test of each flag.
func (m *machine) flags(id string) string {
	var lines []string
	for _, f := range m.evidence(id).Flags {
		lines = append(lines, strings.TrimSpace(f.Code+" "+cmp.Or(f.Test, f.Path)))
	}
	return strings.Join(lines, "\n")
}

// passed dispatches a run, passes it, and returns its id.
func (m *machine) passed(args ...string) string {
	m.t.Helper()
	id := m.run(facts.Finished, args...).RunID
	m.deputy("review", id, "pass")
	return id
}

// followUp starts the next round and expects it to finish.
func (m *machine) followUp(id string, args ...string) api.Run {
	m.t.Helper()
	return m.wait(m.deputy(append([]string{"follow-up", "--detach", id}, args...)...), facts.Finished)
}

// refused runs a command that must fail with all of parts in its message.
func (m *machine) refused(args []string, parts ...string) {
	m.t.Helper()
	out := m.try(args...)
	if out.code == 0 {
		m.t.Fatalf("deputy %s succeeded:\n%s", strings.Join(args, " "), out.stdout)
	}
	tk.Contains(m.t, out.stderr, parts...)
}

func (m *machine) awaitRunning(id string) {
	m.t.Helper()
	tk.Eventually(m.t, "the run is running", func() bool {
		run := m.status(id)
		if run.Done {
			m.t.Fatalf("the run is %s: %s", run.State, run.Reason)
		}
		return run.State == facts.Running
	})
}

func (m *machine) awaitFile(path ...string) {
	m.t.Helper()
	tk.Eventually(m.t, filepath.Join(path...)+" exists", func() bool { return fsutil.Exists(filepath.Join(path...)) })
}

// served is the home of the daemon that its commands call.
func (m *machine) served() home.Home {
	if m.fleet != nil {
		return m.fleet.frontHome()
	}
	return home.At(m.state)
}

func (m *machine) daemon() (api.DaemonStatus, error) {
	return client.Existing(m.served()).Status(m.t.Context())
}

// killDaemon does kill -9.
func (m *machine) killDaemon() {
	m.t.Helper()
	if m.fleet != nil {
		_ = m.fleet.front.end(syscall.SIGKILL)
		m.fleet.startFront()
		return
	}
	status, err := m.daemon()
	tk.Check(m.t, err)
	tk.Check(m.t, syscall.Kill(status.PID, syscall.SIGKILL))
	tk.Eventually(m.t, "the daemon is gone", func() bool {
		_, err := m.daemon()
		return errors.Is(err, client.ErrNoDaemon)
	})
}

// processes returns the ids of the live processes whose command line has part.
func (m *machine) processes(part string) (pids []int) {
	out, err := exec.Command("ps", "-A", "-ww", "-o", "pid=,stat=,args=").Output()
	tk.Check(m.t, err)
	for line := range strings.Lines(string(out)) {
		if fields := strings.Fields(line); strings.Contains(line, part) && fields[1][0] != 'Z' {
			pid, _ := strconv.Atoi(fields[0])
			pids = append(pids, pid)
		}
	}
	return pids
}

func (m *machine) supervisorOf(id string) int {
	m.t.Helper()
	pids := m.processes("supervise " + filepath.Join(m.state, "runs", id))
	tk.Equal(m.t, "supervisors", len(pids), 1)
	return pids[0]
}

func (m *machine) killSupervisor(id string) {
	m.t.Helper()
	tk.Check(m.t, syscall.Kill(m.supervisorOf(id), syscall.SIGKILL))
}

// sleeper returns a command that sleeps for long under a name that only this machine's processes have.
func (m *machine) sleeper() string {
	tk.Write(m.t, m.home, tk.Files{"bin/sleeper": "#!/bin/sh\nwhile :; do sleep 1; done\n"})
	return filepath.Join(m.home, "bin", "sleeper")
}

func (m *machine) stopAll() {
	m.configure("", "", "")
	var list api.RunList
	if json.Unmarshal([]byte(m.try("ls", "--json", "--limit=100").stdout), &list) == nil {
		for _, run := range list.Runs {
			if !run.Done {
				m.try("cancel", run.RunID)
			}
		}
	}
	m.deputy("stop")
}

// shutDown ends what the test left, and fails it if anything survives or raced.
func (m *machine) shutDown() {
	if !m.stopped {
		m.stopAll()
	}
	tk.Eventually(m.t, "no process of the test is left", func() bool { return len(m.processes(m.home+"/")) == 0 })
	logs, _ := filepath.Glob(filepath.Join(m.state, "runs/*/*/supervisor.log"))
	for _, log := range logs {
		if tk.Lacks(m.t, tk.Read(m.t, log), "DATA RACE", "panic"); !m.supervisorsMayComplain {
			tk.Equal(m.t, log, tk.Read(m.t, log), "")
		}
	}
	log, _ := os.ReadFile(filepath.Join(m.state, "daemon.log"))
	tk.Lacks(m.t, string(log), "DATA RACE", "panic")
}
