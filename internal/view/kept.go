package view

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/layer"
	"github.com/deputy/deputy/internal/round"
)

// Kept is what a project's own code has downloaded and built in earlier views. It lies
// beneath the user's caches in later ones. No agent's work may ever reach it.
type Kept struct {
	// Folder is the project's. Its path has no links.
	Folder string
	Limit  int64
}

const (
	// KeptFolder is the name of what is kept, in a project's folder.
	KeptFolder = "kept"
	keptBuilds = "builds"
	ledgerFile = "ledger.json"
)

// ledger is what is known of the things that are kept.
type ledger struct {
	// Bytes is at least their size.
	Bytes int64 `json:"bytes"`
	// They were built from Tree, and from others that differ from it only in Others.
	Tree   string   `json:"tree"`
	Others []string `json:"others,omitempty"`
}

func (k Kept) path(name string) string { return filepath.Join(k.Folder, KeptFolder, name) }

func (k Kept) lockFile() string { return filepath.Join(k.Folder, KeptFolder+".lock") }

// use keeps it from being dropped until the file is closed.
func (k Kept) use() (*os.File, error) {
	_ = os.Chtimes(k.lockFile(), time.Time{}, time.Now()) // or it is new
	return fsutil.LockShared(k.lockFile())
}

// Unused returns how long ago a view last had it.
func (k Kept) Unused() time.Duration {
	info, err := os.Stat(k.lockFile())
	if err != nil {
		return math.MaxInt64
	}
	return time.Since(info.ModTime())
}

// Drop has remove take its folder away. It fails with fsutil.ErrLocked while a view is using it.
func (k Kept) Drop(remove func(folder string) error) error {
	lock, err := fsutil.TryLock(k.lockFile())
	if err != nil {
		return err
	}
	defer lock.Close()
	return remove(k.path(""))
}

func (k Kept) ledger() (l ledger) {
	_ = round.ReadJSON(k.path(ledgerFile), &l) // then nothing is kept: it is written first
	return l
}

func (k Kept) builtFrom() (tree string, others []string) {
	l := k.ledger()
	return l.Tree, l.Others
}

func (k Kept) copyBeneath(ctx context.Context, name, to string) error {
	if !fsutil.Exists(k.path(name)) {
		return nil
	}
	lock, err := k.use()
	if err != nil {
		return err
	}
	defer lock.Close()
	return layer.Copy(ctx, k.path(name), to, layer.Nothing)
}

// gift is a folder of a view's that is to be kept under a name.
type gift struct {
	folder, name string
	// whole means that it has all that was kept under that name, and takes its place.
	whole bool
}

// Keep takes away what the view's commands have added to its caches, and keeps that for later views.
// Only the user's own code may have run in it, to its end. The caller has the project's turn.
// With goesOn, the view is used further, so that only what it will still see from below is taken.
func (v *View) Keep(ctx context.Context, goesOn bool) error {
	gifts, err := v.gifts(goesOn)
	var bytes int64
	for _, g := range gifts {
		bytes += sizeOf(g.folder)
	}
	k := v.options.Kept
	if err != nil || bytes == 0 || bytes > k.Limit {
		return err
	}
	l := k.ledger()
	if l.Bytes+bytes > k.Limit {
		l.Bytes = sizeOf(k.path("")) // what was replaced was still counted
	}
	if l.Bytes+bytes > k.Limit { // the next run begins anew, with what is needed now
		return unlessInUse(k.Drop(v.takeAway))
	}
	l.Bytes += bytes
	if err := v.enter(ctx, l); err != nil {
		return err
	}
	// After a power cut, half a file would otherwise be served to every later run.
	if err := fsutil.SyncDisk(v.folder); err != nil {
		return err
	}
	for _, g := range gifts {
		if err := v.give(g); err != nil {
			return err
		}
	}
	return nil
}

// enter writes the ledger, with this view's tree among those that things were built from.
func (v *View) enter(ctx context.Context, l ledger) error {
	if l.Tree == "" {
		l.Tree = v.w.Base.Tree
	}
	k := v.options.Kept
	others, err := v.w.Differences(ctx, l.Tree, v.w.Base.Tree)
	if err != nil { // as when the snapshots were deleted
		return errors.Join(err, unlessInUse(k.Drop(v.takeAway)))
	}
	l.Others = slices.Compact(slices.Sorted(slices.Values(append(l.Others, others...))))
	if err := os.MkdirAll(k.path(""), 0o700); err != nil {
		return err
	}
	inUse, err := k.use()
	if err != nil {
		return err
	}
	defer inUse.Close()
	return round.WriteJSON(k.path(ledgerFile), l)
}

func (v *View) gifts(goesOn bool) (gifts []gift, err error) {
	for _, c := range v.caches(v.options.Env) {
		own := v.own(c)
		if c.tenure == shared || c.inCopy || !fsutil.Exists(own) || (goesOn && c.tenure == copied) {
			continue
		}
		if c.Without != "" {
			err = errors.Join(err, fsutil.RemoveTree(filepath.Join(own, c.Without)))
		}
		if c.tenure == layered {
			err = errors.Join(err, layer.Subtract(own, c.Path))
		}
		gifts = append(gifts, gift{folder: own, name: c.name, whole: c.tenure == copied})
	}
	for _, place := range v.unbuiltTargets() {
		_, isLayer := v.Layers[place]
		if !goesOn && fsutil.IsFolder(v.w.Root, place) && fsutil.Exists(v.inFiles(filepath.Join(place, "CACHEDIR.TAG"))) {
			gifts = append(gifts, gift{folder: v.inFiles(place), name: filepath.Join(keptBuilds, place), whole: !isLayer})
		}
	}
	return gifts, err
}

func (v *View) give(g gift) error {
	k := v.options.Kept
	to := k.path(g.name)
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	if !g.whole {
		return layer.Fold(g.folder, k.path(""), g.name, nil)
	}
	return unlessInUse(k.Drop(func(string) error { return errors.Join(v.takeAway(to), os.Rename(g.folder, to)) }))
}

// takeAway removes a folder in one step, so that half of it is never seen.
func (v *View) takeAway(folder string) error {
	bin, err := os.MkdirTemp(v.folder, "dropped-")
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(folder, filepath.Join(bin, "it")), fsutil.RemoveTree(bin))
}

func unlessInUse(err error) error {
	if errors.Is(err, fsutil.ErrLocked) {
		return nil
	}
	return err
}

// sizeOf returns about how much of the disk the entries of a folder take.
func sizeOf(folder string) int64 {
	const perEntry = 4 << 10
	size := layer.Measure(folder, layer.Size{Entries: math.MaxInt32, Bytes: math.MaxInt64})
	return size.Bytes + max(0, size.Entries-1)*perEntry
}
