package relay

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The descriptors that bubblewrap and the relay inherit.
const (
	selfFD = 3 + iota
	ArgumentsFD
	ordersFD
	reportFD
	stderrFD
)

// The words that start the relay.
const (
	Program = "/proc/self/fd/3" // selfFD
	Command = "confined"
)

// Orders are bytes, since JSON would mend a string that is not UTF-8. Each word of Args and Env ends with NUL.
type Orders struct {
	Path, Dir, Args, Env []byte
	// These two are for the stage. Sandbox is the command that it becomes.
	Overlays []Overlay
	Sandbox  []byte
}

// Report is written before the start, and again after it has failed or the command has ended.
type Report struct {
	Starting bool
	Errno    syscall.Errno    `json:",omitempty"`
	Ended    *unix.WaitStatus `json:",omitempty"`
}

func init() {
	if len(os.Args) != 2 || os.Args[0] != Program {
		return
	}
	role := map[string]func(Orders) error{Command: run, StageCommand: stage}[os.Args[1]]
	if role == nil {
		return
	}
	orders, err := readOrders()
	if err == nil {
		err = role(orders)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "deputy:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

var ordersFile *os.File // it must stay open for the relay when the stage has read it

func readOrders() (o Orders, err error) {
	ordersFile = os.NewFile(ordersFD, "orders")
	if err := json.NewDecoder(io.NewSectionReader(ordersFile, 0, math.MaxInt64)).Decode(&o); err != nil {
		return o, fmt.Errorf("this command is started only by a supervisor: %w", err)
	}
	return o, nil
}

func run(o Orders) error {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	for fd := selfFD; fd <= stderrFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	// This keeps the command from the relay's descriptors, and from its program, which is outside.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	runtime.LockOSThread() // Landlock restricts a thread, and what that starts
	closeAbstractSockets()

	reports := json.NewEncoder(os.NewFile(reportFD, "report"))
	if err := reports.Encode(Report{Starting: true}); err != nil {
		return err
	}
	pid, err := syscall.ForkExec(string(o.Path), split(o.Args), &syscall.ProcAttr{
		Dir: string(o.Dir), Env: split(o.Env), Files: []uintptr{0, 1, stderrFD}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		return errors.Join(err, reports.Encode(Report{Errno: errno}))
	}
	var status unix.WaitStatus
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(pid, &status, 0, nil)
	}
	return errors.Join(err, reports.Encode(Report{Ended: &status}))
}

// closeAbstractSockets cuts off the sockets that have no file to hide, such as some desktops'
// session bus. Kernels before 6.12 cannot, and those made inside the sandbox keep working.
func closeAbstractSockets() {
	scope := unix.LandlockRulesetAttr{Scoped: unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&scope)), unsafe.Sizeof(scope), 0)
	if errno == 0 {
		_, _, _ = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
		_ = unix.Close(int(ruleset))
	}
}

func split(block []byte) []string {
	words := strings.Split(string(block), "\x00")
	return words[:len(words)-1]
}
