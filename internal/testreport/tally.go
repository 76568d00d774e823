package testreport

import "github.com/deputy/deputy/internal/lazy"

// tally counts tests by their status.
type tally struct{ passed, failed, skipped int }

func (t *tally) count(status Status) {
	switch status {
	case Passed:
		t.passed++
	case Failed:
		t.failed++
	case Skipped:
		t.skipped++
	}
}

func (t tally) sum() int { return t.passed + t.failed + t.skipped }

func (t tally) plus(o tally) tally {
	return tally{t.passed + o.passed, t.failed + o.failed, t.skipped + o.skipped}
}

func (t tally) minus(o tally) tally {
	return tally{max(0, t.passed-o.passed), max(0, t.failed-o.failed), max(0, t.skipped-o.skipped)}
}

var countedWords = lazy.Regexp(`(\d+) (expected fail|\w+)`)

// parseTally reads a summary such as "1 failed, 2 passed, 3 total".
func parseTally(summary string) tally {
	var t tally
	for _, m := range countedWords().FindAllStringSubmatch(summary, -1) {
		switch n := number(m[1]); m[2] {
		case "passed", "xpassed":
			t.passed += n
		case "failed", "error", "errors":
			t.failed += n
		case "skipped", "todo", "ignored", "xfailed", "expected fail":
			t.skipped += n
		}
	}
	return t
}
