package testreport

import (
	"regexp"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

const shellWord = `("[^"]*"|'[^']*'|[^\s;&|)]+)`

var (
	// Each captures what selects the tests.
	filterForms = []func() *regexp.Regexp{
		lazy.Regexp(`\s(?:--?(?:test\.)?run=|-(?:test\.)?run |(?:-k|-t|--grep|--testNamePattern|--test-name-pattern)[ =]) *` + shellWord),
		lazy.Regexp(`\bpytest\b[^;&|]*\s-m +` + shellWord),
		lazy.Regexp(`\bcargo test(?: +(?:(?:-p|--package|--test|--bin|--features|-F|--manifest-path|-j) +\S+|-\S*))* +(\w[\w:]*)`),
		lazy.Regexp(`\s--test\s(?:[^;&|]*\s)?(\S*\*\S*)`), // a glob, which Node.js 22 lets match nothing
		lazy.Regexp(`\b(?:jest|vitest(?: run)?|bun test)(?: +-\S+)* +(\w[\w./-]*)`),
	}
	// Such a command selects no test on purpose.
	wantsNoTests = lazy.Regexp(`\^\$|\s--?(?:test\.)?(?:bench|fuzz|list|no-run|passWithNoTests|collect-only)\b`)
	scriptFile   = lazy.Regexp(`\.[cm]?[jt]s$`)
)

// filterOf returns the pattern by which a command selects tests, or "".
func filterOf(command string) string {
	for _, form := range filterForms {
		if match := form().FindStringSubmatch(command); match != nil {
			return strings.Trim(match[1], `"'`)
		}
	}
	return ""
}

// idleFilter finds a filter that selects no test, with a runner that takes that for a success.
func (m *mistakeReader) idleFilter(report Report) *Mistake {
	filter := filterOf(m.site.command)
	if filter == "" || wantsNoTests().MatchString(m.site.command) || !m.ranNothing(report) {
		return nil
	}
	pattern, err := regexp.Compile(filter)
	if err != nil {
		pattern = regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(filter, "")))
	}
	for _, test := range report.Tests {
		// JavaScript's runners call the tests that a filter leaves out skipped too.
		if test.Status == Skipped && pattern.MatchString(test.ID) {
			return nil
		}
	}
	return &Mistake{Kind: NoTests, Name: filter, Idle: true}
}

func (m *mistakeReader) ranNothing(report Report) bool {
	switch {
	case len(report.Runners) == 0:
		return false
	case slices.Equal(report.Runners, []string{"go test"}) && m.idlePackages+m.busyPackages > 0:
		return m.busyPackages == 0 // a test passes even if the filter selects none of its subtests
	case len(report.Broken) > 0: // it was selected, and could not be loaded
		return false
	case report.Passed == 0:
		return !report.Partial || report.Skipped > 0
	case !strings.Contains(m.site.command, "--test-name-pattern"):
		return false
	}
	// Node.js 22 counts a file in which it ran nothing as a test that passed.
	files := 0
	for _, test := range report.Tests {
		if test.Status == Passed && scriptFile().MatchString(test.Name) {
			files++
		}
	}
	return files == report.Passed
}
