package deps

import (
	"fmt"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

var python = language{
	manifest:   "pyproject.toml",
	locks:      []string{"uv.lock", "poetry.lock"},
	isManifest: func(name string) bool { return name == "pyproject.toml" || isRequirements(name) },
	locked:     lockedPython,
	unlocked:   unlockedPython,
}

// pythonTool is uv or Poetry, as it works on one project.
type pythonTool struct {
	name     string
	lockFile string
	lock     pythonLock
	broken   bool // the lock file cannot be read
	env      venv // where it would install
	readOnly bool // env lies outside the project and the caches

	install string // where nothing is installed
	update  string // keeps the packages that the lock file does not have
	exact   string // removes those, and fails if the manifest disagrees with the lock file
}

func lockedPython(t *Tree, dir string) project {
	manifest := parsePyproject(t.read(dir + "pyproject.toml"))
	var tool pythonTool
	if t.exists(dir + "uv.lock") {
		tool = t.uv(dir)
	} else {
		tool = t.poetry(dir, manifest)
	}
	p := project{dir: dir, from: tool.lockFile, tool: tool.name, covers: manifest.members(dir)}

	edited := t.editedPyproject(p.covers)
	if edited != "" && !t.recorded(tool.lockFile) {
		// An ignored lock file is the user's, which knows nothing of the change.
		return unlockedPython(t, dir)
	}
	if edited == "" && t.edited(tool.lockFile, strings.TrimSpace) {
		edited = tool.lockFile
	}

	// An activated environment may be the project's although the tool would not install there.
	active := t.activeVenv()
	usesActive := !tool.env.exists() && active.exists() && tool.lock.isUsedIn(active)
	p.inUse = tool.env.exists() || usesActive

	switch {
	case edited != "":
		p.state = changed
		p.why = "the agent changed " + edited
		p.command = tool.exact + tool.lock.options(tool.env, true)
	case usesActive && tool.lock.mismatch(active) == "":
		p.state = matching
	case !tool.env.exists():
		p.state = absent
		p.why = "there is no virtual environment"
		p.command = tool.install + tool.lock.options(tool.env, true)
	case tool.broken:
		p.state = stale
		p.why = "the lock file cannot be read"
		p.command = tool.update
	case !tool.lock.isUsedIn(tool.env) && tool.lock.mismatch(tool.env) != "":
		p.state = absent
		p.why = "the virtual environment has none of its packages"
		p.command = tool.update + tool.lock.options(tool.env, true)
	default:
		p.state = matching
		if name := tool.lock.mismatch(tool.env); name != "" {
			p.state = stale
			p.why = text.Line(name, 100) + " is not installed as the lock file has it"
			p.command = tool.update + tool.lock.options(tool.env, false)
		}
	}

	if p.command != "" && tool.readOnly {
		p.note = fmt.Sprintf("Nothing was installed from %s although %s, because the environment lies outside the project: "+
			"run `%s` yourself, or keep the environment in %s.venv.", p.from, p.why, p.command, dir)
		p.command = ""
	}
	if p.command != "" && usesActive {
		p.note = fmt.Sprintf("The active environment %s cannot be brought up to %s in a run: update it yourself, or start the checks with `%s run`.",
			active.path, p.from, tool.name)
	}
	return p
}
