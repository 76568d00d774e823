package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/deputy/deputy/internal/equipment"
)

// describe answers the requests that need no server.
func (e *endpoint) describe(m message) (any, error) {
	switch m.Method {
	case "initialize":
		return e.greeting(m.Params.ProtocolVersion), nil
	case "ping":
		return struct{}{}, nil
	case "tools/list":
		definitions := []json.RawMessage{}
		for _, t := range e.tools {
			definitions = append(definitions, t.definition)
		}
		return struct {
			Tools []json.RawMessage `json:"tools"`
		}{definitions}, nil
	}
	return nil, &rpcError{Code: mcp.METHOD_NOT_FOUND, Message: "Method not found"}
}

func (e *endpoint) greeting(version string) (ours greeting) {
	if !mcp.IsValidProtocolVersion(version) || mcp.IsModernProtocol(version) {
		version = mcp.LATEST_LEGACY_PROTOCOL_VERSION
	}
	if e.whole {
		ours.Capabilities = e.upstream.greeting.Capabilities
	}
	if e.upstream != nil && e.upstream.server.Trust != equipment.TrustNone {
		ours.Instructions = e.upstream.greeting.Instructions
	}
	ours.ProtocolVersion, ours.ServerInfo, ours.Capabilities.Tools = version, identity{e.name, "1"}, &struct{}{}
	return ours
}

func (e *endpoint) relays(method string) bool {
	switch method {
	case "resources/list", "resources/templates/list", "resources/read":
		return e.whole && e.upstream.greeting.Capabilities.Resources != nil
	case "prompts/list", "prompts/get":
		return e.whole && e.upstream.greeting.Capabilities.Prompts != nil
	}
	return false
}

// relay passes on a request for resources or prompts.
func (g *Gateway) relay(ctx context.Context, e *endpoint, m message) (any, error) {
	if subject := cmp.Or(m.Params.URI, m.Params.Name); subject != "" {
		g.config.Active()
		g.log("read", "%s %s %s", e.name, m.Method, subject)
	}
	return e.forward(ctx, m.Method, params{Name: m.Params.Name, Arguments: m.Params.Arguments, URI: m.Params.URI, Cursor: m.Params.Cursor})
}

// forward asks the endpoint's server, and names that in an error.
func (e *endpoint) forward(ctx context.Context, method string, p params) (json.RawMessage, error) {
	result, err := e.upstream.request(ctx, method, p)
	if err != nil {
		return nil, fmt.Errorf("the MCP server %s failed: %w", e.name, err)
	}
	return result, nil
}
