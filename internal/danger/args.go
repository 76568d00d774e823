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

// parted makes a word of each value that is joined to one of the valued options, so that its letters pass for no options.
func (a args) parted(valued string) (parted args) {
	before, _ := a.cut()
	for _, word := range before {
		words, _ := part(word, valued)
		parted = append(parted, words...)
	}
	return append(parted, a.from(len(before))...)
}

// part reads a word as getopt does: in a group, the first valued option takes the rest of the word, or else the next word.
func part(word, valued string) (words args, takesNext bool) {
	if among(word, valued) {
		return args{word}, true
	}
	for end := 2; isOption(word) && end <= len(word) && isLetters(word[end-1:end]); end++ {
		if option := "-" + word[end-1:end]; among(option, valued) {
			if end > 2 {
				words = args{word[:end-1]}
			}
			if end == len(word) {
				return append(words, option), true
			}
			return append(words, option, word[end:]), false
		}
	}
	return args{word}, false
}

// values returns all that is given for the options.
func (a args) values(options string) (values args) {
	for i, word := range a {
		if name, value, joined := strings.Cut(word, "="); among(name, options) {
			if !joined {
				value = a.at(i + 1)
			}
			values = append(values, value)
		}
	}
	return values
}

// value returns the first of the values, or "".
func (a args) value(options string) string { return a.values(options).at(0) }

// split separates the leading options, parted from the values of the valued ones, from the rest.
func (a args) split(valued string) (options, rest args) {
	for rest = a; isOption(rest.at(0)); {
		if rest[0] == "--" {
			return options, rest[1:]
		}
		words, takesNext := part(rest[0], valued)
		if options, rest = append(options, words...), rest[1:]; takesNext && len(rest) > 0 {
			options, rest = append(options, rest[0]), rest[1:]
		}
	}
	return options, rest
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
