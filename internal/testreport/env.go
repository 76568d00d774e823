package testreport

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/deputy/deputy/internal/environ"
)

// namingEnv asks the runners to name every test. Each of our options comes
// before the user's, so that theirs win.
func namingEnv(env environ.Env, nodeHook string) environ.Env {
	before := func(ours, theirs string) string { return strings.TrimSpace(ours + " " + theirs) }
	return environ.Env{
		// Unlike -v, this spelling means nothing to go build and go vet.
		"GOFLAGS": before("-test.v=true", goFlags(env)),
		// Unlike -v, it outlasts -q. Unlike a plugin, it cannot fail to load.
		"PYTEST_ADDOPTS": before("-o verbosity_test_cases=1", env["PYTEST_ADDOPTS"]),
		"NODE_OPTIONS":   before(requireOption(nodeHook), env["NODE_OPTIONS"]),
	}
}

// goFlags returns the user's GOFLAGS. Setting the variable hides what "go env -w" saved.
func goFlags(env environ.Env) string {
	flags := env["GOFLAGS"]
	if flags != "" {
		return flags
	}
	saved, _ := os.ReadFile(goEnvFile(env)) // go, too, does without it
	for line := range strings.Lines(string(saved)) {
		if value, ok := strings.CutPrefix(line, "GOFLAGS="); ok {
			flags = value
		}
	}
	return flags
}

func goEnvFile(env environ.Env) string {
	switch {
	case env["GOENV"] == "off":
		return ""
	case env["GOENV"] != "":
		return env["GOENV"]
	case runtime.GOOS == "darwin":
		return filepath.Join(env["HOME"], "Library/Application Support/go/env")
	case env["XDG_CONFIG_HOME"] != "":
		return filepath.Join(env["XDG_CONFIG_HOME"], "go/env")
	}
	return filepath.Join(env["HOME"], ".config/go/env")
}

func requireOption(path string) string {
	return `--require "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(path) + `"`
}
