package testreport

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// cargoReader reads cargo test. A suite is a target, named as its binary is.
type cargoReader struct {
	site   site
	run    *run
	target string
	binary *rustBinary
	errors excerpt // of the compiler, since the last target that did not build
}

// rustBinary follows one test binary.
type rustBinary struct {
	*run
	suite    string
	byName   map[string]*Test
	docLines map[*Test]int
	awaiting string // under --nocapture, the test whose verdict comes after its output
	details  bool   // past "failures:", where the tests' own output is
	failing  *Test
	causes   map[string]*cause
	cause    *cause
}

var (
	cargoRunning    = lazy.Regexp(`^ +Running (?:.* \()?(\S*/deps/[^\s)]+)\)?$`)
	cargoUnbuilt    = lazy.Regexp("^error: could not compile `([^`]+)`(?: \\((?:[a-z]+ \"([^\"]+)\"|[a-z ]+?)( test)?\\))?")
	rustBinaryStart = lazy.Regexp(`^running \d+ tests?$`)
	rustPanic       = lazy.Regexp(`^thread '(.*?)' (?:\(\d+\) )?panicked at (.+):(\d+):\d+:$`)
	rustDocLine     = lazy.Regexp(` \(line (\d+)\)`)
)

func (c *cargoReader) read(line string) bool {
	if c.binary != nil {
		c.readBinary(line)
		return true
	}
	switch {
	case strings.HasPrefix(line, "running ") && rustBinaryStart().MatchString(line):
		c.binary = &rustBinary{
			run: c.site.newRun("", "::"), suite: c.target,
			byName: map[string]*Test{}, docLines: map[*Test]int{}, causes: map[string]*cause{},
		}
		c.target = ""
		return true
	case strings.HasPrefix(line, "    Finished "):
		c.run = nil
	case strings.HasPrefix(line, "     Running "):
		if m := cargoRunning().FindStringSubmatch(line); m != nil {
			c.target, _, _ = strings.Cut(filepath.Base(m[1]), "-")
		}
	case strings.HasPrefix(line, "   Doc-tests "):
		c.target = rustName(line[len("   Doc-tests "):])
	case strings.HasPrefix(line, "error"):
		c.readError(line)
	}
	return false
}

func rustName(target string) string { return strings.ReplaceAll(target, "-", "_") }

func (c *cargoReader) open() *run {
	if c.run == nil {
		c.run = c.site.begin("cargo test", "::")
	}
	return c.run
}

func (c *cargoReader) readError(line string) {
	switch m := cargoUnbuilt().FindStringSubmatch(line); {
	case m != nil:
		// Only a test target shows that the command was cargo test, and not cargo build.
		r := c.site.begin("", "")
		if m[3] != "" || strings.Contains(line, `(test "`) {
			r.runner = "cargo test"
		}
		r.addBroken(rustName(cmp.Or(m[2], m[1])), c.errors.String())
		r.cutShort = true
		c.errors.reset()
	case hasAnyPrefix(line, "error: test failed, to rerun", "error: doctest failed, to rerun"):
		c.open().cutShort = strings.HasPrefix(line, "error: test") && !isOnlyTarget(c.site.command, line) // doctests come last
	case c.run != nil && (strings.HasSuffix(line, " targets failed:") || strings.HasSuffix(line, " target failed:")):
		c.run.cutShort = false // --no-fail-fast
	default:
		c.errors.add(line)
	}
}

func (c *cargoReader) readBinary(line string) {
	b := c.binary
	switch {
	case strings.HasPrefix(line, "test result: ") && b.failing == nil:
		b.settle(parseTally(line))
		c.endBinary()
	case strings.Contains(line, "error: test failed, to rerun pass"): // it died, perhaps in the middle of a line
		c.open().addBroken(b.suite, "the test binary ended before its tests did")
		b.partial = true
		c.endBinary()
		c.run.cutShort, c.run.crashed = true, true
	default:
		b.read(line)
	}
}

func (c *cargoReader) endBinary() {
	b, r := c.binary, c.open()
	for name, why := range b.causes {
		if test := b.byName[name]; test != nil && test.Status == Failed {
			c.site.explain(test, why)
		}
	}
	// Tests end in any order, and the examples of one item differ only by their lines.
	slices.SortStableFunc(b.tests, func(x, y *Test) int { return cmp.Compare(b.docLines[x], b.docLines[y]) })
	r.tests = append(r.tests, b.tests...)
	r.unnamed, r.partial = r.unnamed.plus(b.unnamed), r.partial || b.partial
	c.binary = nil
}

func (c *cargoReader) end() {
	if c.binary != nil && len(c.binary.tests) > 0 {
		c.endBinary()
		c.run.cutShort = true
	}
}

func (b *rustBinary) read(line string) {
	if strings.HasPrefix(line, "thread '") {
		if m := rustPanic().FindStringSubmatch(line); m != nil {
			if !b.details {
				b.startCause(m[1])
			}
			if b.cause != nil {
				*b.cause = cause{file: m[2], line: number(m[3])} // the panic says more than what was printed before it
			}
			return
		}
	}
	heading, isHeading := banner(line, '-')
	switch {
	case line == "failures:", line == "successes:":
		b.details, b.failing, b.cause = true, nil, nil
	case b.details && isHeading && strings.HasSuffix(heading, " stdout"):
		name := strings.TrimSuffix(heading, " stdout")
		if b.startCause(name); b.byName[name] != nil && b.byName[name].Status == Failed {
			b.failing = b.byName[name]
		}
	case !b.details && b.readResult(line):
		b.cause = nil
	case hasAnyPrefix(line, "note: run with `RUST_BACKTRACE", "stack backtrace:"):
		b.cause = nil
	case b.cause != nil:
		b.cause.add(line)
	}
}

func (b *rustBinary) startCause(name string) {
	if b.cause = nil; b.site.spend(len(name) + maxExcerpt) {
		b.cause = &cause{}
		b.causes[name] = b.cause
	}
}

func (b *rustBinary) readResult(line string) bool {
	verdict := line
	if name, ok := strings.CutSuffix(line, " --- FAILED"); ok { // -q
		b.awaiting, verdict = name, "FAILED"
	} else if name, rest, ok := strings.Cut(line, " ... "); ok && strings.HasPrefix(name, "test ") {
		b.awaiting, verdict = name[len("test "):], rest
	}
	var status Status
	word, reason, _ := strings.Cut(verdict, ", ")
	switch word {
	case "ok":
		status = Passed
	case "FAILED":
		status = Failed
	case "ignored":
		status = Skipped
	}
	if status == "" || b.awaiting == "" {
		return false
	}
	if test := b.result(b.awaiting, status); test != nil {
		test.Message = b.site.message(reason)
	}
	b.awaiting = ""
	return true
}

func (b *rustBinary) result(printed string, status Status) *Test {
	for _, mode := range []string{" - should panic", " - compile fail", " - compile"} {
		printed = strings.TrimSuffix(printed, mode)
	}
	name, line := printed, 0
	if strings.HasSuffix(printed, ")") {
		if m := rustDocLine().FindStringSubmatch(printed); m != nil {
			name, line = strings.TrimSuffix(strings.Replace(printed, m[0], "", 1), " -"), number(m[1])
		}
	}
	test := b.add(b.suite, name, status)
	if test != nil && len(printed) <= maxName {
		b.byName[strings.Clone(printed)], b.docLines[test] = test, line
	}
	return test
}
