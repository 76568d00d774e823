// Package view shows a run's commands a tree in the user's own environment: at the project's path, with
// private copies of the user's ignored files and caches. What is written in one view is seen in no other.
//
// A view's files are an ordinary checkout. Small ignored folders are copied into it. A large one is
// layered: the checkout has only what differs, and each command sees that on top of the user's folder.
package view

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/deps"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/sandbox"
	"github.com/deputy/deputy/internal/workspace"
)

// Options say how a view is made. They are not stored.
type Options struct {
	Sandbox round.Sandbox
	Env     environ.Env
	Kept    Kept
	// Copy is the project's setting of that name. With NoSecrets, not even the workspace.IncludeFile brings one.
	Copy      []string
	NoSecrets bool
	// Solid asks for copies in the place of layers.
	Solid bool
	// Portable asks for files that work at their own path too, for an executor outside the sandbox.
	Portable bool
	// Agents is set if an agent has worked in the user's folder.
	Agents *Traces
}

// Contents is what is stored of a view. Its paths start at the top of the files.
type Contents struct {
	// Layers maps the layered folders to the folder below each.
	Layers map[string]string `json:"layers,omitempty"`
	// Shown are too large to copy, and are the user's own, read-only.
	Shown []string `json:"shown,omitempty"`
	// Secrets and TooLarge were left out. Included are secrets that the workspace.IncludeFile names.
	Secrets  []string `json:"secrets,omitempty"`
	TooLarge []string `json:"too_large,omitempty"`
	Included []string `json:"included,omitempty"`
	// Unmovable were left out because they work only at the project's own path.
	Unmovable []string `json:"unmovable,omitempty"`
	// Dependencies are the folders of installed packages that it was given.
	Dependencies []string `json:"dependencies,omitempty"`
	// Relocated means that absolute paths in the files lead to the files, and not to the project.
	Relocated bool `json:"relocated,omitempty"`
	// Once it has Learnt, Uses are the names of the tree's manifests, and Neighbours the folders outside that those name.
	Learnt     bool     `json:"learnt,omitempty"`
	Uses       []string `json:"uses,omitempty"`
	Neighbours []string `json:"neighbours,omitempty"`
}

// View is a workspace as its commands see it.
type View struct {
	// Root and Dir are the workspace's, as commands know them.
	Root, Dir string
	Contents

	options Options
	w       *workspace.Workspace
	folder  string // has all that is not in the files
	hidden  []string
	madeAt  time.Time
}

func newView(w *workspace.Workspace, o Options) *View {
	v := &View{options: o, w: w, folder: w.Root + ".view", madeAt: time.Now()}
	if w.InPlace() {
		v.folder = filepath.Join(fsutil.RealPath(o.Sandbox.Folder), "view")
	}
	for _, path := range slices.Concat(o.Sandbox.Hidden, sandbox.Credentials(o.Env)) {
		if fsutil.Exists(path) {
			v.hidden = append(v.hidden, fsutil.RealPath(path))
		}
	}
	if v.showAt(w.Root); v.canTakeProjectsPath() {
		v.showAt(w.Source)
	}
	return v
}

func (v *View) showAt(root string) { v.Root, v.Dir = root, filepath.Join(root, v.w.Subdir()) }

// Make furnishes a new checkout. Call Learn once that has its base.
func Make(ctx context.Context, checkout *workspace.Workspace, o Options) (*View, error) {
	v := newView(checkout, o)
	if err := os.MkdirAll(v.folder, 0o700); err != nil {
		return nil, err
	}
	hasProducts, err := v.furnish(ctx)
	if err == nil && (hasProducts || len(v.buildFolders(o.Env)) > 0) {
		tree, others := o.Kept.builtFrom()
		err = checkout.SetTimes(ctx, tree, others)
	}
	if err == nil && v.mustRelocate() {
		err = v.relocate()
	}
	return v, err
}

// Learn notes what a view's tree needs from outside, and stores the view.
func (v *View) Learn(ctx context.Context) error {
	paths, err := v.w.Paths(ctx)
	if err != nil {
		return err
	}
	manifests := map[string]bool{cargoManifest: true}
	for _, cache := range sandbox.Caches(v.options.Env) {
		for _, name := range cache.UsedBy {
			manifests[name] = true
		}
	}
	for _, file := range paths {
		if name := path.Base(file); manifests[name] {
			v.Uses = append(v.Uses, name)
			delete(manifests, name)
		}
	}
	v.Learnt, v.Neighbours = true, deps.Neighbours(v.w.Source, paths)
	if v.Relocated {
		v.linkNeighbours(v.Neighbours)
	}
	return v.store()
}

// Load takes up the view of a workspace as it is.
func Load(ctx context.Context, w *workspace.Workspace, o Options) (*View, error) {
	v := newView(w, o)
	err := round.ReadJSON(v.file(), &v.Contents)
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return v, err
	case w.InPlace():
		return v, v.Learn(ctx)
	}
	// A checkout of format 4 was set up for its own path.
	v.showAt(w.Root)
	v.Relocated = true
	return v, nil
}

// Adapt makes a view fit options that ask for more than it was made with. No command may be running.
func (v *View) Adapt(ctx context.Context) error {
	if err := v.Settle(); err != nil || v.w.InPlace() {
		return err
	}
	if err := v.maskNewSecrets(); err != nil {
		return err
	}
	if !v.mayLayer() && len(v.Layers) > 0 {
		if err := v.Solidify(ctx, slices.Collect(maps.Keys(v.Layers))); err != nil {
			return err
		}
	}
	if !v.mustRelocate() || v.Relocated {
		return nil
	}
	if err := v.relocate(); err != nil {
		return err
	}
	v.linkNeighbours(v.Neighbours)
	for _, place := range v.Shown { // nothing is mounted there any more
		if info, err := os.Lstat(v.inFiles(place)); err == nil && (info.IsDir() || info.Size() == 0) && !fsutil.BehindLink(v.w.Root, place) {
			_ = os.Remove(v.inFiles(place)) // unless a command has filled it
		}
	}
	v.TooLarge, v.Shown = append(v.TooLarge, v.Shown...), nil
	return v.store()
}

// maskNewSecrets hides those that the user has put below the layers since the view was made.
func (v *View) maskNewSecrets() (err error) {
	s, _ := v.newSieve(nil) // the checks report a mistake in the copy setting
	known := v.Secrets      // which lacks those that were named
	defer func() { v.Secrets = known }()
	for place := range v.Layers {
		if fsutil.IsFolder(v.w.Root, place) {
			err = errors.Join(err, s.mask(place))
		}
	}
	return err
}

func (v *View) file() string { return filepath.Join(v.folder, "view.json") }

// store does not wait for the disk, and neither does the checkout.
func (v *View) store() error {
	data, err := json.Marshal(v.Contents)
	temp := fmt.Sprint(v.file(), ".", os.Getpid())
	if err == nil {
		err = errors.Join(os.MkdirAll(v.folder, 0o700), os.WriteFile(temp, data, 0o600))
	}
	if err != nil {
		return err
	}
	return os.Rename(temp, v.file())
}

// Workspace returns the workspace that it shows.
func (v *View) Workspace() *workspace.Workspace { return v.w }

// SandboxFolder returns the folder that the sandboxes of its commands share.
func (v *View) SandboxFolder() string { return v.options.Sandbox.Folder }

// OnDisk returns where a path is that commands know. One in a layered folder may lie below that.
func (v *View) OnDisk(path string) string {
	if !fsutil.Within(v.Root, path) {
		return path
	}
	return v.w.Root + strings.TrimPrefix(path, v.Root)
}

func (v *View) isHidden(path string) bool {
	return slices.ContainsFunc(v.hidden, func(hidden string) bool { return fsutil.Within(hidden, path) })
}

func (v *View) inFiles(place string) string { return filepath.Join(v.w.Root, place) }
