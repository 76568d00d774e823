package text

import (
	"strings"
	"unicode/utf8"
)

const ellipsis = "…"

// Gap stands where Abridge has cut.
const Gap = " […] "

// jsonSize is what a character takes inside a JSON string. Every limit here is counted so,
// because the limits of replies apply to JSON, in which one byte can take six.
func jsonSize(r rune, size int) int {
	switch {
	case r == '\n', r == '\r', r == '\t', r == '"', r == '\\':
		return 2
	case r < ' ', r == '<', r == '>', r == '&', r == '\u2028', r == '\u2029', r == utf8.RuneError:
		return len(`\u0000`)
	}
	return size
}

// Head returns the longest start of s that fits limit and splits no character.
func Head(s string, limit int) string {
	for end := 0; end < len(s); {
		r, size := utf8.DecodeRuneInString(s[end:])
		if limit -= jsonSize(r, size); limit < 0 {
			return s[:end]
		}
		end += size
	}
	return s
}

// Tail returns the longest end of s that fits limit and splits no character.
func Tail(s string, limit int) string {
	for start := len(s); start > 0; {
		r, size := utf8.DecodeLastRuneInString(s[:start])
		if limit -= jsonSize(r, size); limit < 0 {
			return s[start:]
		}
		start -= size
	}
	return s
}

// Clip shortens s to limit, marking the cut.
func Clip(s string, limit int) string {
	if len(Head(s, limit)) == len(s) {
		return s
	}
	return Head(s, limit-len(ellipsis)) + ellipsis
}

// Abridge shortens s to limit by cutting out its middle, since a message tends
// to start with its subject and end with its conclusion.
func Abridge(s string, limit int) string {
	if len(Head(s, limit)) == len(s) {
		return s
	}
	half := (limit - len(Gap)) / 2
	return Head(s, half) + Gap + Tail(s, half)
}

// LastLines returns the end of s within limit, from a line start if there is one.
func LastLines(s string, limit int) string {
	tail := Tail(s, limit)
	if len(tail) == len(s) || s[len(s)-len(tail)-1] == '\n' {
		return tail
	}
	if _, rest, _ := strings.Cut(tail, "\n"); rest != "" {
		return rest
	}
	return tail
}
