package flags

import (
	"strings"
	"unicode"

	"github.com/deputy/deputy/internal/text"
)

var among = text.Among

// wordsOf returns the names and numbers in s.
func wordsOf(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// lineSet returns the lines of source, without the space around them.
func lineSet(source string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(source) {
		lines[strings.TrimSpace(line)] = true
	}
	return lines
}

// without returns the items of a that b lacks, counting repeats.
func without[T any](a, b []T, key func(T) string) (rest []T) {
	counts := map[string]int{}
	for _, item := range b {
		counts[key(item)]++
	}
	for _, item := range a {
		if counts[key(item)]--; counts[key(item)] < 0 {
			rest = append(rest, item)
		}
	}
	return rest
}
