//go:build linux

package main

import (
	"context"
	"io"
	"os"
	"strings"
	"syscall"
	"time"
)

// The stand-in agent says that it has started, changes a file, and exits when it is told to.
const agentScript = `#!/bin/sh
echo >"$HOME/fifos/started"
echo "a line" >>notes.txt
echo >"$HOME/fifos/working"
head -c 1 "$HOME/fifos/release" >/dev/null
`

// agent talks to stand-in agents through FIFOs in ~/fifos, which the settings open.
type agent struct {
	program                   string
	started, working, release *os.File
}

func newAgent(r *rig) *agent {
	check(os.Mkdir(r.path("fifos"), 0o700))
	fifo := func(name string) *os.File {
		check(syscall.Mkfifo(r.path("fifos/"+name), 0o600))
		f := must(os.OpenFile(r.path("fifos/"+name), os.O_RDWR, 0))
		forget := context.AfterFunc(r.ctx, func() { f.Close() })
		r.later(func() { forget(); f.Close() })
		return f
	}
	return &agent{program: r.write("agent", agentScript), started: fifo("started"), working: fifo("working"), release: fifo("release")}
}

// awaitStart returns when count agents had started, once they have all made their change.
func (a *agent) awaitStart(count int) time.Time {
	await := func(fifo *os.File) time.Time {
		check(fifo.SetReadDeadline(time.Now().Add(patience)))
		must(io.ReadFull(fifo, make([]byte, count)))
		return time.Now()
	}
	started := await(a.started)
	await(a.working)
	return started
}

func (a *agent) end(count int) { must(a.release.WriteString(strings.Repeat("\n", count))) }
