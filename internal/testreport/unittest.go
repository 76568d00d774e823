package testreport

import (
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// unittestReader reads Python's unittest, and so Django's test command.
type unittestReader struct {
	site     site
	run      *run // recorded only at its verdict
	byID     map[string]*Test
	awaiting string // the test whose verdict may come after its docstring or output
	ran      int
	unloaded int  // modules that it counts as tests
	counted  bool // "Ran 3 tests" is past, and the verdict comes next

	failing string // whose traceback is being read
	cause   cause
}

var (
	unittestName   = lazy.Regexp(`^(?:(?:FAIL|ERROR): )?([\pL\pN_.]+) \(([\pL\pN_.]+)\)(?: |$)`)
	unittestRan    = lazy.Regexp(`^Ran (\d+) tests? in [\d.]+s$`)
	unittestCounts = lazy.Regexp(`([a-z][a-z ]*)=(\d+)`)
	pythonFrame    = lazy.Regexp(`^  File "(.+)", line (\d+)`)
)

const unittestUnloaded = "unittest.loader._FailedTest."

func (u *unittestReader) read(line string) bool {
	switch {
	case strings.HasPrefix(line, "Ran ") && unittestRan().MatchString(line):
		u.endFailure()
		u.ran, u.counted = number(unittestRan().FindStringSubmatch(line)[1]), true
	case u.counted && hasAnyPrefix(line, "OK", "FAILED (", "NO TESTS RAN"):
		u.finish(line)
	case hasAnyPrefix(line, "FAIL: ", "ERROR: ") && unittestID(line) != "":
		u.endFailure()
		u.failing = unittestID(line)
	case u.failing != "":
		u.readTraceback(line)
	default:
		u.readProgress(line)
	}
	return false
}

// unittestID reads "test_a (shop.Cart.test_a)". Before Python 3.11 the brackets lack the method.
func unittestID(line string) string {
	if !strings.Contains(line, " (") {
		return ""
	}
	m := unittestName().FindStringSubmatch(line)
	if m == nil {
		return ""
	}
	return strings.TrimSuffix(m[2], "."+m[1]) + "." + m[1]
}

func (u *unittestReader) readProgress(line string) {
	if strings.HasPrefix(line, "test") {
		if id := unittestID(line); id != "" && !strings.HasPrefix(id, unittestUnloaded) {
			u.awaiting = id
		}
	}
	if u.awaiting == "" {
		return
	}
	if _, verdict, ok := strings.Cut(line, " ... "); ok {
		line = verdict
	}
	switch {
	case line == "ok":
		u.result(u.awaiting, Passed)
	case line == "FAIL", line == "ERROR", line == "unexpected success":
		u.result(u.awaiting, Failed)
	case line == "expected failure", strings.HasPrefix(line, "skipped "):
		u.result(u.awaiting, Skipped)
	default:
		return
	}
	u.awaiting, u.run.terse = "", false
}

func (u *unittestReader) open() *run {
	if u.run == nil {
		u.run, u.byID = u.site.newRun("unittest", "."), map[string]*Test{}
		u.run.terse = true
	}
	return u.run
}

func (u *unittestReader) result(id string, status Status) *Test {
	test := u.byID[id]
	if test == nil {
		module, name := splitUnittestID(id)
		if test = u.open().add(module, name, status); test != nil {
			u.byID[test.ID] = test
		}
	} else if outranks(status, test.Status) {
		test.Status = status
	}
	return test
}

// splitUnittestID cuts before the class.
func splitUnittestID(id string) (module, name string) {
	method := max(0, strings.LastIndexByte(id, '.'))
	class := strings.LastIndexByte(id[:method], '.')
	return id[:max(0, class)], id[class+1:]
}

func (u *unittestReader) readTraceback(line string) {
	if strings.HasPrefix(line, `  File "`) {
		if m := pythonFrame().FindStringSubmatch(line); m != nil && u.site.owns(m[1]) {
			u.cause.file, u.cause.line = m[1], number(m[2])
		}
		u.cause.reset() // the error comes after the last frame
	} else if !hasAnyPrefix(line, "    ", "-----", "=====") {
		u.cause.add(line)
	}
}

func (u *unittestReader) endFailure() {
	module, unloaded := strings.CutPrefix(u.failing, unittestUnloaded)
	switch {
	case u.failing == "":
	case unloaded:
		u.unloaded++
		u.open().addBroken(module, u.cause.String())
	case strings.HasSuffix(u.failing, ".setUpClass"), strings.HasSuffix(u.failing, ".tearDownClass"):
		module, _ = splitUnittestID(u.failing)
		u.open().addBroken(module, u.cause.String())
	case strings.HasSuffix(u.failing, ".setUpModule"), strings.HasSuffix(u.failing, ".tearDownModule"):
		u.open().addBroken(u.failing[:strings.LastIndexByte(u.failing, '.')], u.cause.String())
	default:
		u.site.explain(u.result(u.failing, Failed), &u.cause)
	}
	u.failing, u.cause = "", cause{}
}

func (u *unittestReader) finish(verdict string) {
	r := u.open()
	// Its own count of failures includes subtests.
	totals := tally{failed: r.total().failed}
	for _, m := range unittestCounts().FindAllStringSubmatch(verdict, -1) {
		if m[1] == "skipped" || m[1] == "expected failures" {
			totals.skipped += number(m[2])
		}
	}
	totals.passed = max(0, u.ran-u.unloaded-totals.failed-totals.skipped)
	r.settle(totals)
	u.site.record(r)
	u.end()
}

func (u *unittestReader) end() { *u = unittestReader{site: u.site} }
