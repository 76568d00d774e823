package deps

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// bunMismatch compares bun.lock with the packages themselves, since Bun keeps no record.
func bunMismatch(w nodeWorkspace, lock string) string {
	head, body, _ := strings.Cut(lock, "\n  \"packages\": {")
	var parsed struct {
		Workspaces map[string]struct {
			Name            string
			Dependencies    map[string]string
			DevDependencies map[string]string
		}
	}
	standard, err := hujson.Standardize([]byte(head + "}"))
	if err != nil || json.Unmarshal(standard, &parsed) != nil {
		return w.missingDependency() // such as the binary bun.lockb
	}
	locked := bunPackages(body)

	for _, folder := range slices.Sorted(maps.Keys(parsed.Workspaces)) {
		member := parsed.Workspaces[folder]
		dir := strings.TrimPrefix(path.Join(w.dir, folder)+"/", "/")
		names := slices.Concat(slices.Collect(maps.Keys(member.Dependencies)), slices.Collect(maps.Keys(member.DevDependencies)))
		slices.Sort(names)
		for _, name := range names {
			wanted, isOwn := locked[member.Name+"/"+name]
			if !isOwn {
				wanted = locked[name]
			}
			found := w.find(dir, name)
			if found == "" && wanted.conditional {
				continue
			}
			if found == "" || (wanted.version != "" && w.versionAt(found) != wanted.version) {
				return name
			}
		}
	}

	// The others may be left out, since a new one comes with a change to whatever needs it.
	if store, err := fs.ReadDir(w.Files, w.dir+"node_modules/.bun"); err == nil {
		return bunStoreMismatch(store, locked)
	}
	for _, key := range slices.Sorted(maps.Keys(locked)) {
		if !sameOrUnknown(locked[key].version, w.versionAt(w.dir+bunFolder(key))) {
			return key
		}
	}
	return ""
}

type bunPackage struct {
	name        string
	version     string // empty unless it is from a registry
	conditional bool   // it is for some platforms only
}

// bunPackages reads lines such as: "parent/left-pad": ["left-pad@1.3.0", "", {}, "sha512-..."],
func bunPackages(body string) map[string]bunPackage {
	packages := map[string]bunPackage{}
	for line := range strings.Lines(body) {
		key, rest, found := strings.Cut(line, `": ["`)
		if !found {
			continue
		}
		spec, rest, _ := strings.Cut(rest, `"`)
		name, version := splitSpec(spec)
		if strings.ContainsAny(version, ":/") {
			version = ""
		}
		conditional := strings.Contains(rest, `"os": `) || strings.Contains(rest, `"cpu": `)
		packages[strings.TrimLeft(key, ` "`)] = bunPackage{name, version, conditional}
	}
	return packages
}

// bunFolder returns "node_modules/@a/b/node_modules/c" for "@a/b/c".
func bunFolder(key string) string {
	var parts []string
	inScope := false
	for part := range strings.SplitSeq(key, "/") {
		if !inScope {
			parts = append(parts, "node_modules")
		}
		parts = append(parts, part)
		inScope = strings.HasPrefix(part, "@")
	}
	return strings.Join(parts, "/")
}

// bunStoreMismatch is for isolated installs, whose folders have names such as "@scope+name@1.0.0+peers".
// It looks for a locked version that is missing while the store has one that is not locked.
func bunStoreMismatch(store []fs.DirEntry, locked map[string]bunPackage) string {
	inLock := map[string]bool{}
	for _, p := range locked {
		inLock[p.name+"@"+p.version] = true
	}
	inStore := map[string]bool{}
	outdated := map[string]bool{}
	for _, entry := range store {
		name, version := splitSpec(entry.Name())
		name = strings.Replace(name, "+", "/", 1)
		version, _, _ = strings.Cut(version, "+")
		inStore[name+"@"+version] = true
		if !inLock[name+"@"+version] {
			outdated[name] = true
		}
	}
	for _, key := range slices.Sorted(maps.Keys(locked)) {
		p := locked[key]
		isRelease := p.version != "" && !strings.ContainsAny(p.version, "-+") // Bun hashes the others
		if isRelease && outdated[p.name] && !inStore[p.name+"@"+p.version] {
			return p.name
		}
	}
	return ""
}

// emptyModules returns the start of a command that empties each node_modules, as Bun
// never removes a package. The folders themselves may be mount points.
func (w nodeWorkspace) emptyModules() string {
	var folders []string
	for _, dir := range w.members() {
		if w.exists(dir + "node_modules") {
			folders = append(folders, quote("./"+dir[len(w.dir):]+"node_modules"))
		}
	}
	if len(folders) == 0 {
		return ""
	}
	return "find " + strings.Join(folders, " ") + " -mindepth 1 -delete && "
}
