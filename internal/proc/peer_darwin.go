package proc

import (
	"net"

	"golang.org/x/sys/unix"
)

func peerOf(fd int) int {
	pid, err := unix.GetsockoptInt(fd, unix.SOL_LOCAL, unix.LOCAL_PEERPID)
	if err != nil {
		return 0
	}
	return pid
}

// loopbackPeers finds none: macOS tells whose a TCP connection is only through libproc, which needs cgo.
func loopbackPeers(*net.TCPConn) []int { return nil }
