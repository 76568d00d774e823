package flags

import (
	"path"
	"strings"

	"github.com/deputy/deputy/internal/testreport"
)

// nameIndex finds the test in the source that a runner means. Its keys are a
// name without punctuation, and the last part of its file or package, or "".
type nameIndex map[[2]string]*function

// squash drops the punctuation that runners add to a name, or change in it.
func squash(name string) string { return strings.Join(wordsOf(strings.ReplaceAll(name, "_", "")), "") }

func indexNames(tests []*function, checks []Check) nameIndex {
	reported := map[string]bool{}
	for _, check := range checks {
		if check.Base != nil {
			for _, test := range check.Base.Tests {
				reported[path.Base(test.Suite)] = true
			}
		}
	}
	index := nameIndex{}
	for _, test := range tests {
		suite := path.Base(test.path)
		if path.Ext(suite) == ".go" {
			suite = path.Base(path.Dir(test.path))
		}
		name := squash(test.Name)
		index[[2]string{name, suite}] = test
		if !reported[suite] { // the runner has its own name for the suite
			index[[2]string{name, ""}] = test
		}
		if test.Dynamic {
			index[[2]string{"", suite}] = test
		}
	}
	return index
}

// parent is the name of the function that a subtest or parametrized case is in.
func parent(test testreport.Test) string {
	name := test.Name
	if strings.HasSuffix(name, "]") {
		name, _, _ = strings.Cut(name, "[")
	} else if !strings.Contains(name, " ") {
		name, _, _ = strings.Cut(name, "/")
	}
	return name
}

func (x nameIndex) find(test testreport.Test) *function {
	if len(x) == 0 {
		return nil
	}
	name := parent(test)
	leaf := name[strings.LastIndex(name, ":")+1:]
	for _, name := range []string{squash(test.Name), squash(name), squash(leaf), ""} {
		for _, suite := range []string{path.Base(test.Suite), path.Base(test.File), ""} {
			if f := x[[2]string{name, suite}]; f != nil {
				return f
			}
		}
	}
	return nil
}

// note tells each test how it fared in a report.
func (x nameIndex) note(report *testreport.Report) {
	if report == nil {
		return
	}
	for _, test := range report.Tests {
		if f := x.find(test); f != nil {
			f.failed = f.failed || test.Status == testreport.Failed
			f.passed = !f.failed && (f.passed || test.Status == testreport.Passed)
		}
	}
}
