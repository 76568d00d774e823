package testreport

import (
	"bytes"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/text"
)

// samples holds a small failing run of each runner, with two tests of which one passes.
var samples = map[string]string{
	"go test": "=== RUN   TestA\n--- PASS: TestA (0.00s)\n=== RUN   TestB\n    b_test.go:3: 坏\n--- FAIL: TestB (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n",
	"pytest": "a.py::test_a[x] PASSED [ 50%]\na.py::test_b FAILED [100%]\n=== FAILURES ===\n___ test_b ___\nE   assert 0\na.py:2: Error\n" +
		"=== short test summary info ===\nFAILED a.py::test_b - assert 0\n1 failed, 1 passed in 0.1s\n",
	"unittest": "test_a (m.C.test_a) ... ok\nFAIL: test_b (m.C)\n  File \"m.py\", line 2\nError\nRan 2 tests in 0.1s\n\nFAILED (failures=1)\n",
	"cargo test": "     Running tests/a.rs (target/debug/deps/a-12)\nrunning 2 tests\ntest a ... ok\ntest b ... FAILED\nfailures:\n---- b stdout ----\n" +
		"thread 'b' panicked at a.rs:1:1:\nno\nfailures:\ntest result: FAILED. 1 passed; 1 failed\n",
	"vitest": " RUN  v4.0.0 /repo\n ✓ a.test.js > a 1ms\n⎯⎯ Failed Tests 1 ⎯⎯\n FAIL  a.test.js > b\nError\n ❯ a.test.js:1:1\n      Tests  1 failed | 1 passed (2)\n",
	"jest":   "FAIL a.test.js\n  g\n    ✓ a (1 ms)\n    ✕ b\n\n  ● g › b\n    no\n      at f (a.test.js:1:1)\nTests:       1 failed, 1 passed, 2 total\n",
	"TAP":    "TAP version 13\nok 1 - a\nnot ok 2 - b\n  ---\n  message: no\n  at: f (/repo/a.js:1:1)\n  ...\n1..2\n",
	nodeTest: "▶ g\n  ✔ a (1ms)\n  ✖ b (1ms)\n✖ g (1ms)\nℹ pass 1\nℹ duration_ms 1\n\n✖ failing tests:\n\n✖ b (1ms)\n  Error\n",
}

// readOutput reads output in pieces of a size, without touching the disk.
func readOutput(output []byte, size int) Report {
	s := newSite("/repo", "/repo")
	o := newOutput(s)
	lines := lineSplitter{emit: o.read}
	for piece := range slices.Chunk(output, size) {
		lines.write(piece)
	}
	lines.endLine()
	o.end()
	return s.report(s.runs)
}

func readText(t *testing.T, output string) outcome {
	return outcome{Report: readOutput([]byte(output), 4096), t: t}
}

func TestAnyRunnerCanFollowAnyOther(t *testing.T) {
	for first, a := range samples {
		for second, b := range samples {
			if first == second {
				continue
			}
			r := readText(t, strings.ReplaceAll(a+b, "\n", "\x1b[0m\r\n")+"a.c:3:1: error: no\n")
			tk.Equal(t, first+", then "+second, []any{r.Runners, r.Passed, r.Failed, r.Partial, len(r.Problems)},
				[]any{[]string{first, second}, 2, 2, false, 1})
		}
	}
}

func TestUnknownOutput(t *testing.T) {
	tk.Equal(t, "the report", readText(t, `ok 1 file copied
PASS lint.js
Running tests/a.py::test_a now
==== ERRORS ====
  ✔ mocha (12ms)
panic: not in a test
main.go:12: a log line
	/repo/main.go:12:3: a frame
a.c:1:2: note: declared here
a.c:1:2: warning: unused
12:30:01: error: no file
`+"\xff\xfe\x00").Report, Report{})
}

func TestProblemsAreListedOnce(t *testing.T) {
	readText(t, "/repo/源/a.c:3:1: fatal error: no.h\n源/a.c:3:1: fatal error: no.h\nA.java:4: error: ';' expected\n"+
		"src/a.rs:5:1: error[E0425]: no\n").
		is(": 0 passed, 0 failed, 0 skipped\nproblem 源/a.c:3\nproblem A.java:4\nproblem src/a.rs:5")
}

func TestCCompiler(t *testing.T) {
	newProject(t, tk.Files{"src/a.c": "\nint f(void) { return nope; }"}, "cc").run("cc -c src/a.c").
		is(": 0 passed, 0 failed, 0 skipped\nproblem src/a.c:2").complains("nope")
}

func TestTAPThatStopsEarly(t *testing.T) {
	readText(t, "1..3\nok 1 a\nok 2 b # skip no network\n").is("TAP: 1 passed, 0 failed, 1 skipped, partial\npassed a\nskipped b")
}

func TestTAPThatStartsWithAnUnnamedTest(t *testing.T) {
	readText(t, "not ok 1\nok 2 - b\n1..2\n").is("TAP: 1 passed, 1 failed, 0 skipped\npassed b\nfailed unnamed").stoppedEarly(false)
}

func TestLabelledTasks(t *testing.T) {
	readText(t, `a:test: cache miss, executing 12
b:test: cache hit, replaying logs 34
a:test: PASS a.test.js
b:test: PASS b.test.js
a:test:   ✓ x
b:test:   ✓ y
b:test: Tests:       1 passed, 1 total
a:test: Tests:       1 passed, 1 total`).is("jest: 2 passed, 0 failed, 0 skipped\npassed a.test.js > x\npassed b.test.js > y")
}

func TestLimits(t *testing.T) {
	var output bytes.Buffer
	for i := range maxProblems + 1 {
		fmt.Fprintf(&output, "a.go:%d:1: no\n", i+1)
	}
	for i := range maxTests + 5 {
		fmt.Fprintf(&output, "=== RUN   Test%d\n--- PASS: Test%[1]d (0.00s)\n", i)
	}
	output.WriteString("PASS\nok  \tshop\t0.1s\n")
	r := readOutput(output.Bytes(), 1<<16)
	tk.Equal(t, "listed, passed, problems, partial", []any{len(r.Tests), r.Passed, len(r.Problems), r.Partial},
		[]any{maxTests, maxTests + 5, maxProblems, true})
}

func TestHugeLine(t *testing.T) {
	output := slices.Concat([]byte("=== RUN   TestA\n"), bytes.Repeat([]byte("长\xff"), 25<<20), []byte("--- PASS: TestA (0.00s)\nPASS\nok  \tshop\t0.1s"))
	for _, size := range []int{4093, len(output)} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		outcome{Report: readOutput(output, size), t: t}.is("go test: 1 passed, 0 failed, 0 skipped\npassed shop.TestA")
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 10<<20 {
			t.Errorf("a line of 100 MB took %d bytes", after.TotalAlloc-before.TotalAlloc)
		}
	}
}

// checkSound checks what holds of any report.
func checkSound(t *testing.T, r Report) {
	t.Helper()
	var named tally
	for i, test := range r.Tests {
		named.count(test.Status)
		all := test.ID + test.Message + test.File
		switch {
		case i > 0 && r.Tests[i-1].ID >= test.ID:
			t.Errorf("repeated or out of order: %q", test.ID)
		case !strings.HasPrefix(test.ID, test.Suite) || !strings.HasSuffix(test.ID, test.Name):
			t.Errorf("the parts do not make the ID: %+v", test)
		case len(test.Message) > maxMessage || text.Plain(all) != all:
			t.Errorf("not short and plain: %#v", test)
		}
	}
	tk.Equal(t, "tests that are named and not counted", named.minus(tally{r.Passed, r.Failed, r.Skipped}) == tally{}, true)
	tk.Equal(t, "tests without a status", len(r.Tests)-named.passed-named.failed-named.skipped, 0)
}

func FuzzOutput(f *testing.F) {
	for _, sample := range samples {
		f.Add([]byte(sample), uint8(3))
	}
	f.Add([]byte(`{"Action":"run","Package":"p","Test":"T"}`+"\n"+`{"Action":"output","Package":"p","Test":"T","Output":"panic: x"}`), uint8(0))
	f.Add([]byte("a t$ x\na t: error[E1]: x\na t:  --> a.rs:1:1\n/a.js\n  1:1  error  x  y\n# p\na.go:1:1: x\nFAIL\tp [build failed]"), uint8(9))
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		whole := readOutput(output, len(output)+1)
		checkSound(t, whole)
		tk.Equal(t, "the report of the pieces", readOutput(output, int(size)+1), whole)
	})
}

// FuzzShuffledLines gets further into the readers than random bytes do.
func FuzzShuffledLines(f *testing.F) {
	var lines []string
	for _, runner := range slices.Sorted(maps.Keys(samples)) {
		var order []byte
		for line := range strings.Lines(samples[runner]) {
			order, lines = append(order, byte(len(lines))), append(lines, line)
		}
		f.Add(order)
	}
	f.Fuzz(func(t *testing.T, order []byte) {
		var output []byte
		for _, i := range order {
			output = append(output, lines[int(i)%len(lines)]...)
		}
		checkSound(t, readOutput(output, 64))
	})
}

func BenchmarkOutput(b *testing.B) {
	for name, lines := range map[string]string{
		"log":     "2026-01-02 12:30:01 INFO server.go:12 handled request id=42 path=/cart in 12ms\n",
		"colour":  "\x1b[32m信息\x1b[0m 2026-01-02 12:30:01 处理请求 id=42 path=/cart in 12ms\n",
		"go":      "=== RUN   TestA\n    a_test.go:3: handled request id=42 path=/cart\n--- PASS: TestA (0.00s)\n",
		"go-json": `{"Time":"2026-01-02T12:30:01.1Z","Action":"output","Package":"shop","Test":"TestA","Output":"handled\n"}` + "\n",
	} {
		output := bytes.Repeat([]byte(lines), 20<<20/len(lines))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				readOutput(output, 32<<10)
			}
		})
	}
}
