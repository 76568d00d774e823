package testreport

import (
	"cmp"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

// run is one invocation of a test runner, as one source tells of it.
type run struct {
	site      site
	runner    string // empty for a build that failed before it showed what it was for
	separator string // between a suite and a name; empty if its tests have no suite
	tests     []*Test
	broken    []Breakage
	unnamed   tally
	partial   bool // it ran tests that it did not name
	terse     bool // it gives totals, and names only failures
	cutShort  bool // it stopped before it came to all its tests
	crashed   bool // a suite, which is listed as broken, ended before its tests did
}

func (s site) newRun(runner, separator string) *run {
	return &run{site: s, runner: runner, separator: separator}
}

// begin returns a new run that is already part of the report.
func (s site) begin(runner, separator string) *run {
	r := s.newRun(runner, separator)
	s.record(r)
	return r
}

// add lists a test. If there is no room it counts it, and returns nil.
func (r *run) add(suite, name string, status Status) *Test {
	if !r.site.admit(min(len(suite), maxName) + min(len(name), maxName)) {
		r.unnamed.count(status)
		return nil
	}
	return r.addAdmitted(suite, name, status)
}

func (r *run) addAdmitted(suite, name string, status Status) *Test {
	suite, name = r.site.label(suite), r.site.label(name)
	id := strings.Clone(name)
	if suite != "" {
		id = suite + r.separator + name
	}
	// The parts share the memory of the ID, and none holds on to a whole line.
	test := &Test{ID: id, Suite: id[:len(suite)], Name: id[len(id)-len(name):], Status: status}
	r.tests = append(r.tests, test)
	return test
}

func (s site) label(printed string) string {
	return text.Abridge(strings.ReplaceAll(s.scrub(printed), "\n", " "), maxName)
}

func (r *run) addBroken(suite, why string) {
	if len(r.broken) < maxBroken && r.site.admit(min(len(suite), maxName)) {
		r.broken = append(r.broken, Breakage{
			Suite:    strings.Clone(cmp.Or(r.site.label(suite), r.runner, "build")),
			Message:  r.site.message(why),
			Unlinked: suite == "" || r.separator == "",
		})
	}
}

func (r *run) named() tally {
	var t tally
	for _, test := range r.tests {
		t.count(test.Status)
	}
	return t
}

func (r *run) total() tally { return r.named().plus(r.unnamed) }

// settle takes the runner's own totals, and notes what it left unnamed.
func (r *run) settle(totals tally) {
	if r.unnamed = totals.minus(r.named()); len(r.tests) >= totals.sum() {
		r.unnamed = tally{} // all are named, though its totals may class one otherwise
	}
	r.partial = r.unnamed != tally{}
}
