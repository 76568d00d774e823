// Package e2e tests the built deputy from outside, with real processes, git, clients and agent CLIs.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

var (
	scratch string // holds the binary and each test's home folder
	binary  string
)

// binaryVariable passes the built deputy to a test that runs again in a namespace.
const binaryVariable = "DEPUTY_E2E_BINARY"

func TestMain(m *testing.M) {
	flag.Parse()
	code := 1
	if err := build(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	endSharedTemporal()
	if err := fsutil.RemoveTree(scratch); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func build() error {
	// Not the temp folder: Codex objects to a home there, and its sandbox leaves it writable.
	cache, err := os.UserCacheDir()
	if err == nil {
		err = os.MkdirAll(cache, 0o700)
	}
	if err == nil {
		scratch, err = os.MkdirTemp(cache, "deputy-e2e-")
	}
	if err != nil {
		return err
	}
	if binary = os.Getenv(binaryVariable); binary != "" {
		return nil
	}
	binary = filepath.Join(scratch, "bin", "deputy")
	return buildAt(binary, "-tags=", underRace() && !testing.Short())
}

func underRace() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

var buildRacing = sync.OnceValues(func() (string, error) {
	if !underRace() || !testing.Short() || os.Getenv(binaryVariable) != "" {
		return binary, nil
	}
	path := filepath.Join(scratch, "racing", "deputy")
	return path, buildAt(path, "-tags=", true)
})

// racingBinary has the race detector even with -short, under which the others do without: it triples their cost.
func racingBinary(t *testing.T) string {
	path, err := buildRacing()
	tk.Check(t, err)
	return path
}

var buildCrashing = sync.OnceValues(func() (string, error) {
	path := filepath.Join(scratch, "crashing", "deputy")
	return path, buildAt(path, "-tags=crashtest", underRace() && !testing.Short())
})

// crashingBinary can be made to die after any of its steps.
func crashingBinary(t *testing.T) string {
	path, err := buildCrashing()
	tk.Check(t, err)
	return path
}

func buildAt(path, tags string, race bool) error { return buildProgram("deputy", path, tags, race) }

func buildProgram(name, path, tags string, race bool) error {
	const noDebugInfo = "-ldflags=-w" // which takes long to link
	if out, err := exec.Command("go", "build", fmt.Sprint("-race=", race), tags, noDebugInfo, "-o", path, "../cmd/"+name).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// nodeProgram returns a program of the pinned packages, never one that the machine has.
func nodeProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("node", "node_modules", ".bin", name))
	tk.Check(t, err)
	if _, err := os.Stat(path); err != nil {
		tk.Missing(t, name)
	}
	return path
}

// realNode returns Node itself, since a version manager's shim would not work in a bare environment.
func realNode(t *testing.T) string {
	t.Helper()
	out, err := exec.Command(tk.Need(t, "node"), "-p", "process.execPath").Output()
	tk.Check(t, err)
	return strings.TrimSpace(string(out))
}
