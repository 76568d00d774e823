package testreport

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/text"
)

// MistakeKind says what is wrong with a command.
type MistakeKind string

// The kinds of Mistake.
const (
	NoProgram  MistakeKind = "program" // missing, or not executable
	NoTarget   MistakeKind = "target"  // a path, package, script, make target or subcommand
	NoOption   MistakeKind = "option"
	NoTests    MistakeKind = "tests" // its filter or path selects none
	NoPackages MistakeKind = "packages"
	BadSyntax  MistakeKind = "syntax"
)

// Mistake is a sign that a command asks for something that is not there.
// Whether it was there before the change is for the caller to find out.
type Mistake struct {
	Kind MistakeKind `json:"kind"`
	// Name is what the command asks for, if that is known. It is the same in any checkout.
	Name string `json:"name,omitempty"`
	// Idle means that it left the command with nothing to do, which some tools take for a success.
	Idle bool `json:"idle,omitempty"`
}

const (
	// A tool complains just before it exits, with at most its usage after that.
	tailLines        = 400
	maxComplaintSize = 1000
)

// complaint is how tools say that they lack something. Its pattern captures the name, if the line has one.
type complaint struct {
	kind    MistakeKind
	pattern func() *regexp.Regexp
}

// A script or a test can print the same words about its own affairs,
// so these count only if the command itself has the name.
var complaintsWithName = []complaint{
	{NoProgram, lazy.Regexp(`^\S+: (?:line )?\d+: (.+): (?:command not found|not found|Permission denied)$`)},

	// Shells, and the many tools that print the system's error.
	{NoTarget, lazy.Regexp(`(?:^|: )(?:\*\*\* |l?stat |cannot access |can't read )?['"‘]?([^:'"‘’]+)['"’]?: (?i:no such file or directory|not a directory|directory not found)`)},
	{NoTarget, lazy.Regexp(`: (?:cannot open|can't cd to) (.+?)(?:: No such file.*)?$`)},
	// Go
	{NoTarget, lazy.Regexp(`^go: warning: "(.+)" matched no packages$`)},
	{NoTarget, lazy.Regexp(`^no Go files in (.+)$`)},
	{NoTarget, lazy.Regexp(`^(?:package|no required module provides package) (\S+?)(?: is not in std|;|:)`)},
	{NoTarget, lazy.Regexp(`^go (\S+): unknown command$`)},
	// Python
	{NoTarget, lazy.Regexp(`^ERROR: (?:file or directory not found|not found): (.+)$`)},
	{NoTarget, lazy.Regexp(`(?:can't open|[Cc]annot read|can't read) file ['"](.+?)['"]: .*No such file`)},
	{NoTarget, lazy.Regexp(`^\S+: No module named '?([\w.]+)'?$`)},
	{NoTarget, lazy.Regexp(`^ImportError: Start directory is not importable: '(.+)'$`)},
	// JavaScript
	{NoTarget, lazy.Regexp(`Missing script: "?([^"]+)"?$`)},
	{NoTarget, lazy.Regexp(`None of the (?:selected )?packages has a "(.+)" script`)},
	{NoTarget, lazy.Regexp(`(?:Command|Script not found|Unknown command:|Couldn't find a script named) "(.+?)"(?: not found|\.?$)`)},
	{NoTarget, lazy.Regexp(`^npm (?:error|ERR!) +--workspace=(.+)$`)},
	{NoTarget, lazy.Regexp(`^(?:Could not find|Error: Cannot find module) '([^']+)'$`)},
	{NoTarget, lazy.Regexp(`^No files matching the pattern "(.+)" were found`)},
	{NoTarget, lazy.Regexp(`^error TS(?:5057|5058|6053): .*?'(.+)'`)},
	// make and cargo
	{NoTarget, lazy.Regexp("No rule to make target [`'‘](.+?)['’]\\.  Stop")},
	{NoTarget, lazy.Regexp("^error: (?:package ID specification|package\\(s\\)|no \\w+ target named|no such command:|manifest path) `(.+?)`")},
	{NoTarget, lazy.Regexp(`^error: .* contains? (?:this feature|these features): ([\w-]+)`)},

	{NoOption, lazy.Regexp("(?i)(?:(?:unknown|unrecognized|unexpected|invalid|illegal|bad) (?:option|flag|argument)s?|flag provided but not defined)" +
		"(?::| --)? \\[?[`'\"‘]?-*(\\w[\\w.-]*)")},
}

// These need no name in the command.
var plainComplaints = []complaint{
	{BadSyntax, lazy.Regexp(`^\S*sh: -c: line \d+: (?:syntax error|unexpected EOF)`)},
	{NoTests, lazy.Regexp(`^(?:No tests found|No test files found), exiting with code 1$`)},
	{NoTests, lazy.Regexp(`^The following filters did not match any test files`)},
	{NoTests, lazy.Regexp(`^(?:=+ )?(?:no tests ran|\d+ deselected)(?:, \d+ warnings?)? in [\d.]+s`)},
	{NoTests, lazy.Regexp(`^NO TESTS RAN$`)},
	{NoPackages, lazy.Regexp(`^No projects matched the filters`)},
}

var (
	// ruff reports a missing path as an error in that file.
	missingFileProblem = lazy.Regexp(`^E902 No such file`)
	missingFilePlace   = lazy.Regexp(`^--> (.+):1:1$`)
	// make and pnpm exit with a code of their own when a step's program is missing.
	stepNotStarted = lazy.Regexp(`^\S*make(?:\[\d+\])?: \*\*\* .* Error 12[67]$|ELIFECYCLE|^spawn ENOENT$`)
	stepNotFound   = lazy.Regexp(`(?:^|\s)(?:\S*sh: (?:(?:line )?\d+: )?(\S+): (?:command )?not found|\S*make(?:\[\d+\])?: (\S+): (?:No such file or directory|Command not found))$`)
	notRunnable    = lazy.Regexp(`(?m)['‘]?([^\s'‘’]+)['’]?: (?:command not found|not found|No such file or directory|Permission denied|Is a directory|cannot execute.*)$`)
)

// UnstartedProgram returns the mistake of a command that exited 126 or 127, from its last lines.
func UnstartedProgram(lastLines string) Mistake {
	mistake := Mistake{Kind: NoProgram}
	for _, match := range notRunnable().FindAllStringSubmatch(lastLines, -1) {
		mistake.Name = text.Line(filepath.Base(match[1]), maxName)
	}
	return mistake
}

// mistakeReader keeps what is needed to find a command's mistake once it has ended.
type mistakeReader struct {
	site site
	tail []string
	// Of the Go packages that passed, how many ran a test and how many did not.
	busyPackages, idlePackages int
}

func (m *mistakeReader) read(line string) {
	if strings.HasPrefix(line, "ok  \t") {
		if strings.HasSuffix(line, "[no tests to run]") {
			m.idlePackages++
		} else {
			m.busyPackages++
		}
	}
	if line == "" || len(line) > maxComplaintSize {
		return
	}
	if len(m.tail) == 2*tailLines {
		m.tail = slices.Delete(m.tail, 0, tailLines)
	}
	m.tail = append(m.tail, line)
}

// find returns nil unless a mistake accounts for all that went wrong.
func (m *mistakeReader) find(report Report) *Mistake {
	if report.Failed > 0 {
		return nil
	}
	lines := slices.Clone(m.tail)
	for _, broken := range report.Broken { // go test reports these first, and then runs the other packages
		lines = append(lines, strings.Split(broken.Message, "\n")...)
	}
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	mistake := m.namedMistake(lines)
	if mistake == nil {
		mistake = missingStep(lines)
	}
	if mistake == nil {
		mistake = m.plainMistake(lines, report)
	}
	if mistake == nil {
		mistake = m.idleFilter(report)
	}
	if mistake == nil || report.FailsApartFrom(*mistake) {
		return nil
	}
	mistake.Name = text.Line(mistake.Name, maxName)
	return mistake
}

func (m *mistakeReader) namedMistake(lines []string) *Mistake {
	for _, line := range slices.Backward(lines) {
		if !soundsLikeComplaint(line) {
			continue
		}
		for _, c := range complaintsWithName {
			match := c.pattern().FindStringSubmatch(line)
			if match == nil {
				continue
			}
			if name := nameInCommand(m.site.command, match[1], c.kind); name != "" {
				return &Mistake{Kind: c.kind, Name: name}
			}
		}
	}
	for i := 1; i < len(lines); i++ {
		if !missingFileProblem().MatchString(lines[i-1]) {
			continue
		}
		place := missingFilePlace().FindStringSubmatch(lines[i])
		if place == nil {
			continue
		}
		if name := nameInCommand(m.site.command, place[1], NoTarget); name != "" {
			return &Mistake{Kind: NoTarget, Name: name}
		}
	}
	return nil
}

// soundsLikeComplaint is a cheap test that spares most lines the patterns.
func soundsLikeComplaint(line string) bool {
	line = strings.ToLower(line)
	words := []string{"no ", "not ", "none ", "n't ", "err", "unknown", "unrecognized", "unexpected", "invalid", "illegal", "bad ", "denied", "missing"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) })
}

// missingStep finds a program whose absence has just ended a make target or a package's script.
func missingStep(lines []string) *Mistake {
	const reach = 6 // pnpm -r says where it failed in between
	for i, line := range lines {
		match := stepNotFound().FindStringSubmatch(line)
		if match == nil {
			continue
		}
		following := lines[i+1 : min(len(lines), i+1+reach)]
		if slices.ContainsFunc(following, stepNotStarted().MatchString) {
			return &Mistake{Kind: NoProgram, Name: filepath.Base(match[1] + match[2])}
		}
	}
	return nil
}

func (m *mistakeReader) plainMistake(lines []string, report Report) *Mistake {
	for _, c := range plainComplaints {
		if c.kind == NoPackages && report.Passed > 0 {
			continue // another step of the command has tested something
		}
		if !slices.ContainsFunc(lines, c.pattern().MatchString) {
			continue
		}
		mistake := &Mistake{Kind: c.kind, Idle: c.kind == NoPackages}
		if c.kind == NoTests {
			mistake.Name = filterOf(m.site.command)
			mistake.Idle = mistake.Name != "" && report.Passed == 0
		}
		return mistake
	}
	return nil
}

// nameInCommand returns what a tool has complained of as the command spells it, or "" if the command does not have it.
func nameInCommand(command, printed string, kind MistakeKind) string {
	name := strings.TrimSuffix(strings.TrimPrefix(printed, "./"), "/")
	if kind == NoOption {
		return firstIn(command, `-{1,2}`, name)
	}
	spellings := []string{name}
	if filepath.IsAbs(name) { // the tool may have resolved it, from any folder
		for rest := name; strings.Contains(rest, "/"); {
			_, rest, _ = strings.Cut(rest, "/")
			spellings = append(spellings, rest)
		}
	}
	return firstIn(command, `(?:\./)?`, spellings...)
}

// firstIn returns the first of some names that is a whole word of a command, after a prefix.
func firstIn(command, prefix string, names ...string) string {
	const edge = `[\s'"=;&|()<>]`
	for _, name := range names {
		word, err := regexp.Compile(`(?:^|` + edge + `)` + prefix + regexp.QuoteMeta(name) + `(?:/|/\.\.\.)?(?:$|` + edge + `)`)
		if name != "" && err == nil && word.MatchString(command) {
			return name
		}
	}
	return ""
}

// FailsApartFrom reports whether tests failed, or errors were reported, that a mistake does not account for.
func (r Report) FailsApartFrom(mistake Mistake) bool {
	about := func(said string) bool {
		return mistake.Name != "" && strings.Contains(said, mistake.Name)
	}
	for _, broken := range r.Broken {
		if !about(broken.Suite) && !about(broken.Message) {
			return true
		}
	}
	for _, problem := range r.Problems {
		if !missingFileProblem().MatchString(problem.Message) {
			return true
		}
	}
	return r.Failed > 0
}
