package testreport

import (
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

const (
	nodeTest      = "node --test"
	failedOutside = "it failed outside any test"
)

// specReader reads the spec reporter of node --test. It prints a describe block and
// a test with subtests alike, so neither is listed unless it is the one that failed.
type specReader struct {
	site   site
	run    *run // recorded only at its totals, since others print ticks too
	groups outline
	failed failures
	totals tally
	// failedInside is the indentation of the last failure that no group has accounted for.
	failedInside int

	finished bool // the totals are past, and the details of the failures follow
	test     *Test
	cause    cause
}

var specResult = lazy.Regexp(`^(\S+) (.*) \([\d.]+ms\)(?: # (.*))?$`)

func (s *specReader) read(line string) bool {
	if s.finished {
		if s.readDetails(line) {
			return false // the next program may start with an indented line too
		}
		s.end()
	}
	indent := indentOf(line)
	body := line[indent:]
	if total, ok := strings.CutPrefix(line, "ℹ "); ok {
		return s.readTotal(total)
	}
	if !hasAnyPrefix(body, "✔ ", "✖ ", "﹣ ", "⚠ ", "▶ ") {
		return false
	}
	if m := specResult().FindStringSubmatch(body); m != nil {
		s.readResult(indent, m[1], m[2], m[3])
	} else if title, ok := strings.CutPrefix(body, "▶ "); ok {
		s.groups.open(indent, title)
	}
	return false
}

func (s *specReader) open() *run {
	if s.run == nil {
		s.run = s.site.newRun(nodeTest, "")
	}
	return s.run
}

func (s *specReader) readResult(indent int, mark, title, directive string) {
	isGroup := len(s.groups) > 0 && s.groups[len(s.groups)-1] == heading{indent, title}
	name := s.groups.name(indent, title)
	status := Passed
	if directive != "" || mark == "﹣" {
		status = Skipped
	} else if mark == "✖" {
		status = Failed
	}
	derived := s.failedInside > indent
	if status == Failed {
		s.failedInside = indent
	}
	switch {
	case isGroup && (status != Failed || derived):
	case status == Failed && indent == 0 && isJSFile(title) && s.site.has(s.site.path(title)):
		s.open().addBroken(s.site.path(title), failedOutside)
	default:
		s.failed.expect(title, s.open().add("", name, status))
	}
}

func (s *specReader) readTotal(total string) bool {
	switch word, n, _ := strings.Cut(total, " "); word {
	case "tests", "suites", "fail", "cancelled": // every failure was named
	case "pass":
		s.totals.passed = number(n)
	case "skipped", "todo":
		s.totals.skipped += number(n)
	case "duration_ms":
		s.open().settle(s.totals)
		s.run.partial = len(s.run.tests) == 0 && s.run.partial
		s.site.record(s.run)
		s.finished = true
	default:
		return false
	}
	return true
}

func (s *specReader) readDetails(line string) bool {
	switch {
	case line == "", line == "✖ failing tests:":
	case strings.HasPrefix(line, "test at "):
		s.endFailure()
	case hasAnyPrefix(line, "✖ ", "⚠ ") && len(s.failed) > 0:
		s.endFailure()
		if m := specResult().FindStringSubmatch(line); m != nil {
			s.test = s.failed.take(m[2])
		}
	case line[0] == ' ' && len(s.failed) > 0:
		if s.cause.file == "" { // the error's properties follow its stack
			s.site.readJSError(&s.cause, line)
		}
	default:
		return false
	}
	return true
}

func (s *specReader) endFailure() {
	s.site.explain(s.test, &s.cause)
	s.test, s.cause = nil, cause{}
}

func (s *specReader) end() {
	s.endFailure()
	*s = specReader{site: s.site}
}
