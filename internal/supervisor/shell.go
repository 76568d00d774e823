package supervisor

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/awake"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/logfile"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/view"
)

const (
	maxLastLines = 1200
	// maxEnd is how much of a command's output is searched for signs of the sandbox.
	maxEnd = 64 << 10
)

type shellResult struct {
	proc.Result
	duration  time.Duration
	logStart  int64
	lastLines string
	end       string // more of them
}

// place is where commands run, and the log that they write to.
type place struct {
	log  string
	view *view.View
	dir  string
	// These are added to the owner's environment, and to what the view opens.
	env      environ.Env
	writable []string
}

func placeIn(v *view.View, log string) place { return place{log: log, view: v, dir: v.Dir} }

// shell runs a setup or check command, with both its outputs in the log and in reader.
func (s *supervisor) shell(ctx context.Context, at place, command string, reader io.Writer) (shellResult, error) {
	var result shellResult
	log, err := s.openLog(at.log)
	if err != nil {
		return result, err
	}
	defer log.Close()
	result.logStart = log.Size()
	if _, err := fmt.Fprintf(log, "$ %s\n", command); err != nil {
		return result, err
	}
	outputStart := log.Size()
	start, output := awake.Now(), io.MultiWriter(log, reader)
	if result.Result, err = s.runShellIn(ctx, at, command, output); err != nil {
		return result, err
	}
	result.duration = awake.Now() - start

	end, err := logfile.End(s.dir.Log(at.log), outputStart, maxLastLines)
	if result.end = end; err == nil && !result.Success() {
		result.end, err = logfile.End(s.dir.Log(at.log), outputStart, maxEnd)
	}
	if err != nil {
		return result, err
	}
	result.lastLines = strings.TrimSpace(text.Plain(end))
	if !result.Success() && at.log != round.BaseLog {
		s.noteIfShutOut(command, end)
	}
	if end != "" && !strings.HasSuffix(end, "\n") {
		fmt.Fprintln(log)
	}
	_, err = fmt.Fprintf(log, "[%s after %v]\n", result.Describe(), result.duration.Round(time.Millisecond))
	return result, err
}

// runShellIn prefers bash: people write commands as they would type them, "source" and all.
func (s *supervisor) runShellIn(ctx context.Context, at place, command string, output io.Writer) (proc.Result, error) {
	env, err := at.view.Env(ctx, s.envs.Commands)
	if err != nil {
		return proc.Result{}, err
	}
	program, found := env.LookPath("bash")
	if !found {
		program = "/bin/sh"
	}
	cmd := &exec.Cmd{Path: program, Args: []string{program, "-c", "--", command}, Dir: at.dir, Env: env.With(at.env, environ.Env{"PWD": at.dir}).List()}
	return s.runPiped(ctx, cmd, cell{view: at.view, writable: at.writable}, output, output)
}

func (s *supervisor) openLog(name string) (*logfile.Writer, error) {
	return logfile.Append(s.dir.Log(name), s.spec.MaxLogSize)
}
