package testreport

import (
	"slices"
	"strings"
)

// maxGoLogs is the most tests whose output is held at a time.
const maxGoLogs = 5000

// goPackage follows the test binary of one package.
type goPackage struct {
	site    site
	tests   []*goTest
	byName  map[string]*goTest
	current *goTest // whose output is being printed
	running int
	unnamed tally

	verbose bool
	empty   bool
	unbuilt bool
	verdict string  // PASS or FAIL, which a binary prints unless it crashes
	crash   cause   // from "panic:" on
	victim  *goTest // whose output came before the crash
	parked  bool    // the stack is of a test that only waits for its turn
	inStack bool    // the crash has come to its stack traces
	stray   excerpt // what was printed outside any test
}

type goTest struct {
	name            string
	status          Status
	running, paused bool
	output          cause
	places          []goPlace
}

// busy reports whether the binary is known to be running, so that all output is its own.
func (p *goPackage) busy() bool { return len(p.tests) > 0 && p.verdict == "" }

func (p *goPackage) read(line string) bool {
	if !p.readProgress(line) && !p.readResult(line) {
		p.readOutput(line)
	}
	return p.busy()
}

func (p *goPackage) readProgress(line string) bool {
	_, rest, ok := strings.Cut(line, "=== ")
	if !ok || line[0] == ' ' || len(rest) < len("RUN   ") {
		return false
	}
	switch name := rest[len("RUN   "):]; rest[:len("RUN   ")] {
	case "RUN   ":
		p.start(name)
	case "PAUSE ":
		p.pause(name, true)
	case "CONT  ":
		p.pause(name, false)
	case "NAME  ":
		p.current = p.byName[name]
	default:
		return false
	}
	return true
}

func (p *goPackage) readResult(line string) bool {
	at := strings.LastIndex(line, "--- ")
	if at < 0 {
		return false
	}
	word, rest, _ := strings.Cut(line[at+len("--- "):], ": ")
	name, _, timed := strings.Cut(rest, " (")
	status := goStatus(word)
	// Subtests are indented by their depth. Anything deeper was logged.
	indent := indentOf(line)
	if status == "" || !timed || indent > 0 && (indent != at || indent > 4*strings.Count(name, "/")) {
		return false
	}
	if !p.verbose && status == Failed {
		p.test(name)
	}
	p.survive()
	return p.finish(name, status)
}

func goStatus(word string) Status {
	switch word {
	case "PASS", "pass":
		return Passed
	case "FAIL", "fail":
		return Failed
	case "SKIP", "skip":
		return Skipped
	}
	return ""
}

func (p *goPackage) readEvent(e goEvent) {
	switch e.Action {
	case "run":
		p.start(e.Test)
	case "pause", "cont":
		p.pause(e.Test, e.Action == "pause")
	case "pass", "fail", "skip":
		p.finish(e.Test, goStatus(e.Action))
	case "output":
		if hasAnyPrefix(strings.TrimLeft(e.Output, " "), "=== ", "--- PASS: ", "--- FAIL: ", "--- SKIP: ") {
			p.survive()
		} else {
			p.current = p.byName[e.Test]
			p.readOutput(e.Output)
		}
	}
}

func (p *goPackage) test(name string) *goTest {
	t := p.byName[name]
	if t == nil && p.site.admit(len(name)) {
		if p.byName == nil {
			p.byName = map[string]*goTest{}
		}
		t = &goTest{name: strings.Clone(name)}
		p.byName[t.name], p.tests = t, append(p.tests, t)
	}
	return t
}

// survive takes back a crash: the binary goes on, so a test only printed "panic:".
func (p *goPackage) survive() {
	if p.current != nil {
		for line := range strings.Lines(p.crash.String()) {
			p.log(p.current, line)
		}
	}
	p.crash = cause{}
}

func (p *goPackage) start(name string) {
	p.survive()
	p.verbose, p.verdict = true, ""
	if p.current = p.test(name); p.current != nil && !p.current.running {
		p.current.running = true
		p.running++
	}
}

func (p *goPackage) pause(name string, paused bool) {
	if p.current = p.byName[name]; p.current != nil {
		p.current.paused = paused
	}
}

// finish believes a result only of a test that is known to have started.
func (p *goPackage) finish(name string, status Status) bool {
	t := p.byName[name]
	if t == nil {
		if p.site.overflow {
			p.unnamed.count(status)
		}
		return false
	}
	if t.running {
		t.running = false
		p.running--
	}
	if t.status == "" || outranks(status, t.status) {
		t.status = status
	}
	p.current, p.verdict = t, ""
	if t.status == Passed {
		p.current = nil
		p.dropLog(t)
	}
	return true
}

func (p *goPackage) readOutput(line string) {
	switch {
	case (line == "PASS" || line == "FAIL") && p.running == 0:
		p.verdict, p.current = line, nil
	case mayEndGoPackage(line):
		p.empty = strings.HasSuffix(line, "[no test files]") || strings.HasSuffix(line, "[no tests to run]")
		p.unbuilt = strings.HasSuffix(line, " failed]")
	case hasAnyPrefix(line, "panic: ", "fatal error: "):
		p.crash, p.victim, p.inStack, p.verdict = cause{}, p.current, false, ""
		p.crash.add(line)
	case p.current != nil && p.crash.empty():
		p.log(p.current, line)
	case p.crash.empty():
		p.stray.add(line)
	default:
		p.readCrash(line)
	}
}

// log keeps a test's output.
func (p *goPackage) log(t *goTest, line string) {
	if t.output.empty() {
		if strings.TrimSpace(line) == "" || p.site.goLogs >= maxGoLogs {
			return
		}
		p.site.goLogs++
	}
	t.output.add(line)
	if file, at, ok := goLocation(strings.TrimLeft(line, " ")); ok && line[0] == ' ' {
		t.loggedFrom(goPlace{file, at})
	}
}

func (p *goPackage) dropLog(t *goTest) {
	if !t.output.empty() {
		p.site.goLogs--
	}
	t.output, t.places = cause{}, nil
}

func (p *goPackage) readCrash(line string) {
	if strings.HasPrefix(line, "goroutine ") {
		p.inStack, p.parked = true, false
	} else if strings.HasPrefix(line, "testing.(*T).Parallel(") {
		p.parked = true
	}
	if !p.inStack {
		p.crash.add(line)
	} else if frame, ok := strings.CutPrefix(line, "\t/"); ok && p.crash.file == "" && !p.parked {
		if file, at, ok := goLocation("/" + frame); ok && p.site.owns(file) {
			p.crash.file, p.crash.line = file, at
		}
	}
}

// addTo lists the tests in a run, now that the package's name and result are known.
func (p *goPackage) addTo(r *run, name string, failed bool) {
	failed = failed || p.verdict == "FAIL" // go says ok if TestMain exits 0 all the same
	crashed := failed && p.verdict == ""
	explained := p.unnamed.failed > 0
	for _, t := range p.tests {
		if crashed && t.running && !t.paused {
			t.status = Failed
		}
		if t.status == "" || t.status == Failed && !failed { // it never ran, or is only something that a test printed
			continue
		}
		explained = explained || t.status == Failed
		test := r.addAdmitted(name, t.name, t.status)
		place := p.site.blame(name, t.places)
		t.output.file, t.output.line = place.file, place.line
		if crashed && !p.crash.empty() && t.status == Failed && (t.running || t == p.victim) {
			p.site.explain(test, &p.crash)
		}
		p.site.explain(test, &t.output)
	}
	if failed && (crashed || !explained) {
		r.addBroken(name, p.breakage())
	}
	for _, t := range p.tests {
		p.dropLog(t)
	}
	r.crashed = r.crashed || crashed
	r.unnamed = r.unnamed.plus(p.unnamed)
	r.partial = r.partial || !p.verbose && !p.empty
}

func (p *goPackage) breakage() string {
	if !p.crash.empty() {
		return p.crash.String()
	}
	for _, t := range slices.Backward(p.tests) {
		if t.running && !t.paused {
			return "the test binary ended during " + t.name + "\n" + t.output.String()
		}
	}
	return "the test binary failed outside any test\n" + p.stray.String()
}
