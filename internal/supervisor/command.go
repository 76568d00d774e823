package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/runners"
)

// agentFolder, in a round's, holds what the agent is to read.
const agentFolder = "agent"

// agent is ready to be started.
type agent struct {
	cmd    *exec.Cmd
	cell   cell
	launch runners.Launch
	prompt string // a file
	// release shuts its gateway, and removes the files that were made for it.
	release func()
}

// prepareAgent opens the gateway and builds the command, for a session of its own if session is empty.
func (s *supervisor) prepareAgent(ctx context.Context, session string) (agent, error) {
	v := s.view
	env, err := v.Env(ctx, s.envs.Agent)
	if err != nil {
		return agent{}, err
	}
	env["PWD"] = v.Dir // OpenCode trusts it over the real directory
	program, found := env.LookPath(s.spec.Command[0])
	if !found {
		return agent{}, fmt.Errorf("the agent's program %s is gone; `deputy doctor` says how to install it", text.Quote(s.spec.Command[0]))
	}
	var writable []string
	if v.Root != v.Dir {
		writable = append(writable, v.Root)
	}
	// In place, .git is the user's, and stays closed to a sandboxed agent.
	if gitDir := filepath.Join(v.Root, ".git"); !s.workspace.InPlace() && fsutil.Exists(v.OnDisk(gitDir)) {
		writable = append(writable, gitDir)
	}
	skills, skillFolders := s.skills()
	scratch := s.dir.Path(agentFolder)
	a := agent{prompt: filepath.Join(scratch, round.PromptFile), cell: cell{view: v, readOnly: s.spec.ReadOnly, agent: true, readable: append(slices.Clip(skillFolders), scratch)}}
	if err := cmp.Or(os.MkdirAll(scratch, 0o700), s.writePrompt(a.prompt, session, s.mounts()+skills)); err != nil {
		return a, err
	}
	for _, warning := range s.envs.Equipment.Warnings {
		s.note(warning)
	}
	gateway, shut, err := s.openGateway(ctx)
	if err != nil {
		return a, err
	}
	a.release = func() { shut(); os.RemoveAll(scratch) }
	env = env.With(gateway.PastProxies(env))
	req := runners.Request{
		Dir: v.Dir, OnDisk: v.OnDisk, Writable: writable, Title: s.spec.Title, Model: s.spec.Model, Effort: s.spec.Effort,
		ReadOnly: s.spec.ReadOnly, Session: session, Args: s.spec.Args, Env: env,
		Confined: s.confined(), Gateway: gateway, Readable: skillFolders, Allowed: s.spec.Allowed, Scratch: scratch,
	}
	if err := s.runner.WriteFiles(req); err != nil {
		a.release()
		return a, err
	}
	a.launch = s.runner.Launch(req)
	a.cmd = &exec.Cmd{Path: program, Args: slices.Concat([]string{program}, s.spec.Command[1:], a.launch.Args), Dir: v.Dir, Env: env.With(a.launch.Env).List()}
	return a, nil
}

func (s *supervisor) workdir() runners.Workdir {
	return runners.Workdir{Shown: s.view.Dir, OnDisk: s.workspace.Dir}
}

func (s *supervisor) writePrompt(to, session, more string) error {
	from := s.dir.Path(round.PromptFile)
	if shorter := s.dir.Path(round.ResumePromptFile); session != "" && fsutil.Exists(shorter) {
		from = shorter
	}
	prompt, err := os.ReadFile(from)
	return cmp.Or(err, os.WriteFile(to, append(prompt, more...), 0o600))
}
