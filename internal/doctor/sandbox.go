package doctor

import (
	"fmt"
	"slices"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/sandbox"
	"github.com/deputy/deputy/internal/view"
)

func checkSandbox(c *config.Config, host environ.Env) []api.Diagnosis {
	return append(checkConfinement(c, host), checkViews(c, host))
}

func checkViews(c *config.Config, host environ.Env) api.Diagnosis {
	const subject = "views"
	orders := c.SandboxFor("", config.Project{}, host)
	way, best := view.Describe(orders)
	switch {
	case best || (orders.Program != "" && !sandbox.CanPlace):
		return healthy(subject, way)
	case orders.Program == "":
		return warning(subject, way+", from where a check could read your own files in the place of the change", "turn the sandbox on")
	}
	return warning(subject, way+", which is slower", "for an overlay, use Linux 5.11 or newer and keep the state folder on ext4, XFS or Btrfs; see docs/views.md")
}

func checkConfinement(c *config.Config, host environ.Env) []api.Diagnosis {
	const subject = "sandbox"
	if !c.WantsSandbox() {
		return []api.Diagnosis{warning(subject, "it is off, so a run can do whatever your account can", `set "sandbox: auto"`)}
	}
	program, missing := sandbox.Find(host)
	switch {
	case c.CheckSandbox(host) != nil:
		return []api.Diagnosis{broken(subject, `it is "required", so no run can start: `+missing.Cause, missing.Fix)}
	case missing != nil:
		return []api.Diagnosis{warning(subject, "runs are not confined: "+missing.Cause, missing.Fix)}
	}
	report := []api.Diagnosis{healthy(subject, program)}
	for _, p := range c.ProjectList() {
		for _, path := range slices.Concat(p.Readable, p.Writable) {
			if !fsutil.Exists(path) {
				report = append(report, warning(subject, fmt.Sprintf("project %s opens %s, which does not exist", p.Name, path), "make it, since a run cannot, or mend the path"))
			}
		}
	}
	return report
}
