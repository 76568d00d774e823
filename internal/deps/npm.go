package deps

import (
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"
)

// npmMismatch compares package-lock.json with the copy that npm keeps of the part that it installed.
func npmMismatch(w nodeWorkspace, lock string) string {
	if !strings.Contains(lock, `node_modules/`) {
		return oldNpmMismatch(w, lock)
	}
	record := w.read(w.dir + "node_modules/" + npmRecord)
	installed := maps.Collect(npmEntries(record))
	direct := map[string]bool{}
	for _, dir := range w.members() {
		for name := range w.manifestOf(dir).needed() {
			direct["node_modules/"+name] = true
			direct[dir[len(w.dir):]+"node_modules/"+name] = true
		}
	}

	for folder, wanted := range npmEntries(lock) {
		got, listed := installed[folder]
		var matches bool
		switch {
		case got == wanted && !direct[folder]:
			matches = true
		case listed && got.field("version") == wanted.field("version") && !got.hasSourceOf(wanted):
			matches = false
		case !listed && record != "" && wanted.mayBeLeftOut():
			matches = true
		default:
			// The record misses what other tools install, and --package-lock-only updates it without installing.
			matches = wanted.isAt(w, w.dir+folder)
		}
		if !matches {
			return strings.TrimPrefix(folder, "node_modules/")
		}
	}
	return ""
}

func sameOrUnknown(a, b string) bool { return a == b || a == "" || b == "" }

// oldNpmMismatch is for the lock files of npm 6.
func oldNpmMismatch(w nodeWorkspace, lock string) string {
	var old struct {
		Dependencies map[string]struct {
			Version  string
			Optional bool
		}
	}
	_ = json.Unmarshal([]byte(lock), &old) // a broken one pins nothing
	for _, name := range slices.Sorted(maps.Keys(old.Dependencies)) {
		wanted := old.Dependencies[name]
		fromRegistry := !strings.Contains(wanted.Version, ":")
		if fromRegistry && !wanted.Optional && w.versionAt(w.dir+"node_modules/"+name) != wanted.Version {
			return name
		}
	}
	return w.missingDependency()
}

// npmEntry is the JSON of a package up to its first nested object. npm writes the plain fields first.
type npmEntry string

// npmEntries yields the packages of a lock file by their folders. Decoding the JSON would take ten times as long.
func npmEntries(lock string) iter.Seq2[string, npmEntry] {
	return func(yield func(string, npmEntry) bool) {
		for {
			before, after, found := strings.Cut(lock, "{")
			if !found {
				return
			}
			lock = after
			before = strings.TrimRight(before, " \t\n:")
			before = strings.TrimSuffix(before, `"`)
			key := before[strings.LastIndexByte(before, '"')+1:]
			if !strings.Contains(key, "node_modules/") || strings.HasPrefix(key, "../") {
				continue
			}
			entry, _, _ := strings.Cut(after, "{")
			entry, _, _ = strings.Cut(entry, "}")
			if !yield(key, npmEntry(entry)) {
				return
			}
		}
	}
}

func (e npmEntry) field(name string) string {
	_, value, _ := strings.Cut(string(e), `"`+name+`":`)
	value, _, _ = strings.Cut(value, ",")
	return strings.Trim(value, " \t\n\"")
}

func (e npmEntry) mayBeLeftOut() bool {
	return slices.ContainsFunc([]string{"optional", "devOptional", "peer", "inBundle", "extraneous"}, func(flag string) bool {
		return e.field(flag) == "true"
	})
}

// isAt reports whether the package is in a folder, or may be missing from it.
func (e npmEntry) isAt(w nodeWorkspace, folder string) bool {
	if version := w.versionAt(folder); version != "" {
		return sameOrUnknown(version, e.field("version"))
	}
	return e.mayBeLeftOut() || w.exists(folder)
}

func (e npmEntry) hasSourceOf(other npmEntry) bool {
	return sameOrUnknown(e.commit(), other.commit()) && sameOrUnknown(e.checksum(), other.checksum())
}

// commit is set for a package from git.
func (e npmEntry) commit() string {
	_, commit, _ := strings.Cut(e.field("resolved"), "#")
	return commit
}

// checksum is set for a package from an archive, unless it is of an older kind.
func (e npmEntry) checksum() string {
	_, sum, _ := strings.Cut(e.field("integrity"), "sha512-")
	sum, _, _ = strings.Cut(sum, " ")
	return sum
}
