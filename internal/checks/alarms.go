package checks

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/deputy/deputy/internal/text"
)

const maxAlarms = 200

var (
	// runnerPrefixes start the lines by which a test runner's output is known, as do the matches of runnerLine.
	runnerPrefixes = []string{
		"=== ", "--- ", "ok ", "ok\t", "not ok ", "FAIL\t", "FAIL ", "PASS", "# ", "TAP version", "✓", "✔", "✖", "ℹ", "=====",
		"Tests:", "Test Files", "RUN ", "running ", "test result:", "Ran ", `{"Time"`,
	}
	runnerLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b\d+ failed\b|\.py::|^FAIL$`) })
	alarm      = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(FAIL(ED|URE)?|ERROR|[Ff]ailed)\b|\b[Ee]rror:|失败|失敗`)
	})
)

// alarms collects the failures of a command's other steps. Between a runner's
// first line and its last, such words are what its tests log.
type alarms struct {
	before, since []string
	metRunner     bool
}

func (a *alarms) read(line []byte, root string) {
	trimmed := bytes.TrimSpace(line)
	has := func(word string) bool { return bytes.Contains(trimmed, []byte(word)) }
	ofRunner := slices.ContainsFunc(runnerPrefixes, func(prefix string) bool { return bytes.HasPrefix(trimmed, []byte(prefix)) })
	// Looking for these first spares nearly all lines the patterns.
	suspect := !ofRunner && slices.ContainsFunc([]string{"FAIL", "ERROR", "ailed", "rror:", "失"}, has)
	switch {
	case ofRunner, suspect && runnerLine().Match(trimmed):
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
