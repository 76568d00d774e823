package project

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

const (
	maxTask    = 8 << 10
	nameWeight = 3
)

// rank sorts skills by BM25 against a task, keeping the order of equals, and shortens their descriptions.
func rank(skills []api.Skill, task string) []api.Skill {
	scores := score(skills, text.Head(task, maxTask))
	slices.SortStableFunc(skills, func(a, b api.Skill) int { return cmp.Compare(scores[b.Path], scores[a.Path]) })
	for i := range skills {
		skills[i].Description = text.Clip(skills[i].Description, maxShown)
	}
	return skills
}

func score(skills []api.Skill, task string) map[string]float64 {
	const k1, b = 1.2, 0.5
	wanted := slices.Compact(slices.Sorted(slices.Values(terms(task))))
	if len(wanted) == 0 {
		return nil
	}
	counts, lengths := make([]map[string]float64, len(skills)), make([]float64, len(skills))
	holders, total := map[string]float64{}, 0.0
	for i, skill := range skills {
		all := append(slices.Repeat(terms(skill.Name), nameWeight), terms(skill.Description)...)
		counts[i], lengths[i], total = map[string]float64{}, float64(len(all)), total+float64(len(all))
		for _, term := range all {
			if _, isWanted := slices.BinarySearch(wanted, term); isWanted {
				counts[i][term]++
			}
		}
		for term := range counts[i] {
			holders[term]++
		}
	}
	scores, n := map[string]float64{}, float64(len(skills))
	for i, skill := range skills {
		for _, term := range slices.Sorted(maps.Keys(counts[i])) { // in one order, so that each page gets the same sums
			rarity := math.Log(1 + (n-holders[term]+0.5)/(holders[term]+0.5))
			scores[skill.Path] += rarity * counts[i][term] / (counts[i][term] + k1*(1-b+b*lengths[i]*n/total))
		}
	}
	return scores
}

// terms returns the stems of words and, for scripts without spaces, each pair
// of characters and the English for the Chinese words that the glossary has.
func terms(s string) (found []string) {
	var run []rune
	flush := func() {
		switch {
		case len(run) == 0:
		case !isUnspaced(run[0]):
			if word := string(run); !slices.Contains(stopWords, word) {
				found = append(found, stem(word))
			}
		default:
			for i := range max(len(run)-1, 1) {
				found = append(found, string(run[i:min(i+2, len(run))]))
			}
			for _, word := range translate(run) {
				found = append(found, stem(word))
			}
		}
		run = run[:0]
	}
	for _, r := range strings.ToLower(width.Fold.String(s)) {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		if !inWord || (len(run) > 0 && isUnspaced(r) != isUnspaced(run[0])) {
			flush()
		}
		if inWord {
			run = append(run, r)
		}
	}
	flush()
	return found
}

func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

var stopWords = []string{
	"a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "for", "from", "i", "in", "is", "it", "me", "my", "of", "on", "or", "our",
	"need", "please", "should", "that", "the", "this", "to", "use", "want", "we", "when", "with", "you",
}

// stem gives the common forms of an English word one spelling: migrate, migrating and migrations.
func stem(word string) string {
	const least = 3
	for _, endings := range [][]string{{"s"}, {"ment", "ion", "ing", "ed", "er", "ance"}, {"e"}, {"y", "i"}} {
		for _, ending := range endings {
			if rest, has := strings.CutSuffix(word, ending); has && len(rest) >= least {
				word = rest
				break
			}
		}
	}
	if n := len(word); n > least && word[n-1] == word[n-2] {
		return word[:n-1]
	}
	return word
}
