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

// Doc is a parsed file.
type Doc struct {
	// Root is the top mapping, or nil if the file holds nothing.
	Root *yaml.Node
	file string
}

// Decode parses source into the struct that out points to. Unknown keys are errors.
func Decode(file, source string, out any) (Doc, error) {
	plain := plainIndentation(source)
	doc, err := decode(file, plain, out)
	if err != nil && plain != source { // those spaces may have been text, such as a paragraph's indent
		if asTyped, errAsTyped := decode(file, source, out); errAsTyped == nil {
			return asTyped, nil
		}
	}
	return doc, err
}

func decode(file, source string, out any) (Doc, error) {
	doc := Doc{file: file}
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return doc, doc.explain(err, source)
		}
		if len(node.Content) == 0 || isNull(node.Content[0]) {
			continue
		}
		if doc.Root != nil {
			return doc, doc.errorAt(node.Line, "a second YAML document starts here; remove the --- line")
		}
		doc.Root = node.Content[0]
	}
	if doc.Root == nil {
		return doc, nil
	}
	shape := shapeChecker{doc: doc, seen: map[visit]bool{}}
	for line := range strings.SplitSeq(source, "\n") {
		shape.lines = append(shape.lines, []rune(line))
	}
	if err := shape.check(doc.Root, reflect.TypeOf(out).Elem(), "the file"); err != nil {
		return doc, err
	}
	if err := doc.Root.Decode(out); err != nil {
		return doc, doc.explain(err, source)
	}
	return doc, nil
}

// Find returns the key and value at a path of keys, or nils.
func (d Doc) Find(path ...string) (key, value *yaml.Node) {
	value = d.Root
	for _, name := range path {
		mapping := value
		key, value = nil, nil
		for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
			if mapping.Content[i].Value == name {
				key, value = mapping.Content[i], mapping.Content[i+1]
			}
		}
	}
	return key, value
}

// Errorf reports a mistake at the deepest key of path that the file has.
func (d Doc) Errorf(path []string, format string, args ...any) error {
	for ; len(path) > 0; path = path[:len(path)-1] {
		if key, _ := d.Find(path...); key != nil {
			return d.errorAt(key.Line, format, args...)
		}
	}
	return d.errorAt(1, format, args...)
}

func (d Doc) errorAt(line int, format string, args ...any) error {
	return &Error{File: d.file, Line: max(line, 1), Message: fmt.Sprintf(format, args...)}
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
