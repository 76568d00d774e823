package testreport

import (
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// jestReader reads Jest's default and verbose reporters.
type jestReader struct {
	site      site
	run       *run // recorded only at its totals, since others print "PASS file" too
	file      string
	inTree    bool
	repeating bool // in "Summary of all failing tests"
	groups    outline
	failed    failures

	heading string // of the failure being read
	last    string // of the one before: a test with two errors has two
	cause   cause
}

var (
	jestFile     = lazy.Regexp(`^ ?(?:PASS|FAIL) +(.+?)(?: \([\d.]+ ?m?s.*\)| \(\d+ MB heap size\))?$`)
	jestDuration = lazy.Regexp(` \([\d.]+ ?m?s\)$`)
)

func (j *jestReader) read(line string) bool {
	if hasAnyPrefix(line, "PASS ", "FAIL ", " PASS ", " FAIL ") {
		if m := jestFile().FindStringSubmatch(line); m != nil && isJSFile(m[1]) {
			j.startFile(m[1])
			return true
		}
	}
	switch {
	case strings.HasPrefix(line, "No tests found, exiting with code "):
		j.site.begin("jest", jsSeparator)
	case strings.HasPrefix(line, "Tests:   ") && strings.HasSuffix(line, " total"):
		j.finish().settle(parseTally(line))
	case j.run == nil:
		return false
	case strings.HasPrefix(line, "Test Suites: "):
		j.run.cutShort = strings.Contains(line, " of ") && !strings.Contains(line, "skipped") // --bail
	case line == "Summary of all failing tests":
		j.endFailure()
		j.repeating = true
	case line != "" && line[0] != ' ':
		j.endFailure()
		j.inTree = false
		return false
	case j.repeating:
	case strings.HasPrefix(line, "  ● "):
		j.endFailure()
		j.heading, j.inTree = line[len("  ● "):], false
	case j.inTree:
		j.readTree(line)
	case indentOf(line) == 2: // console output of the next file
		j.endFailure()
	case j.heading != "":
		j.site.readJSError(&j.cause, line)
	}
	return true
}

func (j *jestReader) startFile(printed string) {
	j.endFailure()
	if j.run == nil {
		j.run = j.site.newRun("jest", jsSeparator)
		j.run.terse = true
	}
	j.file = j.site.path(printed)
	if _, file, ok := strings.Cut(printed, " "); ok && !j.site.has(j.file) { // after a project's name
		j.file = j.site.path(strings.TrimSpace(file))
	}
	j.inTree, j.groups, j.failed, j.last = true, nil, nil, ""
}

func (j *jestReader) readTree(line string) {
	indent := indentOf(line)
	mark, title, _ := strings.Cut(line[indent:], " ")
	var status Status
	switch mark {
	case "✓":
		status = Passed
	case "✕":
		status = Failed
	case "○", "✎":
		status = Skipped
		title, _ = cutAnyPrefix(title, "skipped ", "todo ")
	case "":
		j.inTree = false
		return
	default:
		j.groups.open(indent, line[indent:])
		return
	}
	if strings.HasSuffix(title, "s)") {
		title = jestDuration().ReplaceAllString(title, "")
	}
	name := j.groups.name(indent, title)
	j.run.terse = false
	j.failed.expect(name, j.run.add(j.file, name, status))
}

func (j *jestReader) endFailure() {
	switch j.heading {
	case "":
		return
	case "Console":
	case "Test suite failed to run":
		j.run.addBroken(j.file, j.cause.String())
	default:
		name := strings.ReplaceAll(j.heading, " › ", jsSeparator)
		test := j.failed.take(name)
		if test == nil && j.heading != j.last {
			test = j.run.add(j.file, name, Failed)
		}
		j.site.explain(test, &j.cause)
	}
	j.last, j.heading, j.cause = j.heading, "", cause{}
}

func (j *jestReader) finish() *run {
	j.endFailure()
	r := j.run
	if r == nil {
		r = j.site.newRun("jest", jsSeparator)
	}
	j.site.record(r)
	*j = jestReader{site: j.site}
	return r
}

func (j *jestReader) end() {
	if j.endFailure(); j.run != nil && len(j.run.tests)+len(j.run.broken) > 0 {
		j.finish().cutShort = true
	}
}
