package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/text"
)

func TestAnOldFailureBlocksUntilItsCheckIsWaived(t *testing.T) {
	m := newMachine(t)
	m.withGo()
	m.configure("", "checks: ["+goTest+"]", "")
	run := m.run(facts.Finished, fixTotal)
	id := run.RunID
	tk.Contains(t, run.Next, "`go test ./...` failed before the change too", "waive")
	tk.Contains(t, m.deputy("status", id), "pass --waive 'go test ./...'")
	e := m.evidence(id)
	tk.Equal(t, "what failed before", e.Tests.AlreadyFailing, []string{"shop.TestDiscount"})
	tk.Equal(t, "blockers", e.Blockers, []string{"checks"})
	m.refused([]string{"review", id, "pass"}, "conflict", "failed before the change too", "waive `go test ./...`")
	m.deputy("review", id, "pass", "--waive", goTest, "-m", "known")
	tk.Contains(t, m.deputy("evidence", id), "**waiving** `go test ./...`")

	worse := m.run(facts.Finished, fixTotal+breakTax)
	tk.Lacks(t, worse.Next, "waive")
	m.refused([]string{"review", worse.RunID, "pass"}, "but not with 1 of these failures", "shop.TestTax")
	m.followUp(worse.RunID)
	prompt := m.deputy("evidence", worse.RunID, "--part=brief")
	tk.Contains(t, prompt, "but not with 1 of these failures", "`shop.TestTax` at `cart_test.go:19`\n", "`cart_test.go:13` (it failed before the change too)")

	m.deputy("apply", id)
}

func TestEachCheckIsWaivedByItsCommand(t *testing.T) {
	m := newMachine(t)
	const withCommas = `echo "a,b" 'c, d'; false`
	long := "false # " + strings.Repeat("很长 ", 600)
	id := m.run(facts.Finished, "echo b >a.txt", "--check", withCommas, "--check", long, "--check=true").RunID
	pass := func(waive ...string) []string {
		args := []string{"review", id, "pass", "-m", "why"}
		for _, name := range waive {
			args = append(args, "--waive", name)
		}
		return args
	}
	m.refused(pass(withCommas), "conflict", "waive `false # 很长")
	m.refused(pass(long, "true"), "conflict", "waive `"+withCommas+"`")
	m.refused(pass("false"), "invalid_argument", withCommas)
	tk.Contains(t, m.deputy("__complete", "review", id, "--waive", ""), withCommas+"\n", "tests_skipped\n")

	abridged := m.evidence(id).Checks[1].Command
	tk.Contains(t, abridged, text.Gap)
	passed := decode[api.Run](m, pass(withCommas, abridged)...)
	tk.Equal(t, "the first waived", passed.Verdict.Waived[0], withCommas)
	tk.Equal(t, "the run after a repeat in the verdict's own words", decode[api.Run](m, pass(passed.Verdict.Waived...)...), passed)
	tk.Contains(t, m.deputy("evidence", id, "--part=history"), "waiving `"+withCommas+"`, `false # 很长")
	tk.Equal(t, "all at once", decode[api.Run](m, pass("tests_skipped,checks")...).Verdict.Waived, []string{"checks"})
}

func TestManyWaivedChecksKeepTheRunSmall(t *testing.T) {
	m := newMachine(t)
	m.configure("", "baseline: false", "")
	var commands, args []string
	for i := range 12 {
		commands = append(commands, fmt.Sprintf("false # %d %s", i, strings.Repeat("<", 2000)))
		args = append(args, "--check", commands[i])
	}
	run := m.run(facts.Finished, append(args, "echo b >a.txt")...)
	passed := must[api.Run](m.chat("reviewer"), "review", in{"run_id": run.RunID, "tree": run.Changes.Tree, "verdict": "pass", "waive": commands, "notes": "why"})
	tk.Equal(t, "waived", passed.Verdict.Waived, []string{"checks"})
	tk.Contains(t, m.deputy("evidence", run.RunID, "--part=history"), "`false # 11 <")
}

func TestAnOldFailureOfOnePackageHidesNoOther(t *testing.T) {
	m := newMachine(t)
	m.link(realNode(t), nodeProgram(t, "pnpm"))
	m.env = append(m.env, "npm_config_offline=true", "npm_config_update_notifier=false")
	tk.Write(t, m.project, tk.Files{
		"package.json": `{"private": true}`, "pnpm-workspace.yaml": "packages: [core, web]\n",
		"core/package.json": `{"name": "core", "version": "1.0.0", "scripts": {"test": "node --test"}}`,
		"core/a.test.js":    `require("node:test")("old", () => { throw new Error("broken"); });`,
		"web/package.json":  `{"name": "web", "dependencies": {"core": "workspace:*"}, "scripts": {"test": "node --test"}}`,
		"web/a.test.js":     `require("node:test")("loads", () => { require("./app.js"); });`,
		"web/app.js":        "",
	})
	m.configure("", "setup: []\nchecks: [pnpm -r test]", "")
	id := m.run(facts.Finished, "echo 'throw 1' >web/app.js").RunID
	tk.Equal(t, "all that was seen to fail", m.evidence(id).Tests.AlreadyFailing, []string{"old"})
	m.refused([]string{"review", id, "pass"}, "conflict", "can hide a new one")
}

func TestAFailureOfTheBaseIsNotRemembered(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{"port": "5432\n", "tap": `#!/bin/sh
echo TAP version 13
[ -e ~/marks/database-$(cat port) ] || { printf 'not ok 1 - connects\n1..1\n'; exit 1; }
printf 'ok 1 - connects\n1..1\n'`})
	m.configure("", "checks: [./tap]", "")
	down := m.evidence(m.run(facts.Finished, "echo b >a.txt").RunID)
	tk.Equal(t, "while the database is down", down.Tests.AlreadyFailing, []string{"connects"})

	tk.Write(t, m.marks, tk.Files{"database-5432": ""})
	broken := m.evidence(m.run(facts.Finished, "echo 5433 >port").RunID)
	tk.Equal(t, "regressed", broken.Tests.Regressed, []string{"connects"})

	tk.Check(t, os.Remove(m.marks+"/database-5432"))
	tk.Contains(t, m.deputy("logs", m.run(facts.Finished, "echo c >a.txt").RunID, "--stream=base"), "an earlier run")
}

func TestATerminalAsksAboutEachCheck(t *testing.T) {
	m := newMachine(t)
	id := m.run(facts.Finished, "echo b >a.txt", "--check=exit 1", "--check=gotest").RunID
	s := m.onTerminal("review", id, "pass")
	s.answer("Waive `exit 1` (it failed before the change too)?", "y\n")
	s.answer("Waive `gotest` (a fault of the check)?", "n\n")
	s.end(1)
	tk.Equal(t, "review", m.status(id).Review, facts.ReviewPending)

	s = m.onTerminal("review", id, "pass")
	s.answer("Waive `exit 1`", "y\n")
	s.answer("Waive `gotest`", "y\n")
	s.answer("Say why", "both known\n")
	s.end(0)
	tk.Equal(t, "waived", m.status(id).Verdict.Waived, []string{"exit 1", "gotest"})
}

func TestStoredRunsWhoseOldFailuresWereExcused(t *testing.T) {
	m, _ := openFixture(t, "excused")
	byKey := func(key string) string { return decode[api.RunList](m, "ls", "--key", key).Runs[0].RunID }
	for key, command := range map[string]string{"unreviewed": "sh tap", "piped": "sh tap | cat"} {
		id := byKey(key)
		tk.Equal(t, "the blockers of "+key, m.evidence(id).Blockers, []string{"checks"})
		tk.Contains(t, m.status(id).Next, "`"+command+"` failed before the change too")
		m.refused([]string{"review", id, "pass"}, "conflict", command)
		m.deputy("review", id, "pass", "--waive", command, "-m", "known")
	}
	tk.Equal(t, "a pass that was given", m.status(byKey("passed")).Review, facts.ReviewPassed)
	m.deputy("apply", byKey("passed"))
	tk.Equal(t, "what was applied", tk.Read(t, m.project, "a.txt"), "a\nb\n")
}

func TestChecksAreDroppedAndWaivedInChromium(t *testing.T) {
	m := newMachine(t)
	m.withBrowserOpener()
	m.browse("web-checks.mjs")
}
