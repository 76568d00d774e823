package deps

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// yarnEntry is a package in yarn.lock.
type yarnEntry struct {
	patterns     []string // the requests that it answers, such as "left-pad@^1.0.0"
	resolved     string   // an address in Yarn 1; "left-pad@npm:1.3.0" in Berry
	conditional  bool     // it is for some platforms only
	dependencies []string // patterns; read for Berry only
}

// parseYarnLock reads both Yarn 1's format and Berry's, which differ little.
func parseYarnLock(lock string) []*yarnEntry {
	var entries []*yarnEntry
	entry := &yarnEntry{}
	inDependencies := false
	for line := range strings.SplitSeq(lock, "\n") {
		switch {
		case line == "" || line[0] == '#':
		case line[0] != ' ':
			entry = &yarnEntry{}
			entries = append(entries, entry)
			for pattern := range strings.SplitSeq(line, ", ") {
				entry.patterns = append(entry.patterns, strings.Trim(pattern, `":`))
			}
		case strings.HasPrefix(line, "    "):
			if name, wanted, found := strings.Cut(line, ": "); found && inDependencies {
				entry.dependencies = append(entry.dependencies, strings.Trim(name, ` "`)+"@"+strings.Trim(wanted, `"`))
			}
		default:
			field, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			inDependencies = field == "dependencies:"
			switch field {
			case "resolved", "resolution:":
				entry.resolved = strings.Trim(value, `"`)
			case "conditions:":
				entry.conditional = true
			}
		}
	}
	return entries
}

func byPattern(entries []*yarnEntry) map[string]*yarnEntry {
	index := make(map[string]*yarnEntry, len(entries))
	for _, entry := range entries {
		for _, pattern := range entry.patterns {
			index[pattern] = entry
		}
	}
	return index
}

// yarnMismatch compares yarn.lock with Yarn 1's record of what it installed.
func yarnMismatch(w nodeWorkspace, lock string) string {
	var record struct{ LockfileEntries map[string]string }
	if json.Unmarshal([]byte(w.read(w.dir+"node_modules/"+yarnRecord)), &record) != nil {
		return w.missingDependency()
	}
	unlisted := map[string]bool{}
	for _, entry := range parseYarnLock(lock) {
		for _, pattern := range entry.patterns {
			got, listed := record.LockfileEntries[pattern]
			if !listed {
				unlisted[pattern] = true
			} else if got != entry.resolved {
				return pattern
			}
		}
	}
	if len(unlisted) == 0 {
		return ""
	}
	// A lock file may keep entries that nothing needs any more.
	for _, pattern := range w.directPatterns() {
		if unlisted[pattern] {
			return pattern
		}
	}
	return ""
}

// directPatterns returns what the manifests of the workspace ask for, other than its members.
func (w nodeWorkspace) directPatterns() []string {
	patterns := map[string]bool{}
	members := map[string]bool{}
	for _, dir := range w.members() {
		var member struct{ Name string }
		_ = json.Unmarshal([]byte(w.read(dir+"package.json")), &member) // Yarn explains a broken one
		members[member.Name] = true
		for name, wanted := range w.manifestOf(dir).needed() {
			patterns[name+"@"+wanted] = true
		}
	}
	for where, wanted := range w.manifest.Resolutions {
		name := path.Base(where)
		if scope := path.Base(path.Dir(where)); strings.HasPrefix(scope, "@") {
			name = scope + "/" + name
		}
		patterns[name+"@"+wanted] = true
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(patterns)), func(pattern string) bool {
		name, _ := splitSpec(pattern)
		return members[name]
	})
}

// yarnObjection returns the start of a command that fails, if yarn.lock lacks a
// dependency. Yarn 1 overlooks that in the members of a workspace.
func (w nodeWorkspace) yarnObjection(lock string) string {
	locked := byPattern(parseYarnLock(lock))
	for _, pattern := range w.directPatterns() {
		_, wanted := splitSpec(pattern)
		fromRegistry := !strings.ContainsAny(wanted, ":/") // Yarn rewrites paths
		if fromRegistry && locked[pattern] == nil {
			message := fmt.Sprintf("yarn.lock lacks %s: run yarn install to update it", pattern)
			return "echo " + quote(message) + " >&2 && false && "
		}
	}
	return ""
}

// berryMismatch follows yarn.lock from the workspaces down, and looks for each package in Berry's record.
func berryMismatch(w nodeWorkspace, lock string) string {
	installed := w.berryPackages()
	if len(installed) == 0 {
		return w.missingDependency()
	}
	entries := parseYarnLock(lock)
	locked := byPattern(entries)
	byName := map[string][]*yarnEntry{}
	var queue []*yarnEntry
	for _, entry := range entries {
		name, reference := splitSpec(entry.resolved)
		byName[name] = append(byName[name], entry)
		if strings.HasPrefix(reference, "workspace:") {
			queue = append(queue, entry)
		}
	}

	seen := map[*yarnEntry]bool{}
	for i := 0; i < len(queue); i++ {
		entry := queue[i]
		if !installed[berryID(splitSpec(entry.resolved))] {
			return entry.resolved
		}
		for _, pattern := range entry.dependencies {
			name, wanted := splitSpec(pattern)
			next := locked[pattern]
			if next == nil {
				next = locked[name+"@npm:"+wanted] // before Yarn 4
			}
			if next == nil && len(byName[name]) == 1 {
				next = byName[name][0] // by "resolutions"
			}
			if next != nil && !next.conditional && !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return ""
}

// berryID names a package without the wrappers that Berry adds for peers and patches.
func berryID(name, reference string) string {
	if strings.HasPrefix(reference, "virtual:") {
		_, reference, _ = strings.Cut(reference, "#")
	}
	if _, version, isPatched := strings.Cut(reference, "::version="); isPatched {
		version, _, _ = strings.Cut(version, "&")
		return name + "@npm:" + version
	}
	reference, _, _ = strings.Cut(reference, "::")
	return name + "@" + reference
}

// berryPackages returns the IDs in the record of either linker.
func (w nodeWorkspace) berryPackages() map[string]bool {
	installed := map[string]bool{}
	// Each package lists itself among its dependencies: ["left-pad", "npm:1.3.0"],
	for line := range strings.Lines(w.pnpData()) {
		pair, isPair := strings.CutPrefix(strings.TrimLeft(line, " "), `["`)
		name, reference, found := strings.Cut(pair, `", "`)
		if isPair && found {
			reference, _, _ = strings.Cut(reference, `"`)
			installed[berryID(name, reference)] = true
		}
	}
	if len(installed) > 0 {
		return installed
	}
	for line := range strings.Lines(w.read(w.dir + "node_modules/" + berryRecord)) {
		if line[0] == '"' {
			installed[berryID(splitSpec(strings.Trim(line, "\":\n")))] = true
		}
	}
	return installed
}

// pnpData returns the table by which Plug'n'Play finds packages.
func (w nodeWorkspace) pnpData() string {
	if data := w.read(w.dir + ".pnp.data.json"); data != "" {
		return data
	}
	return w.read(w.dir + ".pnp.cjs")
}

// hasPnP reports whether Plug'n'Play is set up. Its table may be committed while the packages that it names are not.
func (w nodeWorkspace) hasPnP() bool {
	data := w.pnpData()
	if strings.Contains(data, `"./.yarn/unplugged/`) && !w.exists(w.dir+".yarn/install-state.gz") {
		return false // only an install unpacks them
	}
	before, _, hasArchives := strings.Cut(data, ".zip/node_modules/")
	if !hasArchives {
		return data != ""
	}
	// The first archive stands for the rest.
	archive := before[strings.LastIndexByte(before, '"')+1:] + ".zip"
	files, name, _ := w.locate(path.Join(w.Root, w.dir, archive))
	_, err := fs.Stat(files, name)
	return err == nil || strings.Contains(archive, "__virtual__")
}
