package checks

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/testreport"
)

func failed(code int, root, output string, report testreport.Report) *Result {
	lines := LineCounter{Root: root}
	_, _ = lines.Write([]byte(output))
	return &Result{Status: facts.CheckFailed, Exit: facts.Exit{ExitCode: &code}, Report: report, Lines: lines.Finish()}
}

func TestWhichFailuresTheBaseHadToo(t *testing.T) {
	printed := func(root, output string) *Result { return failed(1, root, output, testreport.Report{}) }
	tests := func(count int, ids ...string) *Result {
		report := testreport.Report{Failed: count}
		for _, id := range ids {
			report.Tests = append(report.Tests, testreport.Test{ID: id, Status: testreport.Failed})
		}
		return failed(1, "/x", strings.Repeat("F", count), report)
	}
	lint := func(lines ...int) *Result {
		var report testreport.Report
		for _, line := range lines {
			report.Problems = append(report.Problems, facts.Problem{File: "a.go", Line: line, Message: "unused"})
		}
		return failed(1, "/x", "", report)
	}
	timedOut, crashed := tests(1, "a"), tests(1, "a")
	timedOut.TimedOut, crashed.Report.Broken = true, []testreport.Breakage{{Suite: "b"}}
	stopped := tests(1, "a")
	stopped.Report.StoppedEarly = true
	besides := func(output string) *Result { return failed(1, "/x", output, tests(1, "a").Report) }
	says := func(message string) *Result {
		result := tests(1, "a")
		result.Report.Tests[0].Message = message
		return result
	}
	long := func(lines int) *Result {
		result := says("first […] last")
		result.Report.Tests[0].WholeLines = lines
		return result
	}
	endless := strings.Repeat("same\n", maxLines+1)

	for name, c := range map[string]struct {
		base, now *Result
		want      bool
	}{
		"fewer failing tests":                  {tests(2, "a", "b"), tests(1, "a"), true},
		"another failing test":                 {tests(1, "a"), tests(1, "b"), false},
		"a failure without a name":             {tests(1, "a"), tests(2, "a"), false},
		"a new crash":                          {tests(1, "a"), crashed, false},
		"a time-out":                           {timedOut, new(*timedOut), false},
		"a runner that stopped there":          {stopped, new(*stopped), false},
		"another step's failure":               {besides("smoke ok\n"), besides("smoke test FAILED\n"), false},
		"a new test about failure":             {besides("1 failed, 2 passed\n"), besides("ok 4 - a failed login\n1 failed, 3 passed, 1 skipped\n"), true},
		"a passing test's log":                 {besides("=== RUN a\nFAIL\n"), besides("=== RUN b\nrequest failed, retrying\n--- PASS: b\nFAIL\n"), true},
		"a step after the runner":              {besides("=== RUN a\nFAIL\n"), besides("=== RUN a\nFAIL\n冒烟测试失败\n"), false},
		"a step before it, with a banner":      {besides("running lint\n=== RUN a\nFAIL\n"), besides("running lint\nERROR: bad\n=== RUN a\nFAIL\n"), false},
		"a step that says FAIL":                {besides("1 failed in 0.1s\n"), besides("1 failed in 0.1s\nFAIL schema check\n"), false},
		"more in the middle of a long message": {long(15), long(16), false},
		"as much in a long message":            {long(15), long(15), true},
		"more progress":                        {besides("t.py::a FAILED [100%]\n"), besides("t.py::a FAILED [ 66%]\n"), true},
		"a further row of a table":             {says("t.go:9: Add(0,0)=0"), says("t.go:9: Add(2,2)=0\nt.go:9: Add(0,0)=0"), false},
		"another line and address":             {says("t.py:9: <K at 0x7fab>"), says("t.py:12: <K at 0x7c0d>"), true},
		"a message that is never the same":     {says("in /tmp/abc").Confirm(says("in /tmp/xyz")), says("in /tmp/new"), true},
		"no base":                              {nil, tests(1, "a"), false},
		"a lint error that moved":              {lint(3), lint(9), true},
		"the same lint error twice":            {lint(3), lint(3, 9), false},
		"other folders and times":              {printed("/b", "12:00:01 /b/x broke in 0.31s\nmore\n"), printed("/w", "12:00:09 /w/x broke in 2.5s"), true},
		"another number":                       {printed("/b", "1 failed\n"), printed("/w", "7 failed\n"), false},
		"another exit code":                    {printed("/b", ""), failed(2, "/w", "", testreport.Report{}), false},
		"too much output to know well":         {printed("/b", endless), printed("/w", endless), false},
	} {
		o := Outcome{Result: c.now, Base: c.base}
		tk.Equal(t, name, o.BothFail() && o.News() == "", c.want)
	}
}

func TestTheCacheKeepsOnlyWhatIsCompleteAndFresh(t *testing.T) {
	cache, key, result := Cache(t.TempDir()), Key{Tree: "t", Command: "c"}, failed(1, "/x", "line", testreport.Report{Failed: 1})
	tk.Check(t, cache.Put(key, &Result{Status: facts.CheckError}))
	tk.Equal(t, "a check that could not run", cache.Get(key), nil)
	tk.Check(t, cache.Put(key, result))
	tk.Equal(t, "the result", cache.Get(key), result)
	old := time.Now().Add(-lifetime - time.Minute)
	tk.Check(t, os.Chtimes(cache.file(key), old, old))
	tk.Equal(t, "an old result", cache.Get(key), nil)
}

func FuzzLineCounter(f *testing.F) {
	f.Add("/root/a: 12:00:01 took 3 ms\r\n\nlast", 3)
	f.Fuzz(func(t *testing.T, output string, split int) {
		whole, pieces := LineCounter{Root: "/root"}, LineCounter{Root: "/root"}
		_, _ = whole.Write([]byte(output))
		for piece := range slices.Chunk([]byte(output), max(split, 1)) {
			_, _ = pieces.Write(piece)
		}
		if a, b := whole.Finish(), pieces.Finish(); a.Overflow || b.Overflow {
			tk.Equal(t, "overflow", a.Overflow, b.Overflow)
		} else {
			tk.Equal(t, "lines", a, b)
		}
	})
}

func BenchmarkLineCounter(b *testing.B) {
	output := []byte(strings.Repeat("=== RUN   TestTotal/empty\n    cart_test.go:12: some words that a test logs\nplain output of the build\n", 100_000))
	b.SetBytes(int64(len(output)))
	for b.Loop() {
		_, _ = (&LineCounter{Root: "/checkout"}).Write(output)
	}
}

func TestNpmFailsAlikeInTwoCheckouts(t *testing.T) {
	const root = "/state/workspaces/1a2b3c4d-0000-4000-8000-00000000abcd/shop"
	npm := func(root, shown, file, at string) LineSet {
		return failed(1, root, "npm error path "+shown+"/"+file+"\nnpm error See /home/.npm/_logs/2026-01-02T"+at+"Z-debug-0.log\n", testreport.Report{}).Lines
	}
	base := npm("/state/checks/shop", "/state/checks/shop", "package.json", "03_04_05_678")
	tk.Equal(t, "the same error", npm(root, "/state/workspaces/***/shop", "package.json", "03_04_07_001").Within(base), true)
	tk.Equal(t, "another error", npm(root, "/state/workspaces/***/shop", "other.json", "03_04_07_001").Within(base), false)
}
