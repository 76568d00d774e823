package main

import (
	"bufio"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/terminal"
	"github.com/deputy/deputy/internal/workspace"
)

// chooseProject turns --project, or else the working directory, into what the daemon takes.
func (a *app) chooseProject(ctx context.Context, ref string) (string, error) {
	if ref != "" && !isPath(ref) {
		return ref, nil
	}
	dir, err := filepath.Abs(ref)
	if err != nil {
		return "", err
	}
	root, err := workspace.Root(dir)
	if err != nil {
		return "", misusef("%w; give a project's name, id or folder", err)
	}
	c, err := config.Load(a.home)
	if err != nil {
		return "", misuse{err}
	}
	if project, found := c.ProjectAround(dir); found {
		return project.ID, nil
	}
	if !terminal.IsTerminal(os.Stdin) || !terminal.IsTerminal(os.Stderr) || !a.confirm(ctx, root+" is not a registered project. Register it, so that agents may work on it?") {
		return "", cmp.Or(ctx.Err(), misusef("%s is not a registered project; run `deputy project add %s`, or name one with --project", root, shellQuote(root)))
	}
	project, _, err := config.AddProject(a.home, root, "")
	return project.ID, err
}

func (a *app) confirm(ctx context.Context, question string) bool {
	a.aside.Print(terminal.Normal.Of("%s [Y/n] ", question))
	yes := make(chan bool, 1)
	go func() {
		answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
		yes <- err == nil && slices.Contains([]string{"", "y", "yes", "是", "好"}, strings.ToLower(strings.TrimSpace(answer)))
	}()
	select {
	case answer := <-yes:
		return answer
	case <-ctx.Done():
		a.aside.Line()
		return false
	}
}

func isPath(ref string) bool { return ref == "." || ref == ".." || strings.Contains(ref, "/") }

func shellQuote(s string) string {
	if !strings.ContainsAny(s, " \t\n'\"\\$`&|;<>()*?[]{}#~!") {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
