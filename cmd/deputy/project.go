package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/home"
	"github.com/deputy/deputy/internal/outfit"
	"github.com/deputy/deputy/internal/terminal"
)

func (a *app) projectCommand() *cobra.Command {
	var name, cursor string
	var trust bool
	add := &cobra.Command{
		Use: "add PATH", Short: "Let agents work on a folder, and trust its .mcp.json as it stands", Example: "  deputy project add .\n  deputy project add ~/src/shop --name 商店",
		Args: takes(1, 1), RunE: func(_ *cobra.Command, args []string) error { return a.addProject(args[0], name, trust) },
	}
	add.Flags().StringVar(&name, "name", "", "the project's name (default: the folder's)")
	add.Flags().BoolVar(&trust, "trust", false, "read its resources folder, whose tools run outside the sandbox")
	list := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the projects",
		Args: takes(0, 0), RunE: func(cmd *cobra.Command, _ []string) error { return a.listProjects(cmd.Context(), cursor) },
	}
	cursorFlag(list, &cursor)
	remove := &cobra.Command{
		Use: "remove PROJECT", Aliases: []string{"rm"}, Short: "Take a project out of the settings; its folder and runs stay",
		Args: takes(1, 1), ValidArgsFunction: firstArgument(a.projectNames),
		RunE: func(cmd *cobra.Command, args []string) error { return a.removeProject(cmd.Context(), args[0]) },
	}
	return group("project", "Say which folders agents may work on", add, a.withJSON(list), remove)
}

func (a *app) addProject(path, name string, trust bool) error {
	dir, err := filepath.Abs(home.ExpandTilde(path))
	if err != nil {
		return err
	}
	project, added, err := config.AddProject(a.home, dir, name)
	if err != nil {
		return misuse{err}
	}
	if added {
		a.out.Say("Registered %s as %s (id %s) in %s.", project.Path, project.Name, project.ID, a.home.ConfigFile())
	} else {
		a.out.Say("%s is already registered as %s (id %s).", project.Path, project.Name, project.ID)
	}
	if added && project.Key != project.Name {
		a.aside.Say("Another project has that name, so choose between them by id, or from inside their folders.")
	}
	if trust && !project.Trusted {
		if err := config.TrustProject(a.home, project.Key); err != nil {
			return misuse{err}
		}
		a.out.Say("Its resources folder is now read; `deputy resources --project %s` lists it.", terminal.ShellQuote(project.ID))
	}
	return a.pin(a.out, project)
}

// pin trusts a project's .mcp.json, and says what that changes.
func (a *app) pin(out terminal.Printer, project config.Project) error {
	pinned, err := outfit.Pin(a.home, project)
	if err == nil {
		out.Pinned(pinned)
	}
	return err
}

func (a *app) removeProject(ctx context.Context, ref string) error {
	ref, err := a.projectRef(ref)
	if err != nil {
		return err
	}
	removed, err := config.RemoveProject(a.home, ref)
	if err != nil {
		return err
	}
	a.out.Say("Removed %s from the settings. %s is untouched.", removed.Name, removed.Path)
	for _, s := range a.activeSchedules(ctx) {
		if s.Project == removed.ID {
			a.aside.Say("Its schedule %s cannot run now; add the project again, or run `deputy schedule remove %s`.", s.Name, terminal.ShellQuote(s.Name))
		}
	}
	return outfit.Unpin(a.home, removed)
}

func (a *app) listProjects(ctx context.Context, cursor string) error {
	rows := [][]terminal.Span{terminal.Header("ID", "NAME", "PATH")}
	for more := true; more; {
		page, err := a.daemon.ListProjects(ctx, api.ListProjectsRequest{Cursor: cursor})
		if err != nil {
			return err
		}
		if a.json {
			return a.out.JSON(page)
		}
		for _, p := range page.Projects {
			rows = append(rows, []terminal.Span{{Text: p.ID}, {Text: p.Name}, {Text: p.Path}})
		}
		cursor, more = page.NextCursor, page.More
	}
	if len(rows) == 1 {
		a.aside.Say("No projects. Register one with `deputy project add PATH`.")
		return nil
	}
	a.out.Table(rows)
	return nil
}
