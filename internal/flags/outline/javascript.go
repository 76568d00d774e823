package outline

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	jsTests  = "test it specify xit xtest fit"
	jsGroups = "describe suite context xdescribe fdescribe"
	jsSkips  = "skip todo failing fails fixme skipIf runIf xit xtest xdescribe"

	jsModifiers = jsSkips + " only each for concurrent sequential serial describe"
	jsLoose     = "not toBeDefined toBeTruthy toBeFalsy toBeInstanceOf toBeGreaterThan toBeGreaterThanOrEqual toBeLessThan toBeLessThanOrEqual " +
		"toContain toMatch toHaveProperty toMatchObject toHaveBeenCalled notEqual notStrictEqual notDeepEqual notDeepStrictEqual match include exist above below"
)

type jsFile struct {
	*code
	File
	tableUses []int
}

// jsScope is where the walk is.
type jsScope struct {
	f      *Func // takes the assertions
	prefix string
	skips  []Mark // of the groups around
	dead   bool   // nothing here can fail a test
}

func parseJavaScript(c *code) File {
	j := jsFile{code: c}
	all := span{0, len(c.tokens)}
	script := &Func{Name: "the script", Line: 1, Script: true, to: all.to}
	j.walk(all, jsScope{f: script})
	if len(j.Tests) == 0 && len(script.Assertions) > 0 {
		c.finish(script, all)
		j.Tests = append(j.Tests, script)
	}
	for i := range c.tokens {
		if c.is(i, "process", ".", "exit", "(") && among(c.text(i+4), "0 )") && c.at(i).indent == 0 && c.skip(i+3)+1 < all.to {
			j.Override = &Mark{"the file exits with 0 before its end", c.at(i).line}
		}
	}
	c.attachTables(j.Tests, j.tableUses)
	return j.File
}

func (j *jsFile) walk(s span, in jsScope) {
	for i := s.from; i < s.to; {
		i = max(i+1, j.step(i, in))
	}
}

// step reads what starts at i, and returns where to go on.
func (j *jsFile) step(i int, in jsScope) int {
	if j.is(i, "[") && j.is(j.skip(i), ".", "forEach") || j.is(i-1, "of") || j.is(i+1, ".", "forEach") {
		j.tableUses = append(j.tableUses, i)
	}
	if j.at(i).kind != name || j.is(i-1, ".") {
		return i + 1
	}
	names, open := j.chain(i)
	last := names[len(names)-1]
	switch {
	case j.is(i, "try", "{") && j.swallows(j.skip(i+1)):
		in.dead = true
		j.walk(j.inside(i+1), in)
		return j.skip(i + 1)
	case j.is(i, "if", "(") && among(j.text(i+2), "false 0") && among(j.text(i+3), ") &&"):
		in.dead = true
		body := j.skip(i + 1)
		if !j.is(body, "{") {
			return j.step(body, in)
		}
		j.walk(j.inside(body), in)
		return j.skip(body)
	case j.is(i, "function") && j.is(i+2, "("), j.is(i, "const") && j.is(i+2, "="):
		return j.helper(i, in)
	case among(names[0], jsTests+" "+jsGroups), len(names) == 2 && names[0] == "t" && last == "test":
		if next := j.test(i, names, open, in); next > i {
			return next
		}
	}
	switch {
	case !j.is(open, "("):
	case len(names) == 2 && among(names[0], "t this ctx context") && among(last, "skip todo"):
		in.f.Skips = append(in.f.Skips, j.mark(span{i, j.skip(open)}))
	case j.is(i, "expect", "("):
		j.expect(i, in)
	case slices.Contains(names, "assert"), names[0] == "t" && among(last, "is ok true false equal same strictSame deepEqual match throws rejects"),
		len(names) == 1 && among(last, "strictEqual deepStrictEqual deepEqual equal ok"):
		j.assertCall(span{open - 1, j.skip(open)}, in)
	case !in.dead && !among(last, "if for while switch catch function async"):
		j.call(in.f, open-1)
	}
	return open
}

// swallows reports whether the catch at i drops what it caught.
func (j *jsFile) swallows(i int) bool {
	if !j.is(i, "catch") {
		return false
	}
	if i++; j.is(i, "(") {
		i = j.skip(i)
	}
	for k := i; k < j.skip(i); k++ {
		if among(j.text(k), "throw expect assert fail done reject exit exitCode t") {
			return false
		}
	}
	return true
}

// functionBody returns the block or expression of the function that starts at s.from.
func (j *jsFile) functionBody(s span) (body span, ok bool) {
	i := s.from
	if j.is(i, "async") {
		i++
	}
	if j.is(i, "function") {
		open := j.find(span{i, min(s.to, i+maxDepth)}, "(")
		brace := j.find(span{open, min(s.to, j.skip(open)+maxDepth)}, "{")
		return j.inside(brace), j.is(brace, "{")
	}
	if i = j.skip(i); j.is(i, ":") { // a return type
		i = j.find(span{i, min(s.to, i+maxDepth)}, "=>")
	}
	if j.is(i+1, "{") {
		return j.inside(i + 1), j.is(i, "=>")
	}
	end := i + 1
	for j.is(i, "=>") && end < s.to && !among(j.text(end), "; const ) }") && (end == i+1 || j.at(end).indent < 0 || j.is(end, ".")) {
		end = j.skip(end)
	}
	return span{i + 1, end}, j.is(i, "=>")
}

// helper reads a named function outside the tests.
func (j *jsFile) helper(i int, in jsScope) int {
	start := i
	if j.is(i, "const") {
		start += 3
	}
	body, ok := j.functionBody(span{start, len(j.tokens)})
	if !ok || !in.f.Script {
		return i + 2
	}
	in.f = &Func{Name: j.text(i + 1), Leaf: j.text(i + 1), Line: j.at(i).line}
	j.Helpers = append(j.Helpers, in.f)
	j.walk(body, in)
	j.finish(in.f, body)
	return body.to
}

// test reads a test or a group, and returns i if the call is neither.
func (j *jsFile) test(i int, names []string, open int, in jsScope) int {
	if names[0] == "t" {
		names = names[1:]
	}
	if slices.ContainsFunc(names[1:], func(name string) bool { return !among(name, jsModifiers) }) {
		return i
	}
	head, skips := j.mark(span{i, open}), in.skips
	each := among(names[len(names)-1], "each for")
	if each {
		j.tableUses = append(j.tableUses, open+1)
	}
	if j.is(j.skip(open), "(") { // after each(...) or skipIf(...)
		open = j.skip(open)
	}
	args := j.args(open)
	if !j.is(open, "(") || len(args) == 0 || (len(args) == 1 && len(names) == 1 && j.at(open+1).kind != quoted) {
		return i
	}
	options := slices.Clone(names)
	body, hasBody := span{}, false
	for _, arg := range args[1:] {
		if j.is(arg.from, "{") {
			for _, option := range j.args(arg.from) {
				if !j.is(option.from+2, "false") {
					options = append(options, j.text(option.from))
				}
			}
		} else if !hasBody {
			if body, hasBody = j.functionBody(arg); !hasBody {
				body, hasBody = arg, j.at(arg.from).kind == name
			}
		}
	}
	if k := slices.IndexFunc(options, func(option string) bool { return among(option, jsSkips) }); k >= len(names) {
		skips = append(slices.Clip(skips), Mark{"the option " + options[k], head.Line})
	} else if k >= 0 || !hasBody {
		skips = append(slices.Clip(skips), head)
	}
	if slices.ContainsFunc(options, func(option string) bool { return among(option, "only fit fdescribe") }) {
		j.Focus = &head
	}
	title, computed := j.at(open+1).text, args[0].to != open+2 || j.at(open+1).kind != quoted
	if computed {
		title = strings.TrimSpace(j.key(args[0]))
	}
	inner := jsScope{in.f, in.prefix + title + " > ", skips, in.dead}
	if among(names[0], jsGroups) || slices.Contains(names, "describe") {
		j.walk(body, inner)
		return j.skip(open)
	}
	inner.f = &Func{Name: in.prefix + title, Leaf: title, Line: head.Line, Skips: slices.Clone(skips), to: j.skip(open)}
	inner.f.Dynamic = each || computed || strings.ContainsAny(inner.f.Name, "$%")
	j.Tests = append(j.Tests, inner.f)
	j.walk(body, inner)
	j.earlyReturns(inner.f, body)
	j.finish(inner.f, body)
	return j.skip(open)
}

func (j *jsFile) earlyReturns(f *Func, body span) {
	for i := body.from; i < body.to; i = j.skip(i) {
		at := i
		if j.is(i, "{") && j.is(i-1, ")") {
			at++
		}
		if j.is(at, "return") && (among(j.text(at+1), "; }") || j.at(at+1).indent >= 0) && j.skip(i)+1 < body.to {
			f.Skips = append(f.Skips, Mark{"an early return", j.at(at).line})
		}
	}
}

func (j *jsFile) add(s span, strength Strength, tolerance float64, in jsScope) {
	j.assert(in.f, s, strength, tolerance, !in.dead)
}

// expect reads expect(actual).matcher(expected).
func (j *jsFile) expect(i int, in jsScope) {
	actual := j.inside(i + 1)
	matchers, open := j.chain(actual.to + 2)
	if !j.is(actual.to+1, ".") || len(matchers) == 0 {
		j.add(span{i, actual.to + 1}, Vacuous, 0, in)
		return
	}
	whole, expected := span{i, open}, span{}
	if j.is(open, "(") {
		whole.to, expected = j.skip(open), j.inside(open)
	}
	strength, tolerance := Exact, 0.0
	switch matcher := matchers[len(matchers)-1]; {
	case j.isConstant(actual) && j.isConstant(expected), j.key(actual) == j.key(expected):
		strength = Vacuous
	case slices.ContainsFunc(matchers, func(m string) bool { return among(m, jsLoose) }), j.is(expected.from, "expect", "."),
		strings.HasPrefix(matcher, "toThrow") && expected.from == expected.to:
		strength = Loose
	case matcher == "toBeCloseTo":
		digits := "2"
		if args := j.args(open); len(args) > 1 {
			digits = j.key(args[1])
		}
		tolerance = closeTo(digits)
	}
	j.add(whole, strength, tolerance, in)
}

func closeTo(digits string) float64 {
	value, err := strconv.ParseFloat(strings.ReplaceAll(digits, " ", ""), 64)
	if err != nil {
		return 0
	}
	return math.Pow(10, -value) / 2
}

// assertCall reads a call of node:assert or its like, from the name of the function on.
func (j *jsFile) assertCall(call span, in jsScope) {
	function, args := j.text(call.from), j.args(call.from+1)
	switch {
	case among(function, "assert ok true") && len(args) > 0:
		j.ignore(span{args[0].to, call.to})
		strength, tolerance := j.condition(args[0])
		j.add(call, strength, tolerance, in)
	case function == "ifError":
		j.add(call, Guard, 0, in)
	case among(function, jsLoose), among(function, "throws rejects") && len(args) == 1:
		j.add(call, Loose, 0, in)
	default:
		j.add(call, j.comparison(args), 0, in)
	}
}
