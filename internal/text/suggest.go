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
	const maxSlips = 2
	best, bestDistance := "", maxSlips+1
	word = strings.ToLower(Head(word, 100))
	for _, candidate := range known {
		if d := distance([]rune(word), []rune(strings.ToLower(candidate))); d < bestDistance && d*2 < len([]rune(word)) {
			best, bestDistance = candidate, d
		} else if best == "" && strings.HasPrefix(candidate, word+"_") {
			best = candidate
		}
	}
	if best != "" {
		return "did you mean " + Quote(best) + "?"
	}
	return "use one of: " + Clip(strings.Join(slices.Compact(slices.Clone(known)), ", "), 1000)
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
