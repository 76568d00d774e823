package view

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/layer"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/sandbox"
)

// Two overlays may not share the layer that takes their writes. So each command gets new ones,
// which are folded into the view's own layers when it has ended.

const (
	visitsFolder = "visits"
	foldsFile    = "folds.json"
)

// Visit is one command's stay in a view.
type Visit struct {
	view   *View
	folder string
	folds  []fold
	kept   *os.File
	// layered are the open folders of the project that have a layer, by their places at the start.
	layered map[string]*os.File
}

// fold says where the writes to one overlay belong.
type fold struct {
	Upper string   `json:"upper"`
	Root  string   `json:"root"`
	Place string   `json:"place"`
	Below []string `json:"below"`
}

// Show adds the view to the policy of a sandbox, for a command with the owner's environment env.
// Call Leave when that has ended.
func (v *View) Show(ctx context.Context, p *sandbox.Policy, env environ.Env, mayWrite bool) (*Visit, error) {
	visit := &Visit{view: v, folder: filepath.Join(v.folder, visitsFolder, fmt.Sprint(time.Now().UnixNano(), "-", os.Getpid()))}
	visit.layered = map[string]*os.File{}
	p.Mounting = v.mounting()
	p.Need(v.Neighbours...)
	visit.showFiles(p, mayWrite)
	err := visit.showCaches(ctx, p, env)
	if err == nil && !v.w.InPlace() && !v.Moved() {
		err = visit.showHistory(p)
	}
	if err == nil && len(visit.folds) > 0 {
		err = visit.begin()
	}
	return visit, err
}

func (visit *Visit) begin() (err error) {
	if kept := visit.view.options.Kept; fsutil.Exists(kept.path("")) {
		if visit.kept, err = kept.use(); err != nil {
			return err
		}
	}
	folds, err := json.Marshal(visit.folds)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(visit.folder, 0o700), os.WriteFile(filepath.Join(visit.folder, foldsFile), folds, 0o600))
}

func (visit *Visit) showFiles(p *sandbox.Policy, mayWrite bool) {
	v := visit.view
	if v.w.InPlace() || v.Moved() {
		if mayWrite {
			p.Writable = append(p.Writable, v.w.Root)
		}
		p.Readable = append(p.Readable, v.w.Root)
		if v.Moved() && !v.LeadsHome() { // so that a path which leads back there fails
			p.Hidden = append(p.Hidden, v.w.Source)
			p.Readable = slices.DeleteFunc(p.Readable, func(path string) bool { return path == v.w.Source })
		}
		return
	}
	p.Replace(v.Root, v.w.Root, mayWrite)
	for _, place := range slices.Sorted(maps.Keys(v.Layers)) {
		if !fsutil.IsFolder(v.w.Root, place) || !fsutil.IsFolder("/", v.Layers[place]) { // one of them has been moved or deleted
			continue
		}
		visit.lay(p, filepath.Join(v.Root, place), v.w.Root, place, v.Layers[place])
		if folder, err := os.Open(v.inFiles(place)); err == nil {
			visit.layered[place] = folder
		}
	}
	for _, place := range v.Shown {
		atHome := filepath.Join(v.w.Source, place)
		if fsutil.RealPath(v.inFiles(place)) == v.inFiles(place) && fsutil.Exists(v.inFiles(place)) && fsutil.Exists(atHome) {
			p.Place(atHome, atHome, false)
		}
	}
}

// lay shows at a path the layer that is at a place in root, on top of the folders below.
func (visit *Visit) lay(p *sandbox.Policy, path, root, place string, below ...string) {
	overlay := sandbox.Overlay{
		Path: path, Lower: append([]string{filepath.Join(root, place)}, below...),
		Scratch: filepath.Join(visit.folder, strconv.Itoa(len(visit.folds))),
	}
	p.Lay(overlay)
	visit.folds = append(visit.folds, fold{Upper: overlay.Upper(), Root: root, Place: place, Below: below})
}

func (visit *Visit) showCaches(ctx context.Context, p *sandbox.Policy, env environ.Env) error {
	v := visit.view
	caches := v.caches(env)
	copies, err := v.copyCaches(ctx, caches)
	if err != nil {
		return err
	}
	for _, c := range caches {
		switch {
		case c.tenure == layered:
			if err := visit.layCache(p, c); err != nil {
				return err
			}
		case c.tenure == shared:
			_ = os.MkdirAll(c.Path, 0o700) // or its tool says why not
			p.Writable = append(p.Writable, c.Path)
		case !sandbox.CanPlace:
			p.Writable = append(p.Writable, v.own(c))
			p.Protected = append(p.Protected, c.Path)
		default:
			if !c.inCopy {
				p.Place(v.own(c), c.Path, true)
			}
			for _, large := range copies[c.name].Large {
				p.Place(large, large, false)
			}
		}
	}
	return nil
}

func (visit *Visit) layCache(p *sandbox.Policy, c cache) error {
	v := visit.view
	if err := os.MkdirAll(v.own(c), 0o700); err != nil {
		return err
	}
	if c.Without != "" {
		if err := layer.Mask(filepath.Join(v.own(c), c.Without)); err != nil {
			return err
		}
	}
	// The user's files come first, so that what is kept never hides a newer one.
	below := []string{c.Path}
	if kept := v.options.Kept.path(c.name); fsutil.Exists(kept) {
		below = append(below, kept)
	}
	visit.lay(p, c.Path, v.folder, c.name, below...)
	return nil
}

// showHistory lets git find the objects that the checkout borrows, which it hides by taking the project's path.
func (visit *Visit) showHistory(p *sandbox.Policy) error {
	v := visit.view
	for i, dirs := range v.w.GitDirs() {
		list := filepath.Join(strings.TrimPrefix(dirs.WorkTree, v.w.Source), ".git/objects/info/alternates")
		own := v.inFiles(list)
		if !fsutil.Within(v.w.Source, dirs.Common) || !fsutil.Exists(own) || fsutil.RealPath(own) != own {
			continue
		}
		objects, standIn := filepath.Join(v.folder, "history", strconv.Itoa(i)), filepath.Join(visit.folder, fmt.Sprint("alternates-", i))
		if err := errors.Join(os.MkdirAll(objects, 0o700), os.MkdirAll(visit.folder, 0o700), os.WriteFile(standIn, []byte(objects+"\n"), 0o600)); err != nil {
			return err
		}
		p.Place(fsutil.RealPath(filepath.Join(dirs.Common, "objects")), objects, false)
		p.Place(standIn, filepath.Join(v.Root, list), false)
	}
	return nil
}

// Leave makes what the command wrote a part of the view.
func (visit *Visit) Leave() error {
	defer visit.Abandon()
	if !fsutil.Exists(visit.folder) {
		return nil
	}
	return errors.Join(visit.followMoves(), visit.view.foldAll(visit.folder, visit.folds))
}

// followMoves finds the layered folders again, after a command may have renamed a folder around them.
func (visit *Visit) followMoves() error {
	v, moved := visit.view, map[string]string{}
	for i, f := range visit.folds {
		folder := visit.layered[f.Place]
		if folder == nil || f.Root != v.w.Root {
			continue
		}
		now, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", folder.Fd())) // then it stays where it was
		if place, inside := strings.CutPrefix(now, v.w.Root+"/"); inside && place != f.Place && fsutil.IsFolder(v.w.Root, place) {
			visit.folds[i].Place, moved[place] = place, v.Layers[f.Place]
			delete(v.Layers, f.Place)
		}
	}
	if len(moved) == 0 {
		return nil
	}
	maps.Copy(v.Layers, moved)
	return v.store()
}

// Abandon is for a command that nobody will wait for. What it writes is left to Settle.
func (visit *Visit) Abandon() {
	visit.kept.Close()
	for _, folder := range visit.layered {
		folder.Close()
	}
}

// Settle is Leave for the commands that nobody waited for. None may be running.
func (v *View) Settle() (err error) {
	visits, _ := os.ReadDir(filepath.Join(v.folder, visitsFolder)) // there seldom are any
	for _, entry := range visits {
		folder := filepath.Join(v.folder, visitsFolder, entry.Name())
		var folds []fold
		_ = round.ReadJSON(filepath.Join(folder, foldsFile), &folds) // then its command never started
		err = errors.Join(err, v.foldAll(folder, folds))
	}
	return err
}

func (v *View) foldAll(folder string, folds []fold) error {
	lock, err := v.lock(context.Background())
	if err != nil {
		return err
	}
	defer lock.Close()
	for _, f := range folds {
		if !fsutil.Exists(f.Upper) || !fsutil.IsFolder(f.Root, f.Place) { // the command has moved a folder around it
			continue
		}
		if err := layer.Fold(f.Upper, f.Root, f.Place, f.Below); err != nil {
			return fmt.Errorf("cannot keep what a command wrote to %s: %w", f.Below[0], err)
		}
	}
	return fsutil.RemoveTree(folder)
}

// Openings returns those of the paths that the owner has opened which do not take the place of a part of the tree.
func (v *View) Openings(ctx context.Context, paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		path = fsutil.RealPath(path)
		if v.w.InPlace() || v.Moved() || !fsutil.Within(v.w.Source, path) {
			return false
		}
		return fsutil.Within(filepath.Join(v.w.Source, ".git"), path) || v.w.Tracks(ctx, v.inFiles(strings.TrimPrefix(path, v.w.Source)))
	})
}
