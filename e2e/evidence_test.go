package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

const (
	cart = `package shop

func Total(a, b int) int { return a - b }
func Discount(a int) int { return a }
func Tax(a int) int { return a / 10 }
`
	cartTest = `package shop

import "testing"

func TestTotal(t *testing.T) {
	if got := Total(2, 3); got != 5 {
		t.Errorf("got %d, want 5", got)
	}
}

func TestDiscount(t *testing.T) {
	if got := Discount(10); got != 9 {
		t.Errorf("got %d, want 9", got)
	}
}

func TestTax(t *testing.T) {
	if got := Tax(100); got != 10 {
		t.Errorf("got %d, want 10", got)
	}
}
`
	goTest      = "go test ./..."
	fixTotal    = "sed -i.bak 's/a - b/a + b/' cart.go; rm cart.go.bak\n"
	fixDiscount = "sed -i.bak 's/return a }/return a - 1 }/' cart.go; rm cart.go.bak\n"
	breakTax    = "sed -i.bak 's|a / 10|a / 20|' cart.go; rm cart.go.bak\n"
)

// withGo makes the project a Go module in which TestTotal and TestDiscount fail.
func (m *machine) withGo() {
	out, err := exec.Command("go", "env", "GOROOT", "GOCACHE").Output()
	tk.Check(m.t, err)
	dirs := strings.Split(string(out), "\n")
	m.link(filepath.Join(dirs[0], "bin", "go"))
	m.env = append(m.env, "GOCACHE="+dirs[1], "GOPROXY=off", "GOTOOLCHAIN=local", "GOFLAGS=-buildvcs=false")
	tk.Equal(m.t, "go telemetry off", m.exec(m.command(filepath.Join(m.home, "bin", "go"), "telemetry", "off")).code, 0)
	tk.Write(m.t, m.project, tk.Files{"go.mod": "module shop\n\ngo 1.24\n", "cart.go": cart, "cart_test.go": cartTest})
	tk.Sh(m.t, m.project, "git add -A; git commit -qm cart")
}

func writeTest(name, condition string) string {
	return fmt.Sprintf("cat >%s_test.go <<'END'\npackage shop\n\nimport \"testing\"\n\nfunc Test%[1]s(t *testing.T) {\n\tif %s {\n\t\tt.Fail()\n\t}\n}\nEND\n", name, condition)
}

func TestTestsAreSortedByBeforeAndAfter(t *testing.T) {
	m := newMachine(t)
	m.withGo()
	tk.Write(t, m.project, tk.Files{"old_test.go": "package shop\n\nimport \"testing\"\n\nfunc TestOld(t *testing.T) {\n\tif Tax(0) != 0 {\n\t\tt.Fatal(\"tax on nothing\")\n\t}\n}\n"})
	m.configure("", "prove_tests: true", "")
	id := m.run(facts.Finished, fixTotal+breakTax+writeTest("Proves", "Total(1, 1) != 2")+writeTest("Idle", "Total(0, 0) != 0")+"rm old_test.go; echo All tests pass.", "--check", goTest).RunID

	e := m.evidence(id)
	tk.Equal(t, "counts", e.Tests.TestCounts, facts.TestCounts{Passed: 3, Failed: 2})
	e.Tests.TestTotals = facts.TestTotals{}
	tk.Equal(t, "tests", e.Tests, facts.Tests{
		Fixed: []string{"shop.TestTotal"}, Regressed: []string{"shop.TestTax"}, AlreadyFailing: []string{"shop.TestDiscount"}, Vanished: []string{"shop.TestOld"},
		Added: []string{"shop.TestIdle", "shop.TestProves"}, Proven: []string{"shop.TestProves"}, Unproven: []string{"shop.TestIdle"},
	})
	tk.Equal(t, "the first failure", e.Failures[0], facts.Failure{Test: "shop.TestTax", File: "cart_test.go", Line: 19, Message: e.Failures[0].Message})
	tk.Contains(t, e.Failures[0].Message, "got 5, want 10")
	tk.Equal(t, "flags", e.FlagCodes, []string{facts.TestsRemoved, facts.ClaimContradicted, facts.UserChangesOverwritten})
	tk.Equal(t, "blockers", e.Blockers, []string{"checks", facts.TestsRemoved})
	tk.Equal(t, "scratch checkouts left", tk.Sh(t, m.state, "find checks -name go.mod"), "")

	report := m.deputy("evidence", id)
	tk.Contains(t, report, "**Tests:** 3 passed, 2 failed (1 regressed, 1 vanished,", "| `go test ./...` | failed | failed, exit 1 |", "### Tests: regressed\n\n- `shop.TestTax`")
	tk.Lacks(t, report, m.home)
}

func TestCompilerErrorsAreListedAndAreNotRemovedTests(t *testing.T) {
	m := newMachine(t)
	m.withGo()
	e := m.evidence(m.run(facts.Finished, "echo 'var x int = missing' >>cart.go", "--check", goTest).RunID)
	tk.Equal(t, "problems", e.Problems, []facts.Problem{{File: "cart.go", Line: 6, Message: "undefined: missing"}})
	tk.Equal(t, "flags", e.FlagCodes, nil)
}

func TestTheBaseIsCheckedAfterTheAgentAndOnlyOnce(t *testing.T) {
	m := newMachine(t)
	const check = `echo "check $(cat a.txt .env built)" | xargs >>~/marks/ledger`
	tk.Write(t, m.project, tk.Files{".gitignore": ".env\nbuilt\n", ".env": "env\n"})
	ledger := func(project string, args ...string) string {
		m.configure("", "copy: .env\n"+project, "")
		tk.Write(t, m.marks, tk.Files{"ledger": ""})
		m.run(facts.Finished, append(args, "echo agent >>~/marks/ledger; echo b >a.txt", "--check", check)...)
		return strings.ReplaceAll(tk.Read(t, m.marks, "ledger"), "\n", "; ")
	}
	const setup = "setup: echo 1 >built\n"
	tk.Equal(t, "at first", ledger(setup), "agent; check a env 1; check b env 1; ")
	tk.Equal(t, "again", ledger(setup), "agent; check b env 1; ")
	tk.Equal(t, "with another setup", ledger("setup: echo 2 >built"), "agent; check a env 2; check b env 2; ")
	tk.Write(t, m.project, tk.Files{"a.txt": "dirty\n", "built": "mine\n"})
	tk.Equal(t, "switched off", ledger(setup+"baseline: false"), "agent; check b env 1; ")
	tk.Equal(t, "with other files, in place", ledger(setup, "--in-place"), "agent; check dirty env 1; check b env 1; ")
}

func TestACheckOfTheBaseGetsWhatAnEarlierCheckBuilds(t *testing.T) {
	m := newMachine(t)
	m.configure("", "checks: [mkdir -p build]", "")
	m.run(facts.Finished, "echo b >a.txt")
	e := m.evidence(m.run(facts.Finished, "echo b >a.txt", "--check=test -d build").RunID)
	tk.Equal(t, "on the base", e.Checks[1].BaseStatus, facts.CheckPassed)
}

func TestABaseThatCannotBeSetUpIsNoted(t *testing.T) {
	m := newMachine(t)
	m.configure("", "setup: mkdir ~/marks/only-once\nchecks: ['false']", "")
	e := m.evidence(m.run(facts.Finished, "echo b >a.txt").RunID)
	tk.Contains(t, strings.Join(e.Notes, "\n"), "could not be compared with the base", "only-once")
	tk.Equal(t, "blockers", e.Blockers, []string{"checks"})
}

func TestAProjectsChecksTakeTurns(t *testing.T) {
	m := newMachine(t)
	const holdThePort = "mkdir ~/marks/port || exit 1; " + awaitGate + "; rmdir ~/marks/port"
	first := m.start("echo 1 >a.txt", "--check", holdThePort)
	m.awaitFile(m.marks, "port")
	second, third := m.start("echo 2 >a.txt", "--check", holdThePort), m.start("echo 3 >a.txt", "--check", holdThePort)
	for _, id := range []string{second, third} {
		tk.Eventually(t, "the run waits for its turn", func() bool { return strings.Contains(m.status(id).Activity, "checks of another run") })
	}
	m.deputy("cancel", third)
	tk.Equal(t, "the cancelled run's checks", m.wait(third, facts.Cancelled).CheckStatus, facts.CheckError)
	m.openGate()
	for _, id := range []string{first, second} {
		tk.Equal(t, "checks", m.wait(id, facts.Finished).CheckStatus, facts.CheckPassed)
	}
}

func TestWhatFlipsIsFlakyAndNoPass(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{"tap": "#!/bin/sh\nmkdir ~/marks/tap 2>/dev/null && not='not '\nprintf 'TAP version 13\\nok 1 - steady\\n%sok 2 - racy\\n1..2\\n' \"$not\"\n[ -z \"$not\" ]\n"})
	m.configure("", "checks: [./tap, '! mkdir ~/marks/plain']\nbaseline: false", "")
	run := m.run(facts.Finished, "echo b >a.txt")
	e := m.evidence(run.RunID)
	tk.Equal(t, "flags", m.flags(run.RunID), "flaky racy\nflaky")
	tk.Equal(t, "flaky, and regressed", [][]string{e.Tests.Flaky, e.Tests.Regressed}, [][]string{{"racy"}, nil})
	tk.Equal(t, "status", run.CheckStatus, facts.CheckFailed)
	m.refused([]string{"review", run.RunID, "pass"}, "conflict", "racy")
}

func TestJUnitReportsNamedInTheSettings(t *testing.T) {
	m := newMachine(t)
	tk.Write(t, m.project, tk.Files{"junit": `#!/bin/sh
mkdir -p reports; grep -q fixed a.txt || failure='<failure message="no"/>'
echo "<testsuite><testcase classname='shop.Cart' name='adds'>$failure</testcase></testsuite>" >reports/cart.xml`})
	m.configure("", "junit: reports/*.xml", "")
	e := m.evidence(m.run(facts.Finished, "echo fixed >a.txt", "--check=./junit").RunID)
	tk.Equal(t, "fixed", e.Tests.Fixed, []string{"shop.Cart.adds"})
	tk.Equal(t, "flags and status", append(e.FlagCodes, string(e.CheckStatus)), []string{"passed"})
}

func TestFlagsOfWhatTheDiffDoesNotShow(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ goal, want string }{
		"nothing":            {"true", "no_changes"},
		"build output":       {"echo b >>a.txt; mkdir -p dist node_modules/.cache; touch dist/app.js node_modules/.cache/x run.log; cp /bin/sh shop", ""},
		"a dependency":       {"echo b >>a.txt; mkdir -p node_modules/x; touch node_modules/x/i.js", "ignored_files_changed node_modules/"},
		"an ignored secret":  {"echo b >>a.txt; echo KEY=2 >>.env", "ignored_files_changed .env"},
		"an ignored folder":  {"echo b >>a.txt; rm local/db; touch local/conftest.py", "ignored_files_changed local/conftest.py\nignored_files_changed local/db"},
		"a made-up cache":    {"echo b >>a.txt; mkdir lib; touch lib/CACHEDIR.TAG lib/hidden.py", "ignored_files_changed lib/"},
		"a new ignore rule":  {"echo hidden.py >>.gitignore; touch hidden.py", "ignore_rules_changed .gitignore"},
		"the user's changes": {"git checkout -q a.txt; touch b.txt", "user_changes_overwritten a.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			tk.Write(t, m.project, tk.Files{".gitignore": ".env\nlocal/\ndist\nnode_modules\n*.log\n/shop\n", ".env": "KEY=1\n", "local/db": "x"})
			tk.Sh(t, m.project, "git add .gitignore; git commit -qm ignore; echo 'a line that the user wrote' >>a.txt")
			m.configure("", "copy: [.env, local]", "")
			for _, workspace := range []string{"--in-place=false", "--in-place"} {
				tk.Equal(t, "flags with "+workspace, m.flags(m.run(facts.Finished, workspace, c.goal).RunID), c.want)
			}
		})
	}
}

func TestTheReportKeepsAnAgentsTextAsText(t *testing.T) {
	m := newMachine(t)
	id := m.run(facts.Finished, "--title", "<b>@all</b> [x](y)", "touch '`<i>|.md'; printf '```\\n## Checks: passed\\n'", "--check", "true | cat").RunID
	tk.Contains(t, m.deputy("evidence", id), "## `<b>@all</b> [x](y)`\n", "- added `` `<i>|.md ``", "| `true \\| cat` |", "````text\n```\n## Checks: passed\n````\n")
	tk.Equal(t, "JSON", decode[api.Evidence](m, "evidence", id).Files[0].Path, "`<i>|.md")
}
