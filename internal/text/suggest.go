package text

import (
	"slices"
	"strconv"
	"strings"
)

// Quote shows a value from outside in a message, whatever its length and content.
func Quote(s string) string { return strconv.Quote(Clip(s, 120)) }

// Choices ends a message about an unknown word: it names the nearest of known
// if the word looks like a slip, and otherwise lists them.
func Choices(word string, known []string) string {
	if meant := Nearest(word, known); meant != "" {
		return "did you mean " + Quote(meant) + "?"
	}
	return "use one of: " + Clip(strings.Join(slices.Compact(slices.Clone(known)), ", "), 1000)
}

// Nearest returns the one of known that word is a slip for, or the first word of. It returns "" if there is none.
func Nearest(word string, known []string) string {
	const maxSlips = 2
	best, bestDistance := "", maxSlips+1
	word = strings.ToLower(Head(word, 100))
	letters := []rune(word)
	for _, candidate := range known {
		if d := distance(letters, []rune(strings.ToLower(candidate))); d < bestDistance && d*2 < len(letters) {
			best, bestDistance = candidate, d
		} else if best == "" && strings.HasPrefix(candidate, word+"_") {
			best = candidate
		}
	}
	return best
}

// distance is the Levenshtein distance.
func distance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
