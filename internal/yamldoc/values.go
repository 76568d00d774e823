package yamldoc

import (
	"cmp"
	"strconv"

	"go.yaml.in/yaml/v4"
)

// Find returns the key and value at a path of keys, or nils. An item of a list is its own key, and has its index in the path.
func (d Doc) Find(path ...string) (key, value *yaml.Node) {
	value = d.Root
	for _, name := range path {
		parent := value
		if key, value = nil, nil; parent == nil {
			break
		}
		if i, err := strconv.Atoi(name); parent.Kind == yaml.SequenceNode && err == nil && i >= 0 && i < len(parent.Content) {
			key, value = parent.Content[i], parent.Content[i]
		}
		for i := 0; parent.Kind == yaml.MappingNode && i+1 < len(parent.Content); i += 2 {
			if parent.Content[i].Value == name {
				key, value = parent.Content[i], parent.Content[i+1]
			}
		}
	}
	return key, value
}

// At returns the value at a path of keys. If there is none, it stands at the deepest key that there is.
func (d Doc) At(path ...string) Doc {
	for _, name := range path {
		var key *yaml.Node
		if key, d.Root = d.resolved().Find(name); key != nil {
			d.line = key.Line
		}
	}
	return d
}

// resolved returns what an alias stands for.
func (d Doc) resolved() Doc {
	if d.Root != nil && d.Root.Alias != nil {
		d.Root = d.Root.Alias
	}
	return d
}

// Items returns the items of a list. Any other value is a list of one.
func (d Doc) Items() (items []Doc) {
	if d.Root == nil || isNull(d.Root) {
		return nil
	}
	list := d.resolved().Root
	if list.Kind != yaml.SequenceNode {
		return []Doc{d}
	}
	for _, item := range list.Content {
		d.Root, d.line = item, item.Line
		items = append(items, d)
	}
	return items
}

// Keys returns the keys of a mapping.
func (d Doc) Keys() (keys []string) {
	d = d.resolved()
	for i := 0; d.Root != nil && d.Root.Kind == yaml.MappingNode && i < len(d.Root.Content); i += 2 {
		keys = append(keys, d.Root.Content[i].Value)
	}
	return keys
}

// Text returns the single value at a path of keys, or "".
func (d Doc) Text(path ...string) string {
	if _, value := d.Find(path...); value != nil && !isNull(value) {
		return cmp.Or(value.Alias, value).Value
	}
	return ""
}
