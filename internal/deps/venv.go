package deps

import (
	"io/fs"
	"path"
	"strings"
)

// venv is a Python environment. The zero value is one that does not exist.
type venv struct {
	path     string            // absolute, as commands see it
	inView   bool              // it lies in the project, so an install may write to it
	python   string            // such as "3.12"
	packages map[string]string // versions by name
}

func (v venv) exists() bool { return v.path != "" }

// openVenv reads the environment at an absolute path.
func (t *Tree) openVenv(absolute string) venv {
	if !path.IsAbs(absolute) {
		return venv{}
	}
	files, name, inView := t.locate(absolute)
	if inView {
		absolute = path.Join(t.Root, name)
	}
	libraries, _ := fs.ReadDir(files, path.Join(name, "lib"))
	var env venv
	for _, library := range libraries {
		version, isPython := strings.CutPrefix(library.Name(), "python")
		if !isPython || !library.IsDir() { // conda links python3.1 to python3.12
			continue
		}
		entries, err := fs.ReadDir(files, path.Join(name, "lib", library.Name(), "site-packages"))
		if err != nil {
			continue
		}
		env = venv{path: absolute, inView: inView, python: strings.TrimSuffix(version, "t"), packages: map[string]string{}}
		for _, entry := range entries {
			if extension := path.Ext(entry.Name()); extension == ".dist-info" || extension == ".egg-info" {
				parts := strings.Split(strings.TrimSuffix(entry.Name(), extension)+"-", "-")
				env.packages[normalName(parts[0])] = parts[1]
			}
		}
	}
	return env
}

// activeVenv returns the environment that the user's shell has activated. Conda's base is nobody's choice.
func (t *Tree) activeVenv() venv {
	if t.Env["VIRTUAL_ENV"] == "" && t.Env["CONDA_DEFAULT_ENV"] != "base" {
		return t.openVenv(t.Env["CONDA_PREFIX"])
	}
	return t.openVenv(t.Env["VIRTUAL_ENV"])
}

// localVenv returns the environment in a folder of the project. Of several, it is the active one.
func (t *Tree) localVenv(dir string) venv {
	folder := path.Join(t.Root, dir)
	if active := t.activeVenv(); path.Dir(active.path) == folder {
		return active
	}
	for _, name := range []string{".venv", "venv", "env"} {
		if env := t.openVenv(path.Join(folder, name)); env.exists() {
			return env
		}
	}
	return venv{}
}

// venvFor returns the nearest environment at or above a folder of the project, or else the active one.
func (t *Tree) venvFor(dir string) venv {
	for _, above := range upFrom(dir) {
		if local := t.localVenv(above); local.exists() {
			return local
		}
	}
	return t.activeVenv()
}
