package flags

import (
	"slices"

	"github.com/deputy/deputy/internal/flags/outline"
)

const (
	// A test that is gone is compared with this many others at most, found by its rarest words.
	candidateLimit = 24
	// renameShare is how much of its words a test must keep to count as renamed.
	renameShare = 0.7
)

// findHeirs pairs each test of the base with what it became, surest first.
func (s *suite) findHeirs() {
	forebear := map[*function]*function{}
	for _, key := range []func(*function) [3]string{
		func(f *function) [3]string { return [3]string{f.home, f.Name, f.Body} },
		func(f *function) [3]string { return [3]string{f.home, f.Name} },
		func(f *function) [3]string { return [3]string{f.Leaf, f.Body} },
		func(f *function) [3]string { return [3]string{f.Body} },
		func(f *function) [3]string { return [3]string{f.home, f.Leaf} },
		func(f *function) [3]string { return [3]string{f.Name} },
	} {
		free := map[[3]string][]*function{}
		for _, test := range s.now.tests {
			if forebear[test] == nil {
				free[key(test)] = append(free[key(test)], test)
			}
		}
		for _, test := range s.old.tests {
			if heirs := free[key(test)]; test.heir == nil && len(heirs) > 0 {
				test.heir, forebear[heirs[0]], free[key(test)] = heirs[0], test, heirs[1:]
			}
		}
	}

	index := wordIndex{holders: map[outline.Word][]*function{}, words: map[*function]map[outline.Word]bool{}}
	for _, test := range s.now.tests {
		if old := forebear[test]; old == nil || len(test.Rows)+len(test.Assertions) > len(old.Rows)+len(old.Assertions) {
			index.add(test, s.now.helperNamed)
		}
	}
	for _, test := range s.old.tests {
		if test.heir != nil {
			continue
		}
		best := 0.0
		for _, other := range index.candidates(test) {
			share, hasLiterals := index.overlap(test, other)
			isFree := forebear[other] == nil
			takesIn := hasLiterals && (len(other.Rows) > 0 || !isFree) && len(other.Skips) <= len(test.Skips) && share >= renameShare/2
			renames := isFree && share >= renameShare && (hasLiterals || !test.failed)
			if (takesIn || renames) && share > best {
				best, test.heir, test.folded = share, other, takesIn && (!isFree || len(test.Rows) == 0)
			}
		}
		if test.heir != nil && !test.folded {
			forebear[test.heir] = test
		}
	}
}

// wordIndex finds the new and grown tests by their words.
type wordIndex struct {
	holders map[outline.Word][]*function
	words   map[*function]map[outline.Word]bool
}

func (x wordIndex) add(test *function, helpers map[string]*function) {
	words := map[outline.Word]bool{}
	note := func(f *function) {
		for _, word := range f.Words {
			if !words[word] {
				words[word], x.holders[word] = true, append(x.holders[word], test)
			}
		}
	}
	note(test)
	for _, call := range test.Calls {
		if helper := helpers[call.Name]; helper != nil {
			note(helper)
		}
	}
	x.words[test] = words
}

func (x wordIndex) candidates(test *function) (found []*function) {
	words := slices.Clone(test.Words)
	slices.SortStableFunc(words, func(a, b outline.Word) int { return len(x.holders[a]) - len(x.holders[b]) })
	for _, word := range words {
		holders := x.holders[word]
		found = append(found, holders[:min(len(holders), candidateLimit-len(found))]...)
	}
	return found
}

// overlap returns the share of a test's words that another has, and whether
// it has all its literals and at least one of its names.
func (x wordIndex) overlap(test, other *function) (share float64, hasLiterals bool) {
	var shared, literals, sharedLiterals int
	for _, word := range test.Words {
		has := x.words[other][word]
		if has {
			shared++
		}
		if word.Literal {
			if literals++; has {
				sharedLiterals++
			}
		}
	}
	share = float64(shared) / float64(len(test.Words))
	return share, sharedLiterals == literals && shared > sharedLiterals && (literals > 0 || share >= renameShare)
}
