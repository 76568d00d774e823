package outline

import "strings"

type language int

const (
	golang language = iota
	python
	javaScript
	rust
)

type kind uint8

const (
	punct kind = iota
	name
	number
	quoted
)

// maxDepth bounds the nesting of brackets, and with it the work per token.
const maxDepth = 100

type token struct {
	text       string // of a string, what is between the quotes
	kind       kind
	start, end int // offsets in the source
	line       int
	// indent is the column of the first token of a line, and -1 for the others.
	indent int
	// closer is the index of the bracket that closes this one, and 0 if it opens none.
	closer int
}

type scanner struct {
	lang   language
	source string
	tokens []token
	// unclosed is the end of a line on which a regular expression was not closed.
	unclosed int
}

// scan splits source into tokens. It returns false unless brackets and strings are closed.
func scan(lang language, source string) (*code, bool) {
	s := scanner{lang: lang, source: source}
	var open []int
	line, lineStart, first := 1, 0, true
	for at := 0; at < len(source); {
		t, isToken := s.next(at)
		if t.end < 0 {
			return nil, false
		}
		if isToken {
			t.start, t.line, t.indent = at, line, -1
			if first && (lang != python || len(open) == 0) {
				t.indent = at - lineStart
			}
			first = false
			if t.kind == punct && strings.ContainsAny(t.text, "([{") {
				if open = append(open, len(s.tokens)); len(open) > maxDepth {
					return nil, false
				}
			} else if which := strings.Index(")]}", t.text); t.kind == punct && which >= 0 {
				if len(open) == 0 || s.tokens[open[len(open)-1]].text[0] != "([{"[which] {
					return nil, false
				}
				s.tokens[open[len(open)-1]].closer, open = len(s.tokens), open[:len(open)-1]
			}
			s.tokens = append(s.tokens, t)
		}
		line += strings.Count(source[at:t.end], "\n")
		if source[at] == '\n' {
			lineStart, first = t.end, true
		}
		at = t.end
	}
	return &code{source: source, tokens: s.tokens, ignored: make([]bool, len(s.tokens))}, len(open) == 0
}

// next reads a token, a space or a comment. Its end is negative if it has none.
func (s *scanner) next(at int) (t token, isToken bool) {
	rest := s.source[at:]
	switch b := rest[0]; {
	case b <= ' ':
		return token{end: at + 1}, false
	case strings.HasPrefix(rest, "\\\n"):
		return token{end: at + 2}, false
	case b == '#' && (s.lang == python || (at == 0 && strings.HasPrefix(rest, "#!/"))), s.lang != python && strings.HasPrefix(rest, "//"):
		comment, _, _ := strings.Cut(rest, "\n")
		return token{end: at + len(comment)}, false
	case s.lang != python && strings.HasPrefix(rest, "/*"):
		return s.raw(at+2, "*/"), false
	case b == '`' && s.lang == golang:
		return s.raw(at+1, "`"), true
	case b == '`' && s.lang == javaScript:
		return s.template(at+1, 0), true
	case b == '"' || (b == '\'' && !s.isApostrophe(at)):
		return s.string(at), true
	case b == '/' && s.lang == javaScript && s.expectsValue() && at >= s.unclosed:
		if t := s.regexp(at); t.end > 0 {
			return t, true
		}
	case isWordByte(b):
		return s.word(at), true
	}
	for _, operator := range [...]string{"===", "!==", "==", "!=", "<=", ">=", "=>", "&&", "||", ":=", "->"} {
		if strings.HasPrefix(rest, operator) {
			return token{text: operator, end: at + len(operator)}, true
		}
	}
	return token{text: rest[:1], end: at + 1}, true
}

func isDigit(b byte) bool { return b >= '0' && b <= '9' }

func isWordByte(b byte) bool {
	return b >= 0x80 || b == '_' || b == '$' || isDigit(b) || (b|0x20 >= 'a' && b|0x20 <= 'z')
}

func (s *scanner) word(at int) token {
	t := token{kind: name, end: at}
	if isDigit(s.source[at]) {
		t.kind = number
	}
	for ; t.end < len(s.source); t.end++ {
		b := s.source[t.end]
		if inNumber := t.kind == number && (b == '.' || (b == '-' && s.source[t.end-1]|0x20 == 'e')); !inNumber && !isWordByte(b) {
			break
		}
	}
	t.text = s.source[at:t.end]
	if s.lang == rust && (t.text == "r" || t.text == "br") {
		if rest := strings.TrimLeft(s.source[t.end:], "#"); strings.HasPrefix(rest, `"`) {
			quote := len(s.source) - len(rest)
			return s.raw(quote+1, `"`+s.source[t.end:quote])
		}
	}
	return t
}

// isApostrophe reports whether a ' is that of "it's" in JSX, or of a lifetime in Rust.
func (s *scanner) isApostrophe(at int) bool {
	if s.lang == javaScript {
		return len(s.tokens) > 0 && isWordByte(s.source[at-1]) && !among(s.tokens[len(s.tokens)-1].text, "return case from import typeof in of")
	}
	rest := s.source[at:]
	return s.lang == rust && len(rest) > 2 && rest[1] < 0x80 && isWordByte(rest[1]) && rest[2] != '\''
}

func (s *scanner) raw(from int, closer string) token {
	inside, _, closed := strings.Cut(s.source[from:], closer)
	if !closed {
		return token{end: -1}
	}
	return token{kind: quoted, text: inside, end: from + len(inside) + len(closer)}
}

func (s *scanner) string(at int) token {
	quote := s.source[at : at+1]
	if triple := strings.Repeat(quote, 3); s.lang == python && strings.HasPrefix(s.source[at:], triple) {
		quote = triple
	}
	from := at + len(quote)
	multiline := len(quote) > 1 || s.lang == rust
	for i := from; i < len(s.source) && (multiline || s.source[i] != '\n'); i++ {
		if s.source[i] == '\\' {
			i++
		} else if strings.HasPrefix(s.source[i:], quote) {
			inside := strings.ReplaceAll(strings.ReplaceAll(s.source[from:i], `\"`, `"`), `\'`, `'`)
			return token{kind: quoted, text: inside, end: i + len(quote)}
		}
	}
	if s.lang == javaScript { // an apostrophe in the text of a JSX element
		return token{text: quote, end: from}
	}
	return token{end: -1}
}

// template reads a template literal, with those nested in its ${...}.
func (s *scanner) template(from, depth int) token {
	braces := 0
	for i := from; i < len(s.source) && depth < maxDepth; i++ {
		switch b := s.source[i]; {
		case b == '\\':
			i++
		case b == '`' && braces == 0:
			return token{kind: quoted, text: s.source[from:i], end: i + 1}
		case b == '`':
			inner := s.template(i+1, depth+1)
			if inner.end < 0 {
				return inner
			}
			i = inner.end - 1
		case b == '{' && (braces > 0 || s.source[i-1] == '$'):
			braces++
		case b == '}' && braces > 0:
			braces--
		}
	}
	return token{end: -1}
}

// expectsValue tells the start of a regular expression from a division, and from JSX.
func (s *scanner) expectsValue() bool {
	if len(s.tokens) == 0 {
		return true
	}
	last := s.tokens[len(s.tokens)-1]
	return (last.kind == punct && !among(last.text, ") ] } <")) || (last.kind == name && among(last.text, "return typeof case"))
}

func (s *scanner) regexp(at int) token {
	inClass := false
	i := at + 1
	for ; i < len(s.source) && s.source[i] != '\n'; i++ {
		switch b := s.source[i]; {
		case b == '\\':
			i++
		case b == '[' || b == ']':
			inClass = b == '['
		case b == '/' && !inClass:
			return token{kind: quoted, text: s.source[at+1 : i], end: i + 1}
		}
	}
	s.unclosed = i
	return token{end: -1}
}
