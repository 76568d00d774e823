package testreport

import (
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

// jsSeparator joins a file, its describe blocks and a test's title.
const jsSeparator = " > "

var (
	jsFrame     = lazy.Regexp(`^(?:at (?:[^/]*? \(|async )?|❯ (?:[^\s/]+ )?)(.+):(\d+):\d+\)?(?: \{)?$`)
	jsCodeFrame = lazy.Regexp(`^(?:> )?\d* *\|`)
)

// readJSError adds a line of a printed JavaScript error to a cause: its
// message, and the first frame in the project's own code.
func (s site) readJSError(c *cause, line string) {
	switch line = strings.TrimSpace(line); {
	case hasAnyPrefix(line, "at ", "❯ "):
		if c.file == "" {
			if m := jsFrame().FindStringSubmatch(line); m != nil && s.owns(m[1]) {
				c.file, c.line = m[1], number(m[2])
			}
		}
	case !strings.Contains(line, "|") || !jsCodeFrame().MatchString(line):
		c.add(line)
	}
}

// unhandledError names a failure that no test caught. The file's tests ran, so the file itself is not broken.
const unhandledError = "unhandled error"

// within names a part of a file, if the file is known.
func (s site) within(file, name string) string {
	if file == "" {
		return name
	}
	return s.path(file) + jsSeparator + name
}

func isJSFile(path string) bool {
	switch filepath.Ext(path) {
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue":
		return true
	}
	return false
}

// outline holds the groups around a test, in output that nests by indentation.
type outline []heading

type heading struct {
	indent int
	title  string
}

// maxDepth bounds the work for each test.
const maxDepth = 32

// name closes the groups that do not hold a line of this indentation, and returns the full name of its test.
func (o *outline) name(indent int, title string) string {
	o.close(indent)
	var name strings.Builder
	for _, h := range *o {
		name.WriteString(h.title + jsSeparator)
	}
	return name.String() + title
}

func (o *outline) open(indent int, title string) {
	if o.close(indent); len(*o) < maxDepth {
		*o = append(*o, heading{indent, title[:min(len(title), maxName)]})
	}
}

func (o *outline) close(indent int) {
	for len(*o) > 0 && (*o)[len(*o)-1].indent >= indent {
		*o = (*o)[:len(*o)-1]
	}
}

// failures pairs the tests that a runner lists as failed with the details that it prints later.
type failures map[string][]*Test

func (f *failures) expect(key string, test *Test) {
	if test == nil || test.Status != Failed || len(key) > 2*maxName {
		return
	}
	if *f == nil {
		*f = failures{}
	}
	(*f)[key] = append((*f)[key], test)
}

// take returns the next test under a key, or nil.
func (f failures) take(key string) *Test {
	tests := f[key]
	if len(tests) == 0 {
		return nil
	}
	f[key] = tests[1:]
	return tests[0]
}
