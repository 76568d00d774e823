// Package outline reads the tests out of a source file: their names, what they
// assert, and what keeps them from running. It ignores layout and comments.
package outline

import (
	"path"
	"slices"

	"github.com/deputy/deputy/internal/text"
)

// File is what a source file holds.
type File struct {
	Tests []*Func
	// Helpers are its other functions, and in Python its variables.
	Helpers []*Func
	// Focus is a mark such as .only, which switches the other tests off.
	Focus *Mark
	// Excluded is a build constraint that leaves the file out here.
	Excluded *Mark
	// Override is where the file takes over the runner's exit code.
	Override *Mark
}

// Func is a test or a helper.
type Func struct {
	// Name includes the groups around it, and Leaf does not.
	Name, Leaf string
	Line       int
	// Dynamic means that the runner shows it under names that are computed.
	Dynamic bool
	// Script means that it stands for the statements outside any function.
	Script bool
	// Body is equal for functions that differ only in name and layout.
	Body string
	// Words are the names and literals that set it apart, without failure messages.
	Words      []Word
	Skips      []Mark
	Assertions []Assertion
	Calls      []Call
	// Rows are the cases of its tables.
	Rows []Code
	// Subtests are those that it runs under a literal name.
	Subtests []Mark
	// CaseSkips counts the Skips that apply to one row or subtest only.
	CaseSkips int
	// Wants are its assignments to variables such as want and expected.
	Wants []Code

	to int // the index after its last token
}

// Word is a name or a literal.
type Word struct {
	Text    string
	Literal bool
}

// Mark is a short piece of source.
type Mark struct {
	Text string
	Line int
}

// Code is a piece of source in a form that can be compared.
type Code struct {
	Mark
	// Key is its tokens, and Shape the same without the values of literals.
	Key, Shape string
}

// Call is a call of a function that may assert on the caller's behalf.
type Call struct {
	Code
	Name string
	// Asserts means that its name or arguments suggest so.
	Asserts bool
}

// Strength is how much an assertion rules out.
type Strength int

// The strengths of assertions.
const (
	Vacuous Strength = iota // it cannot fail the test
	Guard                   // a step returned no error
	Loose                   // a bound, a part, or mere presence
	Exact
)

// Assertion is a place where a test can fail.
type Assertion struct {
	Code
	Strength Strength
	// Tolerance is the error that it allows in a number.
	Tolerance float64
}

// Parse outlines a file with \n line ends. It returns false if the source is
// malformed, and an empty outline for a language that it does not know.
func Parse(name, source string) (File, bool) {
	switch lang, known := languageOf(name); {
	case !known:
		return File{}, true
	case lang == golang:
		return parseGo(name, source)
	case lang == python:
		return parseWith(lang, source, parsePython)
	case lang == javaScript:
		return parseWith(lang, source, parseJavaScript)
	}
	return parseWith(rust, source, parseRust)
}

func languageOf(name string) (lang language, known bool) {
	switch path.Ext(name) {
	case ".go":
		return golang, true
	case ".py":
		return python, true
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts":
		return javaScript, true
	case ".rs":
		return rust, true
	}
	return 0, false
}

// Knows reports whether Parse knows the language of a file.
func Knows(name string) bool {
	_, known := languageOf(name)
	return known
}

// SameCode reports whether two versions of a file surely differ only in comments and spacing.
func SameCode(name, a, b string) bool {
	lang, known := languageOf(name)
	if !known {
		return false
	}
	x, okA := scan(lang, a)
	y, okB := scan(lang, b)
	return okA && okB && slices.EqualFunc(x.tokens, y.tokens, func(s, t token) bool {
		return a[s.start:s.end] == b[t.start:t.end] && s.indent == t.indent
	})
}

func parseWith(lang language, source string, parse func(*code) File) (File, bool) {
	c, ok := scan(lang, source)
	if !ok {
		return File{}, false
	}
	return parse(c), true
}

var among = text.Among
