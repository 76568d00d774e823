// Package demo takes a small project with a failing test through a real daemon
// over real MCP, in a temporary folder.
package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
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
	out terminal.Printer
	dir string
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
	d := demo{out: out, dir: dir}
	if err := d.makeProject(ctx); err != nil {
		return err
	}
	session, err := connect(ctx, filepath.Join(dir, "home"))
	if err != nil {
		return err
	}
	defer session.close(ctx)
	d.step("2. A daemon, and an MCP client with a token, at %s", session.url)
	run, err := d.delegate(ctx, session, agent)
	if err != nil {
		return err
	}
	return d.review(ctx, session, run)
}

func (d demo) step(format string, args ...any) { d.out.Line(terminal.Bold.Of("\n"+format, args...)) }

func (d demo) makeProject(ctx context.Context) error {
	project := filepath.Join(d.dir, "slug")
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
	d.step("1. A small repository with a failing test, and an uncommitted notes.txt of the user's")
	test := exec.CommandContext(ctx, "sh", "-c", check)
	test.Dir = project
	output, _ := test.CombinedOutput() // it is meant to fail
	d.out.Print(terminal.Normal.Of("$ %s\n%s", check, output))
	return os.WriteFile(filepath.Join(project, "notes.txt"), []byte("Unfinished thoughts.\n"), 0o600)
}

func (d demo) delegate(ctx context.Context, s *session, agent string) (api.Run, error) {
	request := api.DispatchRequest{Project: "slug", IdempotencyKey: "fix-slug-1", Brief: brief.Brief{
		Goal: "Make slug.sh drop punctuation, so that its test passes.", Constraints: []string{"Do not change test.sh."},
		Checks: []string{check}, Agent: agent,
	}}
	d.step("3. dispatch, sent twice with one key, as a chat that retries would")
	var run api.Run
	for range 2 {
		reply, err := call[api.Dispatched](ctx, s, api.OpDispatch, request)
		if err != nil {
			return run, err
		}
		run = reply.Run
		d.out.Say("run %s, replayed: %v", reply.RunID, reply.Replayed)
	}
	d.step("4. poll and tail, while it works in a checkout of its own")
	for log := (api.Log{Paging: api.Paging{NextCursor: "0"}}); !run.Done || !log.Done || log.More; {
		var err error
		if run, err = call[api.Run](ctx, s, api.OpPoll, api.PollRequest{RunID: run.RunID, WaitSeconds: 1}); err != nil {
			return run, err
		}
		if log, err = call[api.Log](ctx, s, api.OpTail, api.TailRequest{RunID: run.RunID, Cursor: log.NextCursor}); err != nil {
			return run, err
		}
		d.out.Print(terminal.Dim.Of("%s", log.Text))
	}
	return run, nil
}

func (d demo) review(ctx context.Context, s *session, run api.Run) error {
	d.step("5. evidence: what deputy recorded itself. The user's notes.txt is not taken for the agent's work")
	summary, err := call[api.Evidence](ctx, s, api.OpEvidence, api.EvidenceRequest{RunID: run.RunID})
	if err != nil {
		return err
	}
	diff, err := call[api.Evidence](ctx, s, api.OpEvidence, api.EvidenceRequest{RunID: run.RunID, Part: api.PartDiff})
	if err != nil {
		return err
	}
	d.out.Evidence(summary)
	d.out.Line()
	if err := d.out.Patch(strings.NewReader(*diff.Text)); err != nil {
		return err
	}
	if run.State != facts.Finished || run.CheckStatus != facts.CheckPassed {
		return fmt.Errorf("the run is %s and its check %s; `deputy doctor` examines the agent", run.State, run.CheckStatus)
	}
	return nil
}
