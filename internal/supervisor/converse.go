package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/deputy/deputy/internal/acp"
	"github.com/deputy/deputy/internal/danger"
	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/proc"
)

// converse runs an ACP agent, which is told its task over standard input and may ask for permissions.
func (f *follower) converse(ctx context.Context, a agent, stdout, stderr io.Writer) (proc.Result, error) {
	prompt, err := os.ReadFile(a.prompt)
	bridge, bridgeErr := os.Executable()
	if err = cmp.Or(err, bridgeErr); err != nil || ctx.Err() != nil {
		return proc.Result{Stopped: true}, err
	}
	theirs, stdin, err := os.Pipe()
	if err != nil {
		return proc.Result{}, err
	}
	defer theirs.Close()
	defer stdin.Close()
	a.cmd.Stdin, a.cell.readable = theirs, append(slices.Clip(a.cell.readable), bridge)

	// A log that cannot be written here fails again, and is reported, with the agent's next output or the outcome.
	client := acp.Connect(ctx, stdin, acp.Host{
		Permit: f.permit, Mask: f.secrets.String, Transcript: stdout, Bridge: bridge,
		Denied: func(call acp.Call, why error) { _ = f.follow(func() { f.reader.Refused(call.Summary(), why) }) },
		Note:   func(note string) { _ = f.follow(func() { f.note(note) }) },
	})
	alive, kill := context.WithCancel(context.WithoutCancel(ctx)) // a cancelled agent is first told so
	defer kill()
	ended := make(chan error, 1)
	go func() {
		err := client.Converse(*a.launch.Turn, string(prompt))
		if err == nil || (ctx.Err() == nil && !errors.Is(err, acp.ErrExited)) {
			_ = f.follow(func() { f.reader.EndTurn(err) })
			stdin.Close()
		}
		context.AfterFunc(ctx, kill)
		ended <- err
	}()
	result, err := f.runPiped(alive, a.cmd, a.cell, io.MultiWriter(voice{f.supervisor}, client), stderr)
	err = errors.Join(err, client.Close())
	if cause := <-ended; cause != nil && ctx.Err() != nil {
		result.Stopped = true // though it may have exited on being told
	} else if errors.Is(cause, acp.ErrExited) && !client.Greeted() && err == nil {
		failure := f.reader.Finish(&result.Exit).Failure
		f.reader.EndTurn(fmt.Errorf("%s; it never answered, and %s", failure, acp.Hint))
	}
	return result, err
}

// permit decides an ACP agent's request to use one of its own tools.
func (s *supervisor) permit(ctx context.Context, call acp.Call) error {
	if s.spec.ReadOnly && call.Writes() {
		return errors.New("the run is read-only")
	}
	if command, dir := call.Command(); command != "" {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(s.view.Dir, dir)
		}
		if err := danger.Check(command, danger.Place{Root: s.view.Root, Dir: dir, Home: s.envs.Agent["HOME"]}, s.spec.Allowed); err != nil {
			return err
		}
	}
	if call.Reads() {
		return nil
	}
	return s.desk.approve(ctx, equipment.Subject{Server: equipment.ACP, Tool: string(call.Kind)}, call.Detail())
}
