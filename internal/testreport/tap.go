package testreport

import (
	"cmp"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// tapReader reads the Test Anything Protocol, and what node --test adds to it.
type tapReader struct {
	site     site
	run      *run
	certain  bool // there was a version or a plan: "ok 1" alone could be anything
	planned  int  // -1 before the plan
	seen     int
	groups   outline
	comments cause // node prints a crashed file's error as comments
	point    *tapPoint
}

// tapPoint is a result line with the YAML block that follows it.
type tapPoint struct {
	name    string
	status  Status
	indent  int
	cause   cause
	inYAML  bool
	key     string // whose value is being read
	isSuite bool
	isFile  bool
	derived bool // it failed because a subtest did
}

var (
	tapResult = lazy.Regexp(`^(not )?ok(?: +\d+|$)(?: +-)? *((?:[^\\#]|\\.?)*)(?:# *(.*))?$`)
	tapPlan   = lazy.Regexp(`^1\.\.(\d+)(?: +#.*)?$`)
	tapPlace  = lazy.Regexp(`([^\s('"]+|'[^']+):(\d+):\d+`)
)

func mayStartTAP(line string) bool {
	rest, isFirstResult := cutAnyPrefix(line, "ok 1", "not ok 1")
	return isFirstResult && (rest == "" || rest[0] == ' ') || hasAnyPrefix(line, "TAP version ", "1..")
}

func (t *tapReader) read(line string) bool {
	if t.run == nil && !mayStartTAP(line) {
		return false
	}
	indent := indentOf(line)
	body := line[indent:]
	if t.point != nil && t.point.readYAML(indent, body) {
		return true
	}
	t.endPoint()
	switch {
	case strings.HasPrefix(line, "TAP version "):
		t.end()
		t.open()
		t.certain = true
	case strings.HasPrefix(body, "1..") && tapPlan().MatchString(body):
		if indent == 0 {
			if t.planned >= 0 {
				t.end()
			}
			t.open()
			t.certain, t.planned = true, number(tapPlan().FindStringSubmatch(body)[1])
		}
	case hasAnyPrefix(body, "ok ", "not ok ") || body == "ok" || body == "not ok":
		return t.readResult(indent, body)
	case t.run == nil:
		return false
	case strings.HasPrefix(body, "# Subtest: "):
		t.groups.open(indent, unescapeTAP(body[len("# Subtest: "):]))
	case strings.HasPrefix(line, "# duration_ms "):
		t.run.runner = nodeTest
		t.end()
	case strings.HasPrefix(body, "#"):
		t.site.readJSError(&t.comments, body[1:])
	case strings.HasPrefix(body, "Bail out!"):
		t.run.addBroken("", body)
		t.planned = -1
		t.end()
	default:
		if line != "" && t.planned >= 0 && t.seen >= t.planned {
			t.end()
		}
		return false
	}
	return true
}

func (t *tapReader) open() {
	if t.run == nil {
		t.run, t.planned = t.site.newRun("TAP", ""), -1
	}
}

func unescapeTAP(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(s), `\#`, "#"), `\\`, `\`)
}

func (t *tapReader) readResult(indent int, body string) bool {
	m := tapResult().FindStringSubmatch(body)
	if m == nil {
		return false
	}
	t.open()
	p := &tapPoint{name: t.groups.name(indent, cmp.Or(unescapeTAP(m[2]), "unnamed")), status: Passed, indent: indent}
	if hasAnyPrefix(strings.ToUpper(m[3]), "SKIP", "TODO") {
		p.status = Skipped
		_, reason, _ := strings.Cut(m[3], " ")
		p.cause.add(reason)
	} else if m[1] != "" {
		p.status = Failed
	}
	if t.point = p; indent == 0 {
		t.seen++
	}
	return true
}

func (p *tapPoint) readYAML(indent int, body string) bool {
	own := indent <= p.indent+2 // a key, and not part of a value
	switch {
	case !p.inYAML:
		p.inYAML = body == "---" && indent > p.indent
		return p.inYAML
	case body == "..." && (own || p.key == "at"):
		p.inYAML = false
		return true
	case body != "" && indent <= p.indent:
		return false
	}
	value := body
	if own && body != "" {
		p.key, value, _ = strings.Cut(body, ":")
		value = strings.Trim(value, ` '"`)
	}
	switch p.key {
	case "type":
		p.isSuite = value == "suite"
	case "exitCode":
		p.isFile = true
	case "failureType":
		p.derived = value == "subtestsFailed"
	case "location", "at":
		if m := tapPlace().FindStringSubmatch(body); m != nil {
			p.cause.file, p.cause.line = strings.TrimPrefix(m[1], "'"), number(m[2])
		}
	case "error", "message":
		if opensBlock := own && hasAnyPrefix(value, "|", ">"); p.status == Failed && !opensBlock {
			p.cause.add(value)
		}
	case "expected", "actual":
		if p.status == Failed {
			p.cause.add(body)
		}
	}
	return true
}

func (t *tapReader) endPoint() {
	p := t.point
	if p == nil {
		return
	}
	switch {
	case p.isFile && p.status == Failed:
		t.run.addBroken(t.site.path(cmp.Or(p.cause.file, p.name)), cmp.Or(t.comments.String(), failedOutside))
	case p.isSuite && p.status == Failed && !p.derived:
		t.run.addBroken(t.site.within(p.cause.file, p.name), p.cause.String())
	case !p.isSuite:
		t.site.explain(t.run.add("", p.name, p.status), &p.cause)
	}
	t.point = nil
	t.comments.reset()
}

func (t *tapReader) end() {
	if t.endPoint(); t.certain {
		t.run.cutShort = t.planned < 0 || t.seen < t.planned
		t.site.record(t.run)
	}
	*t = tapReader{site: t.site}
}
