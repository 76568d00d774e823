package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
)

const askLeadName = "ask_lead"

// askLead is marked as read-only, so that no CLI holds it back in a read-only run.
func askLead() tool {
	return tool{name: askLeadName, unasked: "question", definition: json.RawMessage(`{
		"name": "` + askLeadName + `",
		"description": "Put a question to the lead who gave you this task, and wait for the answer. Ask only when you are blocked: the answer may take hours, or never come. What you can find out or reasonably decide yourself, do, and name your assumptions in your report.",
		"inputSchema": {
			"type": "object",
			"properties": {"question": {"type": "string", "description": "Complete in itself, with the options that you see. The lead cannot see your work."}},
			"required": ["question"]
		},
		"annotations": {"readOnlyHint": true, "destructiveHint": false, "openWorldHint": false}
	}`)}
}

func (g *Gateway) ask(ctx context.Context, arguments json.RawMessage) (json.RawMessage, error) {
	var input struct {
		Question string `json:"question"`
	}
	if json.Unmarshal(arguments, &input) != nil || strings.TrimSpace(input.Question) == "" {
		return nil, errors.New(`ask_lead needs {"question": "your question"}`)
	}
	answer, err := g.config.Ask(ctx, input.Question)
	if err != nil {
		return nil, err
	}
	return encode(mcp.NewToolResultText(answer)), nil
}
