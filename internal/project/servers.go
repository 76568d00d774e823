package project

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/files"
	"github.com/deputy/deputy/internal/text"
)

// ServersFile names the MCP servers of a project.
const ServersFile = ".mcp.json"

// ServerEntry is a server in a project's .mcp.json. It may hold secrets.
type ServerEntry struct {
	Name      string
	Transport string // stdio, http, sse, ws or unknown
	JSON      json.RawMessage
}

// Servers returns the entries of a project's .mcp.json in the order of their names, or a note on why it cannot.
func Servers(root files.Root) (entries []ServerEntry, notes []string) {
	return withReader(root, (*reader).serverEntries)
}

func (r *reader) mcpServers() (servers []api.MCPServer) {
	for _, entry := range r.serverEntries() {
		servers = append(servers, api.MCPServer{Name: text.Line(entry.Name, maxName), Transport: entry.Transport})
	}
	if len(servers) > 0 {
		r.note("mcp_servers are tools of the agents that run in this project. This chat cannot call them.")
	}
	return servers
}

func (r *reader) serverEntries() []ServerEntry {
	file, err := r.HiddenText(ServersFile, maxManifest)
	if r.skipped(ServersFile, err); err != nil {
		return nil
	}
	content := text.Unfence(file.Content)
	servers, err := parseServers(content)
	// An error's own words could quote a secret.
	if mistake, ok := errors.AsType[*json.SyntaxError](err); ok {
		r.note("%s was skipped: it is not JSON, from line %d on; look there for a missing comma, or full-width punctuation.", ServersFile, lineOf(content, mistake))
	} else if err != nil {
		r.note(`%s was skipped: it is not of the form {"mcpServers": {"NAME": {...}}}.`, ServersFile)
	}
	return servers
}

func parseServers(content string) (servers []ServerEntry, err error) {
	if strings.TrimSpace(content) == "" {
		return nil, nil
	}
	var wrapped struct{ MCPServers, Servers map[string]json.RawMessage }
	if err := decodeJSON(content, &wrapped); err != nil {
		return nil, err
	}
	entries := wrapped.MCPServers
	if entries == nil {
		entries = wrapped.Servers
	}
	bare := entries == nil // as plugins write it
	if bare {
		err = decodeJSON(content, &entries)
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if transport := transportOf(entries[name]); transport != "" || !bare {
			servers = append(servers, ServerEntry{Name: name, Transport: cmp.Or(transport, "unknown"), JSON: entries[name]})
		}
	}
	if bare && len(servers) == 0 && len(entries) > 0 {
		return nil, errors.New("no servers")
	}
	return servers, err
}

// transportOf returns only fixed words, so that nothing else of the entry gets out.
func transportOf(entry json.RawMessage) string {
	var server struct {
		Type, Transport string
		Command, URL    json.RawMessage
	}
	_ = json.Unmarshal(entry, &server) // a field of another type stays empty
	switch named := strings.ToLower(strings.TrimSpace(cmp.Or(server.Type, server.Transport))); {
	case named == "stdio", named == "sse", named == "ws":
		return named
	case strings.HasSuffix(named, "http"), server.URL != nil:
		return "http"
	case server.Command != nil:
		return "stdio"
	}
	return ""
}
