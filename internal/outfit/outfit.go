// Package outfit resolves an agent's profile into its equipment for one
// project, from the resources, the project's own files and the environment.
package outfit

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/files"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/resources"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/workspace"
)

// stock is what profiles can name in one project. Each part is read when it is first needed.
type stock struct {
	settings *config.Config
	project  config.Project // without a Path if there is none
	host     environ.Env

	ownersShelf, projectShelf, strayShelf *shelf
	declared                              *declared
}

func stockOf(c *config.Config, p config.Project, host environ.Env) *stock {
	return &stock{settings: c.In(p), project: p, host: host}
}

// Prepare comes before anything runs in a project. It pins what has no pin
// yet, and returns the equipment of a run without an agent.
func Prepare(c *config.Config, p config.Project) (equipment.Set, error) {
	var set equipment.Set
	top, _ := workspace.Root(p.Path)
	for _, other := range c.ProjectList() {
		// A run can also write the projects that share its repository.
		if other.Trusted && (fsutil.Within(p.Path, other.Path) || (top != "" && fsutil.Within(top, other.Path))) {
			set.Protected = append(set.Protected, fsutil.RealPath(filepath.Join(fsutil.RealPath(other.Path), resources.Folder)))
		}
	}
	// The owner's folder may be a link into the project.
	if own := fsutil.RealPath(filepath.Join(c.Home.Settings, resources.Folder)); top != "" && fsutil.Within(top, own) && fsutil.Exists(own) {
		set.Protected = append(set.Protected, own)
	}
	return set, PinNew(c)
}

// Resolve returns what an agent gets in a project. A mistake names its file and line.
func Resolve(ctx context.Context, c *config.Config, p config.Project, agent config.Agent, host environ.Env) (equipment.Set, error) {
	prepared, err := Prepare(c, p)
	if err != nil {
		return prepared, err
	}
	k, err := stockOf(c, p, host).fit(ctx, agent)
	k.Protected = prepared.Protected
	return k.Set, err
}

// kit is an agent's equipment while it is put together.
type kit struct {
	equipment.Set
	tools []string // the local ones
	// names holds what the agent calls each server, by the name that the owner knows.
	// It is empty for one that is left out or not trusted, of which nothing is approved in advance.
	names map[string]string
	taken map[string]string // the owner's name, by the agent's, folded
}

func (s *stock) fit(ctx context.Context, agent config.Agent) (*kit, error) {
	k := &kit{names: map[string]string{}, taken: map[string]string{}}
	if agent.Mistake != nil {
		return k, agent.Mistake
	}
	k.Warnings, k.DispatcherApproves = slices.Clone(agent.Warnings), agent.Approver == resources.Dispatcher
	var err error
	if agent.Lists() {
		err = cmp.Or(s.addSkills(ctx, k, agent.Profile), s.addServers(k, agent.Profile), s.addTools(ctx, k, agent.Profile))
	} else {
		s.addProjectSkills(ctx, k)
		s.addProjectServers(k)
	}
	return k, cmp.Or(err, k.approve(agent.Profile))
}

func (s *stock) root() files.Root { return rootOf(s.settings.Home, s.project) }

// unknown ends a message about a name that is not among known. A file that could not be read may have it.
func (s *stock) unknown(name string, known []string, fix string) string {
	if len(known) > 0 {
		fix = text.Choices(name, slices.Sorted(slices.Values(known)))
	}
	for _, catalog := range s.settings.Catalogs {
		if len(catalog.Errors) > 0 {
			return fix + " (or mend " + catalog.Errors[0].Error() + ")"
		}
	}
	if note := s.untrusted(); note != "" {
		return fix + " (" + note + ")"
	}
	return fix
}

// fold makes write-file and write_file one name.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "_")) }
