package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/deputy/deputy/internal/awake"
	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/localtool"
	"github.com/deputy/deputy/internal/text"
)

const (
	maxToolPages = 200
	maxToolList  = 8 << 20
)

// endpoint is a server as the agent sees it. Its tools are fixed at the start, so a server cannot relabel one later.
type endpoint struct {
	name     string
	upstream *upstream // nil if it has only ask_lead
	tools    []tool
	// whole means that the server's resources and prompts pass too.
	whole bool
}

type tool struct {
	name       string
	definition json.RawMessage
	readOnly   bool
	// unasked is why it needs no approval, if it needs none.
	unasked string
	schema  *localtool.Schema // of a local tool
}

// connect starts a server. It returns no endpoint if the agent gets nothing from it.
func (g *Gateway) connect(life context.Context, server equipment.Server) (_ *endpoint, notes []string) {
	leftOut := func(why any) []string {
		if server.Name == equipment.Own {
			return []string{fmt.Sprintf("The local tools were left out: %v.", why)}
		}
		return []string{fmt.Sprintf("The MCP server %s was left out: %v.", text.Quote(server.Name), why)}
	}
	switch {
	case g.config.ReadOnly && server.FromProject && !g.config.Confined:
		return nil, leftOut("the run is read-only, and there is no sandbox to hold a project's server to that")
	case g.config.ReadOnly && server.Trust == equipment.TrustNone:
		return nil, leftOut("the run is read-only, and the server is new or has changed since the project was added")
	}
	limit := cmp.Or(g.config.startTime, startTime)
	ctx, cancel := awake.WithTimeout(life, limit, fmt.Errorf("it did not answer within %s", text.Duration(limit)))
	defer cancel()
	u, err := g.dial(ctx, life, server)
	if err != nil {
		return nil, leftOut(err)
	}
	all, err := listTools(ctx, u)
	if err != nil {
		u.close()
		return nil, leftOut(err)
	}
	e := &endpoint{name: server.Name, upstream: u, whole: server.Filter == nil && server.Trust != equipment.TrustNone}
	var names []string
	for _, t := range all {
		names = append(names, t.name)
		if u.modern {
			u.definitions[t.name] = t.definition
		}
		if server.Offers(t.name) && (t.readOnly || !g.config.ReadOnly) {
			e.tools = append(e.tools, t)
		}
	}
	g.log("start", "%s offers %d of its %s", server.Name, len(e.tools), text.Count(len(all), "tool"))
	return e, filterNotes(server, names)
}

// filterNotes says which parts of a server's filter match none of its tools' names.
func filterNotes(server equipment.Server, names []string) (notes []string) {
	if server.Filter == nil {
		return nil
	}
	for _, name := range server.Filter.Names {
		if !slices.Contains(names, name) {
			notes = append(notes, fmt.Sprintf("The MCP server %s has no tool %s; %s", text.Quote(server.Name), text.Quote(name), text.Choices(name, names)))
		}
	}
	if len(server.Filter.Patterns) > 0 && !slices.ContainsFunc(names, server.Offers) {
		notes = append(notes, fmt.Sprintf("No tool of the MCP server %s passes its toolFilters; it has: %s.", text.Quote(server.Name), text.Line(text.Some(names), 500)))
	}
	return notes
}

func listTools(ctx context.Context, u *upstream) (tools []tool, err error) {
	if u.greeting.Capabilities.Tools == nil {
		return nil, nil
	}
	var params struct {
		Cursor string `json:"cursor,omitempty"`
	}
	seen := map[string]bool{}
	for pages, size := 0, 0; pages < maxToolPages && size < maxToolList; pages++ {
		result, err := u.request(ctx, "tools/list", params)
		if err != nil {
			return nil, err
		}
		var page struct {
			Tools      []json.RawMessage `json:"tools"`
			NextCursor string            `json:"nextCursor"`
		}
		if json.Unmarshal(result, &page) != nil {
			return nil, errors.New("its list of tools is malformed")
		}
		for _, definition := range page.Tools {
			t, err := readTool(u.server, definition)
			if err != nil {
				return nil, err
			}
			if !seen[t.name] {
				seen[t.name], tools = true, append(tools, t)
			}
		}
		if size, params.Cursor = size+len(result), page.NextCursor; params.Cursor == "" && size < maxToolList {
			return tools, nil
		}
	}
	return nil, fmt.Errorf("its list of tools is longer than %s or %d pages", text.Size(maxToolList), maxToolPages)
}

func readTool(server equipment.Server, definition json.RawMessage) (t tool, err error) {
	var fields struct {
		Name        string          `json:"name"`
		InputSchema json.RawMessage `json:"inputSchema"`
		Annotations struct {
			ReadOnlyHint bool `json:"readOnlyHint"`
		} `json:"annotations"`
	}
	_ = json.Unmarshal(definition, &fields) // a hint of the wrong type is no hint
	if fields.Name == "" {
		return t, errors.New("one of its tools has no name")
	}
	t = tool{name: fields.Name, definition: definition, readOnly: fields.Annotations.ReadOnlyHint && server.Trust != equipment.TrustNone}
	if t.readOnly {
		t.unasked = "read-only"
	} else if server.Trust == equipment.TrustAll {
		t.unasked = "trusted"
	}
	if server.Name == equipment.Own {
		if t.schema, err = localtool.Compile(fields.InputSchema); err != nil {
			return t, fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return t, nil
}
