package proc

import (
	"fmt"
	"net"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func peerOf(fd int) int {
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0
	}
	return int(peer.Pid)
}

// loopbackPeers returns the processes of this machine that hold the other end of a connection.
func loopbackPeers(conn *net.TCPConn) (pids []int) {
	socket := peerSocket(conn)
	if socket == "" {
		return nil
	}
	for _, e := range processTable() {
		dir := fmt.Sprintf("/proc/%d/fd/", e.pid)
		descriptors, _ := os.ReadDir(dir) // another user's are not a run's
		for _, descriptor := range descriptors {
			if target, _ := os.Readlink(dir + descriptor.Name()); target == socket {
				pids = append(pids, e.pid)
			}
		}
	}
	return pids
}

// peerSocket finds the other end in the tables of proc_net(5), as a descriptor's link names it.
func peerSocket(conn *net.TCPConn) string {
	theirs, _ := conn.RemoteAddr().(*net.TCPAddr)
	ours, _ := conn.LocalAddr().(*net.TCPAddr)
	if theirs == nil || ours == nil || (!theirs.IP.IsLoopback() && !theirs.IP.Equal(ours.IP)) {
		return ""
	}
	const local, remote, inode = 1, 2, 9
	from, to := fmt.Sprintf(":%04X", theirs.Port), fmt.Sprintf(":%04X", ours.Port)
	for _, file := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(file) // IPv6 may be off
		for line := range strings.Lines(string(table)) {
			if f := strings.Fields(line); len(f) > inode && strings.HasSuffix(f[local], from) && strings.HasSuffix(f[remote], to) && f[inode] != "0" {
				return "socket:[" + f[inode] + "]"
			}
		}
	}
	return ""
}
