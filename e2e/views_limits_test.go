package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/deputy/deputy/e2e/internal/model"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

// largeFolder makes a folder too large to be copied where it can be layered.
func largeFolder(folder string) tk.Files {
	files := tk.Files{}
	for i := range manyFiles {
		files[fmt.Sprintf("%s/%d/%d", folder, i/100, i)] = "x"
	}
	return files
}

func TestSecretsInsideIgnoredFoldersStayOut(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		key := "-----BEGIN PRIVATE KEY-----\n" + strings.Repeat("A", 64) + "\n"
		d.write(tk.Files{".gitignore": "data\nsmall\nsecrets\nnode_modules\n*.json\n"})
		d.commit()
		d.write(largeFolder("data"))
		d.write(tk.Files{
			"data/1/.env": "A=1\n", "data/.aws/config": "", "data/tls.pem": key, "data/ca.pem": "public\n", "small/.env.local": "B=2\n", "small/notes": "",
			"secrets/one": "1\n", "secrets/two": "2\n", "account.json": key, "node_modules/x/test.key": key,
		})
		const look = "ls -d data/1/.env data/.aws data/*.pem small/.env.local small/notes secrets/* account.json node_modules/x/* 2>/dev/null | xargs"
		tk.Equal(t, "what the agent finds", d.run(facts.Finished, look).Claim, "data/ca.pem node_modules/x/test.key small/notes")

		d.settle("", "copy: [secrets/one, '**/.env.*']")
		d.write(tk.Files{".worktreeinclude": "\ufeff# 本地\r\n.env\r\n"})
		tk.Equal(t, "what it finds once some are named", d.run(facts.Finished, look).Claim,
			"data/1/.env data/ca.pem node_modules/x/test.key secrets/one small/.env.local small/notes")
	})
}

func TestCopyFollowsALinkAndNeedsItsFiles(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.home, tk.Files{"vault/env": "KEY=1\n"})
	tk.Sh(t, m.project, "echo .env >.gitignore; ln -s ../vault/env .env")
	m.configure("", "copy: [.env, '*.nothing']", "")
	tk.Equal(t, "what the agent read", m.run(facts.Finished, "echo KEY=2 >>.env; wc -l <.env").Claim, "2")
	tk.Equal(t, "the user's file", tk.Read(t, m.home, "vault/env"), "KEY=1\n")

	m.configure("", "copy: [missing.key]", "")
	tk.Contains(t, m.run(facts.Failed, "true").Reason, `names "missing.key"`, "take it out of the setting")
}

func TestAnAgentsChangesToALargeFolderLastOverRounds(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		d.write(tk.Files{".gitignore": "data\n"})
		d.write(largeFolder("data"))
		defer d.expectUntouched(d.belongings())
		const look = "cat data/0/0 data/new; ls data/0/1 2>/dev/null; find data -type f | wc -l"
		id := d.run(facts.Finished, "[ $DEPUTY_ROUND != 1 ] || { echo y >>data/0/0; rm data/0/1; echo z >data/new; }; "+look).RunID
		tk.Contains(t, remarks(d.evidence(id)), "data/0/0 was changed", "data/0/1 was deleted", "data/new was created")
		tk.Equal(t, "the second round", d.followUp(id).Claim, "xy\nz\n"+strconv.Itoa(manyFiles))

		d.configure(never+"\nsandbox: off", "", "")
		tk.Equal(t, "a round with no sandbox", d.followUp(id).Claim, "xy\nz\n"+strconv.Itoa(manyFiles))
	})
}

func TestWhatIsKeptStaysWithinItsLimitAndExpires(t *testing.T) {
	m := newMachine(t)
	kept := func() string {
		return tk.Sh(t, m.state, "find checks -name 'download-*' | sed 's,.*-,,' | sort | xargs")
	}
	download := func(name string, kilobytes int) {
		m.run(facts.Finished, "echo b >a.txt", "--check", fmt.Sprintf("head -c %d000 /dev/zero >~/.cache/download-%s", kilobytes, name))
	}
	m.configure(never+"\nmax_cache_size: 1MB", "", "")
	download("a", 400)
	download("huge", 2000)
	download("b", 400)
	tk.Equal(t, "within the limit", kept(), "a b")
	download("c", 400)
	tk.Equal(t, "past it", kept(), "")
	download("d", 400)
	m.gc()
	tk.Equal(t, "afterwards", kept(), "d")

	m.configure(never+"\nkeep: 1ms", "", "")
	m.gc()
	tk.Equal(t, "after keep", kept(), "")
}

func TestAChangeThatBreaksTheSetupFailsTheChecks(t *testing.T) {
	m := newMachine(t)
	m.configure("", "setup: cp a.txt ~/marks/copy\nchecks: ['true']", "")
	run := m.run(facts.Finished, "rm a.txt")
	tk.Equal(t, "checks", run.CheckStatus, facts.CheckFailed)
	tk.Contains(t, m.evidence(run.RunID).Checks[0].Reason, "the change breaks the setup")

	run = m.run(facts.Finished, "echo b >a.txt; rm ~/marks/copy; mkdir -p ~/marks/copy/a.txt")
	tk.Equal(t, "checks when the base's fails too", run.CheckStatus, facts.CheckError)
}

func TestAnOpenedPathDoesNotStandInForTheTree(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{".gitignore": "out\n", "src/a.txt": "good\n", "out/kept": ""})
	tk.Sh(t, m.project, "git add -A; git commit -qm more")
	m.configure("", "writable: [src, out]", "")
	run := m.run(facts.Finished, "echo bad >src/a.txt; touch out/shared", "--check", "grep good src/a.txt")
	tk.Equal(t, "checks", run.CheckStatus, facts.CheckFailed)
	tk.Equal(t, "the user's files", tk.Sh(t, m.project, "cat src/a.txt; ls out"), "good\nkept\nshared")
}

func TestAProjectThatReachesContainersIsCheckedAtAnotherPath(t *testing.T) {
	m := newMachine(t)
	m.listenAt(m.home + "/docker.sock")
	m.configure("", "writable: [~/docker.sock]", "")
	run := m.run(facts.Finished, "pwd; cat ~/shop/a.txt 2>/dev/null; git log --format=%s")
	tk.Equal(t, "where it worked, and what it read", run.Claim, run.WorkspacePath+"\nstart")
}

func TestTheUsersClaudeDoesNotContinueARunsSession(t *testing.T) {
	m := newMachine(t)
	realAgents[1].install(m, model.Key, model.Step{Run: "echo b >>a.txt"}, model.Step{Say: "Done."})
	run := m.run(facts.Finished, "--agent=claude", "anything")
	sessions, err := filepath.Glob(filepath.Join(m.home, ".claude/projects/*", run.SessionID+".jsonl"))
	tk.Check(t, err)
	tk.Equal(t, "the session's files", len(sessions), 1)
	tk.Contains(t, filepath.Base(filepath.Dir(sessions[0])), run.RunID)
}
