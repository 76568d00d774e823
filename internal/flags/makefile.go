package flags

import (
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// makefile is as much of a Makefile as says what a target runs.
type makefile struct {
	variables   map[string]string
	rules       map[string]*rule
	defaultGoal string
}

type rule struct {
	line          int
	prerequisites []string
	recipe        []recipeLine
	// inherited means that recipe is that of an earlier rule for the target, which a new one replaces.
	inherited bool
}

type recipeLine struct {
	text string
	line int
}

var (
	makeAssignment = lazy.Regexp(`^(?:export |override )?\s*([\w.-]+)\s*(\+|\?|:{0,2})=\s*(.*)`)
	makeReference  = lazy.Regexp(`\$\$|\$[({][\w.-]+[)}]`)
)

func parseMakefile(source string) makefile {
	m := makefile{variables: map[string]string{"MAKE": "make"}, rules: map[string]*rule{}}
	var current []*rule
	var continued strings.Builder
	for i, line := range strings.Split(source, "\n") {
		start, continues := strings.CutSuffix(line, `\`)
		if continued.WriteString(start); continues {
			continue
		}
		line = continued.String()
		continued.Reset()
		if strings.HasPrefix(line, "\t") {
			for _, r := range current {
				r.addCommand(line, i+1)
			}
			continue
		}
		line, _, _ = strings.Cut(line, "#")
		if match := makeAssignment().FindStringSubmatch(line); match != nil {
			if old, set := m.variables[match[1]]; match[2] == "+" {
				m.variables[match[1]] = old + " " + match[3]
			} else if match[2] != "?" || !set {
				m.variables[match[1]] = match[3]
			}
		} else if targets, rest, isRule := strings.Cut(line, ":"); isRule {
			current = m.addRule(targets, rest, i+1)
		}
	}
	return m
}

// addRule reads the line that starts a rule. As for make, the prerequisites of a target's rules add up,
// and so do the recipes of those with two colons.
func (m *makefile) addRule(targets, rest string, line int) (rules []*rule) {
	rest, twoColons := strings.CutPrefix(rest, ":")
	prerequisites, inline, hasInline := strings.Cut(rest, ";")
	for target := range strings.FieldsSeq(targets) {
		if m.defaultGoal == "" && target[0] != '.' && !strings.Contains(target, "%") {
			m.defaultGoal = target
		}
		r := m.rules[target]
		if r == nil {
			r = &rule{}
			m.rules[target] = r
		}
		r.line, r.inherited = line, !twoColons
		r.prerequisites = append(r.prerequisites, strings.Fields(prerequisites)...)
		if hasInline {
			r.addCommand(inline, line)
		}
		rules = append(rules, r)
	}
	return rules
}

func (r *rule) addCommand(text string, line int) {
	if r.inherited {
		r.recipe, r.inherited = nil, false
	}
	r.recipe = append(r.recipe, recipeLine{text, line})
}

// expand replaces variables, to a depth and length that a loop among them cannot exceed.
func (m makefile) expand(text string) string {
	const depth, length = 6, 1 << 14
	for range depth {
		budget := length
		text = makeReference().ReplaceAllStringFunc(text, func(reference string) string {
			if reference == "$$" {
				return reference
			}
			value := m.variables[reference[2:len(reference)-1]]
			if budget -= len(value); budget < 0 {
				return ""
			}
			return value
		})
	}
	return strings.ReplaceAll(text, "$$", "$")
}

// steps returns what a target runs, with each prerequisite as a call of make.
func (m makefile) steps(r *rule) (steps []step) {
	for prerequisite := range strings.FieldsSeq(m.expand(strings.Join(r.prerequisites, " "))) {
		if m.rules[prerequisite] != nil {
			steps = append(steps, step{words: []string{"make", prerequisite}, line: r.line})
		}
	}
	ignoresAll := m.rules[".IGNORE"] != nil || slices.ContainsFunc(strings.Fields(m.variables["MAKEFLAGS"]), func(flag string) bool {
		return among(flag, "-i -n --ignore-errors --dry-run")
	})
	for _, line := range r.recipe {
		text := strings.TrimSpace(m.expand(line.text))
		command := strings.TrimLeft(text, "@+- ")
		for _, s := range shellSteps(command) {
			if s.line = line.line; ignoresAll || strings.Contains(text[:len(text)-len(command)], "-") {
				s.context += "excused "
			}
			steps = append(steps, s)
		}
	}
	return steps
}
