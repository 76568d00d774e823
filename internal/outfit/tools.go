package outfit

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/localtool"
	"github.com/deputy/deputy/internal/resources"
	"github.com/deputy/deputy/internal/text"
)

// toolbox is what the files of one folder export.
type toolbox struct {
	tools    []localtool.Tool
	mistakes []error
	files    []string
	stamps   resources.Stamps
}

// toolboxes spares a dispatch the start of Node. They are by folder.
var toolboxes sync.Map

// toolboxOf describes the files again when one has changed, or with retry, if one
// had a mistake: its cause may lie elsewhere, such as in a package that was missing.
func toolboxOf(ctx context.Context, catalog *resources.Catalog, env environ.Env, retry bool) *toolbox {
	if known, found := toolboxes.Load(catalog.Dir); found {
		if box := known.(*toolbox); slices.Equal(box.files, catalog.ToolFiles) && box.stamps.Hold() && (!retry || len(box.mistakes) == 0) {
			return box
		}
	}
	box := &toolbox{files: catalog.ToolFiles}
	for _, file := range box.files {
		box.stamps.Add(file)
	}
	var err error
	box.tools, err = localtool.Describe(ctx, env, box.files)
	if joined, several := err.(interface{ Unwrap() []error }); several {
		box.mistakes = joined.Unwrap()
	} else if err != nil {
		box.mistakes = []error{err}
	}
	if ctx.Err() == nil { // or it may lack tools that are sound
		toolboxes.Store(catalog.Dir, box)
	}
	return box
}

func (s *stock) addTools(ctx context.Context, k *kit, p resources.Profile) error {
	var files []string
	for i, ref := range p.Tools {
		name, at := strings.TrimPrefix(strings.TrimSpace(ref.Ref), "tool/"), p.Item("tools", i)
		matches := s.findTool(ctx, name, false)
		if len(matches) == 0 {
			matches = s.findTool(ctx, name, true)
		}
		switch {
		case len(matches) == 0:
			return at.Errorf(nil, "there is no tool %s; %s", text.Quote(name), s.unknownTool(ctx, name))
		case len(matches) > 1:
			return at.Errorf(nil, "both %s and %s define the tool %s; rename one of the tools", matches[0].File, matches[1].File, text.Quote(name))
		case !slices.Contains(k.tools, matches[0].Name):
			k.tools, files = append(k.tools, matches[0].Name), append(files, matches[0].File)
		}
	}
	if len(files) == 0 {
		return nil
	}
	server, err := localtool.Server(s.host.Common(), slices.Compact(slices.Sorted(slices.Values(files))))
	if err != nil {
		return p.Doc.Errorf([]string{"tools"}, "%v", err)
	}
	server.Filter = &equipment.Filter{Names: k.tools}
	k.Servers = append(k.Servers, server)
	return nil
}

// findTool returns the tools of that name in the first folder that has one.
func (s *stock) findTool(ctx context.Context, name string, retry bool) (matches []localtool.Tool) {
	for _, catalog := range s.settings.Catalogs {
		for _, tool := range toolboxOf(ctx, catalog, s.host.Common(), retry).tools {
			if fold(tool.Name) == fold(name) {
				matches = append(matches, tool)
			}
		}
		if len(matches) > 0 {
			break
		}
	}
	return matches
}

// unknownTool blames a broken file, and by preference the one that is named like the tool.
func (s *stock) unknownTool(ctx context.Context, name string) string {
	var known []string
	var mistake error
	for _, catalog := range s.settings.Catalogs {
		box := toolboxOf(ctx, catalog, s.host.Common(), false)
		for _, tool := range box.tools {
			known = append(known, tool.Name)
		}
		for _, err := range box.mistakes {
			if strings.Contains(fold(err.Error()), "/"+fold(name)+".mjs") {
				return "mend " + err.Error()
			}
			mistake = cmp.Or(mistake, err)
		}
	}
	fix := s.unknown(name, known, "put it in resources/tools/NAME.mjs")
	if mistake != nil {
		fix += " (or mend " + mistake.Error() + ")"
	}
	return fix
}
