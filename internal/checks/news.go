package checks

import (
	"strings"
	"unicode"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/testreport"
	"github.com/deputy/deputy/internal/text"
)

// BothFail reports whether the check went wrong on the result and on the base.
func (o Outcome) BothFail() bool {
	return o.Result.Complete() && o.Base.Complete() && o.Result.Failing() && o.Base.Failing()
}

// News returns the first thing that sets a check's failure apart from the
// base's, or "" if the base had all of it. It is for an outcome in which BothFail.
func (o Outcome) News() string {
	now, base := o.Result, o.Base
	failures := failuresOf(now.Report)
	switch {
	case now == base:
		return ""
	case now.Describe() != base.Describe():
		return "it ended with " + base.Describe() + " there"
	case now.Report.StoppedEarly:
		return "the runner stopped early, so more failures may lie behind the old one"
	case len(failures) == 0 || len(withStatus(now.Report.Tests, testreport.Failed)) < now.Report.Failed:
		if now.Lines.Within(base.Lines) {
			return ""
		}
		return "its output has lines that the base's lacks"
	}
	known := map[string]string{}
	for _, old := range failuresOf(base.Report) {
		known[old.Test] = old.Message
	}
	for _, f := range failures {
		if before, failed := known[f.Test]; !failed {
			return text.Line(f.Test, 200) + " did not fail there"
		} else if line := firstNew(strings.Split(f.Message, "\n"), strings.Split(before, "\n")); line != "" && !base.Unsteady[f.Test] {
			return text.Line(f.Test, 200) + " now also says " + text.Quote(line)
		}
	}
	length := map[string]int{}
	for _, test := range base.Report.Tests {
		length[test.ID] = test.WholeLines
	}
	for _, test := range now.Report.Tests {
		if test.WholeLines > length[test.ID] && length[test.ID] > 0 && !base.Unsteady[test.ID] { // its middle was not compared
			return text.Line(test.ID, 200) + " now says more"
		}
	}
	if line := firstNew(now.Lines.Alarms, base.Lines.Alarms); line != "" {
		return "it now also prints " + text.Quote(line)
	}
	return ""
}

// failuresOf lists the failed tests and broken suites, and each file's error lines as one failure of that file.
func failuresOf(report testreport.Report) (failures []facts.Failure) {
	for _, test := range withStatus(report.Tests, testreport.Failed) {
		failures = append(failures, facts.Failure{Test: test.ID, Message: test.Message})
	}
	for _, broken := range report.Broken {
		failures = append(failures, facts.Failure{Test: broken.Suite, Message: broken.Message})
	}
	var files []string
	messages := map[string][]string{}
	for _, problem := range report.Problems {
		if messages[problem.File] == nil {
			files = append(files, problem.File)
		}
		messages[problem.File] = append(messages[problem.File], problem.Message)
	}
	for _, file := range files {
		failures = append(failures, facts.Failure{Test: "the file " + file, Message: strings.Join(messages[file], "\n")})
	}
	return failures
}

// firstNew returns a line of which there are more than before, or "". Numbers
// do not count: any edit above moves a line, and ports and ids are drawn anew.
func firstNew(lines, before []string) string {
	gist := func(line string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsDigit(r) || unicode.IsSpace(r) {
				return -1
			}
			return r
		}, volatile().ReplaceAllString(line, ""))
	}
	left := map[string]int{}
	for _, line := range before {
		left[gist(line)]++
	}
	for _, line := range lines {
		key := gist(line)
		if left[key]--; left[key] < 0 && key != "" {
			return strings.TrimSpace(line)
		}
	}
	return ""
}

// Confirm takes in a second run on the same files. A test that passed in either
// is not one that fails, and a message that differs between the two says nothing.
func (r *Result) Confirm(second *Result) *Result {
	if !second.Failing() {
		return second
	}
	passed := ids(withStatus(second.Report.Tests, testreport.Passed))
	for i, test := range r.Report.Tests {
		if test.Status == testreport.Failed && passed[test.ID] {
			r.Report.Tests[i].Status = testreport.Passed
		}
	}
	said := map[string]string{}
	for _, f := range failuresOf(r.Report) {
		said[f.Test] = f.Message
	}
	r.Confirmed, r.Unsteady = true, map[string]bool{}
	for _, f := range failuresOf(second.Report) {
		if firstNew(strings.Split(f.Message, "\n"), strings.Split(said[f.Test], "\n")) != "" {
			r.Unsteady[f.Test] = true
		}
	}
	return r
}
