package checks

import (
	"bytes"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/text"
)

const (
	maxAlarms = 200
	// runnerInitials holds the first byte of each form of runnerLine but pytest's.
	runnerInitials = "=-{#FPRTnort0123456789✓"
)

var (
	// runnerLine matches the lines by which a test runner's output is known. A script's own banners must not match.
	runnerLine = lazy.Regexp(`^(=== (RUN|PAUSE|CONT|NAME) |--- (PASS|FAIL|SKIP): |(ok +|FAIL)\t|(PASS|FAIL)$|\{"Time"` + // Go
		`|=+ (test session starts|FAILURES|ERRORS|short test summary)|(FAILED |ERROR )?\S+\.py::|=* ?\d+ (failed|passed)|Ran \d+ tests? in` + // Python
		`|(PASS|FAIL) +\S+\.[cm]?[jt]sx?\b|Tests:? +\d|Test Files |RUN +v\d|TAP version |(not )?ok \d|1\.\.\d|[#ℹ] (tests|duration_ms) \d|[✓✔✖] .*ms\)$` + // JavaScript
		`|running \d+ tests?$|test result: )`) // Rust
	alarm = lazy.Regexp(`\b(FAIL(ED|URE)?|ERROR|[Ff]ailed)\b|\b[Ee]rror:|失败|失敗`)
)

// alarms collects the failures of a command's other steps. Between a runner's
// first line and its last, such words are what its tests log.
type alarms struct {
	before, since []string
	metRunner     bool
}

// read looks for words first, which spares nearly all lines the patterns.
func (a *alarms) read(line []byte, root string) {
	trimmed := bytes.TrimSpace(line)
	has := func(word string) bool { return bytes.Contains(trimmed, []byte(word)) }
	suspect := slices.ContainsFunc([]string{"FAIL", "ERROR", "ailed", "rror:", "失"}, has)
	switch {
	case len(trimmed) == 0, !suspect && a.metRunner && len(a.since) == 0:
	case (strings.IndexByte(runnerInitials, trimmed[0]) >= 0 || has(".py::")) && runnerLine().Match(trimmed[:min(len(trimmed), 400)]):
		if !a.metRunner {
			a.before, a.metRunner = a.since, true
		}
		a.since = nil
	case suspect && len(a.since) < maxAlarms && line[0] != ' ' && line[0] != '\t':
		if plain := text.Line(strings.ReplaceAll(string(trimmed), root, ""), 300); alarm().MatchString(plain) {
			a.since = append(a.since, plain)
		}
	}
}
