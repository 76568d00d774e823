package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/text"
)

// maxLogged is how much of a call's arguments, or of its error, goes into the log.
const maxLogged = 2 << 10

// call carries out a tool call, and logs its start and its end under one number.
func (g *Gateway) call(ctx context.Context, e *endpoint, p params) (any, error) {
	g.config.Active()
	defer g.config.Active()
	number, start := g.calls.Add(1), time.Now()
	label := fmt.Sprintf("#%d %s", number, text.Line(g.mask(e.name+"/"+p.Name), 200))
	arguments, invalid := readArguments(p.Arguments)
	g.log("call", "%s %s", label, g.excerpt(string(arguments)))

	i := slices.IndexFunc(e.tools, func(t tool) bool { return t.name == p.Name })
	if i < 0 {
		g.log("refused", "%s: not among the agent's tools", label)
		return nil, &rpcError{Code: mcp.INVALID_PARAMS, Message: fmt.Sprintf("%s has no tool %s for this run", e.name, text.Quote(p.Name))}
	}
	t := e.tools[i]
	if invalid == nil && t.schema != nil {
		invalid = t.schema.Check(arguments)
	}
	if invalid != nil {
		g.log("refused", "%s: %s", label, g.excerpt(invalid.Error()))
		return mcp.NewToolResultError(invalid.Error()), nil
	}
	if t.unasked == "" {
		switch err := g.config.Approve(ctx, equipment.Subject{Server: e.name, Tool: t.name}, readable(arguments)); {
		case ctx.Err() != nil:
			g.log("withdrawn", "%s after %s, and not run", label, since(start))
			return nil, ctx.Err()
		case err != nil:
			g.log("denied", "%s after %s: %s", label, since(start), g.excerpt(err.Error()))
			return mcp.NewToolResultError(err.Error()), nil
		}
		g.log("approved", "%s after %s", label, since(start))
	}

	start = time.Now()
	result, err := g.run(ctx, e, params{Name: t.name, Arguments: arguments}, number)
	label = fmt.Sprintf("%s (%s) after %s", label, cmp.Or(t.unasked, "approved"), since(start))
	switch complaint, failed := complaintIn(result); {
	case err != nil && ctx.Err() != nil:
		g.log("withdrawn", "%s, while it ran", label)
	case err != nil:
		g.log("failed", "%s: %s", label, g.excerpt(err.Error()))
	case failed:
		g.log("failed", "%s: %s", label, g.excerpt(complaint))
	default:
		g.log("done", "%s: %s", label, text.Size(int64(len(result))))
	}
	if err != nil && !errors.As(err, new(*rpcError)) { // as a result, so that the model reads it
		return mcp.NewToolResultError(err.Error()), nil
	}
	return result, err
}

func (g *Gateway) run(ctx context.Context, e *endpoint, p params, number int64) (json.RawMessage, error) {
	if e.name == equipment.Own && p.Name == askLeadName {
		return g.ask(ctx, p.Arguments)
	}
	p.Meta.ProgressToken = strconv.AppendInt(nil, number, 10) // progress shows that a long call is not idle
	if server := e.upstream.server; !server.FromProject || server.URL != "" {
		p.Arguments = g.withPathsOnDisk(p.Arguments)
	}
	return e.forward(ctx, "tools/call", p)
}

// withPathsOnDisk is for a server outside the sandbox, to which the path of the agent's files means the user's own.
func (g *Gateway) withPathsOnDisk(arguments json.RawMessage) json.RawMessage {
	if g.config.OnDisk == nil {
		return arguments
	}
	return rewriteStrings(arguments, func(literal []byte, value string) []byte {
		path := strings.TrimPrefix(value, "file://")
		if !filepath.IsAbs(path) || strings.Contains(path, "\n") {
			return literal
		}
		if onDisk := g.config.OnDisk(path); onDisk != path {
			return encode(strings.TrimSuffix(value, path) + onDisk)
		}
		return literal
	})
}

// complaintIn returns the text of a result that is an error.
func complaintIn(result json.RawMessage) (complaint string, failed bool) {
	var fields struct {
		IsError bool `json:"isError"`
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	if _ = json.Unmarshal(result, &fields); len(fields.Content) > 0 { // its shape is for the agent to judge
		complaint = fields.Content[0].Text
	}
	return complaint, fields.IsError
}

// excerpt masks before it cuts, since half a secret would not be recognised.
func (g *Gateway) excerpt(s string) string { return text.Abridge(g.mask(s), maxLogged) }

func since(start time.Time) time.Duration { return time.Since(start).Round(time.Millisecond) }
