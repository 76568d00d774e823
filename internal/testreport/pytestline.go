package testreport

import "strings"

// cutWorkerVerdict reads xdist's "[gw1] [ 12%] FAILED id".
func cutWorkerVerdict(line string) (id string, status Status, ok bool) {
	if !strings.HasPrefix(line, "[gw") {
		return "", "", false
	}
	for strings.HasPrefix(line, "[") {
		_, line, _ = strings.Cut(line, "] ")
	}
	word, rest, _ := strings.Cut(line, " ")
	id, _, ok = cutPytestID(rest)
	status = pytestVerdict(word)
	return id, status, ok && status != ""
}

// cutPytestID splits a line after the "file::name[parameters]" that it starts with.
func cutPytestID(line string) (id, rest string, ok bool) {
	file, name, ok := strings.Cut(line, "::")
	if !ok || line[0] == ' ' || !strings.Contains(file, ".") {
		return "", line, false
	}
	if strings.ContainsAny(file, " \t") && !strings.HasSuffix(file, ".py") {
		return "", line, false
	}
	end := strings.IndexAny(name, " [")
	if end < 0 {
		return line, "", true
	}
	if name[end] == '[' {
		end += parametersLength(name[end:])
	}
	end += len(file) + len("::")
	return line[:end], line[end:], true
}

// parametersLength measures the "[…]" that s starts with. Parameters can hold
// anything, so they end at the bracket after which the line makes sense.
func parametersLength(s string) int {
	fallback, depth := len(s), 0
	for i := range len(s) {
		if s[i] == '[' {
			depth++
		}
		if s[i] != ']' {
			continue
		}
		depth--
		switch after := s[i+1:]; {
		case hasAnyPrefix(after, " PASSED", " FAILED", " ERROR", " SKIPPED", " XFAIL", " XPASS"),
			depth <= 0 && strings.HasPrefix(after, " - "):
			return i + 1
		case depth <= 0 && strings.HasPrefix(after, " "):
			fallback = min(fallback, i+1)
		}
	}
	return fallback
}

// pytestVerdict finds the verdict in what follows a test's ID. Under -s, the test's output touches it on either side.
func pytestVerdict(rest string) Status {
	rest = strings.TrimSpace(rest)
	if inherited, ok := strings.CutPrefix(rest, "<- "); ok {
		_, rest, _ = strings.Cut(inherited, " ")
	}
	for _, v := range []struct {
		word   string
		status Status
	}{{"PASSED", Passed}, {"FAILED", Failed}, {"SKIPPED", Skipped}, {"XFAIL", Skipped}, {"XPASS", Passed}, {"ERROR", Failed}} {
		after, starts := strings.CutPrefix(rest, v.word)
		logged := strings.HasPrefix(after, ":") || strings.HasPrefix(after, " ") && !hasAnyPrefix(strings.TrimLeft(after, " "), "[", "(")
		if starts && !logged || strings.HasSuffix(rest, v.word) && !strings.HasSuffix(rest, " "+v.word) {
			return v.status
		}
	}
	return ""
}
