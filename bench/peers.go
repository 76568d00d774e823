//go:build linux

package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
)

// queue is a peer with a server of its own.
type queue struct {
	*rig
	prefix []string
	dir    string
	pid    int
}

func (q queue) run(args ...string) string {
	return q.rig.run(q.dir, append(q.prefix[:len(q.prefix):len(q.prefix)], args...)...)
}

type pueue struct{ queue }

func (r *rig) pueue(dir string) pueue {
	socket := r.path("pueue.sock")
	config := r.write("pueue.yml", fmt.Sprintf("shared:\n  pueue_directory: %q\n  runtime_directory: %q\n  unix_socket_path: %q\n", r.path("pueue"), r.home, socket))
	server := r.command(dir, "pueued", "--config", config)
	r.background(server)
	r.until("pueued listens", func() bool { return fsutil.Exists(socket) })
	return pueue{queue{r, []string{must(exec.LookPath("pueue")), "--config", config}, dir, server.Process.Pid}}
}

func (p pueue) add(options ...string) (id string) {
	return p.run(append(append([]string{"add", "--print-task-id"}, options...), "--", p.agent.program)...)
}

// finish asks over and over, since "pueue wait" takes seconds.
func (p pueue) finish(id string) {
	p.agent.end(1)
	p.until("pueue's task is done", func() bool { return strings.Contains(p.run("log", "--json", id), `"Success"`) })
}

func (p pueue) withHistory(count int) {
	p.run("parallel", "0")
	for range count {
		p.run("add", "--", "true")
	}
	p.run("wait", "--quiet")
	p.run("parallel", "1")
}

type spooler struct{ queue }

func (r *rig) spooler(dir string) spooler {
	r.env = append(r.env, "TS_SOCKET="+r.path("tsp.sock"), "TMPDIR="+r.path("fifos"), "TS_MAXFINISHED=100000")
	s := spooler{queue{rig: r, prefix: []string{must(exec.LookPath("tsp"))}, dir: dir}}
	s.run("-S", "1") // which starts its server
	s.pid = listenerOf(r.path("tsp.sock"))
	return s
}

func (s spooler) add() (id string) {
	id = s.run(s.agent.program)
	must(strconv.Atoi(id))
	return id
}

func (s spooler) finish(id string) {
	s.agent.end(1)
	s.run("-w", id)
}

func (s spooler) withHistory(count int) {
	for range count {
		s.run("-f", "true")
	}
}

// nohup starts the agent as a script would, and returns its process id.
func (r *rig) nohup(dir string) (pid int) {
	return must(strconv.Atoi(r.run(dir, "sh", "-c", `nohup "$0" >"$HOME/nohup.log" 2>&1 & echo $!`, r.agent.program)))
}

// awaitExit asks ps over and over, which is all that a script can do.
func (r *rig) awaitExit(pid int) {
	for {
		state, _ := r.command(r.home, "ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output() // it fails once the process is gone
		if len(state) == 0 || state[0] == 'Z' {
			return
		}
	}
}
