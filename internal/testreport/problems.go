package testreport

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/text"
)

// problemReader reads the errors of compilers, type checkers and linters. It
// sees only the lines that no test runner has claimed.
type problemReader struct {
	site     site
	previous string // rustc and ruff print a message, and then its place
	file     string // ESLint prints a file, and then its messages
}

var (
	// Each captures a file, a line and a message.
	oneLineProblems = []struct {
		hint   string
		format func() *regexp.Regexp
	}{
		{".go:", lazy.Regexp(`^(?:vet: )?([^\s:]+\.go):(\d+):\d+: (.+)$`)},
		{".go:", lazy.Regexp(`^([^\s:]+\.go):(\d+): (.+ \(\w+\))$`)}, // golangci-lint
		{"): error TS", lazy.Regexp(`^(\S.*?)\((\d+),\d+\): error (TS\d+: .+)$`)},
		{" - error TS", lazy.Regexp(`^(\S.*?):(\d+):\d+ - error (TS\d+: .+)$`)},
		{"error", lazy.Regexp(`^([^\s:][^:]*\.\w+):(\d+)(?::\d+)*: (?:fatal )?error(?:: |(\[\w+\]: ))(.+)$`)}, // gcc, mypy, javac
		{".py", lazy.Regexp(`^([^\s:][^:]*\.pyi?):(\d+):\d+: ((?:[A-Z]+\d+|[a-z-]+:|SyntaxError:) .+)$`)},     // ruff, flake8
	}
	arrowPlace    = lazy.Regexp(`^ +--> (.+):(\d+):\d+$`)
	arrowMessage  = lazy.Regexp(`^(?:error: (.+)|error\[(\w+)\]: (.+)|([A-Z]+\d+ .+|invalid-syntax: .+))$`)
	eslintMessage = lazy.Regexp(`^ +(\d+):\d+ +error +(.+?)(?:  +(\S+))?$`)
)

func (p *problemReader) read(line string) bool {
	previous := p.previous
	p.previous = line
	switch {
	case len(p.site.problems) >= maxProblems:
	case line == "":
		p.file = ""
	case line[0] == ' ':
		p.readIndented(previous, line)
	case line[0] == '/' && !strings.Contains(line, ":"):
		p.file = line
	case startsWithPlace(line):
		for _, kind := range oneLineProblems {
			if !strings.Contains(line, kind.hint) {
				continue
			}
			if m := kind.format().FindStringSubmatch(line); m != nil {
				p.add(m[1], m[2], strings.Join(m[3:], ""))
				break
			}
		}
	}
	return false
}

// startsWithPlace is a cheap test for "name.ext:1" or "name.ext(1,2):", which keeps logs away from the patterns.
func startsWithPlace(line string) bool {
	file, rest, _ := strings.Cut(strings.TrimPrefix(line, "vet: "), ":")
	if file == "" || rest == "" || !strings.Contains(file, ".") {
		return false
	}
	last := file[len(file)-1]
	return last == ')' || last >= 'A' && rest[0] >= '1' && rest[0] <= '9'
}

func (p *problemReader) readIndented(previous, line string) {
	if strings.Contains(line, " --> ") {
		if place, m := arrowPlace().FindStringSubmatch(line), arrowMessage().FindStringSubmatch(previous); place != nil && m != nil {
			message := m[1] + m[4]
			if m[2] != "" {
				message = m[2] + ": " + m[3]
			}
			p.add(place[1], place[2], message)
		}
	} else if p.file != "" && strings.Contains(line, " error ") {
		if m := eslintMessage().FindStringSubmatch(line); m != nil {
			if m[3] != "" {
				m[2] += " (" + m[3] + ")"
			}
			p.add(p.file, m[1], m[2])
		}
	}
}

func (p *problemReader) add(file, line, message string) {
	path := p.site.path(file)
	// In a workspace, cargo's paths start at its top wherever it runs.
	if !filepath.IsAbs(file) && strings.HasSuffix(file, ".rs") && !p.site.has(path) && p.site.has(file) {
		path = filepath.Clean(file)
	}
	message = strings.Replace(message, " [*] ", " ", 1) // ruff can fix it
	problem := facts.Problem{File: text.Line(path, maxName), Line: number(line), Message: text.Line(p.site.scrub(message), maxMessage)}
	if !slices.Contains(p.site.problems, problem) {
		p.site.problems = append(p.site.problems, problem)
	}
}

func (p *problemReader) end() {}
