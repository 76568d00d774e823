package evidence

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/workspace"
)

const writesFile = "ignored-writes.json" // of all rounds

// Writes is all that agents have written beside the diff, build output and dependencies included.
type Writes struct {
	Files workspace.Writes `json:"files"`
	// Packages are those that they changed, by dependency folder.
	Packages map[string][]string `json:"packages,omitempty"`
}

// ReadWrites returns what RecordWrites has stored for a run.
func ReadWrites(dir round.Dir) (Writes, error) {
	writes := Writes{Files: workspace.Writes{}, Packages: map[string][]string{}}
	if err := round.ReadJSON(dir.RunPath(writesFile), &writes); !errors.Is(err, fs.ErrNotExist) {
		return writes, err
	}
	return writes, nil
}

// RecordWrites adds what an agent has written since it began to what earlier ones did.
func RecordWrites(w *workspace.Workspace, dir round.Dir, end workspace.Snapshot, began time.Time) error {
	news := w.WrittenSince(end, began)
	if len(news) == 0 {
		return nil
	}
	writes, err := ReadWrites(dir)
	if err != nil {
		return err
	}
	maps.Copy(writes.Files, news)
	holds := map[string]bool{}
	for place := range news {
		for folder := range fsutil.FoldersAround(place) {
			if _, known := holds[folder]; !known {
				holds[folder] = workspace.HoldsDependencies(filepath.Join(w.Root, folder))
			}
			if holds[folder] {
				writes.Packages[folder] = addPackages(writes.Packages[folder], w, folder, place)
				break
			}
		}
	}
	maps.DeleteFunc(writes.Packages, func(_ string, names []string) bool { return len(names) == 0 })
	return round.WriteJSON(dir.RunPath(writesFile), writes)
}

// bookkeeping is what installers write even when they change no package.
const bookkeeping = ".package-lock.json .modules.yaml lock.yaml .yarn-integrity .yarn-state.yml"

// addPackages adds to a sorted list the packages that have changed at or below a place in a dependency folder.
func addPackages(names []string, w *workspace.Workspace, folder, place string) []string {
	if workspace.InScratch(place) {
		return names
	}
	if thinned, is := strings.CutSuffix(place, workspace.Thinned); is {
		name := cmp.Or(packageOf(strings.TrimPrefix(thinned+"/", folder)), "what is installed")
		return slices.Compact(slices.Sorted(slices.Values(append(names, name))))
	}
	// What cannot be read is of no use to a command either.
	_ = filepath.WalkDir(filepath.Join(w.Root, place), func(full string, entry fs.DirEntry, err error) error {
		file := strings.TrimPrefix(full, w.Root+"/")
		if err != nil || entry.IsDir() && workspace.IsScratch(file) {
			return fs.SkipDir
		}
		name := packageOf(strings.TrimPrefix(file, folder))
		at, known := slices.BinarySearch(names, name)
		if known || entry.IsDir() || workspace.IsScratch(file) || text.Among(entry.Name(), bookkeeping) {
			return nil
		}
		if w.InPlace() || !sameFile(full, filepath.Join(w.Source, file)) { // installing again changes nothing
			names = slices.Insert(names, at, name)
		}
		return nil
	})
	return names
}

// packageOf names the package of a path in a dependency folder.
func packageOf(file string) string {
	for _, holder := range []string{"node_modules/", "site-packages/"} {
		if at := strings.LastIndex(file, holder); at >= 0 {
			file = file[at+len(holder):]
		}
	}
	parts := strings.SplitN(file, "/", 3)
	if len(parts) > 1 && (strings.HasPrefix(file, "@") || parts[0] == "bin") {
		return path.Join(parts[:2]...)
	}
	return parts[0]
}

func sameFile(a, b string) bool {
	const maxCompared = 64 << 20
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	if errA != nil || errB != nil || infoA.Mode().Type() != infoB.Mode().Type() || infoA.Size() != infoB.Size() || infoA.Size() > maxCompared {
		return false
	}
	if !infoA.Mode().IsRegular() {
		targetA, err := os.Readlink(a)
		targetB, _ := os.Readlink(b) // then it differs
		return err == nil && targetA == targetB
	}
	contentA, errA := os.ReadFile(a)
	contentB, errB := os.ReadFile(b)
	return errA == nil && errB == nil && bytes.Equal(contentA, contentB)
}

// flagsOfDependencies names the packages that agents have changed. It only notes them if the diff declares something.
func (r *Recorder) flagsOfDependencies() (found []facts.Flag, err error) {
	writes, err := ReadWrites(r.Dir)
	declared := slices.ContainsFunc(r.files, func(f facts.File) bool { return workspace.DeclaresDependencies(f.Path) })
	for _, folder := range slices.Sorted(maps.Keys(writes.Packages)) {
		changed := "the agent changed " + text.Some(writes.Packages[folder]) + " in " + folder
		if declared {
			r.Status.Caveat("Beside the diff, " + changed + ". The checks have only what their own setup installs.")
		} else {
			found = append(found, facts.Flag{Code: facts.IgnoredFilesChanged, Path: folder, Detail: changed + r.beyondReach()})
		}
	}
	return found, err
}

// beyondReach ends a sentence on a change to an ignored file. In place, not every one can be kept from the checks.
func (r *Recorder) beyondReach() string {
	if r.Workspace.InPlace() {
		return ", which the diff does not have"
	}
	return ", which neither the diff nor the checks have"
}
