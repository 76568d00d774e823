package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
	"github.com/deputy/deputy/internal/text"
)

// recording works out how the index must change to match the disk.
type recording struct {
	*Workspace
	// held maps each path in the index to whether the file still looks as recorded.
	held map[string]bool
	// inBase maps the paths of the base tree to their index-info lines.
	inBase   map[string]string
	wanted   map[string]bool
	update   []string
	restore  []string // index-info lines
	omitted  omissions
	sizes    map[string]int64 // of the files to update, by their top folder
	isResult bool
}

// record writes a tree of the listed files, the tracked ones and those of the
// base, which count even where a rule ignores them. In a result, what the base had
// to omit stays omitted, or it would look like the agent's creation.
func (w *Workspace) record(ctx context.Context, list func() (listing, error), isResult bool) (Snapshot, error) {
	r := &recording{Workspace: w, isResult: isResult, held: map[string]bool{}, inBase: map[string]string{}, wanted: map[string]bool{}, omitted: omissions{}, sizes: map[string]int64{}}
	var reading errgroup.Group
	reading.Go(func() error { return r.readIndex(ctx) })
	found, err := list()
	if err := cmp.Or(err, reading.Wait()); err != nil {
		return Snapshot{}, err
	}
	for file, before := range w.Base.Omitted {
		if isResult && !strings.HasSuffix(file, "/") {
			r.omit(file, before.Reason)
		}
	}
	known := slices.Collect(maps.Keys(r.inBase))
	if !isResult {
		known = append(known, found.tracked...)
	}
	for _, file := range known {
		r.consider(file)
	}
	sieve := w.newSieve(found, known, isResult)
	for _, file := range slices.Concat(found.files, found.tracked) {
		if _, decided := r.wanted[file]; decided || (isResult && w.isLeftover(file)) {
			continue
		}
		switch place, why := sieve.catch(file); {
		case place == "":
			r.consider(file)
		case why.Reason != facts.Generated || path.Base(file) != ".gitignore": // a cache that ignores itself is no news
			// The agent's index also names deleted files, and submodules.
			if info, err := os.Lstat(filepath.Join(r.Root, file)); err == nil && info.IsDir() == strings.HasSuffix(file, "/") {
				r.omitted[place] = why
			}
		}
	}
	for _, dir := range found.nested {
		if place, why := sieve.catch(dir); place != "" {
			r.omitted[place] = why
		} else {
			r.omitted[dir+".git/"] = omission{Reason: facts.NestedHistory}
		}
	}
	for _, dir := range found.unreadable {
		r.omitted[dir] = omission{Reason: facts.Unreadable}
	}
	snapshot, err := r.write(ctx)
	snapshot.ignored = found.ignored
	return snapshot, err
}

func (r *recording) readIndex(ctx context.Context) error {
	var held, stale, base []string
	group, ctx := errgroup.WithContext(ctx)
	read := func(into *[]string, args ...string) {
		group.Go(func() (err error) {
			*into, err = r.git().List(ctx, args...)
			return err
		})
	}
	read(&held, "ls-files", "-z")
	read(&stale, "diff-files", "-z", "--name-only")
	if r.Base.Tree != "" {
		read(&base, "ls-tree", "-z", "-r", r.Base.Tree)
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, file := range held {
		r.held[file] = true
	}
	for _, file := range stale {
		r.held[file] = false
	}
	for _, entry := range base {
		_, file, _ := strings.Cut(entry, "\t")
		r.inBase[file] = entry
	}
	return nil
}

// consider decides about one file. In a result, a file that can no longer be
// recorded keeps its base content, so that it does not look deleted.
func (r *recording) consider(file string) {
	if _, decided := r.wanted[file]; decided {
		return
	}
	if r.wanted[file] = r.held[file]; r.held[file] {
		return
	}
	switch present, obstacle := r.examine(file); {
	case obstacle != "":
		r.omit(file, obstacle)
		if entry, ok := r.inBase[file]; ok && r.isResult {
			r.wanted[file], r.restore = true, append(r.restore, entry)
		}
	case present:
		r.wanted[file], r.update = true, append(r.update, file)
	}
}

// examine reports whether there is a file or link at a path, and why it cannot be recorded.
func (r *recording) examine(file string) (present bool, obstacle string) {
	full := filepath.Join(r.Root, file)
	info, err := os.Lstat(full)
	switch {
	case errors.Is(err, fs.ErrPermission), errors.Is(err, unix.EIO), fsutil.IsPassing(err):
		return true, facts.Unreadable
	case err != nil, fsutil.BehindLink(r.Root, file):
		return false, ""
	case !info.Mode().IsRegular():
		return info.Mode()&fs.ModeSymlink != 0, ""
	case info.Size() > r.MaxFileSize:
		return true, facts.TooLarge
	case errors.Is(unix.Access(full, unix.R_OK), fs.ErrPermission):
		return true, facts.Unreadable
	}
	r.sizes[strings.SplitAfter(file, "/")[0]] += info.Size()
	return true, ""
}

func (r *recording) omit(file, reason string) {
	stamp := "absent"
	if info, err := os.Lstat(filepath.Join(r.Root, file)); err == nil {
		stamp = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	r.wanted[file], r.omitted[file] = false, omission{Reason: reason, Stamp: stamp}
}

// checkSize refuses before anything has been read.
func (r *recording) checkSize() error {
	var total int64
	var largest string
	for place, size := range r.sizes {
		if total += size; size > r.sizes[largest] {
			largest = place
		}
	}
	if r.MaxSnapshotSize == 0 || total <= r.MaxSnapshotSize {
		return nil
	}
	return fmt.Errorf("limit: the new and changed files have %s, and max_snapshot_size is %s; the most is in %s (%s), so delete or ignore that, or raise the limit",
		text.Size(total), text.Size(r.MaxSnapshotSize), text.Quote(largest), text.Size(r.sizes[largest]))
}

func (r *recording) write(ctx context.Context) (Snapshot, error) {
	if err := r.checkSize(); err != nil {
		return Snapshot{}, err
	}
	var unwanted []string
	for file := range r.held {
		if !r.wanted[file] {
			unwanted = append(unwanted, file)
		}
	}
	g := r.git()
	if _, err := g.Feed(ctx, unwanted, "update-index", "-z", "--force-remove", "--stdin"); err != nil {
		return Snapshot{}, err
	}
	if _, err := g.Feed(ctx, r.restore, "update-index", "-z", "--index-info"); err != nil {
		return Snapshot{}, err
	}
	slices.Sort(r.update) // in any other order, filling an index takes quadratic time
	add := []string{"update-index", "-z", "--add", "--remove", "--replace", "--stdin"}
	warnings, err := g.Feed(ctx, r.update, append(packing(ctx, len(r.update)), add...)...)
	if err != nil {
		return Snapshot{}, err
	}
	for _, file := range quotedIn(warnings, "Ignoring path ", "") {
		r.omit(file, facts.NameNotStorable)
	}
	tree, err := g.Output(ctx, "write-tree")
	if err != nil {
		return Snapshot{}, err
	}
	return Snapshot{Tree: tree, Omitted: r.omitted}, r.Keep(tree)
}

// packing returns the options that make git write many new files into one pack,
// which is several times faster than a file each. Before 2.37 it would write a pack each.
func packing(ctx context.Context, files int) []string {
	const many = 200
	if files < many {
		return nil
	}
	if version, _ := git.Version(ctx); !git.AtLeast(version, "2.37") {
		return nil
	}
	return []string{"-c", "core.bigFileThreshold=1"}
}
