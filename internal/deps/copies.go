package deps

import (
	"encoding/json"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"
)

// Some installs copy a folder of the project. Tests would then run its old code, whatever the agent did to it.

// editedCopy returns a changed file that only an install brings into node_modules, or "".
func (w nodeWorkspace) editedCopy(m manager) string {
	if len(w.Changed) == 0 {
		return ""
	}
	sources := []string{w.dir + "patches/"}
	for _, member := range w.members() {
		for _, wanted := range w.manifestOf(member).needed() {
			if folder, isLocal := strings.CutPrefix(wanted, "file:"); isLocal && m.tool != npm.tool { // npm makes a link
				sources = append(sources, path.Join(member, folder)+"/")
			}
		}
	}
	for _, file := range w.Changed {
		if slices.ContainsFunc(sources, func(source string) bool { return strings.HasPrefix(file+"/", source) }) {
			return file
		}
	}
	return ""
}

// pythonCopies returns what installs again the changed folders that the project's environment has copies of.
func (t *Tree) pythonCopies() (projects []project) {
	if len(t.Changed) == 0 {
		return nil
	}
	env := t.venvFor(t.Dir)
	for _, folder := range t.copiedInto(env) {
		at := slices.IndexFunc(t.Changed, func(file string) bool { return strings.HasPrefix(file, folder) })
		if at < 0 {
			continue
		}
		p := project{dir: folder, from: folder + "pyproject.toml", state: changed, why: "the agent changed " + t.Changed[at] + ", of which the environment has a copy"}
		if !t.exists(p.from) {
			p.from = folder + "setup.py"
		}
		interpreter := quote(path.Join(env.path, "bin/python"))
		switch _, hasPip := env.packages["pip"]; {
		case !env.inView:
			p.note = "The checks may have run the old code: " + env.path + " has a copy of this project, and lies outside it. Install the project there with `pip install -e`."
		case hasPip:
			p.command = interpreter + " -m pip install --no-input --disable-pip-version-check --force-reinstall --no-deps ."
		default:
			p.tool, p.command = "uv", "uv pip install --python "+interpreter+" --reinstall --no-deps ."
		}
		projects = append(projects, p)
	}
	return projects
}

// copiedInto returns the project's folders that were installed into an environment, and not as editable.
func (t *Tree) copiedInto(env venv) (folders []string) {
	if !env.exists() {
		return nil
	}
	files, name, _ := t.locate(env.path)
	records, _ := fs.Glob(files, path.Join(name, "lib/python*/site-packages/*.dist-info/direct_url.json")) // the glob is valid
	for _, record := range records {
		var origin struct {
			URL     string                   `json:"url"`
			DirInfo *struct{ Editable bool } `json:"dir_info"`
		}
		if json.Unmarshal([]byte(readFile(files, record)), &origin) != nil || origin.DirInfo == nil || origin.DirInfo.Editable {
			continue
		}
		if source, err := url.Parse(origin.URL); err == nil {
			if _, folder, inView := t.locate(source.Path); inView {
				folders = append(folders, strings.TrimPrefix(folder+"/", "./"))
			}
		}
	}
	return slices.Compact(folders)
}
