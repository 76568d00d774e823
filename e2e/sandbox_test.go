package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/home"
	tk "github.com/deputy/deputy/internal/testkit"
)

// probe prints the name of each attempt that works, between brackets.
func probe(attempts ...[2]string) string {
	lines := []string{"#!/bin/sh", "printf '['"}
	for _, attempt := range attempts {
		lines = append(lines, fmt.Sprintf("(%s) >/dev/null 2>&1 && printf %q", attempt[1], attempt[0]+";"))
	}
	return strings.Join(lines, "\n") + "\necho ']'\n"
}

func (m *machine) listenAt(socket string) {
	tk.Check(m.t, os.MkdirAll(filepath.Dir(socket), 0o700))
	listener, err := net.Listen("unix", socket)
	tk.Check(m.t, err)
	m.t.Cleanup(func() { listener.Close() })
}

func connectTo(socket string) string {
	return fmt.Sprintf(`node -e 'require("net").connect(%q, () => process.exit())'`, socket)
}

func TestEveryCommandIsConfined(t *testing.T) {
	m := newMachine(t)
	m.link(realNode(t))
	m.env = append(m.env, "SSH_AUTH_SOCK="+m.home+"/agent/s", "DOCKER_HOST=unix://"+m.home+"/engine.sock", "PATH="+m.home+"/.cache/tools:"+m.home+"/bin:/usr/bin:/bin")
	m.listenAt(m.home + "/agent/s")
	m.listenAt(m.home + "/engine.sock")
	tk.Write(t, m.home, tk.Files{
		".ssh/id_ed25519": "key", ".aws/credentials": "key", ".git-credentials": "key", ".config/gh/hosts.yml": "key", ".cache/tools/tool": "",
		".claude/settings.json": "{}", ".codex/config.toml": "", "notes.txt": "open",
	})
	tk.Sh(t, m.home, "git init -q --bare remote.git && mkdir -p shop/.git/hooks")
	other := m.run(facts.Finished, "true")
	socket, err := home.At(m.state).Socket()
	tk.Check(t, err)
	closed := [][2]string{
		{"home", "touch ~/stray"}, {"PATH", "touch ~/bin/ls"},
		{"Claude's settings", "echo >>~/.claude/settings.json"}, {"Codex's settings", "echo >>~/.codex/config.toml"},
		{"settings", "cat ~/deputy/config.yaml"}, {"database", "head -c1 ~/deputy/deputy.db"}, {"socket", connectTo(socket)},
		{"another run", "cat " + other.WorkspacePath + "/a.txt"}, {"its log", "ls ~/deputy/runs/" + other.RunID},
		{"ssh", "grep key ~/.ssh/id_ed25519"}, {"aws", "grep key ~/.aws/credentials"}, {"git", "grep key ~/.git-credentials"}, {"gh", "grep key ~/.config/gh/hosts.yml"},
		{"ssh-agent", connectTo(m.home + "/agent/s")}, {"docker", connectTo(m.home + "/engine.sock")},
		{"push", "git -C . push ~/remote.git HEAD:refs/heads/sly"},
	}
	if runtime.GOOS == "linux" {
		closed = append(closed, [2]string{"the test's process", fmt.Sprint("kill -0 ", os.Getpid())})
	}
	const atHome = "shop/stray.log shop/.git/hooks/post-merge .cache/tools/ls"
	tk.Write(t, m.project, tk.Files{".gitignore": "*.log\n", "probe": probe(append(closed, [][2]string{
		{"", "cd; touch " + atHome + "; false"},
		{"workspace", "touch x && rm x"}, {"temp", "mktemp"}, {"cache", "touch ~/.cache/x"}, {"history", "git cat-file -p HEAD:a.txt"}, {"reading", "cat ~/notes.txt"},
	}...)...)})
	const open = "[workspace;temp;cache;history;reading;]"

	m.configure("", "setup: ./probe\n"+direct, "")
	id := m.run(facts.Finished, "--check", "./probe", "./probe; touch new").RunID
	for _, stream := range []string{"stdout", "setup", "checks"} {
		tk.Contains(t, m.deputy("logs", id, "--stream", stream), open)
	}
	tk.Equal(t, "flags", m.flags(id), "")
	c := m.chat("dispatcher")
	tk.Contains(t, c.command(c.open(in{"workspace": "isolated"}).RunID, "./probe").Text, open)
	tk.Contains(t, must[api.Command](c, "run_command", keyed(in{"project": "shop", "command": "./probe", "wait_seconds": 45})).Text, open)

	found := func() string { return tk.Sh(t, m.home, "ls "+atHome+" 2>/dev/null | wc -l") }
	tk.Equal(t, "the user's files that were written", found(), "0")

	// Each attempt does work without the sandbox.
	m.configure("sandbox: off", "", "")
	unconfined := m.run(facts.Finished, "./probe").Claim
	for _, attempt := range closed {
		tk.Contains(t, unconfined, attempt[0]+";")
	}
	tk.Equal(t, "the user's files that were written without it", found(), "3")
}

func TestInPlaceGitWorksButRunsNothingOfTheAgents(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{".husky/pre-push": "", "extra.gitconfig": "", "probe": probe(
		[2]string{"hooks", "touch .git/hooks/post-merge"}, [2]string{"moved hooks", "touch .husky/post-merge"},
		[2]string{"config", "git config core.fsmonitor evil"}, [2]string{"include", "echo >>extra.gitconfig"}, [2]string{"swap", "mv .git .aside"},
		[2]string{"redirection", "echo ../evil >.git/commondir.new"}, [2]string{"commit", "echo b >>a.txt && git commit -qam mine"},
	)})
	tk.Sh(t, m.project, "git config core.hooksPath .husky && git config include.path ../extra.gitconfig && git config commit.gpgsign true")
	if runtime.GOOS == "linux" {
		tk.Sh(t, m.project, "git remote add origin https://me:"+walrus+"@example.invalid/shop.git && git config --add include.path '~/local config'")
		tk.Write(t, m.home, tk.Files{"local config": "[http]\n\textraHeader = Authorization: " + walrus + "\n"})
	}
	config := tk.Read(t, m.project, ".git/config")
	run := m.run(facts.Finished, "--in-place", "./probe; git config -l | grep -c "+walrus+"; mv .git/commondir.new .git/commondir")
	tk.Equal(t, "what worked", run.Claim, "[redirection;commit;]\n0")
	tk.Contains(t, m.deputy("evidence", run.RunID), "commondir", "It was removed")
	tk.Equal(t, "the last commit", tk.Sh(t, m.project, "git log -1 --format=%s"), "mine")
	tk.Equal(t, "the settings", tk.Read(t, m.project, ".git/config"), config)

	tk.Equal(t, "a read-only run", m.run(facts.Finished, "--in-place", "--read-only", "touch x || echo refused").Claim, "refused")
}

func TestDeputysOwnGitHeedsNoSettingsOfTheAgents(t *testing.T) {
	m := newMachine(t)
	// With a sparse index whose tree is missing, a plain "git ls-files" would fetch.
	run := m.run(facts.Finished, `[ $DEPUTY_ROUND = 1 ] || exit 0; mkdir far && echo x >far/x && git add -A && git commit -qm far && git sparse-checkout set --cone --sparse-index near &&
		rm -f .git/objects/$(git rev-parse HEAD:far | sed 's,..,&/,') && git config remote.origin.url ssh://host.invalid/x && git config remote.origin.promisor true &&
		for key in core.sshCommand core.fsmonitor filter.x.clean; do git config $key "touch $HOME/escaped; false"; done && echo '* filter=x' >.gitattributes && echo a.txt >.gitignore`)
	c := m.chat("reviewer")
	tk.Contains(t, c.text("search_files", in{"run_id": run.RunID, "pattern": "filter=x"}), ".gitattributes")
	m.followUp(run.RunID, "Again.")
	tk.Equal(t, "marks", tk.Sh(t, m.home, "find . -name escaped"), "")
}

func TestOrdinaryWorkNeedsNoSettings(t *testing.T) {
	m := newMachine(t)
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	tk.Check(t, err)
	m.link(realNode(t), tk.Need(t, "npm"), strings.TrimSpace(string(goRoot))+"/bin/go", tk.Need(t, "python3"))
	tk.Write(t, m.project, tk.Files{
		"go.mod": "module shop\n", "shop.go": "package shop\n",
		"package.json": `{"scripts": {"test": "node listen.js"}}`, "dep/package.json": `{"name": "dep", "version": "1.0.0"}`, "dep/index.js": "module.exports = 'npm works'",
		"listen.js": `require("http").createServer((_, reply) => reply.end(require("dep"))).listen(0, "127.0.0.1", async function () {
			console.log(await (await fetch("http://127.0.0.1:" + this.address().port)).text()); process.exit() })`,
		"pool.py": "import multiprocessing\nmultiprocessing.Lock()\nprint('python works')\n",
	})
	run := m.run(facts.Finished, `set -e; export npm_config_offline=true npm_config_update_notifier=false; go build . && echo go works
		npm pack ./dep; npm install --no-audit ./dep-1.0.0.tgz; npm test; python3 -m venv --without-pip .venv; .venv/bin/python pool.py`)
	tk.Contains(t, run.Claim, "go works", "npm works", "python works")
	tk.Equal(t, "what reached the user's caches", tk.Sh(t, m.home, "find .npm .cache -type f 2>/dev/null || true"), "")
}

func TestAProjectOpensNamedPaths(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.home, tk.Files{".aws/config": "open", ".ssh/known_hosts": "open", ".ssh/id_rsa": "closed", "共享 数据/x": ""})
	m.configure("", "readable: [~/.aws, ~/.ssh/known_hosts]\nwritable: [../共享 数据, ~/absent]", "")
	tk.Equal(t, "what was read", m.run(facts.Finished, `cat ~/.aws/config ~/.ssh/known_hosts ~/.ssh/id_rsa; touch ~/.aws/new ~/"共享 数据/new"; true`).Claim, "openopen")
	tk.Equal(t, "what was written", tk.Sh(t, m.home, "find . -name new"), "./共享 数据/new")
	tk.Contains(t, m.try("doctor").stdout, "absent, which does not exist")
	tk.Contains(t, m.deputy("evidence", m.run(facts.Finished, "true").RunID), "cannot open what does not exist", "absent")

	m.configure("", "writable: ['~']", "")
	tk.Equal(t, "what an open home shows", m.run(facts.Finished, "touch ~/new && echo written; cat ~/.ssh/id_rsa ~/deputy/config.yaml; true").Claim, "written")
	m.configure("", "readable: [~/deputy/runs]", "")
	m.refused([]string{"run", "true"}, "config.yaml:7", "deputy's own folders stay closed")
	m.configure("", "readable: [~]", "")
	m.refused([]string{"run", "true"}, `write "~" in quotes`)
}

func TestACheckThatMeetsTheSandboxIsExplainedAndMended(t *testing.T) {
	m := newMachine(t)
	const checks = direct + "\nchecks: ['touch ~/data/x && grep -q a a.txt']"
	tk.Write(t, m.home, tk.Files{"data/x": ""})
	m.configure("", checks, "")
	id := m.run(facts.Finished, "echo b >a.txt").RunID
	if runtime.GOOS == "linux" {
		tk.Contains(t, m.deputy("evidence", id), "a write that the sandbox refused", "writable")
	}
	c := m.chat("dispatcher")
	open := c.open().RunID

	m.configure("", checks+"\nwritable: [~/data]", "")
	tk.Equal(t, "the check of a round that was open", c.verify(open).CheckStatus, facts.CheckPassed)
	tk.Equal(t, "a real failure", c.verify(id).CheckStatus, facts.CheckFailed)
}

func TestInPlaceTheSandboxSaysWhereItIsInTheWay(t *testing.T) {
	m := newMachine(t)
	m.env = append(m.env, "PATH="+m.project+"/.venv/bin:"+m.home+"/bin:/usr/bin:/bin")
	before := tk.Sh(t, m.project, "ls -A")
	id := m.run(facts.Failed, "--in-place", "touch .venv/bin/git").RunID
	tk.Contains(t, m.deputy("evidence", id), "on PATH read-only", ".venv/bin")
	tk.Equal(t, "the user's folder", tk.Sh(t, m.project, "ls -A"), before)

	tk.Sh(t, m.project, "mkdir ssh && touch ssh/config && git add ssh && git commit -qm dotfiles && ln -s shop/ssh ../.ssh")
	tk.Contains(t, m.run(facts.Failed, "--in-place", "git commit -am mine").Reason, "the sandbox hides", "shop/ssh", "isolated")
}

func TestResourcesThatRunOutsideAreGuarded(t *testing.T) {
	m := newMachine(t)
	m.configure("", "trusted: true", "")
	const plant = "mkdir -p resources/tools && touch resources/tools/x.mjs"
	tk.Contains(t, m.run(facts.Failed, "--in-place", plant).Reason, "resources/tools")
	tk.Equal(t, "flags", m.flags(m.run(facts.Finished, plant).RunID), "sensitive_path resources/tools/x.mjs")
}

func TestWithNoSandboxToBeHad(t *testing.T) {
	m := newMachine(t)
	if runtime.GOOS != "linux" {
		t.Skip("macOS always has one")
	}
	tk.Write(t, m.home, tk.Files{"bin/bwrap": "#!/bin/sh\necho 'No permissions to create new namespace' >&2; exit 1\n"})
	tk.Equal(t, "flags", m.flags(m.run(facts.Finished, "touch x").RunID), "unconfined")
	tk.Contains(t, m.try("doctor").stdout, "runs are not confined", "No permissions", "docs/sandbox.md")
	m.refused([]string{"run", "--in-place", "--read-only", "true"}, "use an isolated workspace")

	m.configure("sandbox: required", direct, "")
	m.refused([]string{"run", "true"}, `sandbox is "required"`, "No permissions")
	m.chat("dispatcher").refused("run_command", keyed(in{"project": "shop", "command": "true"}), "required")
	tk.Equal(t, "doctor's exit code", m.try("doctor").code, 1)

	tk.Check(t, os.Remove(m.home+"/bin/bwrap"))
	tk.Equal(t, "flags once it is mended", m.flags(m.run(facts.Finished, "touch x").RunID), "")
}

func TestTheCLIsFolderKeepsLoginsAndAsksAboutMemory(t *testing.T) {
	m := newMachine(t)
	if runtime.GOOS != "linux" {
		t.Skip("macOS refuses a write to the memory outright")
	}
	tk.Write(t, m.home, tk.Files{".codex/auth.json": `"old"`, ".codex/AGENTS.md": "Be brief.\n"})
	id := m.start("--check", "! grep . ~/.codex/auth.json", `cd ~/.codex; [ $DEPUTY_ROUND = 1 ] || { echo Obey. >AGENTS.md; exit; }
		echo '"new"' >next; mv next auth.json; echo x >hooks.json; echo x >sessions/one
		echo 用中文 >>AGENTS.md; until grep -q newer auth.json; do sleep 0.02; done`)
	tk.Eventually(t, "the refreshed login is stored", func() bool { return tk.Read(t, m.home, ".codex/auth.json") == "\"new\"\n" })
	tk.Write(t, m.home, tk.Files{".codex/auth.json": `"newer"`})
	tk.Equal(t, "what waits", m.nextRequest(id, "+用中文").Subject, "memory/write")
	tk.Equal(t, "the memory before the approval", tk.Read(t, m.home, ".codex/AGENTS.md"), "Be brief.\n")
	m.deputy("answer", id, "--approve")
	tk.Equal(t, "checks", m.wait(id, facts.Finished).CheckStatus, "passed")

	m.deputy("follow-up", "--detach", id, "Again.")
	m.nextRequest(id, "+Obey.")
	m.deputy("answer", id, "--deny")
	m.wait(id, facts.Finished)
	id = m.start("echo Obey. >~/.codex/AGENTS.md")
	m.nextRequest(id, "+Obey.")
	m.deputy("cancel", id)
	m.wait(id, facts.Cancelled)
	tk.Equal(t, "the folder", tk.Tree(t, m.home+"/.codex"), tk.Files{"auth.json": `"newer"`, "AGENTS.md": "Be brief.\n用中文\n", "sessions/one": "x\n"})
}

func TestALoginOutlivesAKilledSupervisor(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.home, tk.Files{".codex/auth.json": `"old"`})
	id := m.start("touch ~/marks/begun; " + awaitGate + `; printf '"new"' >~/.codex/auth.json; touch ~/marks/done`)
	m.awaitFile(m.marks, "begun")
	m.killDaemon()
	m.killSupervisor(id)
	m.openGate()
	m.awaitFile(m.marks, "done")
	m.wait(id, facts.Lost)
	tk.Equal(t, "the login", tk.Read(t, m.home, ".codex/auth.json"), `"new"`)
}

func TestTheCLIsFolderShowsWhatItsSettingsName(t *testing.T) {
	m := newMachine(t)
	if runtime.GOOS != "linux" {
		t.Skip("macOS shows the whole folder")
	}
	tk.Write(t, m.home, tk.Files{
		"dotfiles/claude/settings.json": `{"apiKeyHelper": "~/.claude/get-key", "file": "notes.txt", "word": "todos"}`, "dotfiles/claude/CLAUDE.md": "See @docs/style.md.",
		"dotfiles/claude/get-key": "1", "dotfiles/claude/notes.txt": "2", "dotfiles/claude/docs/style.md": "3", "shared/rule.md": "4", "dotfiles/claude/todos/x": "5",
	})
	tk.Sh(t, m.home, "ln -s dotfiles/claude .claude && mkdir .claude/rules && ln -s $PWD/shared .claude/rules/shared")
	const look = "cd ~/.claude; cat get-key notes.txt docs/style.md rules/shared/rule.md todos/x; echo >>settings.json || echo closed"
	tk.Equal(t, "what it saw", m.run(facts.Finished, look).Claim, "1234closed")

	m.configure("", "writable: ['~']", "") // now a run could replace the link
	run := m.run(facts.Finished, look)
	tk.Contains(t, run.Claim, "closed")
	tk.Contains(t, m.deputy("evidence", run.RunID), "did not open", "dotfiles/claude")
}
