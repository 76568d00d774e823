package workspace

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
)

// IncludeFile is where a project names, in the syntax of .gitignore, the ignored files that its checkouts need.
const IncludeFile = ".worktreeinclude"

// Extras returns the files and folders that the user has beside those that a snapshot holds: the ignored
// ones, and generated folders. A folder's path ends in a slash, and no path lies inside another.
func (w *Workspace) Extras(ctx context.Context) ([]string, error) {
	found, err := w.listAtHome(ctx)
	if err != nil {
		return nil, err
	}
	home := w.atHome()
	ignored := slices.Concat(slices.Collect(maps.Keys(home.identify(found))), found.hiddenRules)
	whole := home.newSieve(listing{files: slices.Concat(found.files, ignored)}, found.tracked, false).generated
	if len(found.hiddenRules) > 0 {
		recorded := foldersOf(slices.Concat(found.files, found.tracked))
		for _, file := range found.hiddenRules { // git lists the entries of a folder that ignores itself
			if dir, _ := path.Split(file); !recorded[dir] {
				whole[dir] = true
			}
		}
	}
	extras := map[string]bool{}
	for _, place := range ignored {
		extras[cmp.Or(generatedFolder(place, whole), place)] = true
	}
	for _, file := range found.files {
		extras[generatedFolder(file, whole)] = true
	}
	for _, file := range found.tracked {
		delete(extras, file)
	}
	delete(extras, "")
	return slices.Sorted(maps.Keys(extras)), nil
}

func (w *Workspace) listAtHome(ctx context.Context) (listing, error) {
	if w.homeListing == nil {
		top, err := inspect(ctx, w.Source, "")
		if err != nil {
			return listing{}, err
		}
		found, _, err := w.atHome().listForBase(ctx, top)
		if err != nil {
			return listing{}, err
		}
		w.homeListing = &found
	}
	return *w.homeListing, nil
}

// ExtrasChangedSince reports whether the user has written to any of the Extras since a moment.
func (w *Workspace) ExtrasChangedSince(ctx context.Context, since time.Time) (bool, error) {
	home := w.atHome()
	home.homeListing = nil // which may be older
	extras, err := home.Extras(ctx)
	return slices.ContainsFunc(extras, func(place string) bool { return len(WrittenIn(w.Source, place, since, IsScratch)) > 0 }), err
}

// atHome returns the workspace as it would be in the user's folder.
func (w *Workspace) atHome() *Workspace {
	home := *w
	home.Root = w.Source
	return &home
}

// Included returns the files among some places of the user's that the IncludeFile names.
func (w *Workspace) Included(ctx context.Context, places []string) ([]string, error) {
	rules := rulesBelow("", readText(path.Join(w.Source, IncludeFile)))
	if rules == "" || len(places) == 0 {
		return nil, nil
	}
	args := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-from=" + w.rulesFile(), "--"}
	for _, place := range places[:min(len(places), maxPlaces)] {
		args = append(args, ":(literal)"+strings.TrimSuffix(place, "/"))
	}
	files, _, err := w.atHome().scan(ctx, "", rules, args...)
	return files, err
}

// noteExtras takes those of the user's ignored files that a new checkout was given for a part of its start.
func (w *Workspace) noteExtras() {
	if w.homeListing == nil {
		return
	}
	w.Ignored = w.atHome().identify(*w.homeListing)
	for place := range w.Ignored {
		if w.Ignored[place] = w.inode(place); w.Ignored[place] == 0 {
			delete(w.Ignored, place)
		}
	}
	w.Base.ignored = slices.Collect(maps.Keys(w.Ignored))
}

// LeftOutPaths returns the user's files that are not ignored, and that a checkout did not get.
func (w *Workspace) LeftOutPaths() (paths []string) {
	for _, left := range w.LeftOut {
		if left.Reason == facts.TooLarge && !fsutil.Exists(path.Join(w.Root, left.Path)) {
			paths = append(paths, left.Path)
		}
	}
	return paths
}

type listedTree struct {
	tree         string
	paths, links []string
}

// Paths returns those of the base's files, sorted.
func (w *Workspace) Paths(ctx context.Context) ([]string, error) {
	if w.InPlace() && w.homeListing != nil {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(w.homeListing.files, w.homeListing.tracked)))), nil
	}
	if w.listed.tree != w.Base.Tree {
		records, err := w.Trees().List(ctx, "ls-tree", "-r", "-z", w.Base.Tree)
		if err != nil {
			return nil, err
		}
		w.listed = listedTree{tree: w.Base.Tree}
		for _, record := range records { // "mode type id\tpath"
			_, file, _ := strings.Cut(record, "\t")
			if w.listed.paths = append(w.listed.paths, file); strings.HasPrefix(record, "120000") {
				w.listed.links = append(w.listed.links, file)
			}
		}
	}
	return w.listed.paths, nil
}
