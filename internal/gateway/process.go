package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

// process is a stdio server.
type process struct {
	pid                   int
	stdin, stdout, stderr *os.File
	exited                chan struct{}
	exit                  *os.ProcessState // nil if the supervisor reaped it first
	silent                chan struct{}    // closed once all its stderr is logged

	mu        sync.Mutex
	lastWords string
}

func (g *Gateway) overStdio(u *upstream) error {
	cmd, err := g.command(u.server)
	if err != nil {
		return err
	}
	start := (*exec.Cmd).Start
	if u.server.FromProject {
		start = g.config.StartConfined
	}
	p, err := startProcess(cmd, start)
	if err != nil {
		return fmt.Errorf("it cannot be started: %w", err)
	}
	go p.logStderr(g, u.server.Name)
	go func() {
		<-p.exited
		_ = p.stdout.SetReadDeadline(time.Now().Add(partingTime)) // a child of it may hold the pipe
	}()
	context.AfterFunc(u.alive, func() { p.stdin.Close() }) // which also frees a blocked write
	stdio := transport.NewIO(&lineLimit{from: p.stdout, lose: u.lose}, deadlineWriter{p.stdin, u.lose}, nil)
	transport.WithCommandLogger(quiet())(stdio)
	stdio.SetRequestHandler(g.answerServer)
	u.process, u.transport = p, stdio
	return nil
}

func (g *Gateway) command(server equipment.Server) (*exec.Cmd, error) {
	if len(server.Command) == 0 {
		return nil, errors.New("it has no command")
	}
	fill := strings.NewReplacer("${"+equipment.WorkspaceVariable+"}", g.config.Workspace).Replace
	cmd := &exec.Cmd{Dir: cmp.Or(fill(server.Dir), g.config.Workspace), SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if !fsutil.Exists(cmd.Dir) {
		return nil, fmt.Errorf("its folder %s is gone", cmd.Dir)
	}
	for _, word := range server.Command {
		cmd.Args = append(cmd.Args, fill(word))
	}
	env := environ.Env{}
	for name, value := range server.Env {
		env[name] = fill(value)
	}
	cmd.Env = env.With(g.config.Identity, environ.Env{equipment.WorkspaceVariable: g.config.Workspace, "PWD": cmd.Dir}).List()
	program := cmd.Args[0]
	if strings.Contains(program, "/") && !filepath.IsAbs(program) {
		program = filepath.Join(cmd.Dir, program)
	}
	var found bool
	if cmd.Path, found = env.LookPath(program); !found {
		return nil, fmt.Errorf("its program %s was not found, or is not executable; install it, or give its whole path", text.Quote(program))
	}
	return cmd, nil
}

// startProcess uses plain pipes, as nothing may depend on cmd.Wait: the supervisor reaps all its children.
func startProcess(cmd *exec.Cmd, start func(*exec.Cmd) error) (*process, error) {
	inR, inW, inErr := os.Pipe()
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	defer closeAll(inR, outW, errW)
	err := cmp.Or(inErr, outErr, errErr)
	if err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, errW
		err = start(cmd)
	}
	if err != nil {
		closeAll(inW, outR, errR)
		return nil, err
	}
	p := &process{pid: cmd.Process.Pid, stdin: inW, stdout: outR, stderr: errR, exited: make(chan struct{}), silent: make(chan struct{})}
	go func() {
		p.exit, _ = cmd.Process.Wait() // it fails only if the process is gone
		close(p.exited)
	}()
	return p, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// answerServer answers a server's own requests. Sampling and elicitation are refused: nobody is there.
func (g *Gateway) answerServer(_ context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	switch request.Method {
	case "ping":
		return transport.NewJSONRPCResultResponse(request.ID, json.RawMessage("{}")), nil
	case "roots/list":
		root := url.URL{Scheme: "file", Path: g.config.Workspace}
		return transport.NewJSONRPCResultResponse(request.ID, encode(mcp.ListRootsResult{Roots: []mcp.Root{{URI: root.String(), Name: "workspace"}}})), nil
	}
	return transport.NewJSONRPCErrorResponse(request.ID, mcp.METHOD_NOT_FOUND, "deputy does not offer "+request.Method, nil), nil
}

// explain adds how the process ended, if the pipe broke, and what it said last.
func (p *process) explain(err error, broke bool) error {
	if broke && (errors.Is(err, transport.ErrTransportClosed) || errors.Is(err, syscall.EPIPE)) {
		if err = errors.New("it has stopped"); closesSoon(p.exited) && p.exit != nil {
			err = fmt.Errorf("it has stopped (%s)", p.exit)
		}
		closesSoon(p.silent)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if words := strings.TrimSpace(p.lastWords); words != "" {
		return fmt.Errorf("%w; its last output: %s", err, text.Plain(words))
	}
	return err
}

// end follows the closing of its input, at which a server should exit.
func (p *process) end() {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if !closesSoon(p.exited) {
			_ = syscall.Kill(-p.pid, signal) // it may just have ended
		}
	}
	closesSoon(p.silent)
	closeAll(p.stdout, p.stderr)
	<-p.silent
}

func closesSoon(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-time.After(partingTime):
		return false
	}
}
