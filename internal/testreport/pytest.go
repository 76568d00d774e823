package testreport

import (
	"cmp"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/text"
)

type pytestPhase int

const (
	pytestProgress pytestPhase = iota
	pytestFailures             // tracebacks, and what the tests printed
	pytestSummary              // "short test summary info"
	pytestOther                // warnings, coverage and so on
)

// pytestReader reads pytest at any verbosity, with or without xdist.
type pytestReader struct {
	site    site
	session *pytestSession
}

type pytestSession struct {
	*run
	phase     pytestPhase
	nested    int // sessions inside a test's captured output
	rootdir   string
	suites    map[string]string
	byID      map[string]*Test
	announced bool // by its header
	verbose   bool
	awaiting  string // under -s, the test whose verdict comes after its output
	twice     tally  // tests that pytest also counts as errors, for their teardown

	causes     map[string][]*cause // by heading, in order
	cause      *cause
	collecting []string // the files that could not be collected
}

var (
	pytestTotals   = lazy.Regexp(`^(?:no tests ran|\d+ (?:subtests )?(?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun)(?:, \d+ [a-z ]+)*) in [\d.]+(?:s| seconds)(?: \(.*\))?$`)
	pytestLocation = lazy.Regexp(`^(\S+\.py):(\d+):(?: |$)`)
)

func (p *pytestReader) open() *pytestSession {
	if p.session == nil {
		p.session = &pytestSession{
			run: p.site.newRun("pytest", "::"), suites: map[string]string{},
			byID: map[string]*Test{}, causes: map[string][]*cause{},
		}
	}
	return p.session
}

func (p *pytestReader) read(line string) bool {
	s := p.session
	title, titled := banner(line, '=')
	switch {
	case title == "test session starts" && s != nil && s.certain() && s.phase != pytestProgress:
		s.nested++
	case title == "test session starts":
		p.end()
		p.open().announced = true
	case isPytestTotals(title):
		if p.open().nested--; p.session.nested < 0 {
			p.session.finish(parseTally(title))
			p.session = nil
		}
	case s != nil && s.nested > 0:
	case titled && (s != nil || title == "FAILURES" || title == "ERRORS" || title == "short test summary info"):
		p.open().enter(title)
	case s != nil:
		s.read(line)
	case strings.HasPrefix(line, "ImportError while loading conftest '"):
		s = p.open()
		s.phase = pytestFailures
		s.readFailure("_ ERROR collecting " + strings.Split(line, "'")[1] + " _")
	default: // -q prints no header
		if _, rest, ok := cutPytestID(line); !strings.HasPrefix(line, "[gw") && (!ok || !strings.HasPrefix(rest, " ")) {
			return false
		}
		p.open().read(line)
	}
	return p.session == nil || p.session.certain()
}

// certain reports whether the output is pytest's, and does not merely mention a test or have a banner.
func (s *pytestSession) certain() bool {
	return s.announced || len(s.tests) > 0 || len(s.causes) > 0
}

func isPytestTotals(title string) bool {
	return title != "" && (title[0] == 'n' || title[0] >= '0' && title[0] <= '9') &&
		(strings.HasSuffix(title, "s") || strings.HasSuffix(title, ")")) &&
		strings.Contains(title, " in ") && pytestTotals().MatchString(title)
}

// end closes a session that never came to its totals.
func (p *pytestReader) end() {
	if s := p.session; s != nil && s.certain() {
		s.finish(tally{})
		s.cutShort = true
	}
	p.session = nil
}

func (s *pytestSession) enter(title string) {
	s.cause = nil
	switch title {
	case "FAILURES", "ERRORS":
		s.phase = pytestFailures
	case "short test summary info":
		s.phase = pytestSummary
	default:
		if s.phase == pytestSummary || s.phase == pytestProgress && strings.HasPrefix(title, "warnings summary") {
			s.phase = pytestOther
		}
	}
}

func (s *pytestSession) read(line string) {
	if _, stopped := banner(line, '!'); stopped { // by -x, or by an error in collection
		s.cutShort = true
		return
	}
	switch s.phase {
	case pytestProgress:
		s.readProgress(line)
	case pytestFailures:
		s.readFailure(line)
	case pytestSummary:
		s.readSummary(line)
	}
}

func (s *pytestSession) readProgress(line string) {
	if dir, ok := strings.CutPrefix(line, "rootdir: "); ok {
		s.rootdir, _, _ = strings.Cut(dir, ", ")
		return
	}
	if id, status, ok := cutWorkerVerdict(line); ok {
		s.verbose, s.awaiting = true, ""
		s.result(id, status)
		return
	}
	id, rest, ok := cutPytestID(line)
	if ok {
		s.awaiting = id
	}
	if status := pytestVerdict(rest); status != "" && s.awaiting != "" {
		s.verbose = true
		test := s.result(s.awaiting, status)
		if _, reason, ok := strings.Cut(rest, " ("); ok && test != nil && test.Status == Skipped {
			test.Message = s.site.message(reason[:max(0, strings.LastIndexByte(reason, ')'))])
		}
		s.awaiting = ""
	}
}

func (s *pytestSession) result(id string, status Status) *Test {
	key := text.Abridge(id, maxName)
	test := s.byID[key]
	if test == nil {
		file, name, _ := strings.Cut(id, "::")
		if test = s.add(s.suite(file), name, status); test != nil {
			s.byID[strings.Clone(key)] = test
		}
	} else if status == Failed && test.Status != Failed {
		s.twice.count(test.Status)
		test.Status, test.Message = Failed, ""
	}
	return test
}

// suite finds a test file. The command may have changed its folder, which then is likely the rootdir.
func (s *pytestSession) suite(file string) string {
	path, known := s.suites[file]
	if !known {
		path = s.site.path(file)
		if other := s.site.in(s.rootdir).path(file); s.rootdir != "" && !s.site.has(path) && s.site.has(other) {
			path = other
		}
		if s.site.spend(len(file) + len(path)) {
			s.suites[strings.Clone(file)] = path
		}
	}
	return path
}

func (s *pytestSession) readFailure(line string) {
	if heading, ok := banner(line, '_'); ok && strings.Trim(heading, "_ ") != "" {
		s.startFailure(heading)
		return
	}
	switch _, captured := banner(line, '-'); {
	case s.cause == nil:
	case captured:
		s.cause = nil
	case hasAnyPrefix(line, "E  ", "[XPASS(strict)]"):
		s.cause.add(strings.TrimPrefix(line, "E"))
	case strings.Contains(line, ".py:"):
		if m := pytestLocation().FindStringSubmatch(line); m != nil && s.site.owns(m[1]) {
			s.cause.file, s.cause.line = m[1], number(m[2])
		}
	}
}

func (s *pytestSession) startFailure(heading string) {
	if s.cause = nil; !s.site.spend(len(heading) + maxExcerpt) {
		return
	}
	heading, _ = cutAnyPrefix(heading, "ERROR at setup of ", "ERROR at teardown of ")
	heading, uncollected := strings.CutPrefix(heading, "ERROR collecting ")
	if uncollected && s.causes[heading] == nil {
		s.collecting = append(s.collecting, heading)
	}
	s.cause = &cause{}
	s.causes[heading] = append(s.causes[heading], s.cause)
}

func (s *pytestSession) readSummary(line string) {
	word, rest, _ := strings.Cut(line, " ")
	status := pytestVerdict(word)
	id, why, ok := cutPytestID(rest)
	switch {
	case ok && status != "" && (!s.verbose || status == Failed):
		if test := s.result(id, status); test != nil && status == Failed && test.Message == "" {
			test.Message = s.site.message(strings.TrimPrefix(why, " - "))
		}
	case !ok && word == "ERROR":
		if file, why, _ := strings.Cut(rest, " - "); s.causes[file] == nil {
			if s.startFailure("ERROR collecting " + file); s.cause != nil {
				s.cause.add(why)
			}
		}
	}
}

func (s *pytestSession) finish(totals tally) {
	s.site.record(s.run)
	s.terse = !s.verbose
	for _, file := range s.collecting {
		s.addBroken(s.suite(file), cmp.Or(s.causes[file][0].String(), "it could not be collected"))
	}
	for _, test := range s.tests {
		if test.Status == Failed {
			s.explain(test)
		}
	}
	s.settle(totals.minus(s.twice).minus(tally{failed: len(s.collecting)}))
	if s.verbose && !s.site.overflow {
		// Every test was named. The other failures are subtests, and the other skips whole files.
		s.unnamed.failed, s.partial = 0, s.unnamed.passed > 0
	}
}

// explain replaces the summary's shortened message with that of the traceback.
func (s *pytestSession) explain(test *Test) {
	path, _, _ := strings.Cut(test.Name, "[")
	heading := strings.ReplaceAll(path, "::", ".") + test.Name[len(path):]
	causes := s.causes[heading]
	if len(causes) == 0 {
		return
	}
	s.causes[heading] = causes[1:]
	short := test.Message
	test.Message = ""
	s.site.explain(test, causes[0])
	test.Message = cmp.Or(test.Message, short)
}
