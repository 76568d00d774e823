package files

import (
	"slices"
	"strings"
)

func withLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// withLineEndsOf gives the lines of content, which end in \n, the ends that they have in
// original. A new line gets that of the line whose place it takes.
func withLineEndsOf(original, content string) string {
	switch strings.Count(original, "\r\n") {
	case 0:
		return content
	case strings.Count(original, "\n"):
		return strings.ReplaceAll(content, "\n", "\r\n")
	}
	was, is := slices.Collect(strings.Lines(original)), slices.Collect(strings.Lines(content))
	head, tail, shorter := 0, 0, min(len(was), len(is))
	for ; head < shorter && withLF(was[head]) == is[head]; head++ {
		is[head] = was[head]
	}
	for ; head+tail < shorter && withLF(was[len(was)-1-tail]) == is[len(is)-1-tail]; tail++ {
		is[len(is)-1-tail] = was[len(was)-1-tail]
	}
	kept := map[string][]string{}
	for _, line := range was[head : len(was)-tail] {
		kept[withLF(line)] = append(kept[withLF(line)], line)
	}
	crlf := strings.HasSuffix(was[min(head, strings.Count(original, "\n")-1)], "\r\n")
	for i := head; i < len(is)-tail; i++ {
		if same := kept[is[i]]; len(same) > 0 {
			kept[is[i]] = same[1:]
			is[i] = same[0]
		} else if crlf {
			is[i] = strings.Replace(is[i], "\n", "\r\n", 1)
		}
	}
	return strings.Join(is, "")
}
