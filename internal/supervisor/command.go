package supervisor

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/runners"
)

// agent is ready to be started.
type agent struct {
	cmd    *exec.Cmd
	prompt string // a file of the round
	tidy   func() error
}

// agentCommand prepares the agent, in a session of its own if session is empty.
func (s *supervisor) agentCommand(session string) (agent, error) {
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
	if !w.InPlace() { // there, .git is the user's, and stays closed to a sandboxed agent
		env = env.With(ceilingAt(w.Root))
		if gitDir := filepath.Join(w.Root, ".git"); fsutil.Exists(gitDir) {
			writable = append(writable, gitDir)
		}
	}
	launch := s.runner.Launch(runners.Request{
		Dir: w.Dir, Writable: writable, Title: s.spec.Title, Model: s.spec.Model, Effort: s.spec.Effort,
		ReadOnly: s.spec.ReadOnly, Session: session, Args: s.spec.Args, Env: env,
	})
	a := agent{prompt: round.PromptFile, tidy: launch.Tidy}
	a.cmd = &exec.Cmd{Path: program, Args: slices.Concat([]string{program}, s.spec.Command[1:], launch.Args), Dir: w.Dir, Env: env.With(launch.Env).List()}
	if session != "" && fsutil.Exists(s.dir.Path(round.ResumePromptFile)) {
		a.prompt = round.ResumePromptFile
	}
	return a, nil
}
