package deps

import (
	"iter"
	"maps"
	"path"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

// pnpmMismatch compares pnpm-lock.yaml with the copy that pnpm keeps of the part that it installed.
func pnpmMismatch(w nodeWorkspace, lock string) string {
	record := w.read(w.dir + "node_modules/.pnpm/lock.yaml")
	if record == lock {
		return ""
	}
	if record == "" {
		return w.missingDependency()
	}
	// With --filter, the record lacks the members that the user left out.
	filtered := strings.Contains(w.read(w.dir+"node_modules/.pnpm-workspace-state-v1.json"), `"filteredInstall": true`)
	installed := maps.Collect(pnpmEntries(record))
	for key, wanted := range pnpmEntries(lock) {
		got, listed := installed[key]
		switch {
		case got == wanted:
		case key.section == "importers":
			if listed || !filtered {
				return "what " + path.Join(w.dir, key.name, "package.json") + " needs"
			}
		case text.Among(key.section, "dependencies devDependencies"): // before version 9
			return key.name
		case text.Among(key.section, "packages snapshots"):
			// A new package also changes the entry of whatever needs it.
			if listed {
				return key.name
			}
		}
	}
	return ""
}

type pnpmKey struct{ section, name string }

// pnpmEntries yields the text of each entry on the second level of the YAML, which pnpm always lays out alike.
func pnpmEntries(lock string) iter.Seq2[pnpmKey, string] {
	// An earlier document pins pnpm itself.
	if i := strings.LastIndex(lock, "\n---\n"); i >= 0 {
		lock = lock[i:]
	}
	return func(yield func(pnpmKey, string) bool) {
		var key pnpmKey
		start, offset := 0, 0
		for line := range strings.Lines(lock + "\nend:") {
			if line != "\n" && !strings.HasPrefix(line, "   ") {
				if key.name != "" && !yield(key, strings.TrimSpace(lock[start:min(offset, len(lock))])) {
					return
				}
				start = min(offset, len(lock))
				name, _, _ := strings.Cut(strings.TrimSpace(line), ": ")
				key.name = strings.Trim(name, `':`)
				if line[0] != ' ' {
					key = pnpmKey{section: key.name}
				}
			}
			offset += len(line)
		}
	}
}
