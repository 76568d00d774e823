package yamldoc

import (
	"cmp"
	"encoding"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/deputy/deputy/internal/text"
)

// shapeChecker compares a document with the Go type that it will fill. The
// library does too, but its messages speak of Go types.
type shapeChecker struct {
	doc  Doc
	seen map[visit]bool // aliases must not make the walk endless
	// foreign, if set, is told of the unknown keys that are not slips, and they are no error.
	foreign func(key *yaml.Node)
}

type visit struct {
	node *yaml.Node
	typ  reflect.Type
}

func (c shapeChecker) check(node *yaml.Node, typ reflect.Type, name string) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if err := c.checkSwallowed(node, typ); err != nil {
		return err
	}
	if isNull(node) || c.seen[visit{node, typ}] {
		return nil
	}
	c.seen[visit{node, typ}] = true
	switch typ.Kind() {
	case reflect.Pointer:
		return c.check(node, typ.Elem(), name)
	case reflect.Struct, reflect.Map:
		if typ == reflect.TypeFor[yaml.Node]() || (node.Kind == yaml.ScalarNode && readsItself(typ)) {
			return nil
		}
		return c.checkMapping(node, typ, name)
	case reflect.Slice:
		return c.checkList(node, typ, name)
	default:
		return c.checkScalar(node, typ, name)
	}
}

// checkSwallowed refuses text of which YAML would drop a part in silence: it
// takes the ! of "! grep TODO" for a tag, and the end of "fix bug #12" for a comment.
func (c shapeChecker) checkSwallowed(node *yaml.Node, typ reflect.Type) error {
	if node.Kind != yaml.ScalarNode || node.Line < 1 || node.Line > len(c.doc.lines) {
		return nil
	}
	line := c.doc.lines[node.Line-1]
	if node.Column < 1 || node.Column > len(line) {
		return nil
	}
	start := line[node.Column-1:]
	typed := string(start[:min(len(start), len(node.Value)+50)])
	comment, commented := strings.CutPrefix(typed, node.Value+" #")
	switch {
	case strings.HasPrefix(typed, "!") && !strings.HasPrefix(typed, "!!"):
		return c.doc.errorAt(node.Line, "YAML would drop the ! of %s; put the value in quotes", text.Quote(typed))
	case commented && typ.Kind() == reflect.String && !isNull(node) && comment != "" && comment[0] >= '0' && comment[0] <= '9':
		return c.doc.errorAt(node.Line, "YAML would cut %s short at the #; put the value in quotes, or a space after the # of a comment", text.Quote(typed))
	}
	return nil
}

func (c shapeChecker) checkMapping(node *yaml.Node, typ reflect.Type, name string) error {
	if node.Kind == yaml.ScalarNode && strings.ContainsAny(node.Value, ":：=") {
		return c.doc.errorAt(node.Line, "cannot read %s; %s", text.Quote(node.Value), colonFix)
	}
	if node.Kind != yaml.MappingNode {
		return c.doc.errorAt(node.Line, `%s must hold "key: value" lines; %s`, name, keysOf(typ))
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		if key.ShortTag() == "!!merge" {
			if err := c.checkMerge(value, typ, name); err != nil {
				return err
			}
			continue
		}
		field, known := fieldType(typ, key.Value)
		if !known {
			if err := c.checkUnknown(key, typ); err != nil {
				return err
			}
			continue
		}
		if item := cmp.Or(value.Alias, value); field.Kind() == reflect.Slice && item.Kind == yaml.ScalarNode && !isNull(item) {
			// A list of one, written without the brackets.
			value = &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq", Line: value.Line, Content: []*yaml.Node{value}}
			node.Content[i+1] = value
		}
		if err := c.check(value, field, text.Line(key.Value, 100)); err != nil {
			return err
		}
	}
	return nil
}

func (c shapeChecker) checkUnknown(key *yaml.Node, typ reflect.Type) error {
	if known := fieldNames(typ); c.foreign == nil || text.Nearest(key.Value, known) != "" {
		return c.doc.errorAt(key.Line, "unknown key %s; %s", text.Quote(key.Value), text.Choices(key.Value, known))
	}
	if strings.ContainsAny(key.Value, ":：") { // it has swallowed the value
		return c.doc.errorAt(key.Line, "cannot read %s; %s", text.Quote(key.Value), colonFix)
	}
	c.foreign(key)
	return nil
}

// readsItself reports whether a struct has a short form, as a single value.
func readsItself(typ reflect.Type) bool {
	return reflect.PointerTo(typ).Implements(reflect.TypeFor[yaml.Unmarshaler]())
}

func (c shapeChecker) checkMerge(node *yaml.Node, typ reflect.Type, name string) error {
	if node.Kind == yaml.SequenceNode {
		typ = reflect.SliceOf(typ)
	}
	return c.check(node, typ, name)
}

func (c shapeChecker) checkList(node *yaml.Node, typ reflect.Type, name string) error {
	if node.Kind != yaml.SequenceNode {
		return c.doc.errorAt(node.Line, `%s must be a list; write one "- item" per line`, name)
	}
	for _, item := range node.Content {
		if err := c.check(item, typ.Elem(), "an item of "+name); err != nil {
			return err
		}
	}
	return nil
}

func (c shapeChecker) checkScalar(node *yaml.Node, typ reflect.Type, name string) error {
	if node.Kind != yaml.ScalarNode {
		return c.doc.errorAt(node.Line, `%s must be a single value; put it in quotes if it holds ": " or starts with [ or {`, name)
	}
	value := reflect.New(typ).Interface()
	if parser, ok := value.(encoding.TextUnmarshaler); ok {
		if err := parser.UnmarshalText([]byte(node.Value)); err != nil {
			return c.doc.errorAt(node.Line, "%s is %s; %v", name, text.Quote(node.Value), err)
		}
		node.Tag = "!!str" // or the library would store a bare number without parsing it
		return nil
	}
	if typ.Kind() == reflect.String {
		return nil
	}
	node.Style, node.Tag = 0, "" // "4" in quotes is still a number
	if node.Decode(value) == nil && node.ShortTag() != "!!float" {
		return nil
	}
	want := "a whole number"
	if typ.Kind() == reflect.Bool {
		want = "true or false"
	}
	return c.doc.errorAt(node.Line, "%s is %s; write %s", name, text.Quote(node.Value), want)
}

func keysOf(typ reflect.Type) string {
	if typ.Kind() == reflect.Map {
		return "its keys are names of your choice"
	}
	return "its keys are " + strings.Join(fieldNames(typ), ", ")
}

func fieldType(typ reflect.Type, key string) (reflect.Type, bool) {
	if typ.Kind() == reflect.Map {
		return typ.Elem(), true
	}
	for _, field := range reflect.VisibleFields(typ) {
		if key != "" && yamlName(field) == key {
			return field.Type, true
		}
	}
	return nil, false
}

func fieldNames(typ reflect.Type) []string {
	var names []string
	for _, field := range reflect.VisibleFields(typ) {
		if name := yamlName(field); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func yamlName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
	return strings.TrimPrefix(name, "-")
}
