package e2e

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"github.com/rivo/uniseg"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

const columns = 50

var colour = regexp.MustCompile("\x1b\\[[0-9]+m")

// screen is a command on a pseudo-terminal.
type screen struct {
	t      *testing.T
	cmd    *exec.Cmd
	keys   *os.File
	closed chan struct{}

	mu    sync.Mutex
	shown strings.Builder
}

func (m *machine) onTerminal(args ...string) *screen {
	s := &screen{t: m.t, cmd: m.command(binary, args...), closed: make(chan struct{})}
	var err error
	s.keys, err = pty.StartWithSize(s.cmd, &pty.Winsize{Rows: 24, Cols: columns})
	tk.Check(m.t, err)
	m.t.Cleanup(func() {
		_ = s.cmd.Process.Kill() // if the test failed before it ended
		s.keys.Close()
	})
	go func() {
		_, _ = io.Copy(s, s.keys) // ends with EIO when the command does
		close(s.closed)
	}()
	return s
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.Write(p)
}

func (s *screen) text() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shown.String()
}

// answer waits until the screen shows something, and then types.
func (s *screen) answer(shown, keys string) {
	s.t.Helper()
	tk.Eventually(s.t, "the terminal shows "+shown, func() bool { return strings.Contains(s.text(), shown) })
	_, err := s.keys.WriteString(keys)
	tk.Check(s.t, err)
}

func (s *screen) end(code int) string {
	s.t.Helper()
	_ = s.cmd.Wait()
	<-s.closed
	tk.Equal(s.t, "exit code after "+s.text(), s.cmd.ProcessState.ExitCode(), code)
	return s.text()
}

func TestLiveProgressAndCtrlC(t *testing.T) {
	m := newMachine(t)
	s := m.onTerminal("run", "echo 正在"+strings.Repeat("思考", 40)+"; "+awaitGate+"; echo x >>a.txt", "--check", "true")
	s.answer("output: 正在思考", "\x03")
	shown := s.end(130)
	id := decode[api.RunList](m, "ls").Runs[0].RunID
	tk.Contains(t, shown, "running", "Detached", "deputy wait "+id[:8])
	redraws := strings.Split(colour.ReplaceAllString(shown, ""), "\r\x1b[K")
	for _, line := range redraws[1 : len(redraws)-1] {
		if line = strings.TrimSuffix(line, "^C"); uniseg.StringWidth(line) >= columns {
			t.Fatalf("the live line wraps: %q", line)
		}
	}
	tk.Equal(t, "state", m.status(id).State, facts.Running)

	m.openGate()
	tk.Contains(t, m.onTerminal("wait", id).end(0), "\x1b[32mfinished", "\x1b[32mpassed", "modified a.txt", "deputy apply")
	m.env = append(m.env, "NO_COLOR=1")
	tk.Lacks(t, m.onTerminal("wait", id).end(0), "\x1b")
}

func TestRunOffersToRegisterAFolder(t *testing.T) {
	m := newMachine(t)
	root := m.home + "/新项目"
	tk.Repo(t, root, tk.Files{"sub/a.txt": "a\n"})
	m.project = root + "/sub"

	s := m.onTerminal("run", "true")
	s.answer("Register it", "n\n")
	s.end(2)
	tk.Lacks(t, m.deputy("project", "list"), "新项目")

	s = m.onTerminal("run", "true")
	s.answer(root+" is not a registered project", "\n")
	tk.Contains(t, s.end(0), "finished")
	tk.Contains(t, m.deputy("project", "list"), root)
}

func TestCtrlCWhileTypingABriefStartsNothing(t *testing.T) {
	m := newMachine(t)
	s := m.onTerminal("run", "-f", "-")
	s.answer("Ctrl-D", "half a goal\n\x03")
	s.end(130)
	tk.Equal(t, "runs", decode[api.RunList](m, "ls").Runs, nil)
}

func TestAnAgentsTextCannotDriveTheTerminal(t *testing.T) {
	m := newMachine(t)
	m.env = append(m.env, "NO_COLOR=1")
	id := m.run(facts.Finished, "--title", "a\x1b[2Jb", `e=$(printf '\033]0;title\007\033[2J\302\233\342\200\256'); echo "before${e}after" | tee "name$e"`,
		"--check", `printf '\033[2Jbad'; false`).RunID
	for _, command := range []string{"status ID", "status --json ID", "ls", "logs ID", "logs -s stdout ID", "diff ID", "evidence ID", "evidence -p claim ID"} {
		tk.Lacks(t, m.onTerminal(strings.Fields(strings.Replace(command, "ID", id, 1))...).end(0), "\x1b", "\a", "\u009b", "\u202e")
	}
	tk.Contains(t, m.onTerminal("diff", id).end(0), "+before^[]0;title^G^[[2J<U+009B><U+202E>after")
}

func TestApplyOnATerminalAsksAndRecordsTheReview(t *testing.T) {
	m := newMachine(t)
	id := m.run(facts.Finished, "echo b >>a.txt", "--check=true").RunID
	s := m.onTerminal("apply", id)
	s.answer("[y/N", "\n")
	tk.Contains(t, s.end(1), "modified a.txt", "Nothing was applied")
	tk.Equal(t, "review", m.status(id).Review, facts.ReviewPending)

	s = m.onTerminal("apply", id)
	s.answer("[y/N", "d\n")
	s.answer("+b", "是\n")
	s.end(0)
	run := m.status(id)
	tk.Equal(t, "review", []string{string(run.Review), run.Verdict.By, tk.Read(t, m.project, "a.txt")}, []string{"passed", "owner", "a\nb\n"})

	undo := func(answer string, code int) string {
		s := m.onTerminal("apply", "--undo", id)
		s.answer("revert   a.txt", answer)
		s.end(code)
		return tk.Read(t, m.project, "a.txt")
	}
	tk.Equal(t, "the file after no", undo("n\n", 1), "a\nb\n")
	tk.Equal(t, "the file after yes", undo("y\n", 0), "a\n")
}

func TestApplyOnATerminalNeedsAReasonToWaive(t *testing.T) {
	m := newMachine(t)
	id := m.run(facts.Finished, "echo b >>a.txt", "--check=exit 1").RunID
	s := m.onTerminal("apply", id)
	s.answer("[y/N", "y\n")
	s.answer("Say why", "\n")
	s.end(1)
	tk.Equal(t, "the file", tk.Read(t, m.project, "a.txt"), "a\n")

	s = m.onTerminal("apply", id)
	s.answer("[y/N", "y\n")
	s.answer("Say why", "这个检查本来就坏了\n")
	s.end(0)
	verdict := m.status(id).Verdict
	tk.Equal(t, "the waiver", append(verdict.Waived, verdict.Notes), []string{"exit 1", "这个检查本来就坏了"})
}
