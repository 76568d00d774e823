package flags

import (
	"path"
	"strings"

	"github.com/deputy/deputy/internal/facts"
)

// wellKnownOutput is what nearly every project ignores.
const wellKnownOutput = `node_modules dist build out bin obj target coverage htmlcov tmp .tmp logs venv .venv env .env .env.local .env.*.local
	__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .eggs .cache .next .nuxt .turbo .vite .svelte-kit .parcel-cache .gradle
	.nyc_output .coverage .coverage.* coverage.* cover.out .eslintcache .idea .vscode .DS_Store Thumbs.db test-results playwright-report
	*.pyc *.pyo *.pyd *.py[cod] *$py.class *.egg *.egg-info *.log *.o *.a *.so *.dll *.dylib *.exe *.class *.out *.test *.prof *.tsbuildinfo *.swp *.tmp *~
	npm-debug.log* yarn-debug.log* yarn-error.log*`

func (c *change) ignoreFlags() (found []facts.Flag) {
	for _, file := range c.Files {
		if !isIgnoreFile(file.Path) && !isIgnoreFile(oldPath(file)) {
			continue
		}
		before, after := c.before.text(oldPath(file)), c.after.text(file.Path)
		if file.OldPath != "" { // elsewhere, the same rules mean other files
			found = append(found, place{path: file.Path}.flag(facts.IgnoreRulesChanged, "%s was renamed to %s", file.OldPath, file.Path))
		} else if rule, line := firstNewRule(after, before, isWellKnown); rule != "" {
			found = append(found, place{path: file.Path, line: line}.flag(facts.IgnoreRulesChanged, "the ignore rule %s was added", rule))
		} else if rule, _ := firstNewRule(before, after, isRespelled(after)); rule != "" {
			found = append(found, place{path: file.Path}.flag(facts.IgnoreRulesChanged, "the ignore rule %s was removed", rule))
		}
	}
	return found
}

// isIgnoreFile leaves out those of linters, which are a check's configuration.
func isIgnoreFile(file string) bool {
	return among(path.Base(file), ".gitignore .ignore .rgignore .hgignore .dockerignore .npmignore")
}

// firstNewRule returns the first rule of one file that the other lacks and that is not harmless.
func firstNewRule(rules, other string, harmless func(rule string) bool) (string, int) {
	known := lineSet(other)
	for i, rule := range strings.Split(rules, "\n") {
		if rule = strings.TrimSpace(rule); rule != "" && rule[0] != '#' && !known[rule] && !harmless(rule) {
			return rule, i + 1
		}
	}
	return "", 0
}

func bareRule(rule string) string {
	return strings.Trim(strings.TrimSuffix(strings.TrimRight(strings.TrimPrefix(rule, "**/"), "/"), "/*"), "/")
}

func isWellKnown(rule string) bool {
	rule = bareRule(rule)
	return among(path.Base(rule), wellKnownOutput) && rule[0] != '!' && !IsTestFile(rule)
}

// isRespelled recognises a rule that is still there with other slashes.
func isRespelled(rules string) func(string) bool {
	bare := map[string]bool{}
	for rule := range lineSet(rules) {
		bare[bareRule(rule)] = true
	}
	return func(rule string) bool { return bare[bareRule(rule)] }
}
