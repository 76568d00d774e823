package evidence

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

// These keep any one finding within a reply.
const (
	maxPath    = 3 << 10
	maxName    = 500
	maxMessage = 800
)

// section is a list, and the bytes that it may take on the first page.
type section struct {
	findings []facts.Finding
	share    int
}

// byImportance puts the start of every list first, so that one long list
// cannot push the others off the first page, and then the rest of each.
func byImportance(lists facts.Lists) []facts.Finding {
	sections := []section{
		sectionOf(2500, oneOfEachFirst(lists.Flags), func(f facts.Flag) facts.Finding {
			f.Detail, f.Path, f.Test = text.Line(f.Detail, maxMessage), text.Abridge(f.Path, maxPath), text.Abridge(f.Test, maxName)
			return facts.Finding{Flag: &f}
		}),
		sectionOf(2500, lists.Failures, func(f facts.Failure) facts.Finding {
			f.Test, f.File, f.Message = text.Abridge(f.Test, maxName), text.Abridge(f.File, maxPath), text.Abridge(f.Message, maxMessage)
			return facts.Finding{Failure: &f}
		}),
		sectionOf(1200, lists.Problems, func(p facts.Problem) facts.Finding {
			p.File, p.Message = text.Abridge(p.File, maxPath), text.Abridge(p.Message, maxMessage)
			return facts.Finding{Problem: &p}
		}),
		sectionOf(2500, lists.Files, func(f facts.File) facts.Finding {
			f.Path, f.OldPath = text.Abridge(f.Path, maxPath), text.Abridge(f.OldPath, maxPath)
			return facts.Finding{File: &f}
		}),
	}
	for _, list := range lists.Tests.ByKind() {
		sections = append(sections, sectionOf(500, *list.Names, func(name string) facts.Finding {
			return facts.Finding{Kind: list.Kind, Test: text.Abridge(name, maxName)}
		}))
	}
	sections = append(sections, sectionOf(400, lists.Omitted, func(o facts.Omission) facts.Finding {
		o.Path = text.Abridge(o.Path, maxPath)
		return facts.Finding{Omission: &o}
	}))
	var starts, rests []facts.Finding
	for _, s := range sections {
		n := 0
		for ; n < len(s.findings) && s.share > 0; n++ {
			encoded, _ := json.Marshal(s.findings[n]) // plain data
			s.share -= len(encoded)
		}
		starts, rests = append(starts, s.findings[:n]...), append(rests, s.findings[n:]...)
	}
	return append(starts, rests...)
}

func sectionOf[T any](share int, items []T, finding func(T) facts.Finding) section {
	s := section{share: share}
	for _, item := range items {
		s.findings = append(s.findings, finding(item))
	}
	return s
}

// oneOfEachFirst sorts flags by gravity, with the first of each code before all the others.
func oneOfEachFirst(all []facts.Flag) []facts.Flag {
	slices.SortStableFunc(all, func(a, b facts.Flag) int {
		return cmp.Compare(slices.Index(facts.FlagCodes, a.Code), slices.Index(facts.FlagCodes, b.Code))
	})
	var firsts, others []facts.Flag
	for i, flag := range all {
		if i == 0 || flag.Code != all[i-1].Code {
			firsts = append(firsts, flag)
		} else {
			others = append(others, flag)
		}
	}
	return append(firsts, others...)
}
