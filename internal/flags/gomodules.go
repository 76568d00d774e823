package flags

import (
	"path"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

var workspaceModule = lazy.Regexp(`(?m)^\s*(?:use\s+)?(\.\S*)`)

var goModIgnore = lazy.Regexp(`(?m)^ignore\s*(\([^)]*\)|.*)`)

// moduleChange finds a change that takes packages out of "./...".
func (c *change) moduleChange(file string) string {
	before, existed := c.before.read(file)
	after, exists := c.after.read(file)
	if path.Base(file) == "go.work" {
		module := func(match []string) string { return path.Clean(match[1]) }
		if lost := without(workspaceModule().FindAllStringSubmatch(before, -1), workspaceModule().FindAllStringSubmatch(after, -1), module); len(lost) > 0 {
			return file + " no longer uses " + module(lost[0])
		}
		return ""
	}
	if ignores := goModIgnore().FindString(after); ignores != goModIgnore().FindString(before) && ignores != "" {
		return file + " now has " + ignores
	}
	dir, _ := path.Split(file)
	if existed || !exists || dir == c.Dir {
		return ""
	}
	// The trees cannot be listed, so a new module is known by its new source files.
	var hasNew, hasOld bool
	for _, other := range c.Files {
		if strings.HasPrefix(other.Path, dir) && path.Ext(other.Path) == ".go" {
			hasNew, hasOld = hasNew || other.Status != "modified", hasOld || other.Status == "modified"
		}
	}
	if hasNew && !hasOld {
		return ""
	}
	return file + " is new, and takes its folder out of the module that is checked"
}
