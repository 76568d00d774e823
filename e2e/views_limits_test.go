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

func TestReadOnlyAndEmptyFoldersAreAsAtHome(t *testing.T) {
	for _, kind := range availableKinds() {
		t.Run(string(kind), func(t *testing.T) {
			d := newDeveloper(t, withOverlays, kind)
			d.write(tk.Files{".gitignore": "modules\ndata\n", "modules/x": ""})
			d.write(largeFolder("data"))
			d.atHome("chmod 555 modules; mkdir -p 上传/today")
			defer d.atHome("chmod 755 modules data")
			for _, mode := range workModes {
				_, e := d.delegate(mode, "echo more >>a.txt; mkdir new; touch data/new; chmod 555 data", "ls modules/x && touch 上传/today/x && ! ls new")
				d.expectChecks(e, facts.CheckPassed)
			}
		})
	}
}

func TestALargeFolderMovesWithItsPackage(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		d.write(tk.Files{".gitignore": "data\n", "old/b.txt": ""})
		d.write(largeFolder("old/data"))
		id := d.run(facts.Finished, "[ $DEPUTY_ROUND != 1 ] || { mv old new; echo mine >new/data/notes; }; cat new/data/notes new/data/0/0").RunID
		tk.Contains(t, remarks(d.evidence(id)), "the ignored file new/data/")
		tk.Equal(t, "the second round", d.followUp(id).Claim, "mine\nx")
	})
}

func TestDependenciesBehindALinkArePrivate(t *testing.T) {
	for _, way := range []viewWay{withOverlays, withoutSandbox} {
		t.Run(string(way), func(t *testing.T) {
			d := newDeveloper(t, way, ownKind())
			d.write(tk.Files{".gitignore": "node_modules\n"})
			d.writeAtHome(largeFolder("store"))
			d.atHome("ln -s ~/store node_modules")
			run, e := d.delegate(isolatedMode, "echo more >>a.txt; echo y >>node_modules/0/0; cat node_modules/0/0", "! grep y node_modules/0/0 && touch node_modules/0/1")
			tk.Equal(t, "what the agent read", run.Claim, "xy")
			d.expectChecks(e, facts.CheckPassed)
			tk.Equal(t, "the user's file", d.atHome("cat ~/store/0/0"), "x")
		})
	}
}

func TestAPassOnTheUsersOldBuildIsNotSilent(t *testing.T) {
	const warning = "may have used your lib/dist/"
	d := newDeveloper(t, withOverlays, ownKind())
	d.write(tk.Files{".gitignore": "dist\n", "lib/src": "good\n", "lib/dist/out": "good\n"})
	for _, c := range []struct {
		script, check string
		warns         bool
	}{
		{"echo bad >lib/src", "grep good lib/dist/out", true},
		{"echo bad >lib/src", "cp lib/src lib/dist/out; cat lib/dist/out", false},
		{"echo bad >lib/src", "cat lib/src", false},
		{"echo more >>a.txt", "grep good lib/dist/out", false},
	} {
		_, e := d.delegate(isolatedMode, c.script, c.check)
		tk.Equal(t, "a warning for "+c.check+" in "+remarks(e), strings.Contains(remarks(e), warning), c.warns)
	}
}

func TestAnEarlierPassOfTheBaseDoesNotOutliveTheUsersIgnoredFiles(t *testing.T) {
	d := newDeveloper(t, withOverlays, ownKind())
	d.write(tk.Files{".gitignore": "local.conf\n", "local.conf": "good\n"})
	const check = "echo >>~/marks/checks; grep good local.conf && ! grep bad a.txt"
	d.delegate(isolatedMode, "echo more >>a.txt", check)
	_, e := d.delegate(isolatedMode, "echo bad >>a.txt", check)
	tk.Equal(t, "the base", e.Checks[0].BaseStatus, facts.CheckPassed)
	tk.Equal(t, "the checks that ran: a base, two results and a second try", len(tk.Read(t, d.marks, "checks")), 4)

	d.write(tk.Files{"local.conf": "broken\n"})
	_, e = d.delegate(isolatedMode, "echo more >>a.txt", check)
	tk.Equal(t, "the base after the user's edit", e.Checks[0].BaseStatus, facts.CheckFailed)
}
