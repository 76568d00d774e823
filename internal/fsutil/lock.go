package fsutil

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// ErrLocked means that another open file holds the lock.
var ErrLocked = errors.New("locked by another process")

// TryLock takes an exclusive flock on path, or fails with ErrLocked. The lock
// lasts until every copy of the returned descriptor is closed.
func TryLock(path string) (*os.File, error) { return flock(path, syscall.LOCK_EX|syscall.LOCK_NB) }

// Lock is TryLock that waits for its turn.
func Lock(path string) (*os.File, error) { return flock(path, syscall.LOCK_EX) }

// LockShared is Lock for those who only need to keep a holder of that out.
func LockShared(path string) (*os.File, error) { return flock(path, syscall.LOCK_SH) }

// AwaitLock is Lock that gives up when ctx ends.
func AwaitLock(ctx context.Context, path string) (*os.File, error) {
	type result struct {
		lock *os.File
		err  error
	}
	taken := make(chan result)
	go func() {
		lock, err := Lock(path)
		select {
		case taken <- result{lock, err}:
		case <-ctx.Done():
			lock.Close()
		}
	}()
	select {
	case r := <-taken:
		return r.lock, r.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func flock(path string, how int) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(f.Fd()), how)
		if err == nil {
			return f, nil
		}
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, &fs.PathError{Op: "flock", Path: path, Err: err}
	}
}
