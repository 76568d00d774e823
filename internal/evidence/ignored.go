package evidence

import (
	"errors"
	"io/fs"
	"maps"

	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/workspace"
)

// Ignored files are compared from the start of each agent to its end, so that
// what checks and the user write in between is not held against it.
const (
	stampsFile  = "ignored-at-start.json" // in the round's folder
	closingFile = "ignored-at-close.json" // of an external round, after its checks
	changesFile = "ignored-changes.json"  // of all rounds
)

// WatchIgnored notes the ignored files, just before an agent starts.
func WatchIgnored(w *workspace.Workspace, dir round.Dir, start workspace.Snapshot) error {
	stamps := w.StampIgnored(start)
	if len(stamps) == 0 {
		return nil
	}
	return round.WriteJSON(dir.Path(stampsFile), stamps)
}

// KeepWatching notes them again once an external round is closed, since its executor may go on at any time.
func KeepWatching(w *workspace.Workspace, dir round.Dir, now workspace.Snapshot) error {
	return round.WriteJSON(dir.Path(closingFile), w.StampIgnored(now))
}

// ResumeWatching is WatchIgnored as of the close of an earlier step. It reports whether that step kept watching.
func ResumeWatching(dir, earlier round.Dir) bool {
	var stamps workspace.Stamps
	return round.ReadJSON(earlier.Path(closingFile), &stamps) == nil && round.WriteJSON(dir.Path(stampsFile), stamps) == nil
}

// RecordIgnored adds what an agent did to ignored files to what earlier ones did.
func RecordIgnored(w *workspace.Workspace, dir round.Dir, end workspace.Snapshot, shown func(file string) bool) error {
	var before workspace.Stamps
	if err := round.ReadJSON(dir.Path(stampsFile), &before); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	earlier, err := readIgnored(dir)
	if err != nil {
		return err
	}
	all := maps.Clone(earlier)
	for file, how := range w.IgnoredChanges(before, w.StampIgnored(end), shown) {
		switch {
		case earlier[file] != workspace.Created:
			all[file] = how
		case how == workspace.Deleted:
			delete(all, file)
		}
	}
	if maps.Equal(all, earlier) {
		return nil
	}
	return round.WriteJSON(dir.RunPath(changesFile), all)
}

func readIgnored(dir round.Dir) (map[string]string, error) {
	changes := map[string]string{}
	if err := round.ReadJSON(dir.RunPath(changesFile), &changes); !errors.Is(err, fs.ErrNotExist) {
		return changes, err
	}
	return changes, nil
}
