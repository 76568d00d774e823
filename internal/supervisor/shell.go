package supervisor

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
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

// place is where commands run, and the log that they write to.
type place struct {
	log       string
	root, dir string
	env       environ.Env
}

func (s *supervisor) inWorkspace(log string) place {
	w := s.workspace
	if w.InPlace() {
		return place{log, w.Root, w.Dir, s.envs.Commands}
	}
	return s.inCheckout(log, w.Root, w.Dir)
}

func (s *supervisor) inCheckout(log, root, dir string) place {
	return place{log, root, dir, s.envs.Commands.With(ceilingAt(root))}
}

// ceilingAt keeps git in a checkout: the state folder may itself lie in a repository.
func ceilingAt(root string) environ.Env {
	return environ.Env{"GIT_CEILING_DIRECTORIES": filepath.Dir(root)}
}

// shell runs a setup or check command, with both its outputs in the log and in reader.
func (s *supervisor) shell(ctx context.Context, at place, command string, reader io.Writer) (shellResult, error) {
	var result shellResult
	log, err := os.OpenFile(s.dir.Log(at.log), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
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
	program, found := at.env.LookPath("bash")
	if !found {
		program = "/bin/sh"
	}
	cmd := &exec.Cmd{Path: program, Args: []string{program, "-c", "--", command}, Dir: at.dir, Env: at.env.With(environ.Env{"PWD": at.dir}).List()}
	start, output := time.Now(), io.MultiWriter(log, reader)
	if result.Result, err = s.runPiped(ctx, cmd, output, output); err != nil {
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
