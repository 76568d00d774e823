package oauth

import (
	"fmt"
	"html"
	"slices"
)

// markup is HTML in which all text has been escaped. html/template is not used: executing
// a template makes the linker keep every method, which costs the daemon 3 MB of memory.
type markup string

// fill escapes every value that is not markup. A value may stand in text, or in a quoted attribute; a URL's scheme must have been checked.
func fill(layout markup, values ...any) markup {
	escaped := slices.Clone(values)
	for i, value := range escaped {
		if _, safe := value.(markup); !safe {
			escaped[i] = html.EscapeString(fmt.Sprint(value))
		}
	}
	return markup(fmt.Sprintf(string(layout), escaped...))
}

func when(shown bool, m markup) markup {
	if shown {
		return m
	}
	return ""
}
