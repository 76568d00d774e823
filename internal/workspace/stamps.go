package workspace

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
)

const (
	// maxStamped is the most files of one ignored folder that are watched.
	maxStamped = 20_000
	tooMany    = "too many"
)

// What builds, tests and editors write, besides the generated folders.
var (
	outputFolders = wordSet(`dist build _build out output target bin obj vendor coverage .nyc_output tmp temp .tmp log logs .cache cache
		venv .nox .eggs .hypothesis .next .nuxt .output .svelte-kit .astro .angular .turbo .vite .parcel-cache .yarn .pnpm-store
		bower_components storybook-static test-results playwright-report .gradle .dart_tool .build Pods DerivedData .stack-work
		.zig-cache zig-out .terraform .bundle .direnv .idea .vs .git`)
	outputNames = wordSet(`.DS_Store Thumbs.db .coverage .eslintcache .stylelintcache .phpunit.result.cache
		coverage.xml coverage.txt coverage.html junit.xml lcov.info next-env.d.ts`)
	outputTypes = wordSet(`.pyc .pyo .pyd .o .a .so .dylib .dll .exe .class .jar .test .out .prof .log .tmp .swp .pid
		.tsbuildinfo .map .tgz .whl .gcda .gcno .profraw`)
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// IsBuildOutput reports whether a path is, or lies in, what tools are known to write.
func IsBuildOutput(place string) bool {
	for dir := range fsutil.FoldersAround(place) {
		if name := path.Base(dir); outputFolders[name] || slices.Contains(generatedNames, name) || path.Ext(name) == ".egg-info" {
			return true
		}
	}
	return outputNames[path.Base(place)] || outputTypes[path.Ext(place)]
}

// Stamps maps ignored files to their size and time.
type Stamps map[string]string

// StampIgnored looks at the ignored files that a snapshot met, other than build output.
func (w *Workspace) StampIgnored(snapshot Snapshot) Stamps {
	stamps := Stamps{}
	for _, place := range snapshot.ignored {
		found := Stamps{}
		// What cannot be read now has no stamp, and counts as changed if it had one.
		_ = filepath.WalkDir(filepath.Join(w.Root, place), func(full string, entry fs.DirEntry, err error) error {
			file := strings.TrimPrefix(full, w.Root+"/")
			switch {
			case err != nil:
			case entry.IsDir() && (IsBuildOutput(file+"/") || file == w.Private):
				return fs.SkipDir
			case len(found) == maxStamped:
				found = Stamps{place: tooMany}
				return fs.SkipAll
			case !entry.IsDir() && !IsBuildOutput(file) && !w.isLeftover(file):
				if info, err := entry.Info(); err == nil {
					found[file] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
				}
			}
			return nil //nolint:nilerr // see above
		})
		maps.Copy(stamps, found)
	}
	return stamps
}

// What can happen to an ignored file.
const (
	Created = "created"
	Changed = "changed"
	Deleted = "deleted"
)

// IgnoredChanges maps the files whose stamps differ to what happened to them.
func (w *Workspace) IgnoredChanges(before, after Stamps) map[string]string {
	changes := map[string]string{}
	note := func(file, how string) {
		for dir := range fsutil.FoldersAround(file) {
			if before[dir] == tooMany || after[dir] == tooMany {
				return
			}
		}
		changes[file] = how
	}
	for file, stamp := range after {
		switch was, known := before[file]; {
		case was == stamp || isProgram(filepath.Join(w.Root, file)):
		case known:
			note(file, Changed)
		default:
			note(file, Created)
		}
	}
	for file := range before {
		if _, still := after[file]; !still && !fsutil.Exists(filepath.Join(w.Root, file)) {
			note(file, Deleted)
		}
	}
	return changes
}

// isProgram recognises a compiled program, which is build output under any name.
func isProgram(file string) bool {
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
		return false
	}
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	magic := make([]byte, 4)
	_, err = f.ReadAt(magic, 0)
	return err == nil && (bytes.Equal(magic, []byte("\x7fELF")) || bytes.Equal(magic, []byte("\xcf\xfa\xed\xfe")))
}
