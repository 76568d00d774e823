//go:build linux

package main

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
)

// The defaults stay on, the sandbox too. Only the rate is raised, since the calls come back to back.
const settings = `listen: 127.0.0.1:0
sandbox: required
max_request_rate: 1000000
default_agent: stand-in
projects:
  project: {path: %q, writable: [~/fifos]}
agents:
  stand-in: {runner: command, command: [%q]}
  shell: {runner: command, command: [/bin/sh, %q]}
`

// deputy is a daemon with one project.
type deputy struct {
	*rig
	client
	state, project string
	pid            int
	stop           func()
}

func (r *rig) deputy(name, project, moreSettings string) *deputy {
	r.write(name+"/config.yaml", fmt.Sprintf(settings, project, r.agent.program, r.write("script", ""))+moreSettings)
	d := &deputy{rig: r, state: r.path(name), project: project}
	d.start()
	d.token = regexp.MustCompile(`dpy_\w+`).FindString(output(d.command("token", "create", "bench", "--role", "dispatcher")))
	return d
}

func (d *deputy) command(args ...string) *exec.Cmd {
	cmd := d.rig.command(d.project, append([]string{d.program}, args...)...)
	cmd.Env = append(cmd.Env, "DEPUTY_HOME="+d.state)
	return cmd
}

// start returns how long the daemon took to serve.
func (d *deputy) start() time.Duration {
	log, logEnd, err := os.Pipe()
	check(err)
	cmd := d.command("serve")
	cmd.Stderr = logEnd
	start := time.Now()
	d.stop = d.background(cmd)
	logEnd.Close()
	d.pid = cmd.Process.Pid
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if said = append(said, lines.Text()); readyLine.MatchString(lines.Text()) {
			took := time.Since(start)
			go func() { _, _ = io.Copy(io.Discard, log); log.Close() }() // until the daemon ends
			d.client = newClient(endpoint.FindString(fmt.Sprint(said)), d.token)
			return took
		}
	}
	panic(failure{fmt.Errorf("the daemon did not start: %s", said)})
}

var (
	readyLine = regexp.MustCompile(`deputy is ready`)
	endpoint  = regexp.MustCompile(`http://[\d.:]+/mcp`)
)

func (d *deputy) dispatch(b brief.Brief) (id string, took time.Duration) {
	b.Goal = "Add a line to the notes"
	run, took := call[api.Dispatched](d.ctx, d.client, api.OpDispatch, api.DispatchRequest{Project: "project", IdempotencyKey: rand.Text(), Brief: b})
	return run.RunID, took
}

func (d *deputy) poll(id string) time.Duration {
	_, took := call[api.Run](d.ctx, d.client, api.OpPoll, api.PollRequest{RunID: id})
	return took
}

// await makes sure that what was measured really worked.
func (d *deputy) await(id string) {
	var run api.Run
	for !run.Done {
		run, _ = call[api.Run](d.ctx, d.client, api.OpPoll, api.PollRequest{RunID: id, WaitSeconds: api.MaxWait.Seconds()})
	}
	if run.State != facts.Finished || !run.MayHaveChanged() || slices.Contains(run.FlagCodes, "unconfined") {
		check(fmt.Errorf("a run ended as %s, with the flags %v: %s", run.State, run.FlagCodes, cmp.Or(run.Reason, "it recorded no change")))
	}
}

// finish takes a stand-in agent that has been dispatched to its end.
func (d *deputy) finish(id string) {
	d.agent.awaitStart(1)
	d.agent.end(1)
	d.await(id)
}

// runScript returns a finished run whose agent was a shell script.
func (d *deputy) runScript(script string) (id string) {
	d.write("script", script)
	id, _ = d.dispatch(brief.Brief{Agent: "shell"})
	d.await(id)
	syscall.Sync()
	return id
}

var inPlace = brief.Brief{Workspace: brief.InPlace}
