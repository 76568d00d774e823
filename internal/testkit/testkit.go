// Package testkit holds what the tests of several packages share.
package testkit

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// Patience is how long a test waits for a condition. It is long, so that only a hang exceeds it.
const Patience = 90 * time.Second

// T is what these helpers need of a test. Property tests have it too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Files maps paths to contents.
type Files map[string]string

// Check stops the test on an error.
func Check(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Equal stops the test unless got is want. Nil and empty collections are the same.
func Equal[V any](t T, what string, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// Contains stops the test unless got has every one of parts.
func Contains(t T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("%q is missing from:\n%s", part, got)
		}
	}
}

// Lacks stops the test if got has one of parts.
func Lacks(t T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(got, part) {
			t.Fatalf("%q should not be in:\n%s", part, got)
		}
	}
}

// Fails stops the test unless err has every one of parts in its message.
func Fails(t T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
		return
	}
	Contains(t, err.Error(), parts...)
}

// Eventually waits for a condition.
func Eventually(t T, what string, holds func() bool) {
	t.Helper()
	// The pauses grow, since a look often starts a process, which would slow down what it waits for.
	for start := time.Now(); !holds(); time.Sleep(min(5*time.Millisecond+time.Since(start)/4, 500*time.Millisecond)) {
		if time.Since(start) > Patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// InSample reports whether the ith of many costly cases runs. With -short, a third do.
func InSample(i int) bool { return !testing.Short() || i%3 == 0 }

// Missing skips a test whose prerequisite is not installed. In CI it fails the test.
func Missing(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed; scripts/test installs it", what)
	}
	t.Skipf("%s is not installed; scripts/test installs it", what)
}

// Need returns the path of a program, or calls Missing.
func Need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program)
	}
	return path
}

// Write makes files below dir. One that starts with #! is executable.
func Write(t T, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		path, mode := filepath.Join(dir, name), fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		Check(t, os.WriteFile(path, []byte(content), mode))
	}
}

// Read returns a file's content.
func Read(t T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	Check(t, err)
	return string(data)
}

// Tree returns the files and links below dir, less the folders and files named in except.
func Tree(t T, dir string, except ...string) Files {
	t.Helper()
	files := Files{}
	Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch name := strings.TrimPrefix(path, dir+"/"); {
		case err != nil:
		case slices.Contains(except, entry.Name()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case info.Mode()&fs.ModeSymlink != 0:
			files[name], err = os.Readlink(path)
			files[name] = "link to " + files[name]
		case info.Mode().IsRegular() && info.Mode()&0o100 != 0:
			files[name] = "executable " + Read(t, path)
		case info.Mode().IsRegular():
			files[name] = Read(t, path)
		}
		return err
	}))
	return files
}

// GitEnv makes git independent of the machine's configuration.
var GitEnv = []string{
	"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.invalid",
	"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.invalid",
}

// Sh runs a script in dir, away from the user's git settings, and returns its output.
func Sh(t T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=/nonexistent"}, GitEnv...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Repo makes dir a repository with one commit of files.
func Repo(t T, dir string, files Files) {
	t.Helper()
	Check(t, os.MkdirAll(dir, 0o755))
	Write(t, dir, files)
	Sh(t, dir, "git init -q -b main --template= && git add -A && git -c gc.auto=0 commit -q --allow-empty -m start") // gc would outlive the test
}

// Dir returns a new folder whose path has no links in it.
func Dir(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Check(t, err)
	return dir
}
