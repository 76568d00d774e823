package deps

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

var javaScript = language{
	manifest:   "package.json",
	locks:      []string{"pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "npm-shrinkwrap.json", "package-lock.json"},
	isManifest: func(name string) bool { return name == "package.json" || name == "pnpm-workspace.yaml" },
	locked:     lockedJavaScript,
	unlocked:   unlockedJavaScript,
}

// manager is a package manager for JavaScript.
type manager struct {
	tool     string
	locks    string // the names of its lock files
	record   string // what only it leaves in node_modules
	install  string // where nothing is installed
	update   string // brings what is installed up to the lock file
	exact    string // also removes the rest, and fails if the manifest disagrees with the lock file
	unlocked string // neither reads nor writes a lock file

	// mismatch names a package that is not installed as the lock file has it, or returns "".
	mismatch func(w nodeWorkspace, lock string) string
}

// The files in node_modules that say what was installed.
const (
	npmRecord   = ".package-lock.json"
	yarnRecord  = ".yarn-integrity"
	berryRecord = ".yarn-state.yml"
)

// Without this, pnpm asks before it replaces a node_modules that was made with other settings.
const pnpmWithoutAsking = " --config.confirmModulesPurge=false"

var (
	npm = manager{
		tool:     "npm",
		locks:    "npm-shrinkwrap.json package-lock.json",
		record:   npmRecord,
		install:  "npm ci",
		update:   "rm -f node_modules/" + npmRecord + " && npm install --no-save --no-audit --no-fund", // npm trusts a wrong record
		exact:    "npm ci",
		unlocked: "npm install --no-package-lock --no-audit --no-fund",
		mismatch: npmMismatch,
	}
	pnpm = manager{
		tool:     "pnpm",
		locks:    "pnpm-lock.yaml",
		record:   ".pnpm",
		install:  "pnpm install --frozen-lockfile",
		update:   "pnpm install --frozen-lockfile" + pnpmWithoutAsking,
		exact:    "pnpm install --frozen-lockfile" + pnpmWithoutAsking,
		unlocked: "pnpm install --no-lockfile" + pnpmWithoutAsking,
		mismatch: pnpmMismatch,
	}
	yarn = manager{
		tool:     "yarn",
		locks:    "yarn.lock",
		record:   yarnRecord,
		install:  "yarn install --frozen-lockfile",
		update:   "yarn install --frozen-lockfile --non-interactive",
		exact:    "yarn install --frozen-lockfile --non-interactive",
		unlocked: "yarn install --no-lockfile --non-interactive",
		mismatch: yarnMismatch,
	}
	berry = manager{
		tool:     "yarn",
		locks:    "yarn.lock",
		record:   berryRecord,
		install:  "yarn install --immutable",
		update:   "yarn install --immutable",
		exact:    "yarn install --immutable",
		mismatch: berryMismatch,
	}
	bun = manager{
		tool:     "bun",
		locks:    "bun.lock bun.lockb",
		record:   ".bun",
		install:  "bun install --frozen-lockfile",
		update:   "bun install --frozen-lockfile",
		exact:    "bun install --frozen-lockfile",
		unlocked: "bun install --no-save",
		mismatch: bunMismatch,
	}
)

// choose returns the manager that package.json names, or else the one that made node_modules, or else the first.
func (w nodeWorkspace) choose(managers []manager) manager {
	declared, _, _ := strings.Cut(w.manifest.PackageManager, "@")
	named := slices.IndexFunc(managers, func(m manager) bool { return m.tool == declared })
	if named >= 0 {
		return managers[named]
	}
	used := slices.IndexFunc(managers, func(m manager) bool { return w.exists(w.dir + "node_modules/" + m.record) })
	return managers[max(used, 0)]
}

// yarnKind tells Yarn 1 from its successors.
func (w nodeWorkspace) yarnKind() manager {
	version, declared := strings.CutPrefix(w.manifest.PackageManager, "yarn@")
	if declared && !strings.HasPrefix(version, "1.") {
		return berry
	}
	if w.exists(w.dir + "node_modules/" + yarnRecord) {
		return yarn
	}
	if w.exists(w.dir+".yarnrc.yml") || strings.Contains(w.read(w.dir+"yarn.lock"), "\n__metadata:") {
		return berry
	}
	return yarn
}

func lockedJavaScript(t *Tree, dir string) project {
	w := t.nodeWorkspace(dir)
	var managers []manager
	lockOf := map[string]string{}
	for _, m := range []manager{pnpm, w.yarnKind(), bun, npm} {
		for name := range strings.FieldsSeq(m.locks) {
			if t.exists(dir + name) {
				managers = append(managers, m)
				lockOf[m.tool] = dir + name
				break
			}
		}
	}
	if len(managers) == 0 {
		return project{dir: dir}
	}
	m := w.choose(managers)
	lock := lockOf[m.tool]
	p := project{dir: dir, from: lock, tool: m.tool, covers: w.covers, inUse: w.hasPackages(m)}

	edited := w.editedManifest()
	if edited != "" && !t.recorded(lock) {
		// An ignored lock file is the user's, which knows nothing of the change.
		return w.withoutLock(m, edited)
	}
	if edited == "" && t.edited(lock, lockEssence) {
		edited = lock
	}

	switch copied := w.editedCopy(m); {
	case copied != "":
		p.state = changed
		p.why = "the agent changed " + copied
		p.command = w.emptyModules() + m.exact
	case edited != "":
		p.state = changed
		p.why = "the agent changed " + edited
		p.command = w.preparation(m, lock) + m.exact
	case p.inUse:
		p.state = matching
		if name := m.mismatch(w, t.read(lock)); name != "" {
			p.state = stale
			p.why = text.Line(name, 100) + " is not installed as the lock file has it"
			p.command = m.update
		}
	case w.hasDependencies():
		p.state = absent
		p.why = "node_modules is missing"
		if m.record == berryRecord {
			p.why = "its packages are not installed"
		}
		p.command = m.install
	}
	return p
}

func unlockedJavaScript(t *Tree, dir string) project {
	w := t.nodeWorkspace(dir)
	for _, above := range upFrom(dir)[1:] {
		if outer := t.nodeWorkspace(above); outer.covers(dir) {
			w = outer
			break
		}
	}
	manifest := w.dir + "package.json"
	if !t.exists(manifest) {
		return project{}
	}
	managers := []manager{npm, pnpm, w.yarnKind(), bun}
	if t.exists(w.dir + "pnpm-workspace.yaml") {
		managers = []manager{pnpm}
	}
	m := w.choose(managers)
	if edited := w.editedManifest(); edited != "" {
		return w.withoutLock(m, edited)
	}
	if dir != t.Dir || w.hasPnP() {
		return project{}
	}
	p := project{dir: w.dir, from: manifest, state: stale, tool: m.tool}
	missing, other := w.missingDependency(), w.otherMajorVersion()
	switch {
	case missing != "" && w.hasPackages(m) && m.unlocked != "":
		p.why, p.command = text.Line(missing, 100)+" is not installed", m.unlocked
	case missing != "":
		p.state = absent
		p.note = fmt.Sprintf("The dependencies of %s are not installed, and it has no lock file: install them in your folder, or set `setup`.", manifest)
	case other != "": // the user may be trying it out
		p.note = fmt.Sprintf("Your %s is not the major version that %s asks for, and there is no lock file: if the checks need that, set `setup`.", text.Line(other, 100), manifest)
	default:
		return project{}
	}
	return p
}

// withoutLock installs from a manifest that the agent changed.
func (w nodeWorkspace) withoutLock(m manager, edited string) project {
	p := project{
		dir:    w.dir,
		from:   w.dir + "package.json",
		state:  changed,
		why:    "the agent changed " + edited,
		tool:   m.tool,
		covers: w.covers,
	}
	if m.unlocked == "" {
		p.note = fmt.Sprintf("The agent changed %s, but Yarn cannot install without writing a lock file: commit yarn.lock, or set `setup`.", edited)
		return p
	}
	p.command = w.preparation(m, "") + m.unlocked
	return p
}

// preparation returns the start of a command that makes up for what a manager leaves undone after a change.
func (w nodeWorkspace) preparation(m manager, lock string) string {
	switch {
	case m.tool == "bun":
		return w.emptyModules()
	case m.record == yarnRecord && lock != "":
		return w.yarnObjection(w.read(lock))
	}
	return ""
}

// hasPackages reports whether anything is installed. Tools leave their caches in a node_modules that is otherwise empty.
func (w nodeWorkspace) hasPackages(m manager) bool {
	if m.record == berryRecord && w.hasPnP() {
		return true
	}
	if w.exists(w.dir + "node_modules/" + m.record) {
		return true
	}
	entries, _ := fs.ReadDir(w.Files, w.dir+"node_modules")
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasPrefix(entry.Name(), ".") })
}

// lockEssence leaves out the project's own name and version, with which npm starts its lock file.
func lockEssence(lock string) string {
	if _, packages, isNpm := strings.Cut(lock, `"node_modules/`); isNpm && strings.HasPrefix(lock, "{") {
		return packages
	}
	return lock
}
