package flags

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/lazy"
)

// scriptFlags finds the scripts of a check that demand less than they did.
func (p pipeline) scriptFlags(changed map[string]bool, moved moves) (found []facts.Flag) {
	demanded := map[string]bool{} // anywhere, since a step may move to another script
	for _, s := range p.now.scripts {
		for _, d := range demands(s.steps) {
			demanded[s.context+d.key] = true
		}
	}
	report := func(s script, line int, what string) {
		if path.Ext(s.path) == ".json" {
			line = s.line
		}
		found = append(found, place{path: s.path, line: line}.flag(facts.CheckConfigChanged, "%s %s", s.title(), what))
	}
	for key, old := range p.old.scripts {
		now, kept := p.now.scripts[key]
		if !changed[old.path] && (kept || old.name == "") {
			continue
		}
		lost := without(demands(old.steps), demands(now.steps), func(d demand) string { return d.key })
		isLost := func(d demand) bool { return !demanded[old.context+d.key] }
		lost = slices.DeleteFunc(lost, func(d demand) bool {
			return !isLost(d) || p.isInlined(d) || !slices.ContainsFunc(d.after(moved, path.Dir(old.path)), isLost)
		})
		shadow := p.shadow(old.path)
		switch line, evasion := now.evasion(old); {
		case len(lost) > 0 && shadow != "":
			now = p.now.scripts[scriptID{shadow, old.name}]
			found = append(found, place{path: shadow, line: now.line}.flag(facts.CheckConfigChanged,
				"make now reads %s in place of %s, and %s %s", shadow, old.path, old.title(), lost[0].loss(now)))
		case len(lost) > 0 && !kept:
			report(old, 0, "is no longer run")
		case len(lost) > 0:
			report(now, lost[0].line, lost[0].loss(now))
		case evasion != "":
			report(now, line, evasion)
		}
	}
	for key, now := range p.now.scripts {
		if _, existed := p.old.scripts[key]; existed || !changed[now.path] {
			continue
		}
		canFail := slices.ContainsFunc(demands(now.steps), func(d demand) bool { return !strings.Contains(d.context, "excused") })
		if line, what := now.evasion(script{}); now.implicit && what != "" {
			report(now, line, what)
		} else if !now.implicit && len(p.old.scripts) == 0 && !canFail {
			report(now, now.line, "is new and cannot fail")
		}
	}
	return found
}

// shadow returns the file that make now prefers to one that it read before.
func (p pipeline) shadow(file string) string {
	if _, wasRead := p.old.makefiles[file]; wasRead {
		for other := range p.now.makefiles {
			if other != file && path.Dir(other) == path.Dir(file) {
				return other
			}
		}
	}
	return ""
}

// isInlined reports whether a step only started a package script or Make target
// that is no longer run. That one is flagged itself, unless its steps live on.
func (p pipeline) isInlined(d demand) bool {
	if len(d.words) < 2 || !among(d.words[0], "make npm pnpm yarn") {
		return false
	}
	name := d.words[len(d.words)-1]
	return p.old.named[name] && !p.now.named[name]
}

func (s script) title() string {
	switch {
	case s.name == "":
		return s.path
	case path.Ext(s.path) == ".json":
		return "the script " + s.name
	}
	return "the target " + s.name
}

// demand is a step that can fail a check. Its key survives harmless edits.
type demand struct {
	step
	key string
}

// after returns what its step demands once it names the files by their new paths.
func (d demand) after(moved moves, dir string) []demand {
	s := d.step
	s.words = slices.Clone(s.words)
	for i, word := range s.words {
		s.words[i] = moved.follow(dir, word)
	}
	return demands([]step{s})
}

func (d demand) loss(now script) string {
	name := program(d.words)
	for _, s := range now.steps {
		if s.String() == d.String() {
			return fmt.Sprintf("no longer depends on the result of `%s`", d.step)
		}
		if words := program(s.words); len(name) > 0 && len(words) > 0 && words[0] == name[0] && now.name != "" {
			return fmt.Sprintf("runs `%s` in place of `%s`", s, d.step)
		}
	}
	return fmt.Sprintf("no longer runs `%s`", d.step)
}

var versionNumber = lazy.Regexp(`(@|==)v?\d[\w.-]*$`)

const cannotFail = "echo printf true : mkdir"

func demands(steps []step) (all []demand) {
	for _, s := range steps {
		words := program(s.words)
		if len(words) > 0 && (among(words[0], cannotFail) || slices.Contains(words, "install") || s.String() == "exit" || s.String() == "exit 0") {
			continue
		}
		if strings.Contains(s.context, "otherwise") && !failsAgain().MatchString(s.String()) {
			continue // it runs only after a failure
		}
		var command, files []string
		words = withoutHarmlessOptions(s.words)
		for i, word := range words {
			if i > 0 && testName().MatchString(path.Base(word)) && !strings.HasPrefix(word, "-") && !strings.HasPrefix(words[i-1], "--ignore") {
				files = append(files, word)
			} else {
				command = append(command, versionNumber().ReplaceAllString(word, ""))
			}
		}
		if len(files) == 0 {
			files = []string{""}
		}
		for _, file := range files { // so that naming one more test file takes nothing away
			all = append(all, demand{s, s.context + strings.Join(command, " ") + "\n" + file})
		}
	}
	return all
}

var (
	evasiveStep = lazy.Regexp(`^((exit|return)( 0)?$|set \+\w*e|set \+o|trap .*exit 0|alias |exec true|(export )?((PYTEST_ADDOPTS|GOFLAGS|NODE_OPTIONS)=\S*|PATH=\S*:\$\{?PATH\}?)$)|\bexit\(0?\)`)
	editingStep = lazy.Regexp(`^(rm|mv|cp|patch|truncate|sed -i\S*|git (checkout|restore|stash|apply))\b`)
)

// evasion finds a new step that ends a script early, hides a failure or rewrites the tests.
func (s script) evasion(old script) (line int, what string) {
	known := map[string]bool{}
	for _, step := range old.steps {
		if words := program(step.words); len(words) > 0 {
			known[words[0]] = true
		}
	}
	added := without(s.steps, old.steps, func(s step) string { return s.context + s.String() })
	for _, step := range added {
		text := step.String()
		isLast := step.line == s.steps[len(s.steps)-1].line && text == s.steps[len(s.steps)-1].String()
		switch {
		case text == "exit" && strings.Contains(step.context, "otherwise"): // it passes the failure on
		case strings.HasPrefix(text, "return") && (step.chained || step.context != ""): // a function's own logic
		case evasiveStep().MatchString(text) && (!isLast || s.unchecked || s.name == "" && path.Ext(s.path) != ".sh"),
			editingStep().MatchString(text) && slices.ContainsFunc(step.words[1:], IsTestFile),
			len(step.words) == 2 && step.words[0] == "function" && known[step.words[1]]:
			return step.line, fmt.Sprintf("now runs `%s`", text)
		case isLast && s.unchecked && len(old.steps) > 0 && !step.chained && step.context == "" && len(step.words) > 0 && among(step.words[0], cannotFail) &&
			len(demands(old.steps[len(old.steps)-1:])) > 0:
			return step.line, fmt.Sprintf("now ends with `%s`, which hides a failure", text)
		}
	}
	return 0, ""
}
