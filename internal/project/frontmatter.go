package project

import (
	"cmp"
	"path"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

// parseSkill reads a SKILL.md. Its front matter is taken key by key, because
// as a whole it is often not YAML, or YAML that cuts "fixes issue #12" short.
func parseSkill(file, content string) api.Skill {
	header, body := splitFrontMatter(text.Unfence(text.Plain(content)))
	name, _, _ := strings.Cut(field(header, "name"), " #")
	name = cmp.Or(text.Line(name, maxName), text.Line(strings.Trim(path.Base(path.Dir(file)), "./"), maxName), "skill")
	description := cmp.Or(text.Line(field(header, "description"), maxDescription), text.Line(opening(body), maxDescription))
	return api.Skill{Name: name, Description: description, Path: file}
}

func splitFrontMatter(content string) (header, body []string) {
	for {
		content = strings.TrimLeft(content, " \t\n\u00a0\u200b\u3000\ufeff")
		_, rest, closed := strings.Cut(content, "-->")
		if !strings.HasPrefix(content, "<!--") || !closed {
			break
		}
		content = rest
	}
	lines := strings.Split(content, "\n")
	for i, line := range lines {
		if isRule(line) && i > 0 && isRule(lines[0]) {
			return lines[1:i], lines[i+1:]
		}
	}
	if key, _ := splitField(lines[0]); !isRule(lines[0]) && key != "name" && key != "description" {
		return nil, lines
	}
	for i, line := range lines { // a rule is missing
		if strings.TrimSpace(line) == "" || (isRule(line) && i > 0) {
			return lines[:i], lines[i+1:]
		}
	}
	return lines, nil
}

func isRule(line string) bool {
	line = strings.TrimRight(line, " \t\u00a0\u3000")
	return line == "..." || (len(line) >= 3 && strings.Trim(line, "-—–") == "")
}

// splitField returns the key of a line in lower case, or "" if it has none.
func splitField(line string) (key, value string) {
	i := strings.IndexAny(line, ":：")
	if i < 0 {
		return "", ""
	}
	key = strings.ToLower(strings.Trim(strings.TrimSpace(line[:i]), `"'`))
	if strings.Trim(key, "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" || strings.ContainsAny(key, " \t") || strings.HasPrefix(line[i:], "://") {
		return "", ""
	}
	return key, strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(line[i:], ":"), "："))
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t\u00a0\u3000")) }

// field returns the value of the outermost key of that name, up to the next key that is not deeper.
func field(header []string, name string) string {
	at := -1
	for i, line := range header {
		if key, _ := splitField(line); key == name && (at < 0 || indentOf(line) < indentOf(header[at])) {
			at = i
		}
	}
	if at < 0 {
		return ""
	}
	_, first := splitField(header[at])
	var rest []string
	for _, line := range header[at+1:] {
		outer, trimmed := indentOf(line) <= indentOf(header[at]), strings.TrimSpace(line)
		if key, _ := splitField(line); outer && (key != "" || strings.HasPrefix(trimmed, "#")) {
			break
		}
		rest = append(rest, trimmed)
	}
	if style, _, _ := strings.Cut(first, " #"); style != "" && strings.Trim(style[:1], ">|")+strings.Trim(style[1:], "+-123456789 ") == "" {
		return strings.Join(rest, " ")
	}
	return unquote(strings.TrimSpace(first + "\n " + strings.Join(rest, "\n ")))
}

func unquote(value string) string {
	if value == "~" || value == "null" {
		return ""
	}
	var parsed struct{ Value string }
	if strings.IndexAny(value, `"'`) == 0 && yaml.Unmarshal([]byte("value: "+value), &parsed) == nil {
		return parsed.Value
	}
	for _, quotes := range [][2]string{{`"`, `"`}, {"'", "'"}, {"“", "”"}} {
		if inside, opens := strings.CutPrefix(value, quotes[0]); opens && strings.HasSuffix(inside, quotes[1]) && strings.Count(inside, quotes[1]) == 1 {
			return strings.TrimSuffix(inside, quotes[1])
		}
	}
	return value
}

// opening returns the first paragraph or, if there is none, the first heading.
func opening(body []string) string {
	var heading string
	var paragraph []string
	for _, line := range body {
		switch line = strings.TrimSpace(line); {
		case line != "" && line[0] != '#' && !isRule(line):
			paragraph = append(paragraph, line)
		case len(paragraph) > 0:
			return strings.Join(paragraph, " ")
		case strings.HasPrefix(line, "#"):
			heading = cmp.Or(heading, strings.TrimLeft(line, "# "))
		}
	}
	return cmp.Or(strings.Join(paragraph, " "), heading)
}
