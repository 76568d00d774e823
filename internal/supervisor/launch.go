package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/deputy/deputy/internal/crash"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/round"
)

// Command is the hidden subcommand under which the binary must call Main.
const Command = "supervise"

// LogName is the log that gets a supervisor's own crashes.
const LogName = "supervisor"

// The descriptors that a supervisor inherits.
const (
	lockFD = 3
	bellFD = 4
)

// ownVariable tells a supervisor, and its git, from the other processes of its round. No process id is ever stored.
const ownVariable = "DEPUTY_SUPERVISES"

const cancelSignal = syscall.SIGUSR1

// Kill kills a round's supervisor.
func Kill(dir round.Dir) error {
	if proc.SignalAll(ownVariable, string(dir), syscall.SIGKILL) == 0 {
		return errors.New("its supervisor cannot be found")
	}
	return nil
}

// Cancel asks a round's supervisor to stop, for when that request cannot be written to disk.
func Cancel(dir round.Dir) { proc.SignalAll(ownVariable, string(dir), cancelSignal) }

// Launch starts a supervisor for dir in a session of its own and hands it the
// round's lock, so that the lock is never free in between. While it starts, orders
// completes the folder. Call the returned function once it has ended, to reap it.
func Launch(dir round.Dir, lock *os.File, orders func() (round.Environments, error)) (reap func(), err error) {
	program, err := proc.Executable()
	if err != nil {
		return nil, err
	}
	bell, err := dir.OpenBell()
	if err != nil {
		return nil, err
	}
	defer bell.Close()
	log, err := os.OpenFile(dir.Log(LogName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := &exec.Cmd{
		Path: program, Args: []string{"deputy", Command, string(dir)}, Dir: "/",
		Env:    environ.Current().Common().With(environ.Env{proc.MarkVariable: string(dir), ownVariable: string(dir)}).List(),
		Stderr: log, ExtraFiles: []*os.File{lock, bell},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start a supervisor: %w", err)
	}
	reap = func() { _ = cmd.Wait() } // the round's folder says how it went
	envs, err := orders()
	if err != nil {
		stdin.Close()
		reap()
		return nil, err
	}
	// Not in the background, where a daemon that is stopping would leave it unwritten.
	_ = json.NewEncoder(stdin).Encode(envs) // a supervisor that lacks it ends, and another is started
	stdin.Close()
	crash.Point("launched a supervisor")
	return reap, nil
}

// errCalledOff means that the daemon could not complete the orders, or died before it had.
var errCalledOff = errors.New("called off")

// inherit takes over from Launch.
func inherit() (envs round.Environments, err error) {
	// A child that kept the lock would make a dead supervisor look alive.
	syscall.CloseOnExec(lockFD)
	syscall.CloseOnExec(bellFD)
	if err := syscall.SetNonblock(bellFD, true); err != nil {
		return envs, fmt.Errorf("a supervisor is started only by the daemon: %w", err)
	}
	if err = json.NewDecoder(os.Stdin).Decode(&envs); errors.Is(err, io.EOF) {
		err = errCalledOff
	}
	return envs, err
}

// ring wakes the daemon. If none listens, the next one reads the status anyway.
func ring() { _, _ = syscall.Write(bellFD, []byte("!")) }
