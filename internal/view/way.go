package view

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/sandbox"
)

// Describe says how views are made with a sandbox. Best means that there is no better way.
func Describe(orders round.Sandbox) (way string, best bool) {
	switch {
	case orders.Mounting != string(sandbox.NoOverlays):
		return "at the project's own path, with an overlay on each cache and large ignored folder", true
	case canPlace(orders):
		return "at the project's own path, with copies of caches and ignored files", false
	}
	return "as copies at another path", false
}

func canPlace(orders round.Sandbox) bool { return orders.Program != "" && sandbox.CanPlace }

// canTakeProjectsPath reports whether the files can be shown in the place of the user's.
func (v *View) canTakeProjectsPath() bool {
	orders := v.options.Sandbox
	return canPlace(orders) && !v.coversHome() && !fsutil.Within(v.w.Source, v.folder) && !v.reachesContainers()
}

// coversHome reports whether the project has the user's programs and settings in it.
func (v *View) coversHome() bool {
	return fsutil.Within(v.w.Source, fsutil.RealPath(v.options.Env["HOME"]))
}

// reachesContainers reports whether a command can start one. The engine would mount the user's folder for the project's path.
func (v *View) reachesContainers() bool {
	isEngine := func(path string) bool {
		name := filepath.Base(path)
		return strings.Contains(name, "docker") || strings.Contains(name, "podman") || strings.Contains(name, "colima")
	}
	orders := v.options.Sandbox
	return v.options.Env["DOCKER_HOST"] != "" || slices.ContainsFunc(slices.Concat(orders.Readable, orders.Writable), isEngine)
}

// Moved reports whether commands know the files by another path than the project's.
func (v *View) Moved() bool { return v.Root != v.w.Source }

// LeadsHome reports whether a command could read the user's files by their path, in the place of the view's.
func (v *View) LeadsHome() bool {
	return v.Moved() && (v.options.Sandbox.Program == "" || v.coversHome())
}

func (v *View) mustRelocate() bool { return v.Moved() || v.options.Portable }

func (v *View) mounting() sandbox.Mounting { return sandbox.Mounting(v.options.Sandbox.Mounting) }

// mayLayer reports whether folders of the project may be layered.
func (v *View) mayLayer() bool {
	return v.mounting() != sandbox.NoOverlays && !v.options.Solid && !v.mustRelocate()
}

func (v *View) canLieBelow(folder string) bool {
	return v.mounting().Takes(v.options.Sandbox.Program, v.folder, folder)
}
