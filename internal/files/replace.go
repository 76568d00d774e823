package files

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

const maxMatchesNamed = 10

// replace puts newText in place of the only oldText. All three have \n line ends.
func replace(name, content, oldText, newText string) (string, error) {
	switch at := occurrences(content, oldText); len(at) {
	case 0:
		return "", api.Errorf(api.InvalidArgument, "old_text is not in %s; %s", text.Quote(name), nearMiss(content, oldText, newText))
	case 1:
		return content[:at[0]] + newText + content[at[0]+len(oldText):], nil
	default:
		var lines []string
		for _, offset := range at[:min(len(at), maxMatchesNamed)] {
			lines = append(lines, strconv.Itoa(lineAt(content, offset)))
		}
		if len(at) > maxMatchesNamed {
			lines = append(lines, "and more")
		}
		return "", api.Errorf(api.InvalidArgument, "old_text is in %s more than once, at lines %s; add the lines around the one you mean", text.Quote(name), strings.Join(lines, ", "))
	}
}

// occurrences returns the first few offsets of part, overlapping ones too.
func occurrences(content, part string) (offsets []int) {
	for from := 0; len(offsets) <= maxMatchesNamed; from++ {
		at := strings.Index(content[from:], part)
		if at < 0 {
			break
		}
		from += at
		offsets = append(offsets, from)
	}
	return offsets
}

func lineAt(content string, offset int) int { return 1 + strings.Count(content[:offset], "\n") }

// nearMiss says what is most likely wrong with an oldText that is not in content.
func nearMiss(content, oldText, newText string) string {
	if start, end, found := findIgnoringSpace(content, oldText); found {
		start = strings.LastIndexByte(content[:start], '\n') + 1
		return "only whitespace differs at line " + strconv.Itoa(lineAt(content, start)) + ", where the file has " + strconv.Quote(text.Clip(content[start:end], 1000))
	}
	if at := occurrences(content, cmp.Or(strings.TrimSpace(newText), oldText)); len(at) == 1 {
		return "new_text is at line " + strconv.Itoa(lineAt(content, at[0])) + " already, so the edit may have been made; read the file again"
	}
	first, _, _ := strings.Cut(strings.TrimSpace(oldText), "\n")
	if at := occurrences(content, cmp.Or(first, oldText)); len(at) == 1 {
		end := at[0]
		for rest := strings.TrimSpace(oldText); end < len(content) && rest != "" && content[end] == rest[0]; rest = rest[1:] {
			end++
		}
		line, _, _ := strings.Cut(content[strings.LastIndexByte(content[:end], '\n')+1:], "\n")
		return "it starts at line " + strconv.Itoa(lineAt(content, at[0])) + " but differs at line " + strconv.Itoa(lineAt(content, end)) + ", which is " + text.Quote(line)
	}
	return "read the file again, and copy the text exactly"
}

func findIgnoringSpace(content, part string) (start, end int, found bool) {
	squeeze := func(s string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) {
				return -1
			}
			return r
		}, s)
	}
	part = squeeze(part)
	at := strings.Index(squeeze(content), part)
	if at < 0 || part == "" {
		return 0, 0, false
	}
	squeezed := 0
	for offset, r := range content {
		if squeezed == at+len(part) {
			return start, offset, true
		}
		if squeezed == at {
			start = offset
		}
		if !unicode.IsSpace(r) {
			squeezed += len(string(r))
		}
	}
	return start, len(content), true
}
