package resources

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/yamldoc"
)

const curlyQuotes = `YAML takes curly quotes as part of the value; write " in their place`

// bareVariable wants an underscore, which tells $GITHUB_TOKEN from a password.
var bareVariable = lazy.Regexp(`^(?:Bearer )?\$([A-Z]+_[A-Z0-9_]+)$`)

func inCurlyQuotes(value string) bool {
	return (strings.HasPrefix(value, "“") && strings.HasSuffix(value, "”")) || (strings.HasPrefix(value, "‘") && strings.HasSuffix(value, "’"))
}

// ValidEnv checks the env that stands below at.
func ValidEnv(at yamldoc.Doc, env map[string]string) error {
	for name, value := range env {
		if name == "" || strings.ContainsAny(name, "= \x00") || strings.ContainsRune(value, 0) {
			return at.Errorf([]string{"env", name}, `%s cannot be an environment variable; write "NAME: value"`, text.Quote(name))
		}
		if err := refuseBare(at.At("env"), name, value, name, "HOME"); err != nil {
			return err
		}
	}
	return nil
}

// validServerEnv is stricter than ValidEnv can be, since settings that have worked must go on working.
func validServerEnv(at yamldoc.Doc, env map[string]string) error {
	return cmp.Or(ValidEnv(at, env), validValues(at.At("env"), env))
}

// validValues finds what would be passed on otherwise than it was meant. It quotes no value, which may be a secret.
func validValues(at yamldoc.Doc, values map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if inCurlyQuotes(values[name]) {
			return at.Errorf([]string{name}, curlyQuotes)
		}
		if match := bareVariable().FindStringSubmatch(values[name]); match != nil {
			return refuseBare(at, name, values[name], match[1])
		}
	}
	return nil
}

// refuseBare is for a $ without braces. It is literal, but nobody means "/opt/bin:$PATH" or "KEY: $OTHER_KEY" that way.
func refuseBare(at yamldoc.Doc, name, value string, variables ...string) error {
	for _, variable := range variables {
		if strings.Contains(value, "$"+variable) {
			return at.Errorf([]string{name}, "$%s would be passed on as it stands; write ${%[1]s}", variable)
		}
	}
	return nil
}
