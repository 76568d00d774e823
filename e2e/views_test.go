package e2e

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

const shellSum = "add() { a=$1 b=$2; echo $((a + b)); }\n"

// shellTest returns a script that reads some files, and then reports on the test adds.
func shellTest(files ...string) string {
	return "#!/bin/sh\nfor file in " + strings.Join(files, " ") + `; do . "./$file"; done
echo 'TAP version 13'
echo 1..1
[ "$(add 2 3)" = 5 ] && echo 'ok 1 - adds' && exit
echo 'not ok 1 - adds'
exit 1
`
}

func TestAnIgnoredFileThatTheTestsNeedIsThere(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		d.write(tk.Files{".gitignore": "*.gen.sh\n", "rates.gen.sh": "rate=10\n", "sum.sh": shellSum, "test": shellTest("rates.gen.sh", "sum.sh")})
		d.commit()
		d.atHome("./test")
		for _, mode := range workModes {
			_, e := d.delegate(mode, "./test; echo more >>a.txt", "./test")
			d.expectChecks(e, facts.CheckPassed)
			tk.Equal(t, "the check on the base", e.Checks[0].BaseStatus, facts.CheckPassed)
			tk.Equal(t, "the tests that seem new or fixed", slices.Concat(e.Tests.Added, e.Tests.Fixed), nil)

			_, e = d.delegate(mode, flipSign("sum.sh"), "./test")
			d.expectAddsRegressed(e)
		}
	})
}

func TestASourceFileThatIsIgnoredIsNamedAndKept(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		const hidden = "src/build/sum.js"
		d.installNode()
		d.write(tk.Files{".gitignore": "build/\n", "src/index.js": brokenSum, "index.test.js": nodeTest("adds", "require('./src')(2, 3)", 5)})
		d.commit()

		script := "mkdir src/build; echo '" + soundSum + "' >" + hidden + "\n" +
			`echo "module.exports = require('./build/sum.js')" >src/index.js` + "\n" + nodeTests
		run, e := d.delegate(isolatedMode, script, nodeTests)
		d.expectChecks(e, facts.CheckFailed)
		tk.Contains(t, remarks(e), hidden)

		review := []string{"review", run.RunID, "pass", "--notes", "I will see to it."}
		for _, blocker := range e.Blockers {
			review = append(review, "--waive", blocker)
		}
		d.deputy(review...)
		d.deputy("apply", run.RunID)
		d.settle("keep_settled: 1ms", "")
		d.gc()
		kept := d.inState(hidden)
		tk.Equal(t, "the only copy is kept after keep_settled", len(kept) > 0, true)
		tk.Contains(t, tk.Read(t, kept[0]), soundSum)

		d.settle("keep_settled: 1ms\nkeep: 1ms", "")
		d.gc()
		tk.Equal(t, "the copies after keep", d.inState(hidden), nil)
	})
}

func TestAnIgnoredSecretStaysOutUntilItIsNamed(t *testing.T) {
	t.Parallel()
	for name, letIn := range map[string]func(*developer){
		"copy":             func(d *developer) { d.settle("", "copy: [.env]") },
		".worktreeinclude": func(d *developer) { d.write(tk.Files{".worktreeinclude": ".env\n"}) },
	} {
		t.Run(name, func(t *testing.T) {
			inEachSandbox(t, func(t *testing.T, d *developer) {
				// It does not print the secret, which would be masked.
				const peek = "echo more >>a.txt; if grep -qs hunter .env ~/shop/.env; then echo read; else echo hidden; fi"
				d.write(tk.Files{".gitignore": ".env\n", ".env": "PASSWORD=hunter2\n", "sum.sh": shellSum, "test": shellTest(".env", "sum.sh")})
				d.commit()
				d.atHome("./test")
				d.settle("", "checks: [./test]") // not the brief's, so that nothing but its failure makes it block

				run := d.run(facts.Finished, peek)
				e := d.evidence(run.RunID)
				tk.Equal(t, "what the agent found", strings.TrimSpace(run.Claim), "hidden")
				d.expectChecks(e, facts.CheckFailed)
				d.refused([]string{"review", run.RunID, "pass"}, "conflict")
				advised := slices.ContainsFunc(e.Notes, func(note string) bool {
					return strings.Contains(note, ".env") && strings.Contains(note, "copy")
				})
				tk.Equal(t, "a note names .env and copy, among: "+remarks(e), advised, true)

				letIn(d)
				d.expectChecks(d.verifyAgain(run.RunID), facts.CheckPassed)
				run, e = d.delegate(isolatedMode, peek+"\n"+flipSign("sum.sh"), "./test")
				tk.Equal(t, "what the next agent found", strings.TrimSpace(run.Claim), "read")
				d.expectAddsRegressed(e)
			})
		})
	}
}

func TestEveryCommandWorksAtTheProjectsOwnPath(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		want := fsutil.RealPath(d.project)
		defer d.expectUntouched(d.belongings())
		d.settle("", direct+"\nsetup: pwd -P >>~/marks/setup")
		d.delegate(isolatedMode, "pwd -P >>~/marks/agent; echo more >>a.txt", "pwd -P >>~/marks/check")
		for _, who := range []string{"setup", "agent", "check"} {
			folders := strings.Split(strings.TrimSpace(tk.Read(t, d.marks, who)), "\n")
			tk.Equal(t, "the folders of the "+who, slices.Compact(folders), []string{want})
		}

		const command = "echo more >>a.txt; pwd -P"
		c := d.chat("dispatcher")
		id := c.open(in{"workspace": "isolated"}).RunID
		tk.Equal(t, "the folder of a command in a run", c.command(id, command).Text, want+"\n")
		asked := must[api.Command](c, "run_command", keyed(in{"project": "shop", "command": command, "wait_seconds": 45}))
		tk.Equal(t, "the folder of a command on the project", asked.Text, want+"\n")
	})
}

func TestTheAgentGetsIgnoredInstructions(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		d.write(tk.Files{
			".gitignore":            "AGENTS.md\nCLAUDE.local.md\n.claude/\n",
			"AGENTS.md":             "Use tabs.\n",
			"CLAUDE.local.md":       "Answer briefly.\n",
			".claude/settings.json": `{"model": "small"}` + "\n",
		})
		d.commit()
		run, _ := d.delegate(isolatedMode, "cat AGENTS.md CLAUDE.local.md .claude/settings.json", "true")
		tk.Contains(t, run.Claim, "Use tabs.", "Answer briefly.", `"small"`)
		tk.Equal(t, "the changes", d.files(run.RunID), nil)
	})
}

func TestRemoteBranchesCanBeComparedWithAndNotPushedTo(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		const (
			check    = "git diff --check origin/main"
			branches = "git ls-remote origin"
		)
		// A run may write to ~/marks, so only the lack of a remote keeps it from pushing.
		d.atHome("git init -q --bare ~/marks/origin.git; git remote add origin ~/marks/origin.git; git push -qu origin main; " + check)
		before := d.atHome(branches)

		_, e := d.delegate(isolatedMode, "echo more >>a.txt; "+check+"; git push origin HEAD:refs/heads/pushed || true", check)
		d.expectChecks(e, facts.CheckPassed)
		tk.Equal(t, "the remote's branches", d.atHome(branches), before)

		_, e = d.delegate(isolatedMode, "echo 'a space at the end ' >>a.txt", check)
		d.expectChecks(e, facts.CheckFailed)
		tk.Contains(t, e.Checks[0].Output, "trailing whitespace")
	})
}

func TestAToolMayWriteToACacheThatTheUsersHooksRunFrom(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		const tool = "grep -q mine ~/.cache/pre-commit/hook && echo scratch >~/.cache/pre-commit/patch && echo more >>~/.cache/pre-commit/hook"
		d.writeAtHome(tk.Files{".cache/pre-commit/hook": "mine\n"})
		d.write(tk.Files{".pre-commit-config.yaml": "repos: []\n"})
		defer d.expectUntouched(d.belongings())
		_, e := d.delegate(isolatedMode, "echo more >>a.txt\n"+tool, tool)
		d.expectChecks(e, facts.CheckPassed)
		tk.Equal(t, "the check on the base", e.Checks[0].BaseStatus, facts.CheckPassed)
	})
}

func TestOnlyWhatTheBaseCachesIsKeptForLaterRuns(t *testing.T) {
	inEachSandbox(t, func(t *testing.T, d *developer) {
		d.writeAtHome(tk.Files{".cache/tool/by-user": ""})
		d.write(tk.Files{"side": "base\n"})
		d.commit()
		defer d.expectUntouched(d.belongings())

		const check = `touch ~/.cache/tool/by-$(cat side) && test ! -e ~/.cache/tool/by-agent`
		_, e := d.delegate(isolatedMode, "touch ~/.cache/tool/by-agent; echo result >side", check)
		d.expectChecks(e, facts.CheckPassed)

		want := []string{"by-base", "by-user"}
		run, _ := d.delegate(isolatedMode, "echo more >>a.txt; ls ~/.cache/tool", "ls ~/.cache/tool >>~/marks/seen")
		tk.Equal(t, "the cache of a later agent", strings.Fields(run.Claim), want)
		seen := strings.Fields(tk.Read(t, d.marks, "seen"))
		slices.Sort(seen)
		tk.Equal(t, "the cache of later checks", slices.Compact(seen), want)
	})
}

// makeProject has built dist/sum.sh, beside further files. Each build adds a line to ~/marks/builds.
func makeProject(d *developer, furtherFiles int) {
	d.link(tk.Need(d.t, "make"))
	d.write(tk.Files{
		".gitignore": "dist\n",
		"sum.sh":     shellSum,
		"test.sh":    shellTest("dist/sum.sh"),
		"Makefile":   "check: dist/sum.sh\n\t@./test.sh\ndist/sum.sh: sum.sh\n\t@mkdir -p dist; cp sum.sh dist; echo built >>~/marks/builds\n",
	})
	d.commit()
	d.writeAtHome(filler("shop/dist", furtherFiles))
	d.atHome("make; : >~/marks/builds")
}

// withEachSizeOfFolder runs a test on a makeProject whose ignored folder is small, and on one whose is large.
func withEachSizeOfFolder(t *testing.T, test func(*testing.T, *developer)) {
	t.Parallel()
	for _, furtherFiles := range []int{0, manyFiles} {
		t.Run(fmt.Sprint(furtherFiles, " files"), func(t *testing.T) {
			inEachSandbox(t, func(t *testing.T, d *developer) {
				makeProject(d, furtherFiles)
				test(t, d)
			})
		})
	}
}

// awaitWaitingCheck returns once a check of a run has made ~/marks/waiting.
func (d *developer) awaitWaitingCheck(id string) {
	d.t.Helper()
	tk.Eventually(d.t, "a check waits", func() bool {
		if d.status(id).Done {
			d.t.Fatalf("the run has ended before a check waited:\n%s", d.deputy("logs", id))
		}
		return fsutil.Exists(filepath.Join(d.marks, "waiting"))
	})
}

func TestMakeRebuildsWhatHasChangedAndNoMore(t *testing.T) {
	withEachSizeOfFolder(t, func(t *testing.T, d *developer) {
		for _, mode := range workModes {
			d.atHome(": >~/marks/builds")
			_, e := d.delegate(mode, "make; echo more >>a.txt", "make")
			d.expectChecks(e, facts.CheckPassed)
			tk.Equal(t, "the builds of an untouched source", tk.Read(t, d.marks, "builds"), "")

			// In place, this leaves a product that is newer than the base's source.
			run, e := d.delegate(mode, flipSign("sum.sh")+"if make; then exit 1; fi", "make")
			d.expectAddsRegressed(e)
			d.expectAddsRegressed(d.verifyAgain(run.RunID))
		}
	})
}

func TestABuildAtHomeDuringACheckGivesNoFalsePass(t *testing.T) {
	withEachSizeOfFolder(t, func(t *testing.T, d *developer) {
		const check = `if grep -q 'a - b' sum.sh; then
			touch ~/marks/waiting
			until [ -e ~/marks/gate ]; do sleep 0.02; done
		fi
		make`
		id := d.start("set -e; test -e dist/sum.sh; "+flipSign("sum.sh"), "--check", check)
		d.awaitWaitingCheck(id)
		d.atHome("make -B; touch ~/marks/gate") // the user's sound product is now newer than the broken source

		run := d.wait(id, facts.Finished)
		if run.CheckStatus == facts.CheckPassed || len(d.evidence(id).Blockers) == 0 {
			t.Fatalf("the broken source passes:\n%s", d.deputy("evidence", id))
		}
	})
}

func TestACheckMayBuildAfresh(t *testing.T) {
	withEachSizeOfFolder(t, func(_ *testing.T, d *developer) {
		defer d.expectUntouched(d.belongings())
		_, e := d.delegate(isolatedMode, "test -e dist/sum.sh; "+flipSign("sum.sh"), "rm -rf dist && make")
		d.expectAddsRegressed(e)
	})
}

func TestAKilledSupervisorLeavesNoViewBehind(t *testing.T) {
	t.Parallel()
	for side, source := range map[string]string{"base": "a + b", "result": "a - b"} {
		t.Run(side, func(t *testing.T) {
			inEachSandbox(t, func(t *testing.T, d *developer) {
				makeProject(d, manyFiles)
				d.writeAtHome(tk.Files{".cache/tool/by-user": ""})
				sleeper := d.sleeper()
				defer d.expectUntouched(d.belongings())

				check := "grep -q '" + source + "' sum.sh || exit 0\n" +
					"mkdir -p dist; touch by-check dist/by-check ~/.cache/tool/by-check /tmp/by-check ~/marks/waiting; " + sleeper
				id := d.start(flipSign("sum.sh"), "--check", check)
				d.awaitWaitingCheck(id)
				d.killSupervisor(id)
				d.wait(id, facts.Lost)
				d.gc()

				tk.Equal(t, "the check's processes", d.processes(sleeper), nil)
				tk.Lacks(t, tk.Read(t, "/proc/self/mountinfo"), d.home)
				tk.Equal(t, "the check's files", d.inState("/by-check"), nil)
			})
		})
	}
}

func TestDoctorSaysHowViewsAreMade(t *testing.T) {
	t.Parallel()
	for way, want := range map[viewWay]string{
		withOverlays:    "overlay|copies", // as this machine allows
		withoutOverlays: "own path, with copies",
		withoutSandbox:  "copies",
	} {
		t.Run(string(way), func(t *testing.T) {
			report := newDeveloper(t, way, ownKind()).try("doctor").stdout
			tk.Equal(t, want+" is in:\n"+report, regexp.MustCompile(want).MatchString(report), true)
		})
	}
}
