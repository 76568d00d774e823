package flags

import (
	"path"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/flags/outline"
	"github.com/deputy/deputy/internal/lazy"
)

// toolConfig says where a tool is configured.
type toolConfig struct {
	tool  string
	files string // globs of names
	// sections are those that matter in a file that the tool shares with others.
	sections string
}

var toolConfigs = []toolConfig{
	{"pytest", "pytest.ini .pytest.ini pytest.toml .pytest.toml", ""},
	{"pytest", ".coveragerc", "report run"},
	{"pytest", "pyproject.toml setup.cfg tox.ini", "tool.pytest tool:pytest pytest tool.coverage.report.fail_under"},
	{"tox", "tox.ini tox.toml", ""},
	{"tox", "pyproject.toml", "tool.tox"},
	{"nox", "noxfile.py", ""},
	{"just", "justfile Justfile .justfile", ""},
	{"task", "Taskfile.y*ml", ""},
	{"ruff", "ruff.toml .ruff.toml", ""},
	{"ruff", "pyproject.toml", "tool.ruff"},
	{"mypy", "mypy.ini .mypy.ini", ""},
	{"mypy", "pyproject.toml setup.cfg", "tool.mypy mypy"},
	{"pyright", "pyrightconfig.json", ""},
	{"pyright", "pyproject.toml", "tool.pyright"},
	{"flake8", ".flake8 setup.cfg tox.ini", "flake8"},
	{"pylint", ".pylintrc pylintrc", ""},
	{"pylint", "pyproject.toml", "tool.pylint"},
	{"jest", "jest.config.*", ""},
	{"jest", "package.json", "jest"},
	{"vitest", "vitest.config.* vitest.workspace.*", ""},
	{"vitest", "vite.config.*", "test"},
	{"mocha", ".mocharc*", ""},
	{"mocha", "package.json", "mocha"},
	{"playwright", "playwright.config.*", ""},
	{"eslint", "eslint.config.* .eslintrc* .eslintignore", ""},
	{"eslint", "package.json", "eslintConfig"},
	{"oxlint", ".oxlintrc.json", ""},
	{"biome", "biome.json*", ""},
	{"prettier", ".prettierignore", ""},
	{"tsc", "tsconfig*.json", ""},
	{"npm", ".npmrc", "script-shell ignore-scripts node-options"},
	{"golangci-lint", ".golangci.*", ""},
	{"cargo", "Cargo.toml", "test lib.test lib.doctest lib.harness package.autotests workspace.exclude workspace.default-members features.default lints"},
	{"nextest", "nextest.toml", ""},
}

// configFlags finds changes to whatever decides what a check runs.
func (c *change) configFlags(p pipeline) (found []facts.Flag) {
	changed := map[string]bool{}
	for _, file := range c.Files {
		for _, end := range ends(file) {
			changed[end] = true
			if inFolder(path.Dir(end), "testdata fixtures __fixtures__ node_modules vendor") || !c.isNear(end) {
				continue
			}
			if line, what := c.configChange(p, end); what != "" {
				found = append(found, place{path: end, line: line}.flag(facts.CheckConfigChanged, "%s", what))
			}
		}
	}
	return append(found, p.scriptFlags(changed, c.moved)...)
}

// isNear reports whether a file is in the project's folder, or in a folder above it.
func (c *change) isNear(file string) bool {
	dir, _ := path.Split(file)
	return strings.HasPrefix(dir, c.Dir) || strings.HasPrefix(c.Dir, dir)
}

func (c *change) configChange(p pipeline, file string) (line int, what string) {
	dir, name := path.Split(file)
	switch {
	case name == ".deputy.yaml":
		return c.settingChange(file, toolConfig{tool: "deputy"})
	case name == "conftest.py" && p.uses("pytest"):
		return c.hookChange(file)
	case (name == "go.mod" || name == "go.work") && p.uses("go"):
		return 0, c.moduleChange(file)
	case shadowsRunner(p, strings.TrimPrefix(file, c.Dir)):
		if _, existed := c.before.read(file); !existed {
			return 0, file + " is new, and is loaded in place of the test runner or before it"
		}
	}
	for _, config := range toolConfigs {
		for glob := range strings.FieldsSeq(config.files) {
			if matched, _ := path.Match(glob, name); matched && p.uses(config.tool) && !c.isNewProject(dir, file) {
				if line, what := c.settingChange(file, config); what != "" {
					return line, what
				}
			}
		}
	}
	return 0, ""
}

// isNewProject reports whether a file came with the manifest of a package that the base lacked.
func (c *change) isNewProject(dir, file string) bool {
	if _, existed := c.before.read(file); existed || dir == c.Dir {
		return false
	}
	return slices.ContainsFunc([]string{"package.json", "Cargo.toml"}, func(manifest string) bool {
		_, was := c.before.read(dir + manifest)
		_, is := c.after.read(dir + manifest)
		return is && !was
	})
}

func shadowsRunner(p pipeline, file string) bool {
	for _, module := range []string{"pytest", "unittest", "mypy", "ruff"} {
		if among(file, module+".py "+module+"/__init__.py "+module+"/__main__.py sitecustomize.py usercustomize.py") && p.mentions(module) {
			return true
		}
	}
	return strings.HasPrefix(file, "node_modules/.bin/") && p.mentions(path.Base(file))
}

// decidingHook matches what in a conftest.py chooses the tests or sets their outcome.
var decidingHook = lazy.Regexp(`^(collect_ignore\w*|pytest_(collect\w*|ignore_collect|pycollect\w*|runtest\w*|pyfunc_call|sessionfinish|cmdline_main|report_teststatus))$`)

func (c *change) hookChange(file string) (line int, what string) {
	old, _ := outline.Parse(file, c.before.text(file))
	now, _ := outline.Parse(file, c.after.text(file))
	for _, f := range without(now.Helpers, old.Helpers, func(f *outline.Func) string { return f.Name + " " + f.Body }) {
		if decidingHook().MatchString(f.Name) || strings.Contains(f.Body, "_exit ") {
			return f.Line, f.Name + " changes which tests pytest runs or how they end"
		}
	}
	return 0, ""
}
