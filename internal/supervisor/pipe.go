package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/deputy/deputy/internal/proc"
)

// drainTime bounds the wait for a pipe that was passed to a process outside the run.
const drainTime = 5 * time.Second

// runPiped runs cmd to its end with its output going to the writers. They get
// it through pipes, because a command that opens /dev/stdout would truncate a
// log file that it was given directly.
func (s *supervisor) runPiped(ctx context.Context, cmd *exec.Cmd, c cell, stdout, stderr io.Writer) (proc.Result, error) {
	s.commanding.Store(true)
	defer s.commanding.Store(false)
	copiers, ctx := errgroup.WithContext(ctx) // a log that cannot be written stops the command
	var closers []func()
	pipe := func(to io.Writer) (*os.File, error) {
		r, w, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		closers = append(closers, func() {
			w.Close()
			_ = r.SetReadDeadline(time.Now().Add(drainTime)) // fails only if the copier is done
		})
		copiers.Go(func() error {
			defer r.Close()
			masked := s.secrets.Writer(to)
			_, err := io.Copy(masked, r)
			if errors.Is(err, os.ErrDeadlineExceeded) {
				err = nil
			}
			if err = cmp.Or(err, masked.Close()); err != nil {
				return fmt.Errorf("cannot write the log: %w", err)
			}
			return nil
		})
		return w, nil
	}
	var result proc.Result
	var err error
	cmd.Stdout, err = pipe(stdout)
	if cmd.Stderr = cmd.Stdout; err == nil && stderr != stdout {
		cmd.Stderr, err = pipe(stderr)
	}
	if err == nil {
		result, err = s.runConfined(ctx, cmd, c)
	}
	for _, closeEnd := range closers {
		closeEnd()
	}
	err = errors.Join(explainStart(cmd, c.view.OnDisk(cmd.Dir), err), copiers.Wait())
	s.noteSurvivors(result.Survivors)
	return result, err
}

func explainStart(cmd *exec.Cmd, dir string, err error) error {
	_, dirErr := os.Stat(dir)
	switch {
	case err == nil:
		return nil
	case dirErr != nil:
		return fmt.Errorf("the folder %s is gone", dir)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("cannot start %s: the interpreter on its #! line is missing, or the file has Windows line ends", cmd.Path)
	case errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("cannot start %s: it is not a program for this machine; a script needs a first line such as #!/bin/sh", cmd.Path)
	}
	return err
}
