package danger

import (
	"cmp"
	"slices"
	"strings"
)

func (s *shell) xargs(a args, input string) {
	options, command := a.split("-a -d -E -I -L -n -P -s")
	placeholder := options.value("-I")
	if slices.Contains(options, "-i") {
		placeholder = "{}"
	}
	if placeholder == "" {
		s.child().run(slices.Concat(command, strings.Fields(input)), unknown)
		return
	}
	for item := range strings.FieldsSeq(cmp.Or(input, unknown)) {
		s.runWith(command, placeholder, item)
	}
}

func (s *shell) runWith(command args, placeholder, item string) {
	var filled args
	for _, word := range command {
		if !s.spend(len(word) + len(item)*strings.Count(word, placeholder)) {
			return
		}
		filled = append(filled, strings.ReplaceAll(word, placeholder, item))
	}
	s.child().run(filled, unknown)
}

func (s *shell) find(a args) (output string) {
	for among(a.at(0), "-H -L -P -E") {
		a = a[1:]
	}
	var found []string
	for ; len(a) > 0 && !isOption(a[0]) && !among(a[0], "( !"); a = a[1:] {
		found = append(found, a[0])
	}
	if len(found) == 0 {
		found = []string{"."}
	}
	below := findsBelow(a)
	for i := range found {
		found[i] += below
	}
	for ; len(a) > 0; a = a[1:] {
		if a[0] == "-delete" {
			s.deletes(found...)
		} else if among(a[0], "-exec -execdir -ok -okdir") {
			end := slices.IndexFunc(a, func(word string) bool { return word == ";" || word == "+" })
			if end < 0 {
				break
			}
			for _, item := range found {
				s.runWith(a[1:end], "{}", item)
			}
			a = a[end:]
		}
	}
	return strings.Join(found, "\n")
}

// findsBelow returns what an expression of find adds to each of its folders.
func findsBelow(expression args) string {
	isTest := func(word string) bool {
		return isOption(word) && !among(word, "-delete -depth -print -print0 -exec -rf -r -f")
	}
	excludes := func(word string) bool { return among(word, "-prune -not ! -mindepth") }
	switch {
	case !slices.ContainsFunc(expression, isTest):
		return ""
	case expression.value("-name") == ".git" && !slices.ContainsFunc(expression, excludes):
		return "/.git"
	}
	return "/" + anyBelow
}
