package text

import (
	"strconv"
	"strings"
	"unicode"
)

// Among reports whether word is in a list that is separated by spaces, tabs or line ends.
// It searches rather than splits, since scanners ask it about every token.
func Among(word, list string) bool {
	isSpace := func(r rune) bool { return r <= ' ' }
	for from := 0; word != ""; from++ {
		at := strings.Index(list[from:], word)
		if at < 0 {
			break
		}
		from += at
		if end := from + len(word); (from == 0 || list[from-1] <= ' ') && (end == len(list) || list[end] <= ' ') {
			return !strings.ContainsFunc(word, isSpace)
		}
	}
	return false
}

// NameWords returns the words of a name in lower case. It splits API_KEY, api-key, api:key and apiKey alike.
func NameWords(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// Count returns "1 file" or "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Some names the first few of a list, and counts the rest.
func Some(names []string) string {
	const shown = 8
	var parts []string
	for _, name := range names[:min(len(names), shown)] {
		parts = append(parts, Line(name, 200))
	}
	if len(names) > shown {
		parts = append(parts, "and "+strconv.Itoa(len(names)-shown)+" more")
	}
	return strings.Join(parts, ", ")
}
