package view

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/layer"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/sandbox"
)

// How a view has one of the user's caches.
type tenure int

const (
	layered tenure = iota
	copied
	// shared is for a cache whose tool cannot be told of a copy, where none can be put in its place.
	shared
)

// cache is one of the user's, as a view has it.
type cache struct {
	sandbox.Cache
	// isBuild means that it holds the products of the project's own files.
	isBuild bool
	tenure  tenure
	// name is its place in the view's folder, and among what is kept.
	name string
	// inCopy means that its copy lies in that of another cache.
	inCopy bool
}

func (v *View) own(c cache) string { return filepath.Join(v.folder, c.name) }

// caches returns those of an environment that the view has to make private, the outer ones first.
func (v *View) caches(env environ.Env) (caches []cache) {
	var all []cache
	for _, folder := range v.buildFolders(env) {
		all = append(all, cache{Cache: folder, isBuild: true})
	}
	for _, folder := range sandbox.Caches(env) {
		all = append(all, cache{Cache: folder})
	}
	slices.SortStableFunc(all, func(a, b cache) int { return cmp.Compare(a.Path, b.Path) })
	var opened []string
	for _, c := range slices.CompactFunc(all, func(a, b cache) bool { return a.Path == b.Path }) {
		if v.isOpened(c.Path) {
			opened = append(opened, c.Path)
		}
		isOpen := slices.ContainsFunc(opened, func(path string) bool { return fsutil.Within(path, c.Path) })
		isIgnoredFolder := fsutil.Within(v.w.Source, c.Path) && !v.coversHome()
		if isOpen || isIgnoredFolder || v.isHidden(c.Path) {
			continue
		}
		if v.decide(&c, around(caches, c.Path)) {
			caches = append(caches, c)
		}
	}
	return caches
}

// isOpened reports whether the owner has named a path as writable, and so wants it shared.
func (v *View) isOpened(path string) bool {
	return slices.ContainsFunc(v.options.Sandbox.Writable, func(named string) bool { return fsutil.RealPath(named) == path })
}

// around returns the innermost cache that holds a path, or nil.
func around(caches []cache, path string) *cache {
	for i, c := range slices.Backward(caches) {
		if fsutil.Within(c.Path, path) {
			return &caches[i]
		}
	}
	return nil
}

// decide sets a cache's tenure and name, and reports whether anything has to be done about it.
func (v *View) decide(c, outer *cache) bool {
	sum := sha256.Sum256([]byte(c.Path))
	placing := canPlace(v.options.Sandbox)
	mustCopy := c.isBuild && v.options.Solid
	switch {
	case outer != nil && outer.tenure == layered && !c.isBuild:
		return false
	case !placing && c.Referenced && (v.w.InPlace() || !v.uses(*c)): // what is installed in place has to outlast the view
		c.tenure = shared
	case outer != nil && outer.tenure == copied:
		inner, _ := filepath.Rel(outer.Path, c.Path) // both are absolute
		c.tenure, c.name, c.inCopy = copied, filepath.Join(outer.name, inner), true
	case !placing && len(c.Variables) == 0:
		c.tenure = shared
	case placing && os.MkdirAll(c.Path, 0o700) != nil: // a mount needs a folder
		return false
	case !mustCopy && v.canLieBelow(c.Path):
		c.tenure, c.name = layered, fmt.Sprintf("layers/%x", sum[:8])
	default:
		c.tenure, c.name = copied, fmt.Sprintf("copies/%x", sum[:8])
	}
	return true
}

func (v *View) uses(c cache) bool {
	return len(c.UsedBy) == 0 || !v.Learnt || slices.ContainsFunc(c.UsedBy, func(name string) bool { return slices.Contains(v.Uses, name) })
}

// cacheCopy is what is known of a cache's copy.
type cacheCopy struct {
	// Large are entries of a folder of several tools that were not copied, and can only be read.
	Large []string `json:"large,omitempty"`
	// Cold means that all of it was too large.
	Cold bool `json:"cold,omitempty"`
}

// copyCaches makes the copies that the view does not have yet, and returns all by their names.
func (v *View) copyCaches(ctx context.Context, caches []cache) (map[string]cacheCopy, error) {
	copies := map[string]cacheCopy{}
	if !slices.ContainsFunc(caches, func(c cache) bool { return c.tenure == copied }) {
		return copies, nil
	}
	lock, err := v.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	file := filepath.Join(v.folder, "copies.json")
	if err := round.ReadJSON(file, &copies); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var made []cache
	for _, c := range caches {
		if _, done := copies[c.name]; done || c.tenure != copied {
			continue
		}
		if copies[c.name], err = v.copyCache(ctx, c, caches); err != nil {
			return nil, fmt.Errorf("cannot copy the cache %s: %w", c.Path, err)
		}
		made = append(made, c)
	}
	if len(made) == 0 {
		return copies, nil
	}
	for _, c := range made {
		if !c.inCopy {
			if err := v.options.Kept.copyBeneath(ctx, c.name, v.own(c)); err != nil {
				return nil, err
			}
		}
	}
	return copies, round.WriteJSON(file, copies)
}

func (v *View) copyCache(ctx context.Context, c cache, all []cache) (made cacheCopy, err error) {
	if !c.inCopy { // a copy that was interrupted may end in half a file
		err = fsutil.RemoveTree(v.own(c))
	}
	if err := errors.Join(err, os.MkdirAll(v.own(c), 0o700)); err != nil || !v.uses(c) {
		return made, err
	}
	leaveOut := func(path string, _ fs.FileInfo) bool {
		isAnother := path != c.Path && slices.ContainsFunc(all, func(other cache) bool { return other.Path == path })
		return isAnother || v.isHidden(path) || (c.Without != "" && path == filepath.Join(c.Path, c.Without))
	}
	if len(c.UsedBy) > 0 {
		room := v.roomFor(someFile(c.Path))
		if made.Cold = layer.Measure(c.Path, room).Exceeds(room); made.Cold {
			return made, nil
		}
		return made, layer.Copy(ctx, c.Path, v.own(c), leaveOut)
	}
	entries, _ := os.ReadDir(c.Path) // its tool may never have run
	for _, entry := range entries {
		from, to := filepath.Join(c.Path, entry.Name()), filepath.Join(v.own(c), entry.Name())
		leadsToAnother := slices.ContainsFunc(all, func(other cache) bool { return fsutil.Within(from, other.Path) })
		switch {
		case leaveOut(from, nil):
		case leadsToAnother || !layer.Measure(from, smallOutput).Exceeds(smallOutput):
			err = errors.Join(err, layer.Copy(ctx, from, to, leaveOut))
		case canPlace(v.options.Sandbox):
			made.Large = append(made.Large, from)
		default: // a sandbox keeps a command from writing through it
			err = errors.Join(err, os.Symlink(from, to))
		}
	}
	return made, err
}

// someFile returns any file in a folder, or "".
func someFile(folder string) (file string) {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // there may be none
		if err == nil && entry.Type().IsRegular() {
			file = path
			return fs.SkipAll
		}
		return nil
	})
	return file
}

// lock keeps the commands of an open round from changing the view at once.
func (v *View) lock(ctx context.Context) (*os.File, error) {
	if err := os.MkdirAll(v.folder, 0o700); err != nil {
		return nil, err
	}
	return fsutil.AwaitLock(ctx, filepath.Join(v.folder, "lock"))
}
