package flags

import (
	"path"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/lazy"
)

var testFilter = lazy.Regexp(`\s(-run|-k|-t|--grep|--testNamePattern|--test-name-pattern)[ =]`)

// idleFlags finds checks that passed without running a test.
func (c *change) idleFlags() (found []facts.Flag) {
	touchesTests := slices.ContainsFunc(c.Files, func(file facts.File) bool { return testName().MatchString(path.Base(oldPath(file))) })
	anyRan := slices.ContainsFunc(c.Checks, func(check Check) bool { return check.Result != nil && ran(check.Result) > 0 })
	for _, check := range c.Checks {
		base, result := check.Base, check.Result
		if check.Status != facts.CheckPassed || result == nil || ran(result) > 0 || (result.Partial && len(result.Runners) > 0) {
			continue
		}
		switch {
		case base != nil && ran(base) > 0:
			found = append(found, place{}.flag(facts.NoTestsRan, "%s passed without running a test; it ran %d before", check.Command, ran(base)))
		case len(result.Runners) == 0:
		case base != nil && len(base.Broken) > 0, touchesTests && !anyRan, testFilter().MatchString(check.Command) && !strings.Contains(check.Command, "^$"):
			found = append(found, place{}.flag(facts.NoTestsRan, "%s passed without running a test", check.Command))
		}
	}
	return found
}
