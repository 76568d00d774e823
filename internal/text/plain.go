package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Plain makes s safe for a terminal: it drops escape sequences, control
// characters other than newline and tab, and direction overrides, and replaces
// bytes that are not UTF-8.
func Plain(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\x1b':
			size = escapeLength(s)
		case r == '\r' && !strings.HasPrefix(s, "\r\n"):
			out.WriteByte('\n') // a progress bar redrawing itself
		case r == '\n', r == '\t', !unicode.IsControl(r) && !overridesDirection(r):
			out.WriteRune(r)
		}
		s = s[size:]
	}
	return out.String()
}

func overridesDirection(r rune) bool {
	return (r >= '\u202a' && r <= '\u202e') || (r >= '\u2066' && r <= '\u2069')
}

// escapeLength measures the sequence that s starts with. Of an unfinished one
// only the escape character counts, so it cannot swallow the text after it.
func escapeLength(s string) int {
	switch {
	case strings.HasPrefix(s, "\x1b["):
		end := 2
		for end < len(s) && s[end] >= ' ' && s[end] <= '?' {
			end++
		}
		if end < len(s) && s[end] >= '@' && s[end] <= '~' {
			return end + 1
		}
	case strings.HasPrefix(s, "\x1b]"):
		end := 2 + strings.IndexAny(s[2:], "\a\x1b\n")
		if end >= 2 && s[end] == '\a' {
			return end + 1
		}
		if end >= 2 && strings.HasPrefix(s[end:], "\x1b\\") {
			return end + 2
		}
	case strings.HasPrefix(s, "\x1b(B"): // back to ASCII: xterm's terminfo has it in every reset of colours
		return len("\x1b(B")
	}
	return 1
}

// Line makes s one plain line of at most limit bytes.
func Line(s string, limit int) string {
	return Clip(strings.Join(strings.Fields(Plain(s)), " "), limit)
}

// Valid replaces each bad byte, where strings.ToValidUTF8 replaces each run of
// them: the text must not depend on where pages end.
func Valid(s string) string {
	return strings.Map(func(r rune) rune { return r }, s)
}
