package deps

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/deputy/deputy/internal/lazy"
)

// packageJSON is what a package.json says about dependencies.
type packageJSON struct {
	Dependencies         map[string]string `json:",omitempty"`
	DevDependencies      map[string]string `json:",omitempty"`
	OptionalDependencies map[string]string `json:",omitempty"`
	PeerDependencies     map[string]string `json:",omitempty"`
	Resolutions          map[string]string `json:",omitempty"`
	Overrides            any
	Workspaces           any
	Pnpm                 any
	PatchedDependencies  any
	Catalog              any
	Catalogs             any
	PackageManager       string

	broken bool
}

func parsePackageJSON(content string) packageJSON {
	var manifest packageJSON
	err := json.Unmarshal([]byte(content), &manifest)
	manifest.broken = err != nil && content != ""
	return manifest
}

// packageJSONEssence leaves out what has no bearing on an install, such as scripts and the order of keys.
func packageJSONEssence(content string) string {
	manifest := parsePackageJSON(content)
	if manifest.broken {
		return content
	}
	manifest.PackageManager = ""
	essence, _ := json.Marshal(manifest) // it came from JSON
	return string(essence)
}

// needed returns the dependencies that every install brings, with their ranges.
func (m packageJSON) needed() map[string]string {
	needed := map[string]string{}
	maps.Copy(needed, m.DevDependencies)
	maps.Copy(needed, m.Dependencies)
	for name := range m.OptionalDependencies {
		delete(needed, name)
	}
	return needed
}

// nodeWorkspace is a folder with a package.json, and the members that are installed with it.
type nodeWorkspace struct {
	*Tree
	dir      string
	manifest packageJSON
	isMember func(dir string) bool
	covers   func(dir string) bool // the members, and the folders that it depends on
}

func (t *Tree) nodeWorkspace(dir string) nodeWorkspace {
	content := t.read(dir + "package.json")
	manifest := parsePackageJSON(content)

	// Each of these fails unless the project uses that form.
	var list struct{ Workspaces []string }
	_ = json.Unmarshal([]byte(content), &list)
	var object struct{ Workspaces struct{ Packages []string } }
	_ = json.Unmarshal([]byte(content), &object)
	var pnpm struct{ Packages []string }
	_ = yaml.Unmarshal([]byte(t.read(dir+"pnpm-workspace.yaml")), &pnpm)

	patterns := slices.Concat(list.Workspaces, object.Workspaces.Packages, pnpm.Packages)
	isMember := workspace(dir, patterns)
	for _, wanted := range manifest.needed() {
		if folder, isLocal := strings.CutPrefix(wanted, "file:"); isLocal {
			patterns = append(patterns, folder)
		}
	}
	return nodeWorkspace{Tree: t, dir: dir, manifest: manifest, isMember: isMember, covers: workspace(dir, patterns)}
}

// members returns the folders of the workspace, its own first.
func (w nodeWorkspace) members() []string {
	dirs := []string{w.dir}
	for _, file := range w.Paths {
		dir, name := path.Split(file)
		if name == "package.json" && dir != w.dir && w.isMember(dir) && !strings.Contains(dir, "node_modules/") {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

func (w nodeWorkspace) manifestOf(dir string) packageJSON {
	return parsePackageJSON(w.read(dir + "package.json"))
}

func (w nodeWorkspace) hasDependencies() bool {
	return slices.ContainsFunc(w.members(), func(dir string) bool {
		manifest := w.manifestOf(dir)
		return manifest.broken || len(manifest.needed())+len(manifest.OptionalDependencies) > 0
	})
}

// editedManifest returns a manifest of the workspace whose dependencies the agent changed, or "".
func (w nodeWorkspace) editedManifest() string {
	for _, file := range w.Changed {
		dir, name := path.Split(file)
		if name == "package.json" && w.covers(dir) && w.edited(file, packageJSONEssence) {
			return file
		}
		if file == w.dir+"pnpm-workspace.yaml" && w.edited(file, strings.TrimSpace) {
			return file
		}
	}
	return ""
}

// find returns the folder from which Node.js loads a package for the code in dir, or "".
func (w nodeWorkspace) find(dir, name string) string {
	for _, above := range upFrom(dir) {
		if folder := above + "node_modules/" + name; w.exists(folder) {
			return folder
		}
	}
	return ""
}

// versionAt returns the version of the package in a folder, or "".
func (w nodeWorkspace) versionAt(folder string) string {
	// A decoder can stop at the version, which is mostly among the first keys.
	decoder := json.NewDecoder(strings.NewReader(w.read(folder + "/package.json")))
	_, _ = decoder.Token() // the opening brace
	for decoder.More() {
		key, _ := decoder.Token()
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			break
		}
		if key == "version" {
			return strings.TrimLeft(string(bytes.Trim(value, `"`)), "v=")
		}
	}
	return ""
}

// missingDependency is the test for packages whose installer left no record: it looks only for the direct dependencies.
func (w nodeWorkspace) missingDependency() string {
	for _, dir := range w.members() {
		for _, name := range slices.Sorted(maps.Keys(w.manifestOf(dir).needed())) {
			if w.find(dir, name) == "" {
				return name
			}
		}
	}
	return ""
}

// oneMajorVersion matches a range such as "^4.1.0".
var oneMajorVersion = lazy.Regexp(`^[~^]?(\d+)(?:\.[\dx]+)*$`)

// otherMajorVersion names a direct dependency that is installed in a version which is plainly not the one asked for.
func (w nodeWorkspace) otherMajorVersion() string {
	needed := w.manifest.needed()
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		wanted := oneMajorVersion().FindStringSubmatch(needed[name])
		folder := w.find(w.dir, name)
		if wanted == nil || folder == "" {
			continue
		}
		if major, _, _ := strings.Cut(w.versionAt(folder), "."); !sameOrUnknown(major, wanted[1]) {
			return name
		}
	}
	return ""
}

// splitSpec splits "@scope/name@1.0.0" into the name and the rest.
func splitSpec(spec string) (name, rest string) {
	if spec == "" {
		return "", ""
	}
	name, rest, _ = strings.Cut(spec[1:], "@")
	return spec[:1] + name, rest
}
