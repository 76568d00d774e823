// Package environ builds the environments of a run's processes from an allow-list.
package environ

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// common is what every process of a run inherits. A trailing * matches any
// ending. Families such as GO* and npm_config_* are spelled out because they
// also hold credentials (GOOGLE_API_KEY, npm_config__authToken).
const common = `
	HOME USER LOGNAME SHELL PATH TMPDIR TZ LANG LANGUAGE LC_* __CF_USER_TEXT_ENCODING DO_NOT_TRACK
	XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CONFIG_DIRS XDG_DATA_DIRS XDG_RUNTIME_DIR

	HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
	SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NIX_SSL_CERT_FILE

	GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL
	GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CONFIG_NOSYSTEM GIT_EXEC_PATH GIT_SSL_CAINFO

	GOROOT GOPATH GOBIN GOCACHE GOMODCACHE GOFLAGS GOENV GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB
	GOINSECURE GOTOOLCHAIN GOEXPERIMENT GORACE GOTMPDIR CGO_*
	CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR
	NODE_OPTIONS NODE_PATH NVM_DIR NVM_BIN FNM_DIR VOLTA_HOME PNPM_HOME BUN_INSTALL DENO_DIR
	COREPACK_HOME COREPACK_NPM_REGISTRY COREPACK_ENABLE_* YARN_CACHE_FOLDER YARN_REGISTRY
	npm_config_registry npm_config_cache npm_config_prefix npm_config_offline npm_config_userconfig
	NPM_CONFIG_REGISTRY NPM_CONFIG_CACHE NPM_CONFIG_PREFIX NPM_CONFIG_OFFLINE NPM_CONFIG_USERCONFIG
	PYENV_ROOT PYENV_VERSION VIRTUAL_ENV CONDA_PREFIX CONDA_DEFAULT_ENV PYTHONUTF8 PYTHONDONTWRITEBYTECODE
	PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_CERT PIP_CACHE_DIR
	UV_CACHE_DIR UV_DEFAULT_INDEX UV_INDEX_URL UV_OFFLINE UV_PYTHON UV_PYTHON_* UV_PROJECT_ENVIRONMENT POETRY_VIRTUALENVS_* POETRY_CACHE_DIR PYTHONPATH
	CARGO_HOME CARGO_TARGET_DIR CARGO_BUILD_TARGET_DIR RUSTUP_HOME RUSTUP_TOOLCHAIN RUSTUP_DIST_SERVER RUSTFLAGS
	JAVA_HOME MAVEN_HOME GRADLE_USER_HOME ANDROID_HOME DOTNET_ROOT GEM_HOME GEM_PATH RBENV_ROOT
	ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR MISE_CONFIG_DIR HOMEBREW_PREFIX NIX_PATH NIX_PROFILES`

// Env is a set of environment variables.
type Env map[string]string

// Current returns this process's environment.
func Current() Env { return Parse(os.Environ()) }

// Parse is the reverse of List.
func Parse(list []string) Env {
	env := Env{}
	for _, entry := range list {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env
}

// Common returns the variables that every process of a run gets: who and
// where the user is, proxies, certificates and toolchains.
func (e Env) Common() Env { return e.Pick(strings.Fields(common)...) }

// Pick returns the variables with the given names. A trailing * matches any ending.
func (e Env) Pick(patterns ...string) Env {
	picked := Env{}
	for name, value := range e {
		if slices.ContainsFunc(patterns, func(pattern string) bool {
			prefix, open := strings.CutSuffix(pattern, "*")
			return name == pattern || (open && strings.HasPrefix(name, prefix))
		}) {
			picked[name] = value
		}
	}
	return picked
}

// With returns e overlaid with others, the last one winning.
func (e Env) With(others ...Env) Env {
	merged := Env{}
	maps.Copy(merged, e)
	for _, other := range others {
		maps.Copy(merged, other)
	}
	return merged
}

// List returns the form that os/exec takes. It is never nil, which would mean "inherit".
func (e Env) List() []string {
	list := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// Expand replaces each ${NAME} in value with e's variable, and $${ with ${.
// A bare $ stays, since passwords hold them.
func (e Env) Expand(value string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(value, "${")
		name, rest, closed := strings.Cut(after, "}")
		if !found || !closed {
			return out.String() + value, nil
		}
		if literal, escaped := strings.CutSuffix(before, "$"); escaped {
			out.WriteString(literal + "${")
			value = after
			continue
		}
		replacement, set := e[name]
		if !set {
			return "", fmt.Errorf("${%s} is not set", name)
		}
		out.WriteString(before + replacement)
		value = rest
	}
}

// LookPath finds a program on e's PATH, which exec.LookPath cannot do for
// another process's environment. Relative entries are passed over.
func (e Env) LookPath(program string) (path string, found bool) {
	if strings.Contains(program, "/") {
		return program, executable(program)
	}
	for _, dir := range filepath.SplitList(e["PATH"]) {
		if path := filepath.Join(dir, program); filepath.IsAbs(dir) && executable(path) {
			return path, true
		}
	}
	return "", false
}

func executable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}
