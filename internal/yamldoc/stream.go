package yamldoc

import (
	"iter"
	"strings"
)

// Part is the text of one of a file's documents.
type Part struct {
	Source string
	Start  Doc // holds nothing but the place
}

// Split cuts a file at its --- lines, so that a mistake in one document leaves the others readable.
// YAML allows no such line inside a value.
func Split(file, source string) iter.Seq[Part] {
	return func(yield func(Part) bool) {
		var start, end, before, number int
		hasContent := false
		for line := range strings.Lines(source) {
			if rest, isRule := strings.CutPrefix(line, "---"); isRule && hasContent && (rest == "" || strings.ContainsAny(rest[:1], " \t\n")) {
				if !yield(Part{source[start:end], Doc{file: file, before: before}}) {
					return
				}
				start, before = end, number
			}
			hasContent = hasContent || !strings.HasPrefix(line, "%") && !strings.HasPrefix(line, "#") && strings.TrimSpace(line) != ""
			end, number = end+len(line), number+1
		}
		yield(Part{source[start:], Doc{file: file, before: before}})
	}
}

// Parse reads the document's syntax, and leaves its keys to Fill.
func (p Part) Parse() (Doc, error) {
	doc, err := plainOrAsTyped(p.Source, p.Start.parse)
	if doc.Root != nil {
		doc.line = doc.Root.Line
	}
	return doc, err
}
