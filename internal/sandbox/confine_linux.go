package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/sandbox/relay"
	"github.com/deputy/deputy/internal/text"
)

// Confined is a command that has been put in a sandbox.
type Confined struct {
	program                                  string
	self, arguments, orders, reports, errors *os.File
}

// Confine changes cmd so that it starts in a sandbox. Its standard streams must be files.
func Confine(program string, p Policy, cmd *exec.Cmd) (*Confined, error) {
	args, staged, err := p.arguments()
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	start := []string{program, "--args", fmt.Sprint(relay.ArgumentsFD), relay.Program, relay.Command}
	orders, err := json.Marshal(relay.Orders{
		Path: []byte(cmd.Path), Dir: []byte(cmd.Dir), Args: join(cmd.Args), Env: join(p.environment(cmd.Env)),
		Overlays: staged, Sandbox: join(start),
	})
	if len(staged) > 0 {
		start = slices.Concat([]string{program}, stageArgs, []string{relay.Program, relay.StageCommand})
	}
	inMemory := func(content []byte) *os.File {
		fd, failure := unix.MemfdCreate("deputy", unix.MFD_CLOEXEC)
		file := os.NewFile(uintptr(fd), "memory")
		if failure == nil {
			_, failure = file.WriteAt(content, 0)
		}
		err = errors.Join(err, failure)
		return file
	}
	c := &Confined{program: cmd.Path, arguments: inMemory(join(args)), orders: inMemory(orders), reports: inMemory(nil), errors: inMemory(nil)}
	if err == nil {
		c.self, err = os.Open("/proc/self/exe") // which works even if an upgrade has replaced the file
	}
	if err != nil {
		c.Close()
		return nil, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	stderr, _ := cmd.Stderr.(*os.File)
	cmd.ExtraFiles, cmd.Stderr = []*os.File{c.self, c.arguments, c.orders, c.reports, stderr}, c.errors
	cmd.Path, cmd.Args, cmd.Dir = program, start, "/" // the command's folder may exist only inside
	// bubblewrap itself runs outside, where a variable such as LD_PRELOAD must not reach it.
	cmd.Env = environ.Parse(cmd.Env).Pick(proc.MarkVariable).With(environ.Current().Pick("GORACE")).List()
	return c, nil
}

// Exit returns how the command itself ended, or why it could not start, given how the sandbox ended.
func (c *Confined) Exit(sandbox facts.Exit, stopped bool) (facts.Exit, error) {
	exit, err := c.report()
	if !errors.Is(err, errNoReport) {
		return exit, err
	}
	if stopped {
		return sandbox, nil
	}
	said, _ := io.ReadAll(io.NewSectionReader(c.errors, 0, 1<<10)) // the exit says enough
	return facts.Exit{}, fmt.Errorf("the sandbox could not start (%s): %s; `deputy doctor` tests it", sandbox.Describe(), text.Line(string(said), 500))
}

var errNoReport = errors.New("the relay never started")

func (c *Confined) report() (facts.Exit, error) {
	var r relay.Report
	for reports := json.NewDecoder(io.NewSectionReader(c.reports, 0, 1<<10)); reports.Decode(&r) == nil; {
		if r.Errno != 0 {
			return facts.Exit{}, &fs.PathError{Op: "start", Path: c.program, Err: r.Errno}
		}
	}
	switch {
	case r.Ended != nil:
		return proc.ExitOf(*r.Ended), nil
	case r.Starting: // nothing else keeps the relay from reporting
		return facts.Exit{Signal: unix.SignalName(unix.SIGKILL)}, nil
	}
	return facts.Exit{}, errNoReport
}

// Close may be called as soon as the command has started, if its Exit is not needed.
func (c *Confined) Close() {
	for _, file := range []*os.File{c.self, c.arguments, c.orders, c.reports, c.errors} {
		file.Close()
	}
}

func join(words []string) []byte {
	if len(words) == 0 {
		return nil
	}
	return []byte(strings.Join(words, "\x00") + "\x00")
}
