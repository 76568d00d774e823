package outline

import (
	"slices"
	"strconv"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// code is a file's tokens. An index out of range stands for an empty token.
type code struct {
	source string
	tokens []token
	// ignored marks the tokens that say nothing about what is tested, such as failure messages.
	ignored []bool
}

// span is the tokens from one index up to another.
type span struct{ from, to int }

func (c *code) at(i int) token {
	if i < 0 || i >= len(c.tokens) {
		return token{indent: -1}
	}
	return c.tokens[i]
}

// text is a token as written, or "" for a string, which must not pass for code.
func (c *code) text(i int) string {
	if t := c.at(i); t.kind != quoted {
		return t.text
	}
	return ""
}

// is reports whether the tokens from i on are these.
func (c *code) is(i int, texts ...string) bool {
	for n, text := range texts {
		if c.text(i+n) != text {
			return false
		}
	}
	return true
}

// skip returns the index after a token, or after the brackets that it opens.
func (c *code) skip(i int) int { return max(i, c.at(i).closer) + 1 }

// inside returns what the bracket at i encloses.
func (c *code) inside(i int) span { return span{i + 1, max(i+1, c.at(i).closer)} }

// find returns the first of some tokens that is outside brackets, or the span's end.
func (c *code) find(s span, list string) int {
	for i := s.from; i < s.to; i = c.skip(i) {
		if among(c.text(i), list) {
			return i
		}
	}
	return s.to
}

// split cuts a span at a separator outside brackets.
func (c *code) split(s span, separator string) (parts []span) {
	for s.from < s.to {
		end := c.find(s, separator)
		parts, s.from = append(parts, span{s.from, end}), end+1
	}
	return parts
}

func (c *code) args(open int) []span { return c.split(c.inside(open), ",") }

// chain reads a.b.c, and returns the names and the index after them.
func (c *code) chain(i int) (names []string, next int) {
	for c.at(i).kind == name {
		if names = append(names, c.text(i)); !c.is(i+1, ".") {
			return names, i + 1
		}
		i += 2
	}
	return names, i
}

func (c *code) isLiteral(i int) bool {
	t := c.at(i)
	return t.kind == number || t.kind == quoted || (t.kind == name && among(t.text, "true false True False None null nil undefined"))
}

// isConstant reports whether a span names nothing.
func (c *code) isConstant(s span) bool {
	for i := s.from; i < s.to; i++ {
		if c.at(i).kind == name && !c.isLiteral(i) && c.text(i) != "not" {
			return false
		}
	}
	return true
}

// isTautology reports whether two operands are equal whatever the code under test does.
func (c *code) isTautology(a, b span) bool {
	return (c.isConstant(a) && c.isConstant(b)) || c.key(a) == c.key(b)
}

func (c *code) ignore(s span) {
	for i := s.from; i < min(s.to, len(c.ignored)); i++ {
		c.ignored[i] = true
	}
}

func (c *code) key(s span) string { return c.render(s, true) }

// render leaves out what formatters add and remove: commas, semicolons, parentheses and the kind of quotes.
func (c *code) render(s span, withValues bool) string {
	var b strings.Builder
	for i := s.from; i < min(s.to, len(c.tokens)); i++ {
		switch t := c.tokens[i]; {
		case c.ignored[i], t.kind == punct && strings.ContainsAny(t.text, ",;()"):
			continue
		case !withValues && c.is(i, "-") && c.at(i+1).kind == number:
			continue
		case !withValues && c.isLiteral(i):
			b.WriteByte('#')
		case t.kind == quoted:
			b.WriteString(`"` + t.text + `"`)
		default:
			b.WriteString(t.text)
		}
		b.WriteByte(' ')
	}
	return b.String()
}

const markLimit = 100

func (c *code) mark(s span) Mark {
	start := c.at(s.from).start
	end := max(start, c.at(min(s.to, len(c.tokens))-1).end)
	text := strings.Join(strings.Fields(c.source[start:min(end, start+markLimit)]), " ")
	if end > start+markLimit {
		text = strings.ToValidUTF8(text, "") + "…"
	}
	return Mark{text, c.at(s.from).line}
}

func (c *code) piece(s span) Code { return Code{c.mark(s), c.key(s), c.render(s, false)} }

// number returns the value of a span that is one number.
func (c *code) number(s span) (float64, bool) {
	value, err := strconv.ParseFloat(c.text(s.from), 64)
	return value, err == nil && s.to == s.from+1 && c.at(s.from).kind == number
}

var (
	// boilerplate is in tests of every subject.
	boilerplate = lazy.Regexp(`^(.|tt|tc|got|want|expected|actual|result|err|ok|self|if|else|for|in|of|is|not|and|or|with|as|range|return|func|function|const|let|var|async|await|new|nil|pytest|require|expect|assert\w*|to[A-Z]\w*|\w*[eE]qual|Errorf?|Fatalf?)$`)
	wantName    = lazy.Regexp(`^(?i:want|expected)`)
	checkerName = lazy.Regexp(`^_?(?i:assert|check|verify|expect|require|must|should|ensure)`)
)

// finish fills in what is read alike in every language.
func (c *code) finish(f *Func, body span) {
	f.Body = c.key(body)
	seen := map[Word]bool{}
	for i := body.from; i < body.to; i++ {
		t := c.at(i)
		word := Word{t.text, t.kind != name}
		if t.kind == punct || c.ignored[i] {
			continue
		}
		if !seen[word] && (word.Literal || !boilerplate().MatchString(t.text)) {
			seen[word], f.Words = true, append(f.Words, word)
		}
		if t.kind == name && among(c.text(i+1), "= :=") && wantName().MatchString(t.text) {
			end := c.skip(i + 2)
			for end < body.to && c.at(end).indent < 0 && !among(c.text(end), "; , ) }") {
				end = c.skip(end)
			}
			f.Wants = append(f.Wants, c.piece(span{i, end}))
		}
	}
}

// call records the call of the name at i.
func (c *code) call(f *Func, i int) {
	f.Calls = append(f.Calls, Call{c.piece(span{i, c.skip(i + 1)}), c.text(i), checkerName().MatchString(c.text(i))})
}

// assert records an assertion. One that is not live cannot fail the test, whatever it says.
func (c *code) assert(f *Func, s span, strength Strength, tolerance float64, live bool) {
	if !live {
		strength = Vacuous
	}
	f.Assertions = append(f.Assertions, Assertion{c.piece(s), strength, tolerance})
}

// condition judges an expression that must be true.
func (c *code) condition(s span) (strength Strength, tolerance float64) {
	for range maxDepth {
		if !c.is(s.from, "(") || c.skip(s.from) != s.to {
			break
		}
		s = c.inside(s.from)
	}
	if options := c.split(s, "or ||"); len(options) > 1 {
		if slices.ContainsFunc(options, c.isConstant) {
			return Vacuous, 0
		}
		return Loose, 0
	}
	operator := c.find(s, "== === is != !== < <= > >= in")
	left, right := span{s.from, operator}, span{operator + 1, s.to}
	switch text := c.text(operator); {
	case operator == s.to && c.isConstant(s) && !among(c.text(s.from), "False false 0"), operator < s.to && c.isTautology(left, right):
		return Vacuous, 0
	case operator == s.to:
		return Loose, 0
	case among(text, "== === is") && !c.is(operator+1, "not"):
		return Exact, 0
	case among(text, "< <=") && (c.is(s.from, "abs") || c.is(s.from, "Math", ".", "abs")):
		tolerance, _ = c.number(right)
		return Exact, tolerance
	}
	return Loose, 0
}

// comparison judges a call such as assertEqual(a, b, message), and ignores the message.
func (c *code) comparison(args []span) Strength {
	if len(args) < 2 {
		return Exact
	}
	if len(args) > 2 && c.at(args[2].from).kind == quoted {
		c.ignore(span{args[2].from, args[len(args)-1].to})
	}
	if c.isTautology(args[0], args[1]) {
		return Vacuous
	}
	return Exact
}
