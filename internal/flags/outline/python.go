package outline

import (
	"math"
	"slices"
	"strings"
)

// statement is a logical line of Python, with the block under it.
type statement struct {
	span
	block []*statement
	end   int // of the block
}

type pythonFile struct {
	*code
	File
	tableUses []int
}

func parsePython(c *code) File {
	p := pythonFile{code: c}
	top := p.statements()
	p.definitions(top, "", true, nil)
	if len(p.Tests) == 0 {
		script := &Func{Name: "the script", Line: 1, Script: true, to: len(c.tokens)}
		p.walk(script, slices.DeleteFunc(top, func(s *statement) bool { return among(c.text(s.from), "def async class") }), true, true)
		if len(script.Assertions) > 0 {
			c.finish(script, span{0, len(c.tokens)})
			p.Tests = append(p.Tests, script)
		}
	}
	c.attachTables(p.Tests, p.tableUses)
	return p.File
}

func (p *pythonFile) statements() []*statement {
	root := &statement{}
	open := []*statement{root}
	for from := 0; from < len(p.tokens); {
		to := p.skip(from)
		for to < len(p.tokens) && p.at(to).indent < 0 {
			to = p.skip(to)
		}
		for len(open) > maxDepth || (len(open) > 1 && p.at(open[len(open)-1].from).indent >= p.at(from).indent) {
			open = open[:len(open)-1]
		}
		s := &statement{span: span{from, to}}
		if colon := p.find(s.span, ":"); colon < to-1 && among(p.text(from), "def async if else try except with for") {
			s.to, s.block = colon+1, []*statement{{span: span{colon + 1, to}, end: to}}
		}
		parent := open[len(open)-1]
		parent.block, open = append(parent.block, s), append(open, s)
		for _, around := range open {
			around.end = to
		}
		from = to
	}
	return root.block
}

// definitions reads a module or a class, whose skips apply to all its tests.
func (p *pythonFile) definitions(block []*statement, prefix string, collected bool, skips []Mark) {
	for _, s := range block {
		switch {
		case p.is(s.from, "pytestmark"), p.is(s.from, "pytest", ".", "skip"), p.is(s.from, "raise"):
			skips = slices.Concat(skips, p.pythonSkips(s.span))
		case p.is(s.from, "__test__", "=", "False"):
			collected = false
		case p.is(s.from, "if") && len(s.block) == 1 && p.is(s.block[0].from, "pytest", ".", "skip"):
			skips = slices.Concat(skips, p.pythonSkips(s.block[0].span))
		}
	}
	decorators := span{-1, -1}
	defined := map[string]*Func{}
	for _, s := range block {
		at := s.from
		if p.is(at, "async") {
			at++
		}
		if decorators.from < 0 {
			decorators.from = s.from
		}
		decorators.to = s.from
		switch leaf := p.text(at + 1); p.text(at) {
		case "@":
			continue
		case "class":
			isSuite := strings.HasPrefix(leaf, "Test") || p.is(at+2, "(") || strings.Contains(leaf, "Mixin")
			p.definitions(s.block, prefix+leaf+"::", collected && isSuite, slices.Concat(skips, p.decorate(decorators)))
		case "def":
			f := &Func{Name: prefix + leaf, Leaf: leaf, Line: p.at(at).line, to: s.end, Skips: p.decorate(decorators)}
			isTest := collected && strings.HasPrefix(leaf, "test") && !strings.Contains(p.key(decorators), "fixture ")
			p.walk(f, s.block, true, isTest)
			p.finish(f, span{s.to, s.end})
			if !isTest {
				p.Helpers = append(p.Helpers, f)
			} else if f.Skips = append(f.Skips, skips...); defined[leaf] != nil {
				*defined[leaf] = *f // the later definition replaces the earlier one
			} else {
				defined[leaf], p.Tests = f, append(p.Tests, f)
			}
		case "if", "try", "else", "with":
			p.definitions(s.block, prefix, collected && !p.isNever(s), skips)
		default:
			if prefix == "" && p.at(at).kind == name {
				p.Helpers = append(p.Helpers, &Func{Name: p.text(at), Line: p.at(at).line, Body: p.key(s.span)})
			}
		}
		decorators.from = -1
	}
	slices.SortStableFunc(p.Tests[max(0, len(p.Tests)-len(defined)):], func(a, b *Func) int { return a.to - b.to })
}

// decorate notes the tables among decorators, and returns the skips.
func (p *pythonFile) decorate(s span) (skips []Mark) {
	for _, decorator := range p.split(s, "@") {
		names, open := p.chain(decorator.from)
		if args := p.args(open); slices.Contains(names, "parametrize") && len(args) > 1 {
			p.tableUses = append(p.tableUses, args[1].from)
		}
		skips = append(skips, p.pythonSkips(decorator)...)
	}
	return skips
}

func (c *code) pythonSkips(s span) (skips []Mark) {
	for i := s.from; i < s.to; i++ {
		owned := !c.is(i-1, ".") || among(c.text(i-2), "pytest mark unittest self")
		used := c.is(i+1, "(") || among(c.text(i-1), ". @ raise")
		if owned && used && among(c.text(i), "skip skipif xfail skipIf skipUnless skipTest SkipTest expectedFailure importorskip") {
			from := i
			for c.is(from-1, ".") && from > s.from {
				from -= 2
			}
			skips = append(skips, c.mark(span{from, i + 1}))
		}
	}
	return skips
}

func (p *pythonFile) isNever(s *statement) bool {
	return among(p.text(s.from), "if while") && among(p.text(s.from+1), "False 0 None") && among(p.text(s.from+2), ": and")
}

// walk reads a block. Where it is not live, no assertion counts. In the top block, a return ends the test.
func (p *pythonFile) walk(f *Func, block []*statement, live, top bool) {
	for i, s := range block {
		if top && i < len(block)-1 && p.returnsSilently(s) {
			f.Skips = append(f.Skips, Mark{"an early return", p.at(s.from).line})
		}
		if p.at(s.from).kind == quoted { // a docstring
			p.ignore(s.span)
		}
		f.Skips = append(f.Skips, p.pythonSkips(s.span)...)
		p.assertions(f, s.span, live)
		if p.is(s.from, "for") {
			p.tableUses = append(p.tableUses, p.find(s.span, "in")+1)
		}
		swallowed := (p.is(s.from, "try") && p.swallows(block[i+1:])) ||
			(p.is(s.from, "with") && strings.Contains(p.key(s.span), "suppress ") && p.catchesFailures(s.span))
		p.walk(f, s.block, live && !swallowed && !p.isNever(s), false)
		if p.is(s.from, "return") && !top {
			live = false
		}
	}
}

func (p *pythonFile) returnsSilently(s *statement) bool {
	if p.is(s.from, "if") && len(s.block) == 1 {
		s = s.block[0]
	}
	return p.is(s.from, "return") || p.is(s.from, "sys", ".", "exit", "(", "0")
}

func (p *pythonFile) catchesFailures(s span) bool {
	key := p.key(s)
	return key == "except : " || strings.Contains(key, " AssertionError ") || strings.Contains(key, " Exception ") || strings.Contains(key, " BaseException ")
}

// swallows reports whether the handlers after a try drop a failed assertion.
func (p *pythonFile) swallows(following []*statement) bool {
	for _, s := range following {
		if !p.is(s.from, "except") {
			break
		}
		if p.catchesFailures(s.span) {
			return p.find(span{s.to, s.end}, "raise assert fail") == s.end
		}
	}
	return false
}

func (p *pythonFile) assertions(f *Func, s span, live bool) {
	add := func(whole span, strength Strength, tolerance float64) {
		p.assert(f, whole, strength, max(tolerance, p.tolerance(whole)), live)
	}
	if p.is(s.from, "assert") {
		comma := p.find(s, ",")
		p.ignore(span{comma, s.to})
		for _, part := range p.split(span{s.from + 1, comma}, "and") {
			strength, tolerance := p.condition(part)
			add(part, strength, tolerance)
		}
		return
	}
	for i := s.from; i < s.to; i++ {
		if p.at(i).kind != name || !p.is(i+1, "(") {
			continue
		}
		function, method, args, whole := p.text(i), p.is(i-1, "."), p.args(i+1), span{i, p.skip(i + 1)}
		switch {
		case among(function, "raises assertRaises assertRaisesRegex warns") && len(args) > 0 && among(p.text(args[0].from), "Exception BaseException"):
			add(whole, Loose, 0)
		case function == "assertTrue" && len(args) > 0:
			strength, tolerance := p.condition(args[0])
			add(whole, strength, tolerance)
		case method && (strings.HasPrefix(function, "assertNot") || among(function, "assertFalse assertIn assertIsNotNone assertIsNot assertIsInstance assertGreater assertGreaterEqual assertLess assertLessEqual assertRegex assert_called")):
			add(whole, Loose, 0)
		case method && strings.HasPrefix(function, "assert"), among(function, "raises warns fail AssertionError") && !p.is(s.from, "except"):
			add(whole, p.comparison(args), 0)
		case live && !p.is(i-1, "def"):
			p.call(f, i)
		}
	}
}

func (p *pythonFile) tolerance(s span) (tolerance float64) {
	for i := s.from; i < s.to; i++ {
		if among(p.text(i), "approx assertAlmostEqual isclose") {
			tolerance = max(tolerance, 1e-7)
		}
		if value, ok := p.number(span{i + 2, i + 3}); ok && p.is(i+1, "=") {
			if p.is(i, "places") {
				return math.Pow(10, -value)
			} else if among(p.text(i), "abs rel delta abs_tol rel_tol atol rtol") {
				return value
			}
		}
	}
	return tolerance
}
