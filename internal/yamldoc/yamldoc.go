// Package yamldoc reads the YAML that people type, and names the file, the
// line and the fix when it cannot.
package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/deputy/deputy/internal/text"
)

// MaxSize is the largest YAML file that ReadFile takes.
const MaxSize = 1 << 20

// Error is a mistake at a place in a file.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// ReadFile returns a file's text, in whichever encoding it was saved.
func ReadFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > MaxSize {
		return "", fmt.Errorf("%s: larger than the limit of 1 MiB; shorten it", path)
	}
	source, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text.Unfence(source), nil
}

// Doc is a parsed document, or a value in one.
type Doc struct {
	// Root is the top mapping, or nil if the file holds nothing.
	Root   *yaml.Node
	file   string
	lines  [][]rune // columns count characters
	before int      // how many lines of the file come before these
	line   int      // of a value's key
}

// Decode parses source into the struct that out points to. Unknown keys are errors.
func Decode(file, source string, out any) (Doc, error) {
	return plainOrAsTyped(source, func(source string) (Doc, error) {
		doc, err := Doc{file: file}.parse(source)
		if err != nil {
			return doc, err
		}
		return doc, doc.fill(out, "the file", nil)
	})
}

// plainOrAsTyped reads source with plain indentation, and if that fails, as it is.
func plainOrAsTyped(source string, read func(string) (Doc, error)) (Doc, error) {
	plain := plainIndentation(source)
	doc, err := read(plain)
	if err != nil && plain != source { // those spaces may have been text, such as a paragraph's indent
		if asTyped, errAsTyped := read(source); errAsTyped == nil {
			return asTyped, nil
		}
	}
	return doc, err
}

func (d Doc) parse(source string) (Doc, error) {
	for line := range strings.SplitSeq(source, "\n") {
		d.lines = append(d.lines, []rune(line))
	}
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return d, nil
		}
		if err != nil {
			return d, d.explain(err)
		}
		if len(node.Content) == 0 || isNull(node.Content[0]) {
			continue
		}
		if d.Root != nil {
			return d, d.errorAt(node.Line, "a second YAML document starts here; remove the --- line")
		}
		d.Root = node.Content[0]
	}
}

// Fill is Decode for a format that other programs read too: an unknown key is a
// warning, unless it looks like a slip. A field of the type yaml.Node is not looked into.
func (d Doc) Fill(out any, name string) (warnings []string, err error) {
	d.Root = clone(d.Root, map[*yaml.Node]*yaml.Node{}) // filling rewrites nodes, and others may be reading these
	var unused []string
	err = d.fill(out, name, func(key *yaml.Node) {
		if unused = append(unused, text.Quote(key.Value)); len(unused) == 1 {
			d.line = key.Line
		}
	})
	if len(unused) > 0 { // as one, or they would crowd out a run's other notes
		warnings = []string{d.Place() + ": deputy does not use " + text.Line(strings.Join(unused, ", "), 500)}
	}
	return warnings, err
}

func clone(node *yaml.Node, clones map[*yaml.Node]*yaml.Node) *yaml.Node {
	if node == nil || clones[node] != nil {
		return clones[node]
	}
	twin := *node
	clones[node] = &twin
	twin.Alias, twin.Content = clone(node.Alias, clones), make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		twin.Content[i] = clone(child, clones)
	}
	return &twin
}

func (d Doc) fill(out any, name string, foreign func(*yaml.Node)) error {
	if d.Root == nil {
		return nil
	}
	shape := shapeChecker{doc: d, seen: map[visit]bool{}, foreign: foreign}
	if err := shape.check(d.Root, reflect.TypeOf(out).Elem(), name); err != nil {
		return err
	}
	if err := d.Root.Decode(out); err != nil {
		return d.explain(err)
	}
	return nil
}

// Place returns the file and line, as an error starts with them.
func (d Doc) Place() string { return fmt.Sprintf("%s:%d", d.file, d.before+max(d.line, 1)) }

// Errorf reports a mistake at the deepest key of path that the file has.
func (d Doc) Errorf(path []string, format string, args ...any) error {
	return d.errorAt(d.At(path...).line, format, args...)
}

func (d Doc) errorAt(line int, format string, args ...any) error {
	return &Error{File: d.file, Line: d.before + max(line, 1), Message: fmt.Sprintf(format, args...)}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
