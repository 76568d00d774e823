package outline

import "strings"

// Settings returns JSON or JavaScript in a form that can be compared, without
// the properties named in skipped. If only is not empty, it keeps just the
// values of the properties of that name.
func Settings(source, only, skipped string) string {
	c, ok := scan(javaScript, source)
	if !ok {
		return source
	}
	var kept []span
	for i, t := range c.tokens {
		if !c.is(i+1, ":") || t.kind == punct {
			continue
		}
		if among(t.text, skipped) {
			c.ignore(span{i, c.find(span{i, len(c.tokens)}, ", }")})
		} else if t.text == only {
			kept = append(kept, span{i + 2, c.skip(i + 2)})
		}
	}
	if only == "" {
		kept = []span{{0, len(c.tokens)}}
	}
	var settings strings.Builder
	for _, s := range kept {
		settings.WriteString(c.key(s))
	}
	if among(strings.ReplaceAll(settings.String(), " ", ""), "{} module.exports={} exportdefault{}") { // as good as no file
		return ""
	}
	return settings.String()
}
