package project

import (
	"encoding/json"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// jsonString is part of both patterns, so that they match nothing inside a string.
const jsonString = `"(?:[^"\\]|\\.)*"`

var (
	commentOrOddSpace = lazy.Regexp(jsonString + `|//.*|/\*(?s:.*?)\*/|\x{a0}|\x{3000}`)
	trailingComma     = lazy.Regexp(jsonString + `|,\s*[}\]]`)
)

// decodeJSON also takes the comments and trailing commas that editors allow.
func decodeJSON(content string, out any) error {
	if !json.Valid([]byte(content)) {
		content = commentOrOddSpace().ReplaceAllStringFunc(content, blank)
		content = trailingComma().ReplaceAllStringFunc(content, blank)
	}
	return json.Unmarshal([]byte(content), out)
}

// blank puts spaces in place of what is not JSON, so that offsets stay.
func blank(match string) string {
	switch match[0] {
	case '"':
		return match
	case ',':
		return " " + match[1:]
	}
	return strings.Repeat(" ", len(match))
}

func lineOf(content string, mistake *json.SyntaxError) int {
	return 1 + strings.Count(content[:max(0, min(int(mistake.Offset)-1, len(content)))], "\n")
}
