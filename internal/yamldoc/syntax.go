package yamldoc

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/text"
)

// structuralSpace matches what stands before a line's value: indentation,
// a list dash, a key and its colon.
var structuralSpace = lazy.Regexp(`(?m)^[ \x{a0}\x{3000}]*(-[ \x{a0}\x{3000}]+)?([\w-]+:[ \x{a0}\x{3000}]+)?`)

// plainIndentation replaces the no-break and ideographic spaces that come with
// text pasted from a web page or typed through a Chinese input method. YAML
// would take them for part of a key.
func plainIndentation(source string) string {
	if !strings.ContainsAny(source, "\u00a0\u3000") {
		return source
	}
	return structuralSpace().ReplaceAllStringFunc(source, strings.NewReplacer("\u00a0", " ", "\u3000", "  ").Replace)
}

// explain rewords an error of the YAML library.
func (d Doc) explain(err error) error {
	if several, ok := errors.AsType[*yaml.LoadErrors](err); ok && len(several.Errors) > 0 {
		err = several.Errors[0]
	}
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return d.errorAt(1, "not valid YAML: %v", err)
	}
	line := load.Mark.Line
	// The parser notices an unclosed bracket or quote only lines later.
	if load.ContextMark.Line > 0 && !strings.Contains(load.ContextMsg, "block") && !strings.Contains(load.Message, "tab") {
		line = load.ContextMark.Line
	}
	lines := make([]string, len(d.lines))
	for i, runes := range d.lines {
		lines[i] = string(runes)
	}
	if source := strings.Join(lines, "\n"); line == 0 {
		line = 1 + strings.Count(source[:min(load.Mark.Index, len(source))], "\n")
	}
	line = min(line, len(lines))
	// A key without its colon and space reads as text that runs on into the next line.
	if line > 1 && lacksColon(lines[line-2]) {
		line--
	}
	return d.errorAt(line, "not valid YAML (%s) near %s; %s",
		text.Line(load.Message, 200), text.Quote(strings.TrimSpace(lines[line-1])), syntaxFix(load.Message, lines[line-1]))
}

func syntaxFix(message, line string) string {
	switch {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		return "indent with spaces, not tabs"
	case lacksColon(line):
		return colonFix
	case strings.Contains(message, `"apiVersion" already defined`):
		return "put a --- line between two documents"
	case strings.Contains(message, "expected ','") && strings.Contains(line, "，"):
		return "put an ASCII comma between items, and close the bracket or quote"
	case strings.Contains(message, "already defined"):
		return "keep one of the two"
	case strings.Contains(message, "expected ','"), strings.Contains(message, "end of stream"):
		return "close the bracket or quote, and quote items that hold [ ] { } or ,"
	}
	return `check the indentation, and quote a value that holds ": " or starts with one of * & @ % [ {`
}

func lacksColon(line string) bool {
	line = strings.TrimSpace(line)
	return strings.ContainsAny(line, ":：") && !strings.Contains(line+" ", ": ") && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "-")
}

const colonFix = `write "key: value" with an ASCII colon and a space after it`
