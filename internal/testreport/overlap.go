package testreport

import (
	"slices"
	"strings"
	"unicode"
)

// withJUnit adds JUnit reports to the runs that were read otherwise, and counts no test twice.
// A run that names all its tests stands. One that does not gives way to the reports.
func withJUnit(runs, reports []*run) []*run {
	if len(reports) == 0 {
		return runs
	}
	known := titles{}
	for _, r := range runs {
		if r.namesAll() {
			known.add(r.tests)
		}
	}
	var fresh []*run
	var spare tally // tests that only the reports name
	sizes, reported := map[tally]int{}, titles{}
	for _, report := range reports {
		repeated := 0
		for _, test := range report.tests {
			if known.has(test) {
				repeated++
			}
		}
		// A few names in common are chance. Most of them mean the same run.
		if 2*repeated > len(report.tests) || len(report.tests) == 0 && len(runs) > 0 {
			continue
		}
		fresh, spare = append(fresh, report), spare.plus(report.total())
		sizes[report.total()]++
		reported.add(report.tests)
	}
	whole := spare
	for _, r := range runs {
		if r.namesAll() {
			continue
		}
		total := r.total()
		if (r.terse || r.unnamed != tally{}) && (sizes[total] > 0 || total == whole) {
			sizes[total]--
			r.tests, r.unnamed, r.partial, spare, whole = nil, tally{}, false, spare.minus(total), tally{}
			continue
		}
		// In doubt, count too few, and stay partial.
		r.tests = slices.DeleteFunc(r.tests, reported.has)
		r.unnamed, spare = r.unnamed.minus(spare), spare.minus(r.unnamed)
	}
	return append(runs, fresh...)
}

// namesAll does not depend on which tests failed, so that two runs of a command get their IDs from one source.
func (r *run) namesAll() bool { return !r.partial && !r.terse }

// titles recognises a test by its name, however a reporter joins it to its groups.
type titles map[string]bool

func (t titles) add(tests []*Test) {
	for _, test := range tests {
		t[letters(test.Name)], t[letters(lastPart(test.Name))] = true, true
	}
}

func (t titles) has(test *Test) bool { return t[letters(test.Name)] || t[letters(lastPart(test.Name))] }

func lastPart(name string) string {
	path, _, _ := strings.Cut(name, "[")
	for _, separator := range []string{"::", jsSeparator} {
		if at := strings.LastIndex(path, separator); at >= 0 {
			return name[at+len(separator):]
		}
	}
	return name
}

func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, s)
}
