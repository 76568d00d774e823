package deps

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func isRequirements(name string) bool {
	return strings.HasSuffix(name, ".txt") && (strings.HasPrefix(name, "requirements") || strings.HasSuffix(name, "requirements.txt"))
}

// unlockedPython installs from the manifests in a folder that the agent changed.
func unlockedPython(t *Tree, dir string) project {
	var manifests, edited []string
	entries, _ := fs.ReadDir(t.Files, path.Clean(dir))
	for _, entry := range entries {
		file := dir + entry.Name()
		essence := requirementsEssence
		if entry.Name() == "pyproject.toml" {
			essence = pyprojectEssence
		} else if !isRequirements(entry.Name()) {
			continue
		}
		manifests = append(manifests, file)
		if t.edited(file, essence) {
			edited = append(edited, file)
		}
	}
	if len(manifests) == 0 {
		return project{}
	}

	env := t.venvFor(dir)
	if len(edited) == 0 {
		listing := slices.IndexFunc(manifests, func(file string) bool { return len(requirements(file, t.read(file))) > 0 })
		if dir != t.Dir || env.exists() || listing < 0 {
			return project{}
		}
		note := fmt.Sprintf("Nothing was installed from %s, which has no lock file and no virtual environment: "+
			"if the checks lack its packages, install them in %s.venv, or set `setup`.", manifests[listing], dir)
		return project{dir: dir, note: note, state: absent}
	}

	p := project{dir: dir, from: edited[0], state: changed, why: "the agent changed " + edited[0]}
	if !env.inView {
		p.note = fmt.Sprintf("The agent changed %s, but the project has no virtual environment to install into: make one in %s.venv, or set `setup`.",
			p.from, dir)
		return p
	}
	// pip would fetch a stranger's package of the same name in place of one with its own source.
	tools := parsePyproject(t.read(dir + "pyproject.toml")).Tool
	if tools.Uv.Sources != nil || tools.Poetry.Dependencies != nil {
		p.note = fmt.Sprintf("The agent changed %s, but only uv or Poetry can install from this project: commit a lock file, or set `setup`.", p.from)
		return p
	}

	interpreter, _ := filepath.Rel(path.Join(t.Root, dir), path.Join(env.path, "bin/python"))
	install := quote(interpreter) + " -m pip install --no-input --disable-pip-version-check"
	uninstall := quote(interpreter) + " -m pip uninstall --yes"
	if _, hasPip := env.packages["pip"]; !hasPip {
		p.tool = "uv"
		install = "uv pip install --python " + quote(interpreter)
		uninstall = "uv pip uninstall --python " + quote(interpreter)
	}

	var steps []string
	if removed := t.removedRequirements(manifests); len(removed) > 0 {
		// Installing brings back one that another package needs.
		steps = append(steps, uninstall+" "+strings.Join(removed, " "))
	}
	if arguments := t.pipArguments(manifests, edited); len(arguments) > 0 {
		steps = append(steps, install+" "+strings.Join(arguments, " "))
	}
	p.command = strings.Join(steps, " && ")
	return p
}

// pipArguments asks for the main requirements, those of the tests, and the files that the agent changed.
func (t *Tree) pipArguments(manifests, edited []string) []string {
	var arguments []string
	for _, file := range manifests {
		name := path.Base(file)
		content := t.read(file)
		if name != "pyproject.toml" {
			if name == "requirements.txt" || slices.Contains(edited, file) {
				arguments = append(arguments, "-r", quote("./"+name))
			}
			continue
		}
		if parsePyproject(content).broken && slices.Contains(edited, file) {
			arguments = append(arguments, ".") // for the installer to say what is wrong
		}
		for _, requirement := range requirements(file, content) {
			arguments = append(arguments, quote(requirement))
		}
	}
	return arguments
}

// removedRequirements returns the packages that the manifests named before the agent's change, and name no longer.
func (t *Tree) removedRequirements(manifests []string) []string {
	var before, now []need
	for _, file := range manifests {
		before = append(before, parseRequirements(requirements(file, t.before(file)))...)
		now = append(now, parseRequirements(requirements(file, t.read(file)))...)
	}
	var removed []string
	for _, old := range before {
		if !slices.ContainsFunc(now, func(n need) bool { return n.Name == old.Name }) {
			removed = append(removed, old.Name)
		}
	}
	return removed
}

// requirements returns the lines of a requirements file, or what a pyproject.toml needs to run and to test.
func requirements(file, content string) []string {
	if path.Base(file) != "pyproject.toml" {
		return requirementLines(content)
	}
	manifest := parsePyproject(content)
	lines := manifest.Project.Dependencies
	for name := range strings.FieldsSeq(testGroups) {
		lines = slices.Concat(lines, manifest.Project.Extras[name], manifest.group(name))
	}
	return slices.DeleteFunc(lines, func(line string) bool {
		needs := parseRequirements([]string{line})
		return len(needs) == 0 || needs[0].Name == normalName(manifest.Project.Name)
	})
}

func requirementLines(content string) []string {
	var lines []string
	for line := range strings.Lines(content) {
		line, _, _ = strings.Cut(" "+line, " #")
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// requirementsEssence leaves out comments and the order of lines.
func requirementsEssence(content string) string {
	lines := requirementLines(content)
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
