package files

import (
	"bytes"
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/text"
)

const (
	maxPattern = 2048
	// maxProgram bounds the time per byte, which counted repeats can multiply.
	maxProgram = 1100
)

// pattern finds matches in lines.
type pattern struct {
	*regexp.Regexp
	// Each match has one of needles in it, once its ASCII is in lower case.
	// Looking for those first is many times faster than the expression.
	needles [][]byte
	// literal is the pattern as it was given: pasted code such as f(x) is valid RE2 that does not match itself.
	literal  []byte
	keepCase bool // of literal
	note     string
}

func compilePattern(given string) (*pattern, error) {
	if len(given) > maxPattern {
		return nil, api.Errorf(api.Limit, "pattern is over %d bytes; search for a part of it", maxPattern)
	}
	p, expr := &pattern{}, text.Valid(strings.TrimRight(given, "\r\n"))
	p.literal, p.keepCase = []byte(expr), strings.ContainsFunc(expr, unicode.IsUpper)
	parsed, err := syntax.Parse(expr, syntax.Perl)
	if mistake, ok := errors.AsType[*syntax.Error](err); ok {
		p.note = "pattern is not an RE2 expression (" + mistake.Code.String() + ": " + text.Line(mistake.Expr, 60) + "), so it was searched for as plain text."
		expr = regexp.QuoteMeta(expr)
	} else if err == nil && needsLineEnd(parsed) {
		p.note = "A match lies within one line, so pattern, which asks for a line break, was searched for as plain text."
		expr = regexp.QuoteMeta(expr)
	}
	if !hasCapital(expr) {
		expr = "(?i)" + expr
	}
	if parsed, err = syntax.Parse(expr, syntax.Perl); err != nil {
		return nil, api.Errorf(api.InvalidArgument, "pattern cannot be used: %v", err)
	}
	if program, err := syntax.Compile(parsed.Simplify()); err != nil || len(program.Inst) > maxProgram {
		return nil, api.Errorf(api.Limit, "pattern is too long or repeats too much to be searched in time; search for a part of it, or use * or + in place of large counts")
	}
	if needsLineEnd(parsed) {
		return nil, api.Errorf(api.InvalidArgument, "pattern has a line break, but a match lies within one line; search for one of its lines")
	}
	if p.needles = needlesOf(parsed); p.needles != nil && regexp.QuoteMeta(given) != given {
		p.needles = append(p.needles, lowerASCII(nil, p.literal))
	}
	p.Regexp, err = regexp.Compile(expr)
	return p, err
}

// index returns where a line matches, or -1. lower is the line from lowerASCII.
func (p *pattern) index(line, lower []byte) int {
	if found := p.FindIndex(line); found != nil {
		return found[0]
	}
	if p.keepCase {
		return bytes.Index(line, p.literal)
	}
	return bytes.Index(lower, p.literal)
}

// escapes matches the syntax in which a capital letter is not meant as itself.
var escapes = lazy.Regexp(`\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\.|\(\?P?<\w*>|\(\?[a-zA-Z-]*`)

// hasCapital looks for a capital letter that is not part of an escape such as \S or \p{Han}.
func hasCapital(expr string) bool {
	return strings.ContainsFunc(escapes().ReplaceAllString(expr, ""), unicode.IsUpper)
}

func needsLineEnd(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, '\n')
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, needsLineEnd)
	}
	return false
}

// needlesOf returns nil if a match need not have any fixed text.
func needlesOf(re *syntax.Regexp) (needles [][]byte) {
	switch re.Op {
	case syntax.OpLiteral:
		varies := func(r rune) bool {
			return r == unicode.ReplacementChar || (re.Flags&syntax.FoldCase != 0 && r > unicode.MaxASCII && unicode.SimpleFold(r) != r)
		}
		for part := range strings.FieldsFuncSeq(string(re.Rune), varies) {
			if len(part) > shortest(needles) {
				needles = [][]byte{lowerASCII(nil, []byte(part))}
			}
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			if some := needlesOf(sub); shortest(some) > shortest(needles) {
				needles = some
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			some := needlesOf(sub)
			if some == nil {
				return nil
			}
			needles = append(needles, some...)
		}
	}
	return needles
}

func shortest(needles [][]byte) int {
	if len(needles) == 0 {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b []byte) int { return len(a) - len(b) }))
}

// mayMatch takes text from lowerASCII.
func (p *pattern) mayMatch(lower []byte) bool {
	return p.needles == nil || slices.ContainsFunc(p.needles, func(needle []byte) bool { return bytes.Contains(lower, needle) })
}

// lowerASCII keeps every offset, as bytes.ToLower does not.
func lowerASCII(buf, content []byte) []byte {
	buf = append(buf[:0], content...)
	for i, b := range buf {
		if b-'A' <= 'Z'-'A' {
			buf[i] = b + 'a' - 'A'
		}
	}
	return buf
}
