package deps

import (
	"maps"
	"path"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"
)

type uvLock struct {
	Conflicts [][]struct{ Extra, Group string }
	Manifest  struct {
		Members []string
		Groups  map[string][]need `toml:"dependency-groups"` // of a top folder that is not a package
	}
	Package []struct {
		Name         string
		Version      string
		Source       struct{ Editable, Virtual, Directory string }
		Dependencies []need
		Extras       map[string][]need `toml:"optional-dependencies"`
		Groups       map[string][]need `toml:"dev-dependencies"`
	}
}

func (t *Tree) uv(dir string) pythonTool {
	tool := pythonTool{name: "uv", lockFile: dir + "uv.lock"}
	var parsed uvLock
	_, err := toml.Decode(slimLock(t.read(tool.lockFile)), &parsed)
	tool.broken = err != nil
	tool.lock = parsed.graph()

	sync := "uv sync"
	folder := path.Join(t.Root, dir)
	if setting := t.Env["UV_PROJECT_ENVIRONMENT"]; setting != "" {
		if !path.IsAbs(setting) {
			setting = path.Join(folder, setting)
		}
		tool.env = t.openVenv(setting)
		_, _, inView := t.locate(setting)
		tool.readOnly = !inView
	} else {
		tool.env = t.localVenv(dir)
		if name, _ := filepath.Rel(folder, tool.env.path); tool.env.exists() && name != ".venv" {
			sync = "UV_PROJECT_ENVIRONMENT=" + quote(name) + " " + sync
		}
	}

	members := ""
	if len(parsed.Manifest.Members) > 1 {
		members = " --all-packages"
	}
	tool.install = sync + " --frozen" + members
	tool.update = sync + " --frozen --inexact" + members
	tool.exact = sync + " --locked" + members
	return tool
}

func (l uvLock) graph() pythonLock {
	lock := pythonLock{packages: map[string][]pythonPackage{}}
	lock.groups = l.groups("--group", l.Manifest.Groups)
	var members []need
	hasTop := false
	for _, p := range l.Package {
		entry := pythonPackage{version: p.Version, virtual: p.Source.Virtual != "", needs: p.Dependencies, extras: p.Extras}
		folder := p.Source.Editable + p.Source.Virtual + p.Source.Directory
		if folder != "" {
			entry.version = ""
		}
		lock.packages[p.Name] = append(lock.packages[p.Name], entry)

		switch {
		case folder == ".":
			hasTop = true
			lock.needs = p.Dependencies
		case !slices.Contains(l.Manifest.Members, p.Name):
			continue
		case entry.virtual:
			members = append(members, need{Name: p.Name})
			lock.groups = append(lock.groups, group{forTests: true, needs: p.Dependencies})
		default:
			members = append(members, need{Name: p.Name})
			lock.groups = append(lock.groups, group{needs: []need{{Name: p.Name}}})
		}
		lock.groups = slices.Concat(lock.groups, l.groups("--group", p.Groups), l.groups("--extra", p.Extras))
	}
	if !hasTop {
		lock.needs = members // as uv then installs them all
	}
	return lock
}

// groups leaves out those that exclude one another, since only the user can choose among them.
func (l uvLock) groups(flag string, lists map[string][]need) []group {
	var groups []group
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		conflicts := slices.ContainsFunc(slices.Concat(l.Conflicts...), func(c struct{ Extra, Group string }) bool {
			return c.Extra == name || c.Group == name
		})
		if conflicts {
			continue
		}
		groups = append(groups, newGroup(flag, name, lists[name]))
	}
	return groups
}
