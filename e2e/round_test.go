package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestInADirtyRepositoryTheDiffIsOnlyTheAgents(t *testing.T) {
	m := newMachine(t)
	tk.Sh(t, m.project, `seq 20 >both.txt; echo old >gone.txt; echo x >run.sh; git add .; git commit -qm more; git branch side
		echo stashed >>a.txt; git stash -q; echo staged >>a.txt; git add a.txt; echo unstaged >>a.txt; echo mine >untracked.txt; echo 21 >>both.txt`)
	before := tk.Tree(t, m.project)

	run := m.run(facts.Finished, `sed 1s/1/one/ both.txt >t; mv t both.txt; git rm -q gone.txt; git checkout -qb work; git commit -qam work
		printf '\000\001' >new.bin; printf '\304\343\n' >gbk.txt; chmod +x run.sh`)
	tk.Equal(t, "the user's files, index, stash and branches", tk.Tree(t, m.project), before)
	tk.Equal(t, "files", m.files(run.RunID), []string{"modified both.txt", "added gbk.txt", "deleted gone.txt", "added new.bin", "modified run.sh"})
	tk.Lacks(t, m.deputy("diff", run.RunID), "+21", "staged", "mine")
	tk.Equal(t, "settled", run.Settled, false)

	tk.Equal(t, "git apply", m.exec(m.command("sh", "-c", "deputy diff "+run.RunID[:8]+" | git apply")).code, 0)
	tk.Equal(t, "the user's files after git apply", tk.Tree(t, m.project, ".git"), tk.Tree(t, run.WorkspacePath, ".git"))
}

func TestTheQueue(t *testing.T) {
	m := newRacingMachine(t)
	m.configure("max_parallel: 1", "", "")
	first := m.start(awaitGate)
	var ids []string
	for i := range 5 {
		ids = append(ids, m.start(fmt.Sprintf("echo %d >>~/marks/order", i)))
	}
	tk.Equal(t, "why it waits", m.status(ids[2]).Activity, "waiting for a free slot, behind 2 queued runs")
	tk.Equal(t, "a cancelled run", decode[api.Run](m, "cancel", ids[1]).State, facts.Cancelled)

	m.configure("max_parallel: 2", "", "") // one more slot, so the others still go one by one
	m.wait(ids[4], facts.Finished)
	tk.Equal(t, "order", tk.Read(t, m.marks, "order"), "0\n2\n3\n4\n")
	tk.Equal(t, "the first run", m.status(first).State, facts.Running)
}

func TestInPlaceRunsTakeTurns(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{"mine.txt": "mine\n", "sub/s.txt": "s\n"})
	m.deputy("project", "add", "sub")
	first := m.start("--in-place", awaitGate+"; echo 1 >first.txt")
	second := m.start("--in-place", "--project=sub", "cat ../first.txt >second.txt")
	m.run(facts.Finished, "true") // an isolated run passes them
	tk.Contains(t, m.status(second).Activity, "waiting for run "+first[:8])

	m.openGate()
	tk.Equal(t, "settled", m.wait(second, facts.Finished).Settled, true)
	tk.Equal(t, "files", [][]string{m.files(first), m.files(second)}, [][]string{{"added first.txt"}, {"added sub/second.txt"}})
	tk.Equal(t, "git status", tk.Sh(t, m.project, "git status --porcelain"), "?? first.txt\n?? mine.txt\n?? sub/")
}

func TestSettingsAreFixedAtDispatch(t *testing.T) {
	m := newMachine(t)
	m.configure("max_parallel: 1", "checks: [echo old]", "")
	m.start(awaitGate)
	earlier := m.start("true")
	m.configure("max_parallel: 1", "checks: [echo new]", "")
	later := m.start("true")
	m.openGate()
	m.wait(later, facts.Finished)
	tk.Equal(t, "checks", []string{m.evidence(earlier).Checks[0].Command, m.evidence(later).Checks[0].Command}, []string{"echo old", "echo new"})
}

func TestTheDeadline(t *testing.T) {
	m := newMachine(t)
	sleeper := m.sleeper()
	run := m.run(facts.TimedOut, "--timeout=4s", "echo partial >>a.txt; "+sleeper, "--check", "true")
	tk.Contains(t, run.Reason, "time limit of 4s")
	tk.Equal(t, "signal", run.Signal, "SIGTERM")
	tk.Equal(t, "files", m.files(run.RunID), []string{"modified a.txt"})
	tk.Equal(t, "survivors", m.processes(sleeper), nil)
}

func TestNothingOutlivesARound(t *testing.T) {
	m := newMachine(t)
	sleeper := m.sleeper()
	// Job control gives it a process group of its own; it is an orphan, and holds the agent's output open.
	orphan := "bash -c 'set -m; " + sleeper + " &'"
	m.run(facts.Finished, orphan, "--check", orphan)
	tk.Equal(t, "survivors", m.processes(sleeper), nil)
}

func TestCancelKillsWhatIgnoresTERM(t *testing.T) {
	m := newMachine(t)
	sleeper := m.sleeper()
	id := m.start("trap '' TERM; env -i PATH=$PATH " + sleeper + " & touch ~/marks/begun; wait")
	m.awaitFile(m.marks, "begun")
	m.deputy("cancel", id)
	run := m.wait(id, facts.Cancelled)
	tk.Equal(t, "signal", run.Signal, "SIGKILL")
	tk.Equal(t, "survivors", m.processes(sleeper), nil)
	tk.Equal(t, "the run after a second cancel", decode[api.Run](m, "cancel", id, "--reason=again"), run)
}

func TestChecks(t *testing.T) {
	m := newMachine(t)
	sleeper := m.sleeper()
	m.configure("", "checks: [echo from the owner]\ncheck_timeout: 3s\nbaseline: false", "")
	tk.Write(t, m.project, tk.Files{".deputy.yaml": "checks:\n  - echo from the repository\n"})
	run := m.run(facts.Finished, "echo 'checks: []' >.deputy.yaml; echo All tests pass.",
		"--check=echo from the owner", "--check=echo why >/dev/stderr; touch output; exit 2", "--check="+sleeper, "--check=no-such-program")
	tk.Equal(t, "overall", run.CheckStatus, facts.CheckFailed)
	tk.Equal(t, "exit code of wait", m.try("wait", run.RunID).code, 1)
	tk.Equal(t, "files", m.files(run.RunID), []string{"modified .deputy.yaml"})

	var got []string
	checks := m.evidence(run.RunID).Checks
	for _, c := range checks {
		got = append(got, fmt.Sprint(c.Status, ", ", c.Describe(), ", same tree: ", c.Tree == run.Changes.Tree))
		tk.Contains(t, decode[api.Log](m, "logs", run.RunID, "--stream=checks", "--cursor", c.LogCursor).Text[:len(c.Command)+2], "$ "+c.Command)
	}
	tk.Equal(t, "checks", got, []string{
		"passed, exit 0, same tree: true", "passed, exit 0, same tree: true", "failed, exit 2, same tree: true",
		"failed, SIGTERM, same tree: true", "error, exit 127, same tree: true",
	})
	tk.Equal(t, "output", checks[2].Output, "why")
	tk.Equal(t, "format", checks[2].Format, facts.UnknownFormat)
	tk.Contains(t, m.flags(run.RunID), "checks_changed_files output", "check_config_changed .deputy.yaml")
	tk.Contains(t, checks[3].Reason, "time limit of 3s")
	tk.Equal(t, "it has a duration", checks[3].DurationMS >= 2900, true)
}

func TestCancelDuringACheckKeepsTheAgentsFacts(t *testing.T) {
	m := newMachine(t)
	id := m.start("echo x >>a.txt", "--check", "touch ~/marks/begun; "+forever, "--check", "touch ~/marks/second")
	m.awaitFile(m.marks, "begun")
	run := decode[api.Run](m, "cancel", id)
	tk.Equal(t, "outcome", []string{string(run.State), run.Describe(), string(run.CheckStatus)}, []string{"cancelled", "exit 0", "error"})
	tk.Equal(t, "files", m.files(id), []string{"modified a.txt"})
	tk.Equal(t, "the second check ran", fsutil.Exists(filepath.Join(m.marks, "second")), false)
}

func TestEnvironments(t *testing.T) {
	m := newMachine(t)
	m.env = append(m.env, "AWS_SECRET_ACCESS_KEY=unrelated", "SSH_AUTH_SOCK=unrelated", "GOOGLE_API_KEY=unrelated", "OPENAI_API_KEY=unrelated", "GIT_DIR=unrelated",
		"SOURCE=value-one", "GOPROXY=value-two", "https_proxy=http://value-three@127.0.0.1:9")
	m.configure("", "env: {DATABASE: value-four}", `keyed: {command: [sh-agent], env: {KEY: "${SOURCE}", LITERAL: value-five$}}`)
	run := m.run(facts.Finished, "--agent=keyed", "env >~/marks/agent.env", "--check", "env >~/marks/check.env")

	agent, check := tk.Read(t, m.marks, "agent.env"), tk.Read(t, m.marks, "check.env")
	for _, env := range []string{agent, check} {
		tk.Contains(t, env, "GOPROXY=value-two", "value-three", "DATABASE=value-four", "DEPUTY_RUN_ID="+run.RunID, "DEPUTY_ROUND=1")
		tk.Lacks(t, env, "unrelated", "SOURCE=")
	}
	tk.Contains(t, agent, "KEY=value-one", "LITERAL=value-five$")
	tk.Lacks(t, check, "value-one", "value-five")
	tk.Equal(t, "files that hold a value", tk.Sh(t, m.state, "grep -rlD skip value- . || true"), "./config.yaml")
}

func TestAReadOnlyCommandAgent(t *testing.T) {
	m := newMachine(t)
	tk.Equal(t, "answer", m.run(facts.Finished, "--read-only", `echo "$DEPUTY_READ_ONLY: $(cat a.txt)"`).Claim, "1: a")
	m.run(facts.Finished, "--read-only", "--in-place", "! touch a.txt .git/HEAD")

	m.configure("sandbox: off", "", "")
	tk.Contains(t, m.run(facts.Failed, "--read-only", "echo x >>a.txt").Reason, "read-only, but files changed")
	m.refused([]string{"run", "--read-only", "--in-place", "true"}, "without a sandbox", "isolated")
	tk.Equal(t, "the user's file", tk.Read(t, m.project, "a.txt"), "a\n")
}

func TestAnAgentThatDeletesItsWorkspace(t *testing.T) {
	m := newMachine(t)
	m.configure("sandbox: off", "", "")
	run := m.run(facts.Failed, `cd ..; rm -rf shop`)
	tk.Contains(t, run.Reason, "cannot record the changes")
	tk.Equal(t, "changes", run.Changes, nil)
	tk.Equal(t, "settled, and incomplete", []bool{run.Settled, run.DiffIncomplete}, []bool{false, true})
	diff := m.try("diff", run.RunID)
	tk.Contains(t, diff.stderr, "could not be recorded")
	tk.Equal(t, "exit code of diff", diff.code, 1)
}

func TestAChangeThatTheDiffCannotHoldIsNotNoChange(t *testing.T) {
	m := newMachine(t)
	m.configure("max_file_size: 1KB", "", "")
	run := m.run(facts.Finished, "seq 1000 >big.txt")
	tk.Equal(t, "settled, and incomplete", []bool{run.Settled, run.DiffIncomplete}, []bool{false, true})
	tk.Contains(t, m.try("diff", run.RunID).stderr, "The diff is incomplete")
	tk.Contains(t, m.deputy("status", run.RunID), "snapshot_incomplete  big.txt changed, and the diff leaves it out (too_large)")
}

func TestTheDiffOfAFolder(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{"src/moves.txt": "one\ntwo\n", "src/stays.txt": "s\n"})
	id := m.run(facts.Finished, "mv src/moves.txt first.txt; echo x | tee -a src/stays.txt middle.txt").RunID
	tk.Equal(t, "the parts", m.deputy("diff", id, "--path=src"), m.deputy("diff", id, "--path=first.txt")+"\n"+m.deputy("diff", id, "--path=src/stays.txt"))

	m.project += "/src"
	tk.Contains(t, m.try("diff", id).stderr, "git apply would skip first.txt", "git -C ")
}

func TestApplyFromAFolderOfARepository(t *testing.T) {
	m := newMachine(t)
	top := m.project
	tk.Write(t, top, tk.Files{".gitignore": "my scratch/\n", "app/a.txt": "a\n", "my scratch/a.txt": "a\n"})
	for project, edited := range map[string]string{".": "a.txt", "app": "../b.txt", "my scratch": "a.txt"} {
		m.project = filepath.Join(top, project)
		m.deputy("project", "add", ".")
		m.deputy("apply", m.passed("echo edited >>"+edited))
		tk.Contains(t, tk.Read(t, m.project, edited), "edited")
	}
}

func TestSetup(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{".gitignore": ".env\n", ".env": "KEY=1\n", "package.json": "{}", "package-lock.json": "broken"})
	m.configure("", "copy: [.env]\nsetup: [cp .env generated]", "")
	run := m.run(facts.Finished, "cat generated")
	tk.Equal(t, "claim", run.Claim, "KEY=1")
	tk.Equal(t, "files", m.files(run.RunID), nil)

	run = m.run(facts.Finished, "echo x | tee -a generated a.txt")
	tk.Equal(t, "notes", m.evidence(run.RunID).Notes, []string{"The diff may not apply to the project, because setup had already changed generated"})

	m.configure("", "setup: [echo no network; exit 5]", "")
	run = m.run(facts.Failed, "touch ~/marks/started", "--check", "true")
	tk.Contains(t, run.Reason, "setup failed", "exit 5", "\nno network")
	tk.Equal(t, "checks", run.CheckStatus, facts.CheckError)
	tk.Equal(t, "the agent started", fsutil.Exists(filepath.Join(m.marks, "started")), false)
	m.run(facts.Finished, "--in-place", "true") // the user's own folder needs no setup

	m.configure("", "setup: []", "")
	m.run(facts.Finished, "true")
}

func TestSetupIsInferredFromTheLockFile(t *testing.T) {
	t.Parallel()
	const usesDependency = `node -e 'require("dep")'`
	for _, c := range []struct{ tool, lock, inferred, check string }{
		{"npm", "npm install", "`npm ci` from package-lock.json", usesDependency},
		{"pnpm", "pnpm install", "`pnpm install --frozen-lockfile` from pnpm-lock.yaml", usesDependency},
		{"yarn", "yarn install --offline", "`yarn install --frozen-lockfile` from yarn.lock", usesDependency},
		{"uv", "uv lock", "`uv sync --frozen` from uv.lock", ".venv/bin/python -c pass"},
	} {
		t.Run(c.tool, func(t *testing.T) {
			m := newMachine(t)
			m.env = append(m.env, "npm_config_offline=true", "UV_OFFLINE=1")
			tk.Write(t, m.home, tk.Files{".npmrc": "audit=false\nupdate-notifier=false\n", ".yarnrc": "disable-self-update-check true\n"})
			switch c.tool {
			case "uv":
				m.link(tk.Need(t, "uv"))
				m.env = append(m.env, "UV_PYTHON="+tk.Sh(t, "/", "HOME="+os.Getenv("HOME")+" "+tk.Need(t, "python3")+" -c 'import sys; print(sys.executable)'"))
				tk.Write(t, m.project, tk.Files{"pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\nrequires-python = '>=3.8'\n"})
			case "npm":
				m.link(realNode(t), filepath.Join(filepath.Dir(realNode(t)), "npm"))
			default:
				m.link(realNode(t), nodeProgram(t, c.tool))
			}
			tk.Write(t, m.project, tk.Files{
				"package.json": `{"name":"shop","version":"1.0.0","dependencies":{"dep":"file:./dep"}}`, "dep/package.json": `{"name":"dep","version":"1.0.0"}`, "dep/index.js": "",
			})
			locked := m.exec(m.command("sh", "-c", c.lock))
			tk.Equal(t, locked.stderr, locked.code, 0)
			tk.Sh(t, m.project, "rm -rf node_modules")

			run := m.run(facts.Finished, "true", "--check", c.check)
			tk.Equal(t, "checks", run.CheckStatus, facts.CheckPassed)
			tk.Equal(t, "files", m.files(run.RunID), nil)
			tk.Contains(t, strings.Join(m.evidence(run.RunID).Notes, "\n"), "inferred "+c.inferred)
		})
	}
}

func TestAnAgentThatLingersAfterItsResult(t *testing.T) {
	t.Parallel()
	for grace, timeout := range map[string]string{"100ms": "1h", "1h": "4s"} {
		t.Run("grace "+grace, func(t *testing.T) {
			m := newMachine(t)
			m.configure("", "", "codex: {command: [sh-agent], exit_grace: "+grace+"}")
			run := m.run(facts.Finished, "--agent=codex", "--timeout", timeout, "--check=true",
				`echo '{"type":"item.completed","item":{"type":"agent_message","text":"Done."}}'; echo '{"type":"turn.completed"}'; `+forever)
			tk.Equal(t, "claim and checks", []string{run.Claim, string(run.CheckStatus)}, []string{"Done.", "passed"})
			tk.Contains(t, strings.Join(m.evidence(run.RunID).Notes, "\n"), "did not exit")
		})
	}
}

func TestATimeOutNamesTheErrorThatTheAgentWasRetrying(t *testing.T) {
	m := newMachine(t)
	m.configure("", "", "codex: {command: [sh-agent]}")
	run := m.run(facts.TimedOut, "--agent=codex", "--timeout=4s", `echo '{"type":"error","message":"quota exceeded"}'; `+m.sleeper())
	tk.Contains(t, run.Reason, "time limit", "quota exceeded")
}
