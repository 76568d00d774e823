package flags

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/flags/outline"
	"github.com/deputy/deputy/internal/lazy"
)

// script is something that a check runs and that the repository defines.
type script struct {
	path  string
	name  string // of a package script or Make target
	line  int
	steps []step
	// unchecked means that it goes on after a failure, so its last step decides.
	unchecked bool
	// implicit means that it runs without being named, as a pre or post script does.
	implicit bool
	// context is that of the steps that led to it.
	context string
}

type scriptID struct{ path, name string }

// caller is where a script is started from.
type caller struct{ dir, context string }

// trace is what the checks lead to in one version of the repository.
type trace struct {
	version
	scripts map[scriptID]script
	named   map[string]bool // the names of those
	// words holds every word of every command, and the last part of each path.
	words     map[string]bool
	makefiles map[string]makefile
}

// pipeline is what the checks run, before and after.
type pipeline struct{ old, now trace }

// usualChecks stand in where a run has none, since the user will run one of them next.
var usualChecks = []Check{{Command: "go test; pytest; cargo test; npm test; make test"}}

func (c *change) followChecks() pipeline {
	checks := c.Checks
	if len(c.Files) == 0 { // nothing that they run can have changed
		checks = nil
	} else if len(checks) == 0 {
		checks = usualChecks
	}
	follow := func(v version) trace {
		t := trace{version: v, scripts: map[scriptID]script{}, named: map[string]bool{}, words: map[string]bool{}, makefiles: map[string]makefile{}}
		for _, check := range checks {
			t.follow(shellSteps(check.Command), caller{dir: path.Clean(c.Dir)})
		}
		return t
	}
	return pipeline{follow(c.before), follow(c.after)}
}

func (p pipeline) mentions(word string) bool { return p.old.words[word] || p.now.words[word] }

// uses reports whether a check runs a tool, or a program that may run it unseen.
func (p pipeline) uses(tool string) bool {
	if among(tool, "pytest jest vitest mocha") && slices.ContainsFunc(strings.Fields("tox nox hatch just task turbo nx lerna react-scripts"), p.mentions) {
		return true
	}
	return p.mentions(tool)
}

const launchers = "env exec time timeout nice command npx bunx uvx cross-env xvfb-run corepack"

// program returns a command without the assignments and launchers before it.
func program(words []string) []string {
	for len(words) > 0 {
		switch first := words[0]; {
		case len(words) > 1 && among(first, "uv poetry pipenv pdm") && words[1] == "run":
			words = words[2:]
		case first == "", among(first, launchers), strings.Contains(first, "="), first[0] == '-', first[0] >= '0' && first[0] <= '9':
			words = words[1:]
		default:
			return words
		}
	}
	return nil
}

func (t trace) follow(steps []step, from caller) {
	outer := from.context
	for _, s := range steps {
		from.context = outer + s.context
		for _, word := range s.words {
			for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune("=,@ ", r) }) {
				t.words[part], t.words[strings.TrimSuffix(path.Base(part), ".js")] = true, true
			}
		}
		words := program(s.words)
		if len(words) == 0 {
			continue
		}
		switch name, args := path.Base(words[0]), words[1:]; {
		case name == "cd" && len(args) == 1 && !strings.Contains(args[0], "$"):
			from.dir = path.Join(from.dir, args[0])
		case among(name, "npm pnpm yarn bun run-s run-p npm-run-all"):
			t.followPackage(name, args, from)
		case among(name, "make gmake"):
			t.followMake(args, from)
		case among(name, "sh bash zsh dash") && len(args) > 1 && among(args[0], "-c -ec -lc"):
			t.follow(shellSteps(args[1]), from)
		case among(name, "sh bash zsh dash . source node tsx python python3"):
			if file := program(args); len(file) > 0 && !slices.Contains(args, "-m") {
				t.followFile(file[0], from)
			}
		case strings.Contains(words[0], "/"):
			t.followFile(words[0], from)
		}
	}
}

// enter records a script and follows it, unless that was done.
func (t trace) enter(s script, from caller) {
	key := scriptID{s.path, s.name}
	if _, known := t.scripts[key]; !known {
		s.context = from.context
		t.scripts[key], t.named[s.name] = s, true
		t.follow(s.steps, from)
	}
}

// operands separates the words of a command from the folder that its options move it to.
func operands(args []string, from caller, folderOptions string) (rest []string, moved caller) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		option, value, joined := strings.Cut(args[i], "=")
		if among(option, folderOptions) {
			if !joined && i+1 < len(args) {
				i++
				value = args[i]
			}
			from.dir = path.Join(from.dir, value)
		} else if !joined && !strings.HasPrefix(option, "-") {
			rest = append(rest, option)
		}
	}
	return rest, from
}

func (t trace) followPackage(manager string, args []string, from caller) {
	names, from := operands(args, from, "--prefix -C --dir --cwd -w --workspace")
	if len(names) > 0 && among(names[0], "run run-script") {
		names = names[1:]
	}
	if among(manager, "npm pnpm yarn bun") {
		names = names[:min(1, len(names))]
	}
	file := path.Join(from.dir, "package.json")
	source := t.text(file)
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
	}
	_ = json.Unmarshal([]byte(source), &manifest) // a malformed one has no scripts
	for _, name := range names {
		if name == "t" {
			name = "test"
		}
		for _, prefix := range []string{"pre", "", "post"} {
			if command, ok := manifest.Scripts[prefix+name]; ok && !strings.Contains(command, "no test specified") {
				line := lineOf(source, `"`+prefix+name+`":`)
				t.enter(script{path: file, name: prefix + name, line: line, steps: shellSteps(command), unchecked: true, implicit: prefix != ""}, from)
			}
		}
	}
}

func lineOf(source, part string) int {
	if before, _, found := strings.Cut(source, part); found {
		return 1 + strings.Count(before, "\n")
	}
	return 0
}

func (t trace) followMake(args []string, from caller) {
	targets, from := operands(args, from, "-C --directory")
	for _, name := range []string{"GNUmakefile", "makefile", "Makefile"} {
		file := path.Join(from.dir, name)
		source, ok := t.read(file)
		if !ok {
			continue
		}
		m, parsed := t.makefiles[file]
		if !parsed {
			m = parseMakefile(source)
			t.makefiles[file] = m
		}
		if len(targets) == 0 {
			targets = []string{cmp.Or(m.variables[".DEFAULT_GOAL"], m.defaultGoal)}
		}
		for _, target := range targets {
			if r := m.rules[target]; r != nil {
				t.enter(script{path: file, name: target, line: r.line, steps: m.steps(r)}, from)
			}
		}
		return
	}
}

var (
	// harnessName tells a script that runs checks from the program that they check.
	harnessName = lazy.Regexp(`(?i)test|check|lint|verify|validate|spec|(^|[/._-])(ci|run|scripts?|hack|tools|gradlew|mvnw)([/._-]|$)`)
	errexit     = lazy.Regexp(`(?m)^(#!.* |\s*set +(\S+ +)*)-(\w*e|o errexit)`)
)

func (t trace) followFile(name string, from caller) {
	file := path.Join(from.dir, name)
	if path.IsAbs(name) || strings.HasPrefix(file, "..") || strings.Contains(file, "$") || strings.Contains(file, "node_modules/") || !harnessName().MatchString(file) {
		return
	}
	source, ok := t.read(file)
	switch _, known := t.scripts[scriptID{path: file}]; {
	case !ok, known:
	case !outline.Knows(file):
		t.enter(script{path: file, steps: shellSteps(source), unchecked: !errexit().MatchString(source)}, from)
	case !IsTestFile(file): // tests are judged as tests
		t.scripts[scriptID{path: file}] = script{path: file, steps: lineSteps(source)}
		for _, word := range wordsOf(source) {
			t.words[word] = true
		}
	}
}
