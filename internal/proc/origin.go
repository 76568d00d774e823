package proc

import (
	"net"
	"strings"
)

// MarkBehind returns the mark of the process at the other end of a
// connection, or of its nearest ancestor with one, if that mark starts with
// prefix. An orphan has a supervisor for its ancestor, so clearing the
// environment does not hide a process. It reports gone if the process has ended.
func MarkBehind(conn net.Conn, prefix string) (mark string, gone bool) {
	marked := func(pid int) string {
		for seen := map[int]bool{}; pid > 1 && !seen[pid]; {
			if mark := variable(pid, MarkVariable); strings.HasPrefix(mark, prefix) {
				return mark
			}
			e, _ := lookUp(pid)
			seen[pid], pid = true, e.parent
		}
		return ""
	}
	switch conn := conn.(type) {
	case *net.UnixConn:
		pid := socketPeer(conn)
		if pid <= 0 { // it is in another container
			return "", false
		}
		mark = marked(pid)
		_, alive := lookUp(pid)
		return mark, !alive
	case *net.TCPConn:
		for _, pid := range loopbackPeers(conn) {
			if mark := marked(pid); mark != "" {
				return mark, false
			}
		}
	}
	return "", false
}

func socketPeer(conn *net.UnixConn) (pid int) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { pid = peerOf(int(fd)) }) // a closed connection has no peer
	}
	return pid
}

// valueIn finds a variable in a block of strings that each end with NUL.
func valueIn(block []byte, name string) string {
	for entry := range strings.SplitSeq(string(block), "\x00") {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
