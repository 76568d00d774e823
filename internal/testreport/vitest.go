package testreport

import (
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// vitestReader reads Vitest's default, dot and verbose reporters.
type vitestReader struct {
	site    site
	run     *run
	section string // such as "Failed Tests 2"
	console bool   // in a test's own output
	failed  failures

	headings  []string // tests with the same error share its text
	unhandled string   // the name of the uncaught error being read
	cause     cause
}

var (
	vitestStart   = lazy.Regexp(`^ (?:RUN|DEV)  v\d\S* (.+)$`)
	vitestTimings = lazy.Regexp(`(?: \d+ms)?(?: \((?:retry|repeat) x\d+\))*(?: \d+ MB heap used)?$`)
)

func (v *vitestReader) read(line string) bool {
	if hasAnyPrefix(line, " RUN  v", " DEV  v") && !v.console {
		if m := vitestStart().FindStringSubmatch(line); m != nil {
			v.end()
			site := v.site
			if _, inside := site.cutRoot(m[1]); inside { // and not a container's own path
				site = site.in(m[1])
			}
			v.run = site.begin("vitest", jsSeparator)
			v.run.terse = true
			return true
		}
	}
	switch {
	case v.run == nil:
		return false
	case hasAnyPrefix(line, "stdout | ", "stderr | "):
		v.console = true
	case v.console:
		v.console = line != ""
	case strings.HasPrefix(line, "      Tests  "):
		v.run.cutShort = v.run.cutShort || leavesSomeOut(line)
		v.finish().settle(parseTally(line))
	case strings.HasPrefix(line, "No test files found"):
		v.finish()
	case strings.HasPrefix(line, " Test Files  "):
		v.endFailure()
		v.run.cutShort = leavesSomeOut(line)
	case strings.HasPrefix(line, "⎯"):
		v.endFailure()
		v.readRule(line)
	case v.section == "":
		v.readResult(line)
	case strings.HasPrefix(line, " FAIL  "):
		if !v.cause.empty() || len(v.headings) >= maxBroken {
			v.endFailure()
		}
		v.headings = append(v.headings, line[len(" FAIL  "):])
	case v.unhandled != "" && strings.HasPrefix(line, `This error originated in "`):
		v.unhandled = v.run.site.within(strings.Split(line, `"`)[1], unhandledError)
		v.endFailure()
	default:
		v.run.site.readJSError(&v.cause, line)
	}
	return true
}

// leavesSomeOut recognises totals such as "1 failed (4)", which --bail leaves.
func leavesSomeOut(totals string) bool {
	_, all, _ := strings.Cut(totals, "(")
	return parseTally(totals).sum() < number(strings.TrimSuffix(all, ")"))
}

func (v *vitestReader) readRule(line string) {
	switch title := strings.Trim(line, "⎯ "); {
	case strings.HasPrefix(title, "Failed "):
		v.section = title
	case title == "Unhandled Rejection", title == "Uncaught Exception", title == "Unhandled Error":
		v.section, v.unhandled = title, unhandledError
	}
}

// readResult reads a line of the verbose reporter. The default one lists some tests too, but not their groups.
func (v *vitestReader) readResult(line string) {
	var status Status
	switch {
	case strings.HasPrefix(line, " ✓ "):
		status = Passed
	case strings.HasPrefix(line, " × "):
		status = Failed
	case hasAnyPrefix(line, " ↓ ", " □ "):
		status = Skipped
	default:
		return
	}
	_, rest, _ := strings.Cut(line[1:], " ")
	if file, name := v.split(vitestTimings().ReplaceAllString(rest, "")); name != "" {
		v.run.terse = false
		v.failed.expect(file+name, v.run.add(file, name, status))
	}
}

func (v *vitestReader) split(heading string) (file, name string) {
	if hasAnyPrefix(heading, "|", " ") { // a project's name, between bars or on a colour
		_, heading, _ = strings.Cut(heading[1:], " ")
	}
	file, name, _ = strings.Cut(strings.TrimSpace(heading), jsSeparator)
	if file, _, _ = strings.Cut(file, " [ "); file == "" {
		return "", name
	}
	return v.run.site.path(file), name
}

func (v *vitestReader) endFailure() {
	for _, heading := range v.headings {
		file, name := v.split(heading)
		if !strings.HasPrefix(v.section, "Failed Tests") {
			v.run.addBroken(file, v.cause.String())
			continue
		}
		_, listed := v.failed[file+name]
		test := v.failed.take(file + name)
		if !listed {
			v.failed.expect(file+name, v.run.add(file, name, Failed))
			test = v.failed.take(file + name)
		}
		v.run.site.explain(test, &v.cause)
	}
	if v.unhandled != "" {
		v.run.addBroken(v.unhandled, v.cause.String())
	}
	v.headings, v.unhandled, v.cause = nil, "", cause{}
}

func (v *vitestReader) finish() *run {
	v.endFailure()
	r := v.run
	*v = vitestReader{site: v.site}
	return r
}

func (v *vitestReader) end() {
	if v.run != nil {
		v.finish().cutShort = true
	}
}
