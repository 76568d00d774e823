package danger

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Marks in expanded text. They are private-use characters, so they survive being parsed again.
const (
	unknown    = "\uE000" // what only running the command could tell
	anyBelow   = "\uE001" // the files that find finds in a folder, at any depth
	fieldBreak = "\uE002"
)

// fields expands words to a command's arguments. Globs stay as they are.
func (s *shell) fields(words []*syntax.Word) (fields []string) {
	for _, word := range words {
		if word == nil || len(word.Parts) == 0 {
			continue
		}
		braced := *word
		syntax.SplitBraces(&braced)
		for _, expanded := range s.expand(braced.Parts) {
			if expanded == "" && isQuoted(word.Parts[0]) {
				fields = append(fields, "")
			}
			for field := range strings.SplitSeq(expanded, fieldBreak) {
				if field != "" {
					fields = append(fields, field)
				}
			}
		}
	}
	return fields
}

func isQuoted(part syntax.WordPart) bool {
	_, single := part.(*syntax.SglQuoted)
	_, double := part.(*syntax.DblQuoted)
	return single || double
}

// text expands a word where the shell does not split it.
func (s *shell) text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return strings.ReplaceAll(strings.Join(s.expand(word.Parts), " "), fieldBreak, " ")
}

// expand returns one text for each choice among the braces.
func (s *shell) expand(parts []syntax.WordPart) []string {
	texts := []string{""}
	for i, part := range parts {
		var longer []string
		for _, choice := range s.choices(part, i == 0) {
			for _, start := range texts {
				if !s.spend(len(start) + len(choice)) {
					return nil
				}
				longer = append(longer, start+choice)
			}
		}
		texts = longer
	}
	return texts
}

func (s *shell) choices(part syntax.WordPart, first bool) (choices []string) {
	switch part := part.(type) {
	case *syntax.Lit:
		literal := unescape(part.Value, "")
		if first && strings.HasPrefix(part.Value, "~") {
			user, _, _ := strings.Cut(literal, "/")
			return []string{s.homeOf(user[1:]) + literal[len(user):]}
		}
		return []string{literal}
	case *syntax.SglQuoted:
		if part.Dollar {
			return []string{decodeEscapes(part.Value)}
		}
		return []string{part.Value}
	case *syntax.DblQuoted:
		return []string{s.quoted(part.Parts)}
	case *syntax.BraceExp:
		for _, element := range part.Elems { // of a sequence, its ends
			choices = append(choices, s.expand(element.Parts)...)
		}
		return choices
	}
	return []string{breakFields.Replace(s.substitute(part))}
}

// breakFields splits what an unquoted substitution gives, as the shell does.
var breakFields = strings.NewReplacer(" ", fieldBreak, "\t", fieldBreak, "\n", fieldBreak)

func (s *shell) homeOf(user string) string {
	if user == "" {
		return s.variable("HOME")
	}
	return "/home/" + user
}

func (s *shell) quoted(parts []syntax.WordPart) string {
	var out strings.Builder
	for _, part := range parts {
		if literal, ok := part.(*syntax.Lit); ok && s.spend(len(literal.Value)) {
			out.WriteString(unescape(literal.Value, "$`\"\\"))
		} else if value := s.substitute(part); s.spend(len(value)) {
			out.WriteString(value)
		}
	}
	return out.String()
}

// unescape removes the backslashes before the special characters, or before any if none is named.
func unescape(literal, special string) string {
	if !strings.Contains(literal, `\`) {
		return literal
	}
	var out strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && (special == "" || strings.IndexByte(special, literal[i+1]) >= 0) {
			i++
		}
		out.WriteByte(literal[i])
	}
	return out.String()
}

// decodeEscapes reads the escapes of $'...' and printf that Go has too.
func decodeEscapes(rest string) string {
	var out strings.Builder
	for rest != "" {
		r, _, tail, err := strconv.UnquoteChar(rest, 0)
		if err != nil {
			r, tail = rune(rest[0]), rest[1:]
		}
		out.WriteRune(r)
		rest = tail
	}
	return out.String()
}
