//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/proc"
)

func procFile(pid int, name string) string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name)) // a thread may just have ended
	return string(content)
}

// megabytes returns a line of smaps_rollup, such as Rss or Pss.
func megabytes(pid int, name string) float64 {
	_, rest, _ := strings.Cut(procFile(pid, "smaps_rollup"), "\n"+name+":")
	var kilobytes float64
	must(fmt.Sscan(rest, &kilobytes))
	return kilobytes / 1024
}

// family returns a process and its descendants.
func family(pid int) []int {
	pids := []int{pid}
	for _, child := range proc.Children(pid) {
		pids = append(pids, family(child)...)
	}
	return pids
}

// cpuTime asks each process's own clock, since the ticks in /proc would round hundreds of small shares to nothing.
func cpuTime(pids []int) (total time.Duration) {
	for _, pid := range pids {
		var used unix.Timespec
		check(unix.ClockGettime(int32(^pid<<3|2), &used)) // as clock_getcpuclockid(3) makes it
		total += time.Duration(used.Nano())
	}
	return total
}

func listenerOf(socket string) (pid int) {
	conn := must(net.DialUnix("unix", nil, &net.UnixAddr{Name: socket}))
	defer func() { check(conn.Close()) }()
	check(must(conn.SyscallConn()).Control(func(fd uintptr) {
		pid = int(must(unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)).Pid)
	}))
	return pid
}
