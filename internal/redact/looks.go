package redact

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// looksRandom counts the changes between digits, capitals and small letters, apart from those after the
// capital of a word. Random text has one in two or three characters, and names have one in six or fewer.
func looksRandom(value string) bool {
	changes := 0
	for i := 1; i < len(value); i++ {
		a, b := value[i-1], value[i]
		if isAlphanumeric(a) && isAlphanumeric(b) && (isDigit(a) != isDigit(b) || (isLower(a) && isUpper(b))) {
			changes++
		}
	}
	return len(value) >= shortestRandom && changes*4 >= len(value)
}

func mixesLettersAndDigits(value string) bool {
	return strings.ContainsAny(value, "0123456789") && slices.ContainsFunc([]byte(value), func(b byte) bool { return isLower(b) || isUpper(b) })
}

func isPath(value string) bool {
	return slices.ContainsFunc([]string{"/", "./", "../", "~/"}, func(start string) bool { return strings.HasPrefix(value, start) })
}

// isDigest reports whether a value is written as a git hash, a SHA-256 or a UUID is.
func isDigest(value string) bool {
	const uuid, sha1, sha256 = 36, 40, 64
	return strings.Trim(value, "0123456789abcdefABCDEF-") == "" && slices.Contains([]int{uuid, sha1, sha256}, len(value))
}

// tokenPunctuation is what a bearer token may have besides letters and digits.
const tokenPunctuation = "_.~+/=-"

func isForeignToTokens(r rune) bool {
	return r >= utf8.RuneSelf || !alphanumericOr(tokenPunctuation)(byte(r))
}
