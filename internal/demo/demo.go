// Package demo takes a small project with a failing test through a real daemon
// over real MCP, in a temporary folder.
package demo

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
	"github.com/deputy/deputy/internal/terminal"
)

//go:embed project agent.sh
var files embed.FS

const (
	scripted = "scripted"
	check    = "sh test.sh"
	settings = `listen: 127.0.0.1:0
timeout: 15m
projects:
  slug: {path: ../slug}
agents:
  scripted: {runner: command, command: [../agent.sh]}
`
)

type demo struct {
	out     terminal.Printer
	dir     string
	session *session
	steps   int
}

// Run tells the story with an agent, or with a script if agent is empty.
func Run(ctx context.Context, out terminal.Printer, agent string) (err error) {
	dir, err := os.MkdirTemp("", "deputy-demo-")
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, fsutil.RemoveTree(dir)); err == nil {
			out.Say("\nThe temporary folder is removed. Next, in a repository of yours: deputy run \"what to do\" --check \"your test command\"")
		}
	}()
	if agent == "" {
		agent = scripted
		out.Line(terminal.Yellow.Of("The agent in this demo is scripted; everything else is real. For a real agent add --agent codex, claude or opencode."))
	}
	d := &demo{out: out, dir: dir}
	if err := d.makeProject(ctx); err != nil {
		return err
	}
	session, err := connect(ctx, filepath.Join(dir, "home"))
	if err != nil {
		return err
	}
	defer session.close(ctx)
	d.step("A daemon, and an MCP client with a token, at %s", session.url)
	d.session = session
	return d.tell(ctx, agent)
}

func (d *demo) step(format string, args ...any) {
	d.steps++
	d.out.Line(terminal.Bold.Of("\n%d. ", d.steps), terminal.Bold.Of(format, args...))
}

func (d *demo) project() string { return filepath.Join(d.dir, "slug") }

// inProject runs a command as the user would, and shows it.
func (d *demo) inProject(ctx context.Context, command string) error {
	cmd := exec.CommandContext(ctx, "sh", "-c", command)
	cmd.Dir = d.project()
	output, err := cmd.CombinedOutput()
	d.out.Print(terminal.Normal.Of("$ %s\n%s", command, output))
	return err
}

func (d *demo) makeProject(ctx context.Context) error {
	project := d.project()
	source, subErr := fs.Sub(files, "project")
	script, readErr := files.ReadFile("agent.sh")
	if err := errors.Join(subErr, readErr); err != nil {
		return err
	}
	err := errors.Join(
		os.CopyFS(project, source),
		os.WriteFile(filepath.Join(d.dir, "agent.sh"), script, 0o700),
		os.Mkdir(filepath.Join(d.dir, "home"), 0o700),
		os.WriteFile(filepath.Join(d.dir, "home", "config.yaml"), []byte(settings), 0o600),
	)
	repo := git.Git{GitDir: filepath.Join(project, ".git"), WorkTree: project, NoUserConfig: true}
	for _, command := range []string{"init --quiet", "add .", "-c user.name=demo -c user.email=demo@example.invalid commit --quiet --message=Start"} {
		if err == nil {
			_, err = repo.Output(ctx, strings.Fields(command)...)
		}
	}
	if err != nil {
		return err
	}
	d.step("A small repository with a failing test, and an uncommitted notes.txt of the user's")
	_ = d.inProject(ctx, check) // it is meant to fail
	return os.WriteFile(filepath.Join(project, "notes.txt"), []byte("Unfinished thoughts.\n"), 0o600)
}
