// Package project gathers what a model should know before it touches a
// project: its instructions, skills, checks and uncommitted work.
package project

import (
	"context"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/files"
	"github.com/deputy/deputy/internal/text"
)

// patience bounds each step that depends on the size of the project. Tests shorten it.
var patience = 10 * time.Second

// maxManifest is the most that is read of a file such as package.json.
const maxManifest = 1 << 20

// Project is what the settings and the store know of a project.
type Project struct {
	ID       string
	Root     files.Root
	Skills   Library
	Checks   []string
	Direct   bool
	OpenRuns []api.ListedRun // newest first
}

// Bootstrap returns one page. Each is made from the files as they are now.
func (p Project) Bootstrap(ctx context.Context, req api.BootstrapRequest) (api.Bootstrap, error) {
	tree, err := p.Root.Open()
	if err != nil {
		return api.Bootstrap{}, err
	}
	defer tree.Close()
	r := &reader{Tree: tree}
	folders, err := r.foldersTo(req.Path)
	if err != nil {
		return api.Bootstrap{}, err
	}
	reply := api.Bootstrap{Project: p.ID, Root: p.Root.Dir}
	if req.Cursor == "" {
		reply.Overview = p.overview(ctx, r, folders)
	}
	all := contents{instructions: r.instructions(folders), skills: rank(r.skills(ctx, p.Skills), req.Task)}
	if reply.Overview != nil {
		reply.Notes = r.briefNotes()
	}
	if err := ctx.Err(); err != nil {
		return api.Bootstrap{}, err
	}
	return all.page(reply, req.Cursor)
}

func (p Project) overview(ctx context.Context, r *reader, folders []string) *api.Overview {
	o := &api.Overview{Direct: p.Direct, OpenRuns: fit(p.OpenRuns, 2<<10), OpenRunCount: len(p.OpenRuns)}
	var dirty []string
	o.Branch, dirty = r.gitStatus(ctx)
	o.Dirty, o.DirtyCount = fit(dirty, 1<<10), len(dirty)
	found := r.stack(p.Checks, folders)
	o.Stack, o.SuggestedChecks = fit(found.names, 400), fitOrNote(r, found.checks, 1500, "check")
	o.MCPServers = fitOrNote(r, r.mcpServers(), 1<<10, "MCP server")
	return o
}

// fit returns the first items that take at most room bytes of JSON, and never nil.
func fit[T any](items []T, room int) []T {
	taken := []T{}
	for _, item := range items {
		if room -= api.Size(item) + 1; room < 0 {
			break
		}
		taken = append(taken, item)
	}
	return taken
}

func fitOrNote[T any](r *reader, items []T, room int, noun string) []T {
	taken := fit(items, room)
	if left := len(items) - len(taken); left > 0 {
		r.note("Left out for lack of room: %s.", text.Count(left, noun))
	}
	return taken
}
