package view

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/layer"
	"github.com/deputy/deputy/internal/text"
)

// copyMatches returns what the project's copy setting names, from the top. A glob may match nothing; a plain name must exist.
func (v *View) copyMatches() (map[string]bool, error) {
	places := map[string]bool{}
	dir := filepath.Join(v.w.Source, v.w.Subdir())
	for _, pattern := range v.options.Copy {
		matches := []string{filepath.Clean(pattern)}
		if !fsutil.Exists(filepath.Join(dir, pattern)) {
			if !strings.ContainsAny(pattern, "*?[{") {
				return places, fmt.Errorf("the copy setting names %s, which is not in %s; create it, or take it out of the setting", text.Quote(pattern), dir)
			}
			var err error
			if matches, err = doublestar.Glob(os.DirFS(dir), matches[0], doublestar.WithNoFollow()); err != nil {
				return places, err
			}
		}
		for _, match := range matches {
			places[v.w.Subdir()+match] = true
		}
	}
	return places, nil
}

// among reports whether a set has a place, or a folder around it.
func among(set map[string]bool, place string) bool {
	for ; len(set) > 0 && place != "."; place = path.Dir(place) {
		if set[place] {
			return true
		}
	}
	return false
}

// bringNamed adds what the owner or the project names, and the view still lacks.
func (f *furnishing) bringNamed(ctx context.Context) error {
	var included []string
	if !f.options.NoSecrets {
		var err error
		if included, err = f.w.Included(ctx, f.LeftOut()); err != nil {
			return err
		}
	}
	secrets := map[string]bool{}
	for _, place := range f.Secrets {
		secrets[place] = true
	}
	for _, file := range included {
		if f.included[file] = true; among(secrets, file) {
			f.Included = append(f.Included, file)
		}
	}
	for _, place := range append(slices.Sorted(maps.Keys(f.owners)), included...) {
		if err := f.bringByName(ctx, place); err != nil {
			return fmt.Errorf("cannot copy %s: %w", text.Quote(place), err)
		}
	}
	arrived := func(place string) bool {
		info, err := os.Lstat(f.inFiles(place))
		return err == nil && !layer.IsWhiteout(info)
	}
	f.Secrets = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(f.Secrets))), arrived)
	f.TooLarge = slices.DeleteFunc(f.TooLarge, arrived)
	return nil
}

// bringByName copies what the owner's link leads to: the link might dangle, or lead writes to the user's file.
func (f *furnishing) bringByName(ctx context.Context, place string) error {
	from, to := filepath.Join(f.w.Source, place), f.inFiles(place)
	info, err := os.Lstat(from)
	if _, layered := f.Layers[place]; err != nil || layered || f.leavesOut(from, info) {
		return err
	}
	for folder := range fsutil.FoldersAround(place) {
		if err := layer.Unmask(f.inFiles(folder), true); err != nil {
			return err
		}
	}
	if fsutil.BehindLink(f.w.Root, place) {
		return errors.New("it lies behind a link; name its real place")
	}
	if f.owners[place] {
		from = fsutil.RealPath(from)
	}
	if err := errors.Join(layer.Unmask(to, false), os.MkdirAll(filepath.Dir(to), 0o755)); err != nil {
		return err
	}
	return layer.Copy(ctx, from, to, f.leavesOut)
}

// LeftOut returns the user's files that the view did not get, and would if they were named.
func (v *View) LeftOut() []string { return slices.Concat(v.Secrets, v.TooLarge, v.w.LeftOutPaths()) }
