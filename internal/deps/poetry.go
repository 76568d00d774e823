package deps

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

// poetryNeed is the value of a dependency in Poetry's tables: a version, a table or a list of tables.
type poetryNeed struct {
	Text   string // all of it, for comparing
	extras []string
	marker string
}

// UnmarshalTOML implements toml.Unmarshaler.
func (n *poetryNeed) UnmarshalTOML(value any) error {
	const unknown = "unknown" // a marker that never holds
	n.Text = fmt.Sprint(value)
	if _, isVersion := value.(string); isVersion {
		return nil
	}
	table, isTable := value.(map[string]any)
	n.marker, _ = table["markers"].(string)
	optional := table["optional"] == true && !strings.Contains(n.marker, "extra")
	if !isTable || optional || table["python"] != nil || table["platform"] != nil {
		n.marker = unknown
	}
	extras, _ := table["extras"].([]any)
	for _, extra := range extras {
		n.extras = append(n.extras, fmt.Sprint(extra))
	}
	return nil
}

func poetryNeeds(table map[string]poetryNeed) []need {
	var needs []need
	for _, name := range slices.Sorted(maps.Keys(table)) {
		needs = append(needs, need{Name: normalName(name), Extra: table[name].extras, Marker: table[name].marker})
	}
	return needs
}

type poetryLock struct {
	Metadata struct {
		LockVersion string `toml:"lock-version"`
	}
	Package []struct {
		Name         string
		Version      string
		Source       struct{ Type string }
		Dependencies map[string]poetryNeed
	}
}

func (t *Tree) poetry(dir string, manifest pyproject) pythonTool {
	tool := pythonTool{name: "poetry", lockFile: dir + "poetry.lock"}
	var parsed poetryLock
	_, err := toml.Decode(slimLock(t.read(tool.lockFile)), &parsed)
	tool.broken = err != nil
	tool.lock = parsed.graph(manifest)

	name := normalName(cmp.Or(manifest.Project.Name, manifest.Tool.Poetry.Name, "non-package-mode"))
	poetry := "poetry"
	tool.env = t.activeVenv()
	tool.readOnly = tool.env.exists() && !tool.env.inView
	if !tool.env.exists() {
		local := t.localVenv(dir)
		cached := t.poetryVenv(dir, name)
		switch folder := path.Base(local.path); {
		case folder == ".venv":
			tool.env = local
		case cached.exists() || !local.exists():
			tool.env = cached
		default:
			tool.env = local
			poetry = `VIRTUAL_ENV="$PWD"/` + quote(folder) + " " + poetry
		}
	}

	options := " --no-interaction"
	if manifest.Tool.Poetry.Packages == nil && !t.hasModule(dir, name) {
		options += " --no-root" // or Poetry fails for want of a package to install
	}
	tool.install = poetry + " install" + options
	tool.update = tool.install
	tool.exact = poetry + " sync" + options
	if parsed.Metadata.LockVersion < "2.1" { // written by Poetry 1, which has no such command
		tool.exact = poetry + " install --sync" + options
	}
	return tool
}

// hasModule reports whether a project has code where Poetry looks for it.
func (t *Tree) hasModule(dir, project string) bool {
	module := strings.ReplaceAll(project, "-", "_")
	return slices.ContainsFunc([]string{module, module + ".py", "src/" + module, "src/" + module + ".py"}, func(name string) bool {
		return t.exists(dir + name)
	})
}

// poetryVenv returns the environment that Poetry keeps for a folder in its cache.
func (t *Tree) poetryVenv(dir, project string) venv {
	cache := cmp.Or(t.Env["XDG_CACHE_HOME"], path.Join(t.Env["HOME"], ".cache"))
	if runtime.GOOS == "darwin" {
		cache = path.Join(t.Env["HOME"], "Library/Caches")
	}
	cache = cmp.Or(t.Env["POETRY_CACHE_DIR"], path.Join(cache, "pypoetry"))
	folder := cmp.Or(t.Env["POETRY_VIRTUALENVS_PATH"], path.Join(cache, "virtualenvs"))

	sum := sha256.Sum256([]byte(path.Join(fsutil.RealPath(t.Root), dir)))
	prefix := text.Head(project, 42) + "-" + base64.URLEncoding.EncodeToString(sum[:])[:8] + "-py"

	// There is one for each version of Python, and "poetry env use" notes which is meant.
	var inUse map[string]struct{ Minor string }
	_, _ = toml.Decode(readFile(os.DirFS(folder), "envs.toml"), &inUse) // mostly there is none
	prefix += inUse[strings.TrimSuffix(prefix, "-py")].Minor

	entries, _ := os.ReadDir(folder)
	for _, entry := range slices.Backward(entries) {
		if strings.HasPrefix(entry.Name(), prefix) {
			return t.openVenv(path.Join(folder, entry.Name()))
		}
	}
	return venv{}
}

// graph takes the direct dependencies from the manifest, since the lock file does not have them.
func (l poetryLock) graph(manifest pyproject) pythonLock {
	lock := pythonLock{packages: map[string][]pythonPackage{}}
	for _, p := range l.Package {
		entry := pythonPackage{version: p.Version, needs: poetryNeeds(p.Dependencies)}
		if p.Source.Type == "directory" {
			entry.version = ""
		}
		name := normalName(p.Name)
		lock.packages[name] = append(lock.packages[name], entry)
	}

	poetry := manifest.Tool.Poetry
	lock.needs = parseRequirements(manifest.Project.Dependencies)
	if len(lock.needs) == 0 {
		lock.needs = poetryNeeds(poetry.Dependencies)
	}

	groups := map[string][]need{}
	if len(poetry.DevDependencies) > 0 {
		groups["dev"] = poetryNeeds(poetry.DevDependencies)
	}
	for name, g := range poetry.Group {
		groups[name] = append(groups[name], poetryNeeds(g.Dependencies)...)
	}
	for name := range manifest.Groups {
		groups[name] = append(groups[name], parseRequirements(manifest.group(name))...)
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		lock.groups = append(lock.groups, newGroup("--with", name, groups[name]))
	}
	for _, extras := range []map[string][]string{manifest.Project.Extras, poetry.Extras} {
		for _, name := range slices.Sorted(maps.Keys(extras)) {
			lock.groups = append(lock.groups, newGroup("--extras", name, parseRequirements(extras[name])))
		}
	}
	return lock
}
