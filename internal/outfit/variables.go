package outfit

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/text"
)

const workspaceReference = "${" + equipment.WorkspaceVariable + "}"

var reference = lazy.Regexp(`\$\$\{|\$\{\w+:-\$\{[^}]*\}\}|\$\{[^}]*\}`)

// filler replaces ${NAME} and ${NAME:-default}, and $${ with ${. It remembers the first variable that is not set.
type filler struct {
	scope environ.Env
	unset string
	at    []string // the keys that lead to it
}

func newFiller(scope environ.Env) *filler {
	return &filler{scope: scope.With(environ.Env{equipment.WorkspaceVariable: workspaceReference})}
}

func (f *filler) fill(value string, keys ...string) string {
	return reference().ReplaceAllStringFunc(value, func(match string) string {
		if match == "$${" {
			return "${"
		}
		name, fallback, hasFallback := strings.Cut(match[2:len(match)-1], ":-")
		filled, set := f.scope[name]
		if !set && !hasFallback && f.unset == "" {
			f.unset, f.at = cmp.Or(text.Line(name, 100), " "), keys
		}
		if filled == "" {
			return f.fill(fallback, keys...)
		}
		return filled
	})
}

func (f *filler) table(key string, values map[string]string) environ.Env {
	filled := environ.Env{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		filled[name] = f.fill(values[name], key, name)
	}
	return filled
}
