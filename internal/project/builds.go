package project

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
)

// builds are those that a file's name gives away.
var builds = []struct {
	file, name string
	wrapper    string // a script of the project that stands for the command's program
	checks     []string
}{
	{file: "go.mod", name: "Go", checks: []string{"go test ./...", "go vet ./..."}},
	{file: "Cargo.toml", name: "Rust", checks: []string{"cargo test"}},
	{file: "pom.xml", name: "Maven", wrapper: "mvnw", checks: []string{"mvn test"}},
	{file: "build.gradle*", name: "Gradle", wrapper: "gradlew", checks: []string{"gradle test"}},
	{file: "*.sln", name: ".NET", checks: []string{"dotnet test"}},
	{file: "*.csproj", name: ".NET", checks: []string{"dotnet test"}},
	{file: "mix.exs", name: "Elixir", checks: []string{"mix test"}},
	{file: "Package.swift", name: "Swift", checks: []string{"swift test"}},
	{file: "deno.json*", name: "Deno", checks: []string{"deno test"}},
	{file: "pubspec.yaml", name: "Dart"},
	{file: "Gemfile", name: "Ruby"},
	{file: ".rspec", name: "RSpec", checks: []string{"bundle exec rspec"}},
	{file: "composer.json", name: "PHP"},
	{file: "phpunit.xml*", name: "PHPUnit", checks: []string{"vendor/bin/phpunit"}},
	{file: "CMakeLists.txt", name: "CMake"},
}

func (p part) infer() {
	p.inferRecipes("make", p.first("GNUmakefile", "makefile", "Makefile"))
	p.inferRecipes("just", p.first("justfile", "Justfile", ".justfile"))
	for _, build := range builds {
		i := slices.IndexFunc(p.entries, func(name string) bool { ok, _ := path.Match(build.file, name); return ok })
		if i < 0 {
			continue
		}
		p.uses(build.name)
		for _, command := range build.checks {
			if _, arguments, _ := strings.Cut(command, " "); p.first(build.wrapper) != "" {
				command = "./" + build.wrapper + " " + arguments
			}
			p.suggest(p.entries[i], command)
		}
	}
	p.inferNode()
	p.inferPython()
}

func (p part) inferRecipes(program, file string) {
	recipes := p.content(file)
	for _, name := range []string{"test", "check", "lint"} {
		if recipes != "" && regexp.MustCompile(`(?m)^(?:[\w-]+ +)*`+name+`(?: +[\w-]+)* *::?(?:[^=:]|$)`).MatchString(recipes) {
			p.suggest(file, program+" "+name)
		}
	}
}

func (p part) inferNode() {
	const file = "package.json"
	content := p.content(file)
	if content == "" {
		return
	}
	var manifest struct {
		PackageManager                         string
		Scripts, Dependencies, DevDependencies map[string]json.RawMessage // people put comments there, of any type
	}
	if decodeJSON(content, &manifest) != nil {
		p.note("%s is not a valid manifest, so some checks may be missing.", path.Join(p.folder, file))
	}
	managers := map[string]string{"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
	manager, _, _ := strings.Cut(manifest.PackageManager, "@")
	if !slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, manager) {
		manager = cmp.Or(managers[p.nearest("pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json")], "npm")
	}
	p.uses("Node.js", manager)
	for _, known := range [][2]string{{"typescript", "TypeScript"}, {"react", "React"}, {"next", "Next.js"}, {"vue", "Vue"}, {"svelte", "Svelte"}, {"vitest", "Vitest"}, {"jest", "Jest"}} {
		if manifest.Dependencies[known[0]] != nil || manifest.DevDependencies[known[0]] != nil {
			p.uses(known[1])
		}
	}
	for _, name := range []string{"test", "lint", "typecheck", "type-check", "check", "build"} {
		var script string
		switch err := json.Unmarshal(manifest.Scripts[name], &script); {
		case err != nil, script == "", strings.Contains(script, "no test specified"), strings.Contains(script, "--fix"), strings.Contains(script, "--write"):
		case name == "test" && manager != "bun": // bun test is bun's own runner
			p.suggest(file, manager+" test")
		default:
			p.suggest(file, manager+" run "+name)
		}
	}
}

func (p part) inferPython() {
	sources := []string{"pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt", "Pipfile", "setup.py", "pytest.ini"}
	file := p.first(sources...)
	if file == "" {
		return
	}
	p.uses("Python")
	python, run := "python3", "python3 -m "
	if lock := p.nearest("uv.lock", "poetry.lock", "pdm.lock"); lock != "" {
		manager := strings.TrimSuffix(lock, ".lock")
		p.uses(manager)
		python, run = manager+" run python", manager+" run "
	}
	texts := slices.Clone(p.entries)
	for _, source := range sources {
		texts = append(texts, p.content(source))
	}
	evidence := strings.Join(texts, " ")
	switch {
	case strings.Contains(evidence, "pytest"), p.first("conftest.py", "tests") != "" && p.first("manage.py") == "":
		p.suggest(file, run+"pytest")
	case p.first("manage.py") != "":
		p.suggest("manage.py", python+" manage.py test")
	}
	for _, tool := range [][2]string{{"ruff", "ruff check ."}, {"mypy", "mypy ."}} {
		if regexp.MustCompile(`\b` + tool[0] + `\b`).MatchString(evidence) {
			p.suggest(file, run+tool[1])
		}
	}
}
