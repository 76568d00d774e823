package sandbox

import (
	"path/filepath"
	"slices"

	"github.com/deputy/deputy/internal/fsutil"
)

// Mounting is who mounts overlays.
type Mounting string

// The stage is the first choice: it works with any bubblewrap, and its mounts do not wait for the disk.
// It needs one sandbox inside another, which AppArmor may deny. bubblewrap itself can from version 0.11 on.
const (
	NoOverlays   Mounting = ""
	ByStage      Mounting = "stage"
	ByBubblewrap Mounting = "bubblewrap"
)

// Overlay shows folders that lie on top of each other, and takes what is written there.
type Overlay struct {
	Path string
	// Lower has the topmost first. Their paths have no links.
	Lower []string
	// Scratch is a new folder. No two sandboxes may share it.
	Scratch string
}

// Upper is the layer that takes the writes.
func (o Overlay) Upper() string { return filepath.Join(o.Scratch, "upper") }

// merged is where the stage mounts it.
func (o Overlay) merged() string { return filepath.Join(o.Scratch, "merged") }

// The methods of this file need CanPlace. Their paths have no links, and need not exist outside.

// Place shows a file or folder at another path.
func (p *Policy) Place(source, path string, mayWrite bool) {
	a := readable
	if mayWrite {
		a = writable
	}
	p.placed = append(p.placed, rule{path: path, access: a, source: source})
}

// Lay mounts an overlay, which needs the policy's Mounting.
func (p *Policy) Lay(o Overlay) {
	p.placed = append(p.placed, rule{path: o.Path, access: writable, source: o.merged(), overlay: &o})
}

// Replace shows a folder in the place of another, and forgets what the policy has said so far of that one's files.
// The folder's own path, if it is hidden, leads there too.
func (p *Policy) Replace(path, folder string, mayWrite bool) {
	inside := func(other string) bool { return fsutil.Within(path, fsutil.RealPath(other)) }
	p.Readable = slices.DeleteFunc(p.Readable, inside)
	p.Writable = slices.DeleteFunc(p.Writable, inside)
	p.standIns = slices.DeleteFunc(p.standIns, func(s standIn) bool { return inside(s.path) })
	p.Place(folder, path, mayWrite)
	p.aliases = append(p.aliases, alias{link: folder, target: path})
}

// alias is a link that only the sandbox has.
type alias struct{ link, target string }
