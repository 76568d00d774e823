package supervisor

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/workspace"
	"github.com/deputy/deputy/runners"
)

// agent is ready to be started.
type agent struct {
	runner runners.Runner
	cmd    *exec.Cmd
	tidy   func() error
}

// prepare does everything that may safely be done twice.
func (s *supervisor) prepare(ctx context.Context) (agent, error) {
	runner, known := runners.Lookup(s.spec.Runner)
	if !known {
		return agent{}, fmt.Errorf("this deputy has no runner %s; upgrade it", text.Quote(s.spec.Runner))
	}
	s.say("preparing the workspace")
	w, notes, err := workspace.Prepare(ctx, workspace.Options{
		Project: s.spec.Project, Into: s.spec.Checkout, Commit: s.spec.Commit, Copy: s.spec.Copy,
		Stores: s.spec.Snapshots, Scratch: s.dir.RunPath("snapshot"), Private: s.spec.State,
		Leftovers: runner.Leftovers(), MaxFileSize: s.spec.MaxFileSize,
	})
	if err != nil {
		return agent{}, fmt.Errorf("setup failed: %w", err)
	}
	s.workspace, s.status.WorkspacePath, s.status.Root = w, w.Dir, w.Source
	for _, note := range notes {
		s.note(note)
	}
	if s.spec.Checkout != "" {
		// The state folder may itself lie in a repository, which git must not find.
		ceiling := environ.Env{"GIT_CEILING_DIRECTORIES": filepath.Dir(w.Root)}
		s.envs.Agent, s.envs.Commands = s.envs.Agent.With(ceiling), s.envs.Commands.With(ceiling)
		if err := s.setUp(ctx); err != nil {
			return agent{}, err
		}
	}
	if err := round.WriteJSON(s.workspaceFile(), w); err != nil {
		return agent{}, err
	}
	return s.agentCommand(runner)
}

func (s *supervisor) setUp(ctx context.Context) error {
	if s.spec.ReadOnly {
		return nil
	}
	var steps []setupStep
	for _, command := range s.spec.Setup {
		steps = append(steps, setupStep{command: command, dir: s.workspace.Dir})
	}
	if s.spec.Setup == nil {
		steps = inferSetup(s.workspace.Root, s.workspace.Dir)
	}
	for _, step := range steps {
		fix := "mend the project's setup commands"
		if step.lockFile != "" {
			s.note(fmt.Sprintf("No setup is given, so deputy inferred `%s` from %s.", step.command, step.lockFile))
			fix = "it was inferred from " + step.lockFile + `, so give the project a "setup" of its own, or "setup: []" for none`
		}
		s.say("setup: %s", step.command)
		result, err := s.shell(ctx, round.SetupLog, step.dir, step.command)
		if err != nil {
			return fmt.Errorf("setup failed: %w", err)
		}
		if !result.Success() {
			return fmt.Errorf("setup failed: `%s` ended with %s; %s\n%s", text.Line(step.command, 200), result.Describe(), fix, result.lastLines)
		}
	}
	if len(steps) == 0 {
		return nil
	}
	return s.workspace.Rebase(ctx)
}

func (s *supervisor) agentCommand(runner runners.Runner) (agent, error) {
	w := s.workspace
	env := s.envs.Agent.With(environ.Env{"PWD": w.Dir}) // OpenCode trusts it over the real directory
	program, found := env.LookPath(s.spec.Command[0])
	if !found {
		return agent{}, fmt.Errorf("the agent's program %s is gone; `deputy doctor` says how to install it", text.Quote(s.spec.Command[0]))
	}
	var writable []string
	if w.Root != w.Dir {
		writable = append(writable, w.Root)
	}
	// In place, .git is the user's, and stays closed to a sandboxed agent.
	if gitDir := filepath.Join(w.Root, ".git"); s.spec.Checkout != "" && fsutil.Exists(gitDir) {
		writable = append(writable, gitDir)
	}
	launch := runner.Launch(runners.Request{
		Dir: w.Dir, Writable: writable, Title: s.spec.Title, Model: s.spec.Model, Effort: s.spec.Effort,
		ReadOnly: s.spec.ReadOnly, Args: s.spec.Args, Env: env,
	})
	cmd := &exec.Cmd{Path: program, Args: slices.Concat([]string{program}, s.spec.Command[1:], launch.Args), Dir: w.Dir, Env: env.With(launch.Env).List()}
	return agent{runner: runner, cmd: cmd, tidy: launch.Tidy}, nil
}
