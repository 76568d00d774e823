package config

import (
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/sandbox"
	"github.com/deputy/deputy/internal/text"
)

// Openings are the paths that a project opens in the sandbox.
type Openings struct {
	Readable []string `yaml:"readable"`
	Writable []string `yaml:"writable"`
}

func (c *Config) completeOpenings(p *Project) error {
	for key, paths := range map[string][]string{"readable": p.Readable, "writable": p.Writable} {
		at := []string{"projects", p.Key, key}
		if _, list := c.doc.Find(at...); list != nil && len(list.Content) > len(paths) {
			return c.ErrorAt(at, `YAML takes a bare ~ for nothing; write "~" in quotes, or remove the empty item`)
		}
		for i, given := range paths {
			if !strings.HasPrefix(given, "/") && !strings.HasPrefix(given, "~") && !strings.HasPrefix(given, "$") {
				paths[i] = filepath.Join(c.resolvePath(p.Path), given)
			} else {
				paths[i] = c.resolvePath(given)
			}
			resolved := fsutil.RealPath(paths[i])
			switch {
			case strings.TrimSpace(given) == "" || (strings.ContainsAny(paths[i], "*?$~") && !fsutil.Exists(paths[i])):
				return c.ErrorAt(at, "cannot open %s; name one file or folder, like ~/.aws or ../shared, with no pattern or variable", text.Quote(given))
			case fsutil.Within(fsutil.RealPath(c.Home.State), resolved) || fsutil.Within(fsutil.RealPath(c.Home.Settings), resolved):
				return c.ErrorAt(at, "cannot open %s: deputy's own folders stay closed to runs; move what they need elsewhere", text.Quote(given))
			}
		}
	}
	return nil
}

// WantsSandbox reports whether runs are confined where they can be.
func (c *Config) WantsSandbox() bool { return c.Sandbox != sandboxOff }

// Confines reports whether they are.
func (c *Config) Confines(host environ.Env) bool {
	if !c.WantsSandbox() {
		return false
	}
	_, missing := sandbox.Find(host)
	return missing == nil
}

// CheckSandbox refuses to run anything when the owner requires a sandbox, and there is none.
func (c *Config) CheckSandbox(host environ.Env) error {
	if c.Sandbox != sandboxRequired {
		return nil
	}
	if _, missing := sandbox.Find(host); missing != nil {
		return c.ErrorAt([]string{"sandbox"}, `sandbox is "required", but %v`, missing)
	}
	return nil
}

// SandboxFor returns the orders for the sandbox of a run of a project.
func (c *Config) SandboxFor(runID string, p Project, host environ.Env) round.Sandbox {
	h := c.Home
	// The settings and the resources may be links to elsewhere.
	own := []string{h.State, h.Settings, h.ConfigFile(), h.FleetFile(), filepath.Join(h.Settings, "resources")}
	orders := round.Sandbox{Folder: h.TempDir(runID), Hidden: append(own, sandbox.CredentialsNamedIn(host)...), Readable: p.Readable, Writable: p.Writable}
	if !c.WantsSandbox() {
		return orders
	}
	program, missing := sandbox.Find(host)
	if missing != nil {
		orders.Missing, orders.Required = missing.Error(), c.Sandbox == sandboxRequired
		return orders
	}
	orders.Program, orders.Mounting = program, string(sandbox.FindMounting(program, h.State))
	return orders
}
