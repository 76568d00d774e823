package round

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"syscall"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
)

// The daemon and a supervisor wake each other through FIFOs. A FIFO needs no
// process id and no polling, can be opened again by a restarted daemon, and
// tells its reader at once when the writer has died.

// TryLock takes the round's lock. It fails with fsutil.ErrLocked while a supervisor lives.
func (d Dir) TryLock() (*os.File, error) { return fsutil.TryLock(d.Path("lock")) }

// Supervised reports whether a supervisor lives, or is being launched. If that cannot be told now, one may.
func (d Dir) Supervised() bool {
	if !fsutil.Exists(d.Path("lock")) { // trying would make the file
		return false
	}
	lock, err := d.TryLock()
	lock.Close()
	return errors.Is(err, fsutil.ErrLocked) || fsutil.IsPassing(err)
}

// OpenBell opens the supervisor's end of the bell, to be handed over with the lock.
func (d Dir) OpenBell() (*os.File, error) { return d.openFIFO("bell", os.O_RDWR) }

// Listen calls rung now and whenever the supervisor has news, until it is gone or ctx ends.
func (d Dir) Listen(ctx context.Context, rung func()) error {
	bell, err := d.openFIFO("bell", os.O_RDONLY|syscall.O_NONBLOCK)
	if err != nil {
		return err
	}
	defer bell.Close()
	if runtime.GOOS == "darwin" { // Go's poller does not take FIFOs there
		if err := syscall.SetNonblock(int(bell.Fd()), false); err != nil {
			return err
		}
	}
	rings, gone := make(chan struct{}, 1), make(chan error, 1)
	go func() { gone <- drain(bell, rings) }()
	for {
		rung()
		select {
		case <-rings:
		case err := <-gone:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// drain signals each read on rings, and returns when the last writer has closed.
func drain(fifo *os.File, rings chan<- struct{}) error {
	for buf := make([]byte, 64); ; {
		if _, err := fifo.Read(buf); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		select {
		case rings <- struct{}{}:
		default:
		}
	}
}

// RequestCancel asks the supervisor, now or when it starts, to stop.
func (d Dir) RequestCancel(reason string) error {
	if err := d.Create(); err != nil {
		return err
	}
	if err := fsutil.Write(d.Path("cancel"), []byte(reason)); err != nil {
		return err
	}
	d.Knock()
	return nil
}

// Knock makes the supervisor look for a request, and ring. If none is listening, it will look when it starts.
func (d Dir) Knock() {
	// Not through os.File, which would wait for room in a frozen supervisor's FIFO.
	if fd, err := syscall.Open(d.Path("knock"), syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
		_, _ = syscall.Write(fd, []byte("!"))
		_ = syscall.Close(fd)
	}
}

// OnKnock calls answer at each knock. It calls cancel when it finds that the
// round has been asked to stop; before it returns, if that has already happened.
func (d Dir) OnKnock(answer func(), cancel func(reason string)) error {
	knock, err := d.openFIFO("knock", os.O_RDWR) // as a writer too, so that it never reads EOF
	if err != nil {
		return err
	}
	look := func() {
		if reason, err := fsutil.ReadFile(d.Path("cancel")); err == nil {
			cancel(string(reason))
		}
	}
	look()
	go func() {
		defer knock.Close()
		for buf := make([]byte, 4<<10); ; look() {
			if _, err := knock.Read(buf); err != nil {
				return
			}
			answer()
		}
	}()
	return nil
}

// Ending is a round's final state, and the reason for it.
type Ending struct {
	State  facts.State `json:"state"`
	Reason string      `json:"reason"`
}

// WriteEnding says why the supervisor is about to be killed.
func (d Dir) WriteEnding(end Ending) error { return WriteJSON(d.Path(EndingFile), end) }

// Ending returns what WriteEnding stored, if anything.
func (d Dir) Ending() (end Ending, found bool) {
	err := ReadJSON(d.Path(EndingFile), &end)
	return end, err == nil && end.State.Done()
}

func (d Dir) openFIFO(name string, flag int) (*os.File, error) {
	if err := syscall.Mkfifo(d.Path(name), 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, &fs.PathError{Op: "mkfifo", Path: d.Path(name), Err: err}
	}
	return os.OpenFile(d.Path(name), flag, 0)
}
