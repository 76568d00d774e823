package redact

import (
	"strings"
	"sync"
)

const (
	// leadSize is how many bytes of a needle the table looks it up by.
	leadSize = 3
	// maxPart is the longest needle for a value. A longer value has several.
	maxPart = 1 << 10
)

// needle is a text at which a secret may start: all of a known value, or the prefix of a shape.
type needle struct {
	text  string
	shape *shape
}

// table finds the needles that may start at a place.
type table struct {
	// sieve has the hash of each needle's lead, and spares nearly every place the lookup.
	sieve  [1 << 16]bool
	byLead map[string][]needle
	// stubs are the beginnings of the leads.
	stubs map[string]bool
}

var shapesOnly = sync.OnceValue(func() *table { return newTable(nil) })

func newTable(values map[string]bool) *table {
	t := &table{byLead: map[string][]needle{}, stubs: map[string]bool{}}
	for _, shape := range shapes() {
		for prefix := range strings.SplitSeq(shape.prefixes, "|") {
			t.add(needle{prefix, &shape})
		}
	}
	for value := range values {
		for _, form := range Forms(value) {
			t.add(needle{text: form})
		}
	}
	return t
}

func (t *table) add(n needle) {
	lead := n.text[:leadSize]
	t.sieve[hash(uint32(lead[0])<<16|uint32(lead[1])<<8|uint32(lead[2]))] = true
	t.byLead[lead] = append(t.byLead[lead], n)
	t.stubs[lead[:1]], t.stubs[lead[:2]] = true, true
}

// hash takes only the low three bytes of lead, so that next can keep shifting bytes in.
func hash(lead uint32) uint16 { return uint16((lead << 8) * 0x9e3779b1 >> 16) }

// next returns the first place from i on where a needle may start, or where too little text is left to tell.
func (t *table) next(text []byte, i int) int {
	if len(text)-i < leadSize {
		return i
	}
	lead := uint32(text[i])<<8 | uint32(text[i+1])
	for n, b := range text[i+2:] {
		if lead = lead<<8 | uint32(b); t.sieve[hash(lead)] {
			return i + n
		}
	}
	return len(text) - 2
}
