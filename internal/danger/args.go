package danger

import (
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

// args are a command's words after its name. The lists that its methods take are separated by spaces.
type args []string

var among = text.Among

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// at returns a word, or "" if there is none.
func (a args) at(i int) string {
	if i < 0 || i >= len(a) {
		return ""
	}
	return a[i]
}

func (a args) from(i int) args { return a[min(i, len(a)):] }

func (a args) last() string { return a.at(len(a) - 1) }

func (a args) joined() string { return strings.Join(a, " ") }

// cut splits at the first "--".
func (a args) cut() (before, after args) {
	if i := slices.Index(a, "--"); i >= 0 {
		return a[:i], a[i+1:]
	}
	return a, nil
}

// has reports whether one of the options is given: a short one also within a group, a long one also with a value.
func (a args) has(options string) bool {
	before, _ := a.cut()
	for _, word := range before {
		if !isOption(word) {
			continue
		}
		name, _, _ := strings.Cut(word, "=")
		for option := range strings.FieldsSeq(options) {
			if name == option || len(option) == 2 && word[1] != '-' && strings.Contains(name, option[1:]) {
				return true
			}
		}
	}
	return false
}

// withoutGlued drops the valued options that are joined to their values, as in -Cbackend, whose letters are no options.
func (a args) withoutGlued(valued string) args {
	return slices.DeleteFunc(slices.Clone(a), func(word string) bool { return len(word) > 2 && among(word[:2], valued) })
}

// value returns what is given for the first of the options, or "".
func (a args) value(options string) string {
	for i, word := range a {
		if name, value, joined := strings.Cut(word, "="); among(name, options) {
			if joined {
				return value
			}
			return a.at(i + 1)
		}
	}
	return ""
}

// split separates the leading options, of which the valued ones take the next word, from the rest.
func (a args) split(valued string) (options, rest args) {
	i := 0
	for ; isOption(a.at(i)); i++ {
		if a[i] == "--" {
			return a[:i], a[i+1:]
		}
		if among(a[i], valued) || a[i][1] != '-' && isLetters(a[i][1:]) && among("-"+a[i][len(a[i])-1:], valued) {
			i++
		}
	}
	return a[:min(i, len(a))], a.from(i)
}

func isLetters(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') })
}

// operands returns the words that are neither options nor the values of the valued ones.
func (a args) operands(valued string) (operands args) {
	rest, after := a.cut()
	for len(rest) > 0 {
		if _, rest = rest.split(valued); len(rest) > 0 {
			operands, rest = append(operands, rest[0]), rest[1:]
		}
	}
	return append(operands, after...)
}

// pretends reports whether the command only says what it would do, or how it is used.
func (a args) pretends() bool {
	return a.last() == "-h" || a.last() == "--version" || slices.ContainsFunc(a, func(word string) bool {
		name, value, _ := strings.Cut(word, "=")
		return among(name, "--dry-run --dryrun --dry --noop --what-if --help -help") && !among(value, "none false")
	})
}
