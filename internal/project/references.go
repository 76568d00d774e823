package project

import (
	"net/url"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

const maxReferences = 200

// reference is what looks like a path in a Markdown text.
type reference struct {
	path     string
	imported bool // written as @path
}

// The groups of referencePattern.
const (
	inCode = iota + 1
	inBrackets
	inLink
	afterAt
	inProse
)

// Chinese has no spaces, so an import can follow a character, and ends at punctuation.
var referencePattern = lazy.Regexp("`+([^`]+)`+" +
	`|\](?:\(|: *)(?:<([^>]+)>|([^\s)]+))` +
	`|\B[@＠]((?:\\ |[^\s\x60,;:!?()\[\]<>"'*，。；：！？、（）「」“”])+)` +
	`|((?:\w@|[\w./:-])+\.md)\b`)

// references returns the imports, and the wanted links and other mentions of files, outside
// code blocks. It also reports whether there are more than it returns.
func references(markdown string, wanted func(path string) bool) (found []reference, cut bool) {
	seen, fence := map[reference]bool{}, ""
	for line := range strings.Lines(markdown) {
		trimmed := strings.TrimSpace(line)
		if fence != "" {
			if strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "" {
				fence = ""
			}
			continue
		}
		if fence = openingFence(trimmed); fence != "" {
			continue
		}
		for _, groups := range referencePattern().FindAllStringSubmatch(line, -1) {
			for _, ref := range readings(groups) {
				if ref.path == "" || strings.Contains(ref.path, "://") || seen[ref] || (!ref.imported && !wanted(ref.path)) {
					continue
				}
				if len(found) == maxReferences {
					return found, true
				}
				seen[ref], found = true, append(found, ref)
			}
		}
	}
	return found, false
}

func openingFence(line string) string {
	for _, mark := range []string{"`", "~"} {
		if rest := strings.TrimLeft(line, mark); len(line)-len(rest) >= 3 && !strings.Contains(rest, "`") {
			return line[:len(line)-len(rest)]
		}
	}
	return ""
}

// slashes reads an escaped space, and the backslashes of a path from Windows.
var slashes = strings.NewReplacer(`\ `, " ", `\`, "/")

// readings returns the paths that a match can stand for.
func readings(groups []string) []reference {
	if imported := groups[afterAt]; imported != "" {
		imported, _, _ = strings.Cut(slashes.Replace(imported), "#")
		refs := []reference{{strings.TrimRight(imported, "."), true}}
		if end := strings.LastIndex(imported, ".md"); end > 0 && len(imported) > end+3 && imported[end+3] >= 0x80 { // the sentence goes on
			refs = append(refs, reference{imported[:end+3], true})
		}
		return refs
	}
	target, _, _ := strings.Cut(groups[inCode]+groups[inBrackets]+groups[inLink]+groups[inProse], "#")
	if unescaped, err := url.PathUnescape(target); err == nil {
		target = unescaped
	}
	return []reference{{path: slashes.Replace(strings.TrimPrefix(strings.TrimSpace(target), "@"))}}
}
