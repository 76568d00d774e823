package view

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/sandbox"
)

// Env returns the owner's environment as a command in the view needs it.
func (v *View) Env(ctx context.Context, owners environ.Env) (environ.Env, error) {
	env := owners.With()
	if v.Moved() { // as for the PATH of an active virtual environment
		for name, value := range env {
			env[name] = string(replacePath([]byte(value), v.w.Source, v.Root))
		}
	}
	if !v.w.InPlace() { // a folder around the project, or the state folder, may be a repository
		env["GIT_CEILING_DIRECTORIES"] = filepath.Dir(v.Root)
	}
	if canPlace(v.options.Sandbox) {
		if slices.Contains(v.Uses, "pnpm-lock.yaml") { // or it takes its store for another disk's, and makes one in the project
			tell(env, sandbox.PnpmStoreVariables, sandbox.PnpmStore(owners))
		}
		return env, nil
	}
	caches := v.caches(owners)
	copies, err := v.copyCaches(ctx, caches)
	for _, c := range caches {
		if c.tenure == copied {
			tell(env, c.Variables, v.own(c))
		}
		if copies[c.name].Cold && slices.Contains(c.Variables, "GOMODCACHE") {
			downloadFrom(env, c.Path)
		}
	}
	return env, err
}

// downloadFrom has Go look in the user's module cache before it asks the network.
func downloadFrom(env environ.Env, moduleCache string) {
	if proxies := cmp.Or(env.GoSetting("GOPROXY"), env.GoDefault("GOPROXY")); proxies != "" {
		downloads := url.URL{Scheme: "file", Path: filepath.Join(moduleCache, "cache/download")}
		env["GOPROXY"] = downloads.String() + "," + proxies
	}
}

// tell sets variables to a path.
func tell(env environ.Env, variables []string, path string) {
	for _, variable := range variables {
		if name, option, isOption := strings.Cut(variable, "="); isOption {
			env[name] = strings.TrimSpace(env[name] + " " + option + path)
		} else {
			env[name] = path
		}
	}
}
