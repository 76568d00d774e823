// Package deps works out which dependencies a tree lacks, and the commands
// that install them. It only reads files, since every run waits for it.
package deps

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/text"
)

// Limits for the projects in subfolders, which a repository can have by the hundred.
const (
	maxInspected = 16
	maxInstalled = 4
)

// Folders whose lock files are not the project's own, and those that its checks seldom need.
const (
	foreignFolders = `fixture fixtures __fixtures__ testdata test-data test_data test-fixtures __tests__ __mocks__
		example examples sample samples demo demos playground playgrounds template templates starters
		vendor vendored third_party third-party thirdparty external node_modules site-packages`
	sideFolders = `doc docs documentation site website bench benchmark benchmarks`
)

// Tree is a view of a repository. Its paths count from the top.
type Tree struct {
	Files   fs.FS    // the view, ignored files included
	Paths   []string // the files of the recorded tree, sorted
	Dir     string   // the project's folder: "" or "web/"
	Root    string   // the absolute path at which commands see the top
	Home    string   // the absolute path of the user's own folder
	Changed []string // the paths that the agent added, changed or deleted
	Env     environ.Env

	// Before returns a file as it was before the agent's change. It is nil in
	// a view that has none of the agent's work.
	Before func(path string) (content []byte, ok bool)
}

// Install is a command that installs dependencies. None rewrites a lock file.
type Install struct {
	Command   string // for bash
	Dir       string // from the top: "" or "web/"
	From      string // the lock file or manifest, from the top
	Why       string // a short clause for a note, such as "node_modules is missing"
	Required  bool   // the project's main dependencies are absent, so a failure stops the run; never with ForChange
	ForChange bool   // the agent's change calls for it, so a failure is the agent's
}

// state is how a folder's installed packages stand to its lock file.
type state int

const (
	unneeded state = iota // there is nothing to install
	matching
	absent
	stale
	changed // by the agent
)

// project is what was found out about a folder with a lock file, or with a manifest that the agent changed.
type project struct {
	dir     string
	from    string
	state   state
	why     string
	tool    string // the program that command needs on PATH
	command string // empty if nothing is to be done, or nothing can be
	note    string
	inUse   bool // it has a lock file, and the user has installed it at some time
	main    bool // its lock file is the nearest at or above Tree.Dir

	// covers reports whether command also installs for the manifest in another folder.
	covers func(dir string) bool
}

// language is how the projects of one language are found.
type language struct {
	manifest   string
	locks      []string
	isManifest func(name string) bool
	locked     func(t *Tree, dir string) project
	// unlocked is for a manifest that no lock file covers.
	unlocked func(t *Tree, dir string) project
}

// Plan returns what to install, in order. Each note says what is missing but will not be installed.
func Plan(t Tree) (installs []Install, notes []string) {
	projects := slices.Concat(t.projects(javaScript), t.projects(python), t.pythonCopies())
	userHasSome := slices.ContainsFunc(projects, func(p project) bool { return p.inUse })
	hasCore := slices.ContainsFunc(projects, func(p project) bool {
		return p.state != unneeded && !t.inFolder(p.dir, sideFolders)
	})

	var passedOver []string
	extras := 0
	for _, p := range projects {
		if p.command != "" && !p.main && p.state != changed {
			aside := hasCore && t.inFolder(p.dir, sideFolders)
			unwanted := p.state == absent && (userHasSome || aside)
			if unwanted || extras == maxInstalled {
				passedOver = append(passedOver, p.from)
				continue
			}
			extras++
		}
		if p.note != "" {
			notes = append(notes, p.note)
		}
		if p.command == "" {
			continue
		}
		if _, found := t.Env.LookPath(p.tool); p.tool != "" && !found {
			notes = append(notes, fmt.Sprintf("Nothing was installed from %s although %s, because %s is not on PATH: install %[3]s, or set `setup`.",
				p.from, p.why, p.tool))
			continue
		}
		installs = append(installs, Install{
			Command:   p.command,
			Dir:       p.dir,
			From:      p.from,
			Why:       p.why,
			Required:  p.main && p.state == absent,
			ForChange: p.state == changed,
		})
	}
	if len(passedOver) > 0 {
		notes = append(notes, fmt.Sprintf("Nothing was installed from %s: if the checks need those packages, install them in your folder, or set `setup`.",
			text.Some(passedOver)))
	}
	return installs, notes
}

// projects returns the main project of a language, then those in subfolders, then those without a lock file.
func (t *Tree) projects(lang language) []project {
	var projects []project
	covered := func(dir string) bool {
		return slices.ContainsFunc(projects, func(p project) bool {
			return p.dir == dir || (p.covers != nil && p.covers(dir))
		})
	}

	for _, dir := range upFrom(t.Dir) {
		if t.exists(dir+lang.manifest) && len(t.locksIn(dir, lang)) > 0 {
			main := lang.locked(t, dir)
			main.main = true
			projects = append(projects, main)
			break
		}
	}

	edited := t.editedFolders(lang)
	for i, dir := range t.lockedSubfolders(lang) {
		if covered(dir) || !t.exists(dir+lang.manifest) {
			continue
		}
		isEdited := slices.ContainsFunc(edited, func(other string) bool { return strings.HasPrefix(other, dir) })
		if i < maxInspected || isEdited {
			projects = append(projects, lang.locked(t, dir))
		}
	}

	for _, dir := range append([]string{t.Dir}, edited...) {
		related := strings.HasPrefix(dir, t.Dir) || strings.HasPrefix(t.Dir, dir)
		if !related || covered(dir) || t.inFolder(dir, foreignFolders) {
			continue
		}
		p := lang.unlocked(t, dir)
		if p.state != unneeded && !covered(p.dir) {
			projects = append(projects, p)
		}
	}
	return projects
}

// locksIn returns the names of the lock files in a folder.
func (t *Tree) locksIn(dir string, lang language) []string {
	return slices.DeleteFunc(slices.Clone(lang.locks), func(name string) bool { return !t.exists(dir + name) })
}

// lockedSubfolders returns the folders below Dir that have a lock file, the shallowest first.
func (t *Tree) lockedSubfolders(lang language) []string {
	var dirs []string
	for _, file := range t.Paths {
		dir, name := path.Split(file)
		if !slices.Contains(lang.locks, name) || !strings.HasPrefix(dir, t.Dir) {
			continue
		}
		hidden := strings.Contains("/"+dir[len(t.Dir):], "/.")
		if !hidden && !t.inFolder(dir, foreignFolders) {
			dirs = append(dirs, dir)
		}
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return dirs
}

// editedFolders returns the folders in which the agent touched a manifest or a lock file.
func (t *Tree) editedFolders(lang language) []string {
	var dirs []string
	for _, file := range t.Changed {
		dir, name := path.Split(file)
		if lang.isManifest(name) || slices.Contains(lang.locks, name) {
			dirs = append(dirs, dir)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// inFolder reports whether the way from Dir down to dir has one of the names in it.
func (t *Tree) inFolder(dir, names string) bool {
	below, isBelow := strings.CutPrefix(dir, t.Dir)
	if !isBelow {
		return false
	}
	for name := range strings.SplitSeq(strings.ToLower(below), "/") {
		if name != "" && text.Among(name, names) {
			return true
		}
	}
	return false
}

// upFrom returns "a/b/", "a/" and "" for "a/b/".
func upFrom(dir string) []string {
	dirs := []string{dir}
	for dir != "" {
		dir, _ = path.Split(strings.TrimSuffix(dir, "/"))
		dirs = append(dirs, dir)
	}
	return dirs
}
