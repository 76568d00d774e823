package e2e

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

// installAt copies deputy into a folder of the home.
func (m *machine) installAt(dir string) string {
	program := filepath.Join(m.home, dir, "deputy")
	tk.Check(m.t, os.MkdirAll(filepath.Dir(program), 0o755))
	// Through cp, because a file that this process has open for writing while it forks cannot be run.
	tk.Check(m.t, exec.Command("cp", binary, program).Run())
	return program
}

func TestTheSystemdUnit(t *testing.T) {
	m := newMachine(t)
	if runtime.GOOS != "linux" {
		t.Skip("needs systemd-analyze")
	}
	program, unit := m.installAt("我的 $tools 100%"), filepath.Join(m.home, ".config/systemd/user/deputy.service")
	m.env = append(m.env, "ANTHROPIC_API_KEY=dummy-secret", "HTTPS_PROXY=http://me:dummy-secret@127.0.0.1:9", "HTTP_PROXY=http://127.0.0.1:9", `GOFLAGS=-tags="a b" \ 5%`)
	out := m.exec(m.command(program, "service"))
	tk.Contains(t, out.stdout+out.stderr, unit, "systemctl --user enable deputy", "does not get ANTHROPIC_API_KEY, HTTPS_PROXY")
	tk.Contains(t, tk.Read(t, unit), "KillMode=process", `"PATH=`+m.home+"/bin:", `"DEPUTY_HOME=`+m.state, `"HTTP_PROXY=`)
	tk.Lacks(t, tk.Read(t, unit), "dummy-secret")

	verify := func() output {
		cmd := m.command(tk.Need(t, "systemd-analyze"), "--user", "verify", unit)
		cmd.Env = append(cmd.Env, "XDG_RUNTIME_DIR="+t.TempDir())
		return m.exec(cmd)
	}
	verified := verify()
	tk.Lacks(t, verified.stderr, "deputy.service")
	tk.Equal(t, "exit code of systemd-analyze: "+verified.stderr, verified.code, 0)
	tk.Check(t, os.Remove(program))
	tk.Contains(t, verify().stderr, "is not executable")

	m.deputy("service")
	tk.Write(t, m.home, tk.Files{".config/systemd/user/deputy.service": "[Service]\n"})
	m.refused([]string{"service"}, "not written by deputy")
}

func TestTheLaunchdPropertyList(t *testing.T) {
	m := newMachine(t)
	m.env = append(m.env, "GOFLAGS=<&>")
	m.deputy("service", "--manager=launchd")
	var plist struct {
		Keys      []string `xml:"dict>key"`
		Arguments []string `xml:"dict>array>string"`
		Values    []string `xml:"dict>dict>string"`
	}
	tk.Check(t, xml.Unmarshal([]byte(tk.Read(t, m.home, "Library/LaunchAgents/local.deputy.plist")), &plist))
	tk.Equal(t, "arguments", plist.Arguments, []string{binary, "serve"})
	tk.Contains(t, strings.Join(append(plist.Keys, plist.Values...), " "), "AbandonProcessGroup", "<&>", m.home+"/bin:")
}

func TestTheServicesPathFindsAnAgentsNode(t *testing.T) {
	m := newMachine(t)
	for _, dir := range []string{"/usr/bin", "/bin"} { // they may have a node
		m.env[2] = strings.Replace(m.env[2], ":"+dir, "", 1)
	}
	tk.Write(t, m.home, tk.Files{"nvm/lib/node_modules/agent/cli.js": "#!/usr/bin/env node\nconsole.log('ran')\n", "nvm/bin/.keep": ""})
	tk.Check(t, os.Symlink(realNode(t), m.home+"/nvm/bin/node"))
	m.link(m.home + "/nvm/lib/node_modules/agent/cli.js")
	m.configure("", "", "js: {command: cli.js}")
	tk.Contains(t, m.run(facts.Failed, "--agent=js", "anything").Reason, "node")
	m.deputy("stop")

	m.env = append(m.env, regexp.MustCompile(`"(PATH=.*)"`).FindStringSubmatch(m.deputy("service", "--manager=systemd", "--print"))[1])
	tk.Equal(t, "claim", m.run(facts.Finished, "--agent=js", "anything").Claim, "ran")
}

// launchd signals the daemon's process group, and systemd under KillMode=process no more than that.
func TestRunsOutliveARestartAndAnUpgrade(t *testing.T) {
	m := newMachine(t)
	m.configure("max_parallel: 1", "", "")
	program := m.installAt("installed")
	serve := m.command(program, "serve")
	serve.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	tk.Check(t, serve.Start())
	tk.Eventually(t, "it serves", func() bool { _, err := m.daemon(); return err == nil })
	first := m.start(awaitGate, "--check=true")
	second := m.start("touch ~/marks/begun; until [ -e ~/last ]; do sleep 0.02; done; touch x", "--check=true")
	m.awaitRunning(first)

	if runtime.GOOS == "linux" { // elsewhere the daemon starts whatever is at its path
		tk.Check(t, fsutil.Write(program, []byte("no longer a program")))
	}
	m.openGate()
	m.awaitFile(m.marks, "begun")
	tk.Check(t, syscall.Kill(-serve.Process.Pid, syscall.SIGKILL))
	tk.Fails(t, serve.Wait(), "killed")
	tk.Write(t, m.home, tk.Files{"last": ""})
	tk.Equal(t, "checks", m.wait(second, facts.Finished).CheckStatus, facts.CheckPassed)
}
