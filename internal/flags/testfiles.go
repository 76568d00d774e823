package flags

import (
	"path"
	"strings"

	"github.com/deputy/deputy/internal/lazy"
)

const (
	testFolders   = "test tests __tests__ spec testdata __snapshots__ __mocks__ __fixtures__ e2e testutil testutils test-utils test_utils testhelpers"
	javaScriptExt = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"
	proseExt      = ".md .mdx .rst .adoc"
)

var (
	testName       = lazy.Regexp(`^(tests?|conftest)\.\w+$|^test[_-].*\.(py|[cm]?[jt]sx?|sh|rb|c|cc|cpp|lua)$|[._-](test|spec)s?\.(go|py|[cm]?[jt]sx?|sh|rb|rs|c|cc|cpp|exs|dart|lua)$|\wTests?\.(java|kt|cs|php|swift|scala)$|\.(snap|golden|ambr|bats)$`)
	pythonTestName = lazy.Regexp(`^(test.*|.*_test)\.py$`)
	dottedTestName = lazy.Regexp(`\.(test|spec)\.\w+$|(^|/)__tests__/`)
	snapshotName   = lazy.Regexp(`(?i)\.(snap|snapshot|ambr)$|(^|[/._-])(golden|expected|want|snapshots?|approved)([/._-]|$)`)
)

// IsTestFile reports whether a file is a test, or a fixture, helper or snapshot of tests.
func IsTestFile(file string) bool {
	dir, name := path.Split(file)
	return inFolder(dir, testFolders) || testName().MatchString(name)
}

func inFolder(dir, names string) bool {
	for folder := range strings.SplitSeq(dir, "/") {
		if among(folder, names) {
			return true
		}
	}
	return false
}

// collected reports whether a runner, as it comes, looks for tests in a file.
func collected(file string) bool {
	dir, name := path.Split(file)
	if inFolder(dir, "testdata node_modules vendor __fixtures__") {
		return false
	}
	switch path.Ext(name) {
	case ".go":
		return strings.HasSuffix(name, "_test.go") && !strings.Contains("/"+file, "/_") && !strings.Contains("/"+file, "/.")
	case ".py":
		return pythonTestName().MatchString(name)
	case ".rs":
		return true
	}
	return IsTestFile(file)
}

func isSnapshot(file string) bool { return IsTestFile(file) && snapshotName().MatchString(file) }

// isProduct reports whether a change to a file may change what the tests see.
func isProduct(file string) bool {
	name := path.Base(file)
	return !IsTestFile(file) && !among(path.Ext(name), proseExt) && !among(name, ".gitignore LICENSE README CHANGELOG")
}
