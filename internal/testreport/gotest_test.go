package testreport

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

func newGoProject(t *testing.T, files tk.Files) *project {
	files["go.mod"] = "module x.test/shop\ngo 1.26\n"
	p := newProject(t, files, "go")
	p.Env["GOCACHE"], p.Env["GOPROXY"], p.Env["GOTOOLCHAIN"] = goCache(t), "off", "local"
	tk.Write(t, p.Env["HOME"], tk.Files{".config/go/telemetry/mode": "off"})
	return p
}

func goFile(name, code string) string {
	return "package " + name + "\nimport (\"fmt\"; \"os\"; \"testing\")\nvar _, _ = fmt.Print, os.Exit\n" + code
}

func TestGo(t *testing.T) {
	p := newGoProject(t, tk.Files{
		"cart/cart_test.go": goFile("cart", `func TestOK(t *testing.T) { t.Log("\n--- FAIL: TestOK (0.00s)"); fmt.Print("no newline") }
func TestTotal(t *testing.T) {
	t.Run("空 的", func(t *testing.T) { t.Parallel(); t.Errorf("got 1\nwant 2") })
	t.Run("full", func(t *testing.T) { t.Parallel(); t.Log("fine") })
}
func TestSkip(t *testing.T) { t.Skip("no network") }
func TestLiar(t *testing.T) { fmt.Println("--- PASS: TestGhost (0.00s)") }`),
		"crash/crash_test.go": goFile("crash", `func TestPanic(t *testing.T) { panic("boom") }`),
		"exit/exit_test.go":   goFile("exit", `func TestExit(t *testing.T) { os.Exit(3) }`),
		"typo/typo_test.go":   goFile("typo", `func TestTypo(t *testing.T) { nope() }`),
		"none/none.go":        "package none",
	})
	const broken = `
		broken x.test/shop/crash
		broken x.test/shop/exit
		broken x.test/shop/typo
		problem typo/typo_test.go:4`
	for _, o := range []outcome{
		p.run("go test ./..."), p.run("go test -json ./..."), p.run("go test -v -count=2 ./..."),
		p.unaided("go test -v -fullpath ./..."), p.unaided("go test -json ./..."),
	} {
		o.is(`go test: 3 passed, 4 failed, 1 skipped
			passed x.test/shop/cart.TestLiar
			passed x.test/shop/cart.TestOK
			skipped x.test/shop/cart.TestSkip
			failed x.test/shop/cart.TestTotal
			passed x.test/shop/cart.TestTotal/full
			failed x.test/shop/cart.TestTotal/空_的
			failed x.test/shop/crash.TestPanic
			failed x.test/shop/exit.TestExit`+broken).
			explains("空_的", "cart/cart_test.go:6", "got 1\nwant 2").
			explains("TestSkip", "cart/cart_test.go:9", "no network").
			explains("TestPanic", "crash/crash_test.go:4", "panic: boom").
			stoppedEarly(true).broke("panic: boom", "during TestExit", "undefined: nope").complains("undefined: nope")
	}
	p.unaided("go test ./...").is(`go test: 0 passed, 3 failed, 0 skipped, partial
		failed x.test/shop/cart.TestTotal
		failed x.test/shop/cart.TestTotal/空_的
		failed x.test/shop/crash.TestPanic`+broken).explains("空_的", "cart/cart_test.go:6", "want 2")

	for _, command := range []string{"go test ./none", "go test -json ./none", "go test -run Nothing ./cart"} {
		p.run(command).is("go test: 0 passed, 0 failed, 0 skipped")
	}
	p.Dir = filepath.Join(p.Root, "typo")
	p.run("go vet").is(": 0 passed, 0 failed, 0 skipped\nproblem typo/typo_test.go:4")
}

func TestGoTimeout(t *testing.T) {
	p := newGoProject(t, tk.Files{"a_test.go": goFile("shop", `func TestWaits(t *testing.T) { t.Parallel() }
func TestHangs(t *testing.T) { select {} }`)})
	for _, command := range []string{"go test -timeout 1s", "go test -json -timeout 1s"} {
		p.run(command).is(`go test: 0 passed, 1 failed, 0 skipped
			failed x.test/shop.TestHangs
			broken x.test/shop`).explains("TestHangs", "a_test.go:5", "timed out").stoppedEarly(true)
	}
}

func TestGoFailFast(t *testing.T) {
	p := newGoProject(t, tk.Files{"a_test.go": goFile("shop", "func TestA(t *testing.T) { t.Fail() }\nfunc TestB(t *testing.T) {}"), "test.sh": "set -x; go test -failfast"})
	const want = "go test: 0 passed, 1 failed, 0 skipped\nfailed x.test/shop.TestA"
	p.run("go test -failfast").is(want).stoppedEarly(true)
	p.run("sh test.sh").is(want).stoppedEarly(true)
	for _, command := range []string{"go test", "go test -failfast=false", "go test -failfast -run B"} {
		p.run(command).stoppedEarly(false)
	}
	p.Env["GOFLAGS"] = "-failfast"
	p.run("go test").is(want).stoppedEarly(true)
}

func TestGoInAnotherFolder(t *testing.T) {
	p := newGoProject(t, tk.Files{
		"g/go.mod":      "module m\ngo 1.26\n",
		"g/a/a_test.go": goFile("a", "func TestLog(t *testing.T) {\nt.Log(1)\nt.Errorf(`wrong`)\nt.Log(2)\n}"),
		"g/b/b.go":      "package b\nvar _ = nope",
		"h/.keep":       "",
	})
	for _, command := range []string{"cd g && go test ./...", "(cd h && true); (cd 'g' && go test -json ./...)", "go -C g test ./..."} {
		p.run(command).explains("TestLog", "g/a/a_test.go:6", "wrong").complains("g/b/b.go")
	}
}

func TestGoMainThatHidesAFailure(t *testing.T) {
	p := newGoProject(t, tk.Files{
		"a/a_test.go": goFile("a", "func TestMain(m *testing.M) { m.Run(); os.Exit(0) }\nfunc TestA(t *testing.T) { t.Fail() }"),
		"b/b_test.go": goFile("b", `func TestB(t *testing.T) { fmt.Print("=== RUN   TestInner\n--- FAIL: TestInner (0.00s)\nFAIL\n") }`),
	})
	for _, command := range []string{"go test ./...", "go test -json ./..."} {
		o := p.run(command).is("go test: 1 passed, 1 failed, 0 skipped\nfailed x.test/shop/a.TestA\npassed x.test/shop/b.TestB")
		tk.Equal(t, "the exit code", o.exit, 0)
	}
}

func TestGoKeepsTheUsersFlags(t *testing.T) {
	p := newGoProject(t, tk.Files{
		"a_test.go": "//go:build extra\n\n" + goFile("shop", "func TestTagged(t *testing.T) {}"),
		"a.go":      "package shop",
	})
	const want = "go test: 1 passed, 0 failed, 0 skipped\npassed x.test/shop.TestTagged"
	p.unaided("go env -w GOFLAGS=-tags=extra")
	p.run("go vet ./... && go build ./... && go list ./... && go test ./...").is(want)
	tk.Contains(t, p.run("go test ./...").is(want).output, "(cached)")
	tk.Equal(t, "what go build prints", p.run("go build ./...").output, "")
	for _, flags := range []string{"-v", "-json", "-count=1"} {
		p.Env["GOFLAGS"] = flags + " -tags=extra"
		p.run("go test ./...").is(want)
	}
}

func TestGolangciLint(t *testing.T) {
	tk.Need(t, "golangci-lint")
	p := newGoProject(t, tk.Files{"a.go": "package shop\n\nfunc unused() {}\n"})
	p.run("golangci-lint run --allow-parallel-runners --enable-only unused").
		is(": 0 passed, 0 failed, 0 skipped\nproblem a.go:3").complains("func unused is unused (unused)")
}

// goCache is the machine's, since building the standard library again takes long.
func goCache(t *testing.T) string {
	out, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	tk.Check(t, err)
	return strings.TrimSpace(string(out))
}
