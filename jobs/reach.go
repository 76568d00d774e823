package jobs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/files"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/project"
	"github.com/deputy/deputy/internal/workspace"
)

// reached is the files that a call may read.
type reached struct {
	root    files.Root
	name    string // the call's path or glob, for root
	folder  string // a global skill's, with which the reply's paths start
	note    string
	removed *removedWorkspace // in place of root's files
}

type removedWorkspace struct {
	*workspace.Workspace
	tree string // empty if nothing was recorded
}

// reach authorizes a call, and finds the files that its path or glob is about.
func (s *Service) reach(ctx context.Context, op string, where api.Where, name string) (at reached, err error) {
	var run Run
	if where.RunID != "" {
		run, err = s.lookUp(ctx, op, where.RunID)
	} else {
		_, err = s.traffic.Authorize(ctx, op)
	}
	if err != nil {
		return at, err
	}
	c := s.settings.LastGood()
	var named config.Project
	if where.Project != "" {
		if named, err = findProject(c, api.CallerOf(ctx), where.Project); err != nil {
			return at, err
		}
	}
	switch shelf, isSkill := s.library(c, api.CallerOf(ctx)).Find(name); {
	case isSkill:
		at = reached{root: shelf.Root, name: "./" + shelf.Rest, folder: shelf.Folder}
	case where == api.Where{}:
		return at, api.Errorf(api.InvalidArgument, "give project, for its files as they are, or run_id, for those of a run")
	case where.RunID == "":
		at = reached{root: s.projectFiles(named), name: name}
	case where.Project != "" && named.ID != run.ProjectID:
		return at, api.Errorf(api.InvalidArgument, "the run belongs to the project %s; give only project or only run_id", run.ProjectID)
	default:
		at, err = s.reachRun(ctx, c, run)
		at.name = name
	}
	at.root.Secrets = s.SecretsOf(cmp.Or(run.ProjectID, named.ID))
	return at, err
}

func (s *Service) reachRun(ctx context.Context, c *config.Config, run Run) (at reached, err error) {
	if run.Occupies == "" {
		w, err := s.workspaceOf(run)
		if err == nil {
			return s.reachCheckout(run, w), nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return at, err
		}
		at.note = "The run is " + string(run.State) + " and has no workspace of its own, so these are the project's files."
	}
	own, err := findProject(c, api.CallerOf(ctx), run.ProjectID)
	if err == nil {
		at.root = s.projectFiles(own)
	}
	return at, err
}

func (s *Service) reachCheckout(run Run, w *workspace.Workspace) reached {
	if root, intact := s.workspaceFiles(w); intact {
		return reached{root: root}
	}
	removed := &removedWorkspace{Workspace: w}
	if last := run.lastRecorded(); last != nil {
		removed.tree = last.tree()
	}
	return reached{removed: removed}
}

// workspaceFiles takes a link in the workspace's place for none.
func (s *Service) workspaceFiles(w *workspace.Workspace) (root files.Root, intact bool) {
	info, err := os.Lstat(w.Root)
	return files.Root{Dir: w.Dir, Top: w.Root, Private: s.privateFolders()}, err == nil && info.IsDir() && w.Intact()
}

// projectFiles leaves it to the first use to say that the folder is gone.
func (s *Service) projectFiles(p config.Project) files.Root {
	top, _ := workspace.Root(p.Path)
	if dir, err := filepath.EvalSymlinks(p.Path); err == nil && fsutil.Within(top, p.Path) {
		p.Path = dir // a link between the two is the owner's
	}
	return files.Root{Dir: p.Path, Top: top, Private: s.privateFolders()}
}

func (s *Service) library(c *config.Config, caller api.Caller) project.Library {
	library := project.Library{Folders: c.Skills, Private: s.privateFolders()}
	for _, p := range c.ProjectList() {
		if !caller.Sees(p.ID) {
			library.Withheld = append(library.Withheld, p.Path)
		}
	}
	return library
}

func (s *Service) privateFolders() []string { return []string{s.home.State, s.home.Settings} }
