package view

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/layer"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/workspace"
)

var (
	// Up to small, a folder is copied, since that costs little more than mounting it for each command.
	small = layer.Size{Entries: 200, Bytes: 4 << 20}
	// A layered folder cannot be removed, which builds often do to their output.
	smallOutput = layer.Size{Entries: 1000, Bytes: 32 << 20}
	// roomForCopies bounds what is copied of one cache, and of a project's files other than its dependencies.
	roomForCopies = layer.Size{Entries: 30_000, Bytes: 1 << 30}
	roomForClones = layer.Size{Entries: 300_000, Bytes: 1 << 60}
)

// largeFile is the size from which a file is not worth copying for every view.
const largeFile = 256 << 20

// furnishing brings the user's ignored files into a new checkout.
type furnishing struct {
	*View
	sieve
	room     layer.Size
	byClones bool
}

// furnish reports whether it brought anything.
func (v *View) furnish(ctx context.Context) (brought bool, err error) {
	extras, err := v.w.Extras(ctx)
	if err != nil {
		return false, err
	}
	f := &furnishing{View: v, room: roomForCopies}
	if len(extras) > 0 {
		f.room = v.roomFor(someFile(v.w.Source))
	}
	f.byClones = f.room == roomForClones
	if f.sieve, err = v.newSieve(v.options.Agents); err != nil {
		return false, err
	}
	if err := v.options.Agents.restore(ctx, v.w.Root); err != nil {
		return false, err
	}
	for _, place := range extras {
		if err := f.bring(ctx, v.w.Source, strings.TrimSuffix(place, "/")); err != nil {
			return false, err
		}
	}
	if err := errors.Join(f.bringNamed(ctx), f.scrubClones()); err != nil {
		return false, err
	}
	return len(extras) > 0, f.bringKeptBuilds(ctx)
}

// roomFor returns how much may be copied from the file system of a sample file.
func (v *View) roomFor(sample string) layer.Size {
	trial := filepath.Join(v.folder, "clone")
	if info, err := os.Lstat(sample); err != nil || !info.Mode().IsRegular() || fsutil.Clone(sample, trial) != nil {
		return roomForCopies
	}
	os.Remove(trial)
	return roomForClones
}

// bring gives the view a file or folder that is at the same place below root.
func (f *furnishing) bring(ctx context.Context, root, place string) error {
	from := filepath.Join(root, place)
	info, err := os.Lstat(from)
	if err != nil || fsutil.BehindLink(f.w.Root, place) || f.leavesOut(from, info) {
		return nil //nolint:nilerr // the user has just removed it
	}
	if f.owners[place] && info.Mode()&fs.ModeSymlink != 0 { // bringByName follows it
		return nil
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		from, info = f.follow(from, info)
	}
	if err := os.MkdirAll(filepath.Dir(f.inFiles(place)), 0o755); err != nil {
		return err
	}
	if err := f.bringEntry(ctx, from, place, info); err != nil {
		return fmt.Errorf("cannot bring the ignored %s: %w", text.Quote(place), err)
	}
	return nil
}

// follow returns the folder outside the project to which a link such as node_modules leads, so that
// the view gets one of its own. Any other link it returns as it is.
func (f *furnishing) follow(link string, info fs.FileInfo) (string, fs.FileInfo) {
	folder := fsutil.RealPath(link)
	isOutside := !fsutil.Within(f.w.Source, folder) && !fsutil.Within(folder, f.w.Source) && !f.isHidden(folder)
	if target, err := os.Lstat(folder); err == nil && target.IsDir() && isOutside && hasOnlyProducts(link) {
		return folder, target
	}
	return link, info
}

func (f *furnishing) bringEntry(ctx context.Context, from, place string, info fs.FileInfo) error {
	bothAreFolders := info.IsDir() && fsutil.IsFolder(f.w.Root, place)
	if fsutil.Exists(f.inFiles(place)) && !bothAreFolders {
		return nil // the tree has something else there
	}
	holdsDependencies := info.IsDir() && workspace.HoldsDependencies(filepath.Join(f.w.Source, place))
	if holdsDependencies {
		f.Dependencies = append(f.Dependencies, place)
	}
	if info.IsDir() && f.mayLayer() && isLarge(from) && f.canLieBelow(from) {
		return f.layOver(ctx, from, place)
	}
	if !holdsDependencies && !among(f.owners, place) {
		size := layer.Measure(from, f.room)
		if size.Exceeds(f.room) || (!info.IsDir() && size.Bytes > largeFile && !f.byClones) {
			return f.doWithout(place, info)
		}
		f.room = f.room.Less(size)
	}
	return layer.Copy(ctx, from, f.inFiles(place), f.leavesOut)
}

func isLarge(folder string) bool {
	limit := limitOfCopy(folder)
	return layer.Measure(folder, limit).Exceeds(limit)
}

func limitOfCopy(folder string) layer.Size {
	if hasOnlyProducts(folder) {
		return small
	}
	return smallOutput
}

// hasOnlyProducts reports whether a folder is one that a package manager or a build tool has to itself.
func hasOnlyProducts(folder string) bool {
	return workspace.HoldsDependencies(folder) || fsutil.Exists(filepath.Join(folder, "CACHEDIR.TAG"))
}

// marks tell a snapshot, which sees only the checkout, what kind of folder it has met.
var marks = []string{".gitignore", "pyvenv.cfg", "CACHEDIR.TAG"}

func (f *furnishing) layOver(ctx context.Context, below, place string) error {
	own := f.inFiles(place)
	if err := os.MkdirAll(own, 0o755); err != nil {
		return err
	}
	if f.Layers == nil {
		f.Layers = map[string]string{}
	}
	f.Layers[place] = below
	var err error
	for _, name := range marks {
		err = errors.Join(err, layer.Copy(ctx, filepath.Join(below, name), filepath.Join(own, name), f.leavesOut))
	}
	return errors.Join(err, f.mask(place), context.Cause(ctx))
}

// maxShown bounds the mounts for what is too large to copy.
const maxShown = 50

// doWithout deals with what is too large to copy. A build makes its own output again, and could not in a read-only folder.
func (f *furnishing) doWithout(place string, info fs.FileInfo) error {
	isProduct := info.Mode()&0o100 != 0 || workspace.IsBuildOutput(f.w.Root, place)
	var hasSecrets bool
	if info.IsDir() {
		isProduct = workspace.IsBuildOutput(f.w.Root, place+"/")
		hasSecrets = len(f.leftOutIn(filepath.Join(f.w.Source, place))) > 0
	}
	if isProduct || hasSecrets || f.mustRelocate() || len(f.Shown) == maxShown {
		f.TooLarge = append(f.TooLarge, place)
		return nil
	}
	f.Shown = append(f.Shown, place)
	if info.IsDir() {
		return os.MkdirAll(f.inFiles(place), 0o755)
	}
	return os.WriteFile(f.inFiles(place), nil, 0o644) // a mount needs something to lie on
}
