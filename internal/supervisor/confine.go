package supervisor

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/sandbox"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/view"
	"github.com/deputy/deputy/runners"
)

// cell is what a command may reach, besides what every command may.
type cell struct {
	view     *view.View
	readOnly bool
	agent    bool     // it needs the CLI's own folders
	readable []string // such as skills
	writable []string
}

// confinement is what the sandboxes of a round share.
type confinement struct {
	facades []*sandbox.Facade // open while the agent works
	noted   []string
	// controls are those of the user's repositories, which are protected when working in place.
	controls func() ([]string, error)
}

// checkSandbox comes before any work.
func (s *supervisor) checkSandbox() error {
	orders := s.spec.Sandbox
	if s.status.Unconfined = orders.Missing; orders.Required {
		return errors.New(`sandbox is "required", but ` + orders.Missing)
	}
	return s.makeFolders()
}

func (s *supervisor) confined() bool { return s.spec.Sandbox.Program != "" }

// removeTemp ends the life of the run's temp folder. The commands of an open round share it.
func (s *supervisor) removeTemp() {
	if s.spec.Sandbox.Folder != "" && !s.dir.IsCommand() {
		_ = sandbox.Remove(s.spec.Sandbox.Folder) // then the next round tries again
	}
}

// runConfined is proc.Run, in a sandbox if the round has one.
func (s *supervisor) runConfined(ctx context.Context, cmd *exec.Cmd, c cell) (_ proc.Result, err error) {
	if !s.confined() || ctx.Err() != nil {
		return proc.Run(ctx, cmd, string(s.dir))
	}
	inside := &exec.Cmd{Path: cmd.Path, Args: cmd.Args, Dir: cmd.Dir, Env: cmd.Env, Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr}
	policy, visit, err := s.policy(ctx, c)
	if err != nil {
		return proc.Result{}, err
	}
	defer func() { err = errors.Join(err, visit.Leave()) }()
	if err := s.weigh(ctx, &policy); err != nil {
		return proc.Result{}, err
	}
	confined, err := sandbox.Confine(s.spec.Sandbox.Program, policy, inside)
	if err != nil {
		return proc.Result{}, err
	}
	defer confined.Close()
	defer s.mendRepositories()
	result, err := proc.Run(ctx, inside, string(s.dir))
	if err != nil {
		return result, errors.New("the sandbox could not start: " + err.Error()) // not to be taken for the command's own error
	}
	result.Exit, err = confined.Exit(result.Exit, result.Stopped)
	return result, err
}

// startConfined starts a server of the project's, in a sandbox of its own around the workspace.
func (s *supervisor) startConfined(cmd *exec.Cmd) error {
	if s.confined() {
		policy, visit, err := s.policy(context.Background(), cell{view: s.view, readOnly: s.spec.ReadOnly})
		if err != nil {
			return err
		}
		visit.Abandon()
		confined, err := sandbox.Confine(s.spec.Sandbox.Program, policy, cmd)
		if err != nil {
			return err
		}
		defer confined.Close()
	}
	return cmd.Start()
}

// policy rests on what the owner has set, and on nothing that a brief or a repository can.
func (s *supervisor) policy(ctx context.Context, c cell) (sandbox.Policy, *view.Visit, error) {
	orders, env := s.spec.Sandbox, s.envs.Commands
	if c.agent {
		env = s.envs.Agent
	}
	p := sandbox.Default(c.view.SandboxFolder(), env, c.view.Workspace().Root)
	p.ProtectPrograms(environ.Current())
	p.Protected = append(p.Protected, s.envs.Equipment.Protected...)
	p.Hidden = append(p.Hidden, orders.Hidden...)
	p.Readable = slices.Concat(p.Readable, c.readable, []string{s.workspace.Source})
	p.Writable = append(p.Writable, c.writable...)
	p.Need(append([]string{s.workspace.Source, s.spec.State}, s.spec.Command...)...)
	s.addAgentFolders(&p, c, env)
	if err := s.addRepositories(&p, c, env); err != nil {
		return p, nil, err
	}
	visit, err := c.view.Show(ctx, &p, env, !c.readOnly)
	p.Open(c.view.Openings(ctx, orders.Readable), c.view.Openings(ctx, orders.Writable))
	return p, visit, err
}

func (s *supervisor) addAgentFolders(p *sandbox.Policy, c cell, env environ.Env) {
	var facades []*sandbox.Facade
	if c.agent {
		facades, p.Readable = s.confinement.facades, append(p.Readable, s.runner.Credentials(env)...)
		for _, word := range s.spec.Command { // a script of the owner's may lie beside the settings
			if info, err := os.Stat(word); err == nil && info.Mode().IsRegular() {
				p.Readable = append(p.Readable, word)
			}
		}
	}
	for _, folder := range runners.AllFolders(s.envs.Commands.With(s.envs.Agent), s.workdir()) {
		if i := slices.IndexFunc(facades, func(f *sandbox.Facade) bool { return f.Path == folder.Path }); i >= 0 {
			p.Show(facades[i])
		} else {
			p.Shut(folder)
		}
	}
}

// addRepositories lets a command read the user's history, and in place add to it.
func (s *supervisor) addRepositories(p *sandbox.Policy, c cell, env environ.Env) error {
	configs := sandbox.UserGitConfig(env)
	inPlace := c.view.Workspace().InPlace() && !c.readOnly
	for _, dirs := range s.workspace.GitDirs() {
		configs = append(configs, filepath.Join(dirs.Common, "config"))
		if p.Readable = append(p.Readable, dirs.Common); inPlace {
			p.Writable = append(p.Writable, dirs.Common, dirs.Own)
		}
	}
	var err error
	if inPlace {
		var controls []string
		controls, err = s.confinement.controls()
		p.Protected = append(p.Protected, controls...)
	}
	return cmp.Or(err, p.ScrubGitConfig(env["HOME"], configs...))
}

// readControlsAhead lets git work while the start is written to disk. The first sandbox waits for it, and reports its error.
func (s *supervisor) readControlsAhead() {
	if s.confined() && s.workspace.InPlace() && !s.spec.ReadOnly {
		go func() { _, _ = s.confinement.controls() }()
	}
}

func (s *supervisor) readControls() ([]string, error) {
	ctx, cancel := recordingContext()
	defer cancel()
	var all []string
	for _, dirs := range s.workspace.GitDirs() {
		controls, err := dirs.Controls(ctx)
		if err != nil {
			return nil, errors.Join(errors.New("cannot tell the sandbox what to protect in "+text.Quote(dirs.WorkTree)), err)
		}
		all = append(all, controls...)
	}
	return all, nil
}

func (s *supervisor) mendRepositories() {
	if s.workspace == nil || !s.workspace.InPlace() || !s.confined() {
		return
	}
	for _, dirs := range s.workspace.GitDirs() {
		if dirs.RemoveRedirection() {
			s.note("A command made " + filepath.Join(dirs.Common, "commondir") + ", which would have had git use other hooks and settings. It was removed.")
		}
	}
}
