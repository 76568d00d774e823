package supervisor

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/text"
)

const maxLastLines = 1200

type shellResult struct {
	proc.Result
	duration  time.Duration
	logStart  int64
	lastLines string
}

// shell runs a setup or check command, with both its outputs in a log.
func (s *supervisor) shell(ctx context.Context, logName, dir, command string) (shellResult, error) {
	var result shellResult
	log, err := os.OpenFile(s.dir.Log(logName), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return result, err
	}
	defer log.Close()
	if result.logStart, err = log.Seek(0, io.SeekEnd); err != nil {
		return result, err
	}
	header, err := fmt.Fprintf(log, "$ %s\n", command)
	if err != nil {
		return result, err
	}
	// People write these as they would type them, "source" and all.
	program, found := s.envs.Commands.LookPath("bash")
	if !found {
		program = "/bin/sh"
	}
	cmd := &exec.Cmd{Path: program, Args: []string{program, "-c", "--", command}, Dir: dir, Env: s.envs.Commands.With(environ.Env{"PWD": dir}).List()}
	start := time.Now()
	if result.Result, err = s.runPiped(ctx, cmd, log, log); err != nil {
		return result, err
	}
	result.duration = time.Since(start)

	end, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return result, err
	}
	outputStart := result.logStart + int64(header)
	page, err := text.Source{SectionReader: io.NewSectionReader(log, outputStart, end-outputStart)}.LastPage(maxLastLines)
	if err != nil {
		return result, err
	}
	result.lastLines = strings.TrimSpace(text.Plain(page.Text))
	if page.Text != "" && !strings.HasSuffix(page.Text, "\n") {
		fmt.Fprintln(log)
	}
	_, err = fmt.Fprintf(log, "[%s after %v]\n", result.Describe(), result.duration.Round(time.Millisecond))
	return result, err
}
