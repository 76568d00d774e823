package outfit

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/resources"
	"github.com/deputy/deputy/internal/text"
)

// acpKinds are the kinds of tool call in the Agent Client Protocol.
var acpKinds = []string{"read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode", "other"}

// approve turns what a profile approves in advance into subjects.
func (k *kit) approve(p resources.Profile) error {
	for i, entry := range p.Approve {
		subject, err := k.subject(strings.TrimSpace(entry))
		if err != nil {
			return p.Item("approve", i).Errorf(nil, "cannot approve %s: %v", text.Quote(entry), err)
		}
		if subject.Server != "" {
			k.Approved = append(k.Approved, subject.String())
		}
	}
	return nil
}

// subject reads an entry of approve. Its Server is empty if that is left out or not trusted.
func (k *kit) subject(entry string) (none equipment.Subject, _ error) {
	server, tool := equipment.Own, entry
	if i := strings.LastIndexByte(entry, '/'); i >= 0 {
		server, tool = entry[:i], entry[i+1:]
	}
	name, known := k.serverNamed(server)
	// A project may well call a server memory. The entry then means that, unless it reads as deputy's own.
	own := map[string][]string{equipment.Own: k.tools, "tool": k.tools, equipment.ACP: acpKinds, equipment.Memory: {"write"}}
	tools, isOwn := own[server]
	i := slices.IndexFunc(tools, func(t string) bool { return fold(t) == fold(tool) })
	if server == "tool" {
		server = equipment.Own
	}
	switch {
	case i >= 0:
		return equipment.Subject{Server: server, Tool: tools[i]}, nil
	case tool == "" || (tool != "*" && strings.Contains(tool, "*")):
		return none, fmt.Errorf("name one tool, or all of them with %s", text.Quote(server+"/*"))
	case known:
		return equipment.Subject{Server: name, Tool: tool}, nil
	case isOwn && tool == "*" && entry != "*":
		return equipment.Subject{Server: server, Tool: tool}, nil
	case isOwn && (len(tools) == 0 || entry == "*"):
		return none, errors.New("the agent has no such local tool; list it under tools, or write SERVER/TOOL or SERVER/*")
	case isOwn:
		return none, fmt.Errorf("the agent has no such tool; %s", text.Choices(tool, tools))
	}
	return none, fmt.Errorf("the agent has no server %s; %s", text.Quote(server), text.Choices(server, append(slices.Sorted(maps.Keys(k.names)), reserved...)))
}

// serverNamed takes the owner's name for a server, also after mcp/, or the agent's.
func (k *kit) serverNamed(given string) (name string, known bool) {
	for _, spelling := range []string{given, strings.TrimPrefix(given, "mcp/")} {
		if name, known := k.names[spelling]; known {
			return name, true
		}
	}
	return given, given != "" && slices.Contains(slices.Collect(maps.Values(k.names)), given)
}
