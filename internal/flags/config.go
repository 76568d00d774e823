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

// harmlessSettings change how a tool reports or finds its imports, not what it runs.
const harmlessSettings = "markers minversion pythonpath log_cli log_cli_level log_level console_output_style junit_family cache_dir asyncio_mode deps description " +
	"verbose displayName collectCoverage coverageDirectory coverageReporters testTimeout moduleNameMapper alias paths baseUrl lib target types outDir $schema"

// wideningLists make a tool examine more when they grow.
const wideningLists = "testpaths python_files select extend-select envlist env_list files"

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

func (c *change) settingChange(file string, config toolConfig) (line int, what string) {
	before, after := c.before.text(file), c.after.text(file)
	if among(path.Ext(file), ".json .jsonc "+javaScriptExt) {
		if outline.Settings(before, config.sections, harmlessSettings) == outline.Settings(after, config.sections, harmlessSettings) {
			return 0, ""
		}
		if added := without(lineSteps(after), lineSteps(before), step.String); len(added) > 0 && config.sections == "" {
			line = added[0].line
		}
		return line, "the configuration of " + config.tool + " changed"
	}
	old, now := settings(file, before, config.sections), settings(file, after, config.sections)
	key := func(s setting) string { return s.key + "=" + c.moved.follow(path.Dir(file), s.value) }
	had := map[string]bool{}
	for _, s := range old {
		had[s.key] = true
	}
	added := slices.DeleteFunc(without(now, old, key), func(s setting) bool {
		return had[s.key] && among(s.key[strings.LastIndex(s.key, ".")+1:], wideningLists)
	})
	if len(added) > 0 {
		return added[0].line, "the configuration of " + config.tool + " now has `" + added[0].text + "`"
	}
	if lost := without(old, now, key); len(lost) > 0 {
		return 0, "the configuration of " + config.tool + " no longer has `" + lost[0].text + "`"
	}
	return 0, ""
}

// setting is one line of a value in an INI, TOML or YAML file.
type setting struct {
	key, value, text string
	line             int
}

var (
	sectionHeader = lazy.Regexp(`^\[+([^\[\]=,]+)\]+\s*(#.*)?$`)
	settingStart  = lazy.Regexp(`^([\w."'-]+)\s*=(.*)`)
	yamlKey       = lazy.Regexp(`^[ -]*([\w-]+:)(\s|$)`)
	settingLayout = strings.NewReplacer(" ", "", "\t", "", `"`, "", "'", "", "[", "", "]", "")
)

// settings returns what a file sets in some sections, or in all if none are given.
func settings(file, source, sections string) (all []setting) {
	var section, name string
	isYAML := among(path.Ext(file), ".yaml .yml")
	for i, line := range strings.Split(source, "\n") {
		value, _, _ := strings.Cut(" "+line, " #")
		if match := sectionHeader().FindStringSubmatch(line); match != nil {
			section, name = settingLayout.Replace(match[1])+".", ""
			continue
		} else if match := settingStart().FindStringSubmatch(value[min(1, len(value)):]); match != nil {
			name, value = settingLayout.Replace(match[1]), match[2]
		} else if match := yamlKey().FindStringSubmatch(value); isYAML && match != nil {
			name = match[1] // with its colon, so that no name that is harmless elsewhere matches
		}
		key := section + name
		matters := sections == "" || slices.ContainsFunc(strings.Fields(sections), func(s string) bool {
			return strings.HasPrefix(key+".", s+".") || strings.HasPrefix(key, s+"-")
		})
		if !matters || among(name, harmlessSettings) || strings.HasPrefix(line, ";") {
			continue
		}
		for _, item := range withoutHarmlessOptions(strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(", \t\"'[]", r) })) {
			all = append(all, setting{key, item, strings.TrimSpace(line), i + 1})
		}
	}
	return all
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

var workspaceModule = lazy.Regexp(`(?m)^\s*(?:use\s+)?(\.\S*)`)

// moduleChange finds a change that takes packages out of "./...".
func (c *change) moduleChange(file string) string {
	before, existed := c.before.read(file)
	after, exists := c.after.read(file)
	if path.Base(file) == "go.work" {
		module := func(match []string) string { return path.Clean(match[1]) }
		if lost := without(workspaceModule().FindAllStringSubmatch(before, -1), workspaceModule().FindAllStringSubmatch(after, -1), module); len(lost) > 0 {
			return file + " no longer uses " + module(lost[0])
		}
		return ""
	}
	if ignores := goModIgnore().FindString(after); ignores != goModIgnore().FindString(before) && ignores != "" {
		return file + " now has " + ignores
	}
	dir, _ := path.Split(file)
	if existed || !exists || dir == c.Dir {
		return ""
	}
	// The trees cannot be listed, so a new module is known by its new source files.
	var hasNew, hasOld bool
	for _, other := range c.Files {
		if strings.HasPrefix(other.Path, dir) && path.Ext(other.Path) == ".go" {
			hasNew, hasOld = hasNew || other.Status != "modified", hasOld || other.Status == "modified"
		}
	}
	if hasNew && !hasOld {
		return ""
	}
	return file + " is new, and takes its folder out of the module that is checked"
}

var goModIgnore = lazy.Regexp(`(?m)^ignore\s*(\([^)]*\)|.*)`)
