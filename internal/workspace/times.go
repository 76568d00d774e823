package workspace

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// clockLag is how far the time that the kernel gives a file may be behind the clock.
const clockLag = 20 * time.Millisecond

// SetTimes dates a new checkout's files for tools such as make and Cargo, which trust a product that is
// newer than its source. A file that is the same as the user's gets the user's time, and any other the present.
// Products of the tree builtFrom may be in sight as well, and of trees that differ from that in others:
// a file that differs in any of those gets the present too.
func (w *Workspace) SetTimes(ctx context.Context, builtFrom string, others []string) error {
	if w.Base.Tree == "" { // a commit's files are as new as they can be
		return nil
	}
	sinceOrigin, err := w.Differences(ctx, w.Origin, w.Base.Tree)
	if err != nil {
		return err
	}
	sinceBuilt, unknown := w.Differences(ctx, cmp.Or(builtFrom, w.Base.Tree), w.Base.Tree)
	differs := map[string]bool{}
	for _, path := range slices.Concat(sinceOrigin, sinceBuilt, others) {
		differs[path] = true
	}
	index, err := w.readIndex(w.index())
	if err != nil {
		return err
	}
	var workers sync.WaitGroup
	for some := range slices.Chunk(index.entries, len(index.entries)/runtime.NumCPU()+1) {
		workers.Go(func() {
			home, checkout := cursor{root: w.Source}, cursor{root: w.Root}
			defer home.close()
			defer checkout.close()
			for _, entry := range some {
				modified := unix.NsecToTimespec(time.Now().UnixNano())
				if !differs[entry.path] && unknown == nil {
					modified = w.timeAtHome(&home, entry.path, modified)
				}
				setTime(&checkout, entry, modified)
			}
		})
	}
	workers.Wait()
	// Left to itself, git would read every file again to see that it has not changed.
	return os.WriteFile(w.index(), index.sealed(), 0o600)
}

// timeAtHome returns when the user last wrote to a file, unless they have touched it since the snapshot.
func (w *Workspace) timeAtHome(home *cursor, file string, otherwise unix.Timespec) unix.Timespec {
	var stat unix.Stat_t
	folder, name := home.at(file)
	if unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && time.Unix(stat.Ctim.Unix()).Before(w.OriginAt.Add(-clockLag)) {
		return stat.Mtim
	}
	return otherwise
}

func setTime(checkout *cursor, entry indexEntry, modified unix.Timespec) {
	var stat unix.Stat_t
	folder, name := checkout.at(entry.path)
	err := unix.UtimesNanoAt(folder, name, []unix.Timespec{modified, modified}, unix.AT_SYMLINK_NOFOLLOW)
	if err == nil && unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil {
		entry.setTimes(stat.Ctim, stat.Mtim)
	}
}

// cursor keeps a folder open while sorted paths stay in it, which spares the kernel the way there.
type cursor struct {
	root, dir string
	folder    *os.File
}

// at returns the descriptor of a file's folder, which is invalid if that is gone, and the name in it.
func (c *cursor) at(file string) (folder int, name string) {
	dir, name := path.Split(file)
	if c.folder == nil || dir != c.dir {
		c.close()
		c.dir = dir
		c.folder, _ = os.OpenFile(filepath.Join(c.root, dir), unix.O_DIRECTORY, 0) // see above
	}
	return int(c.folder.Fd()), name
}

func (c *cursor) close() { c.folder.Close() }
