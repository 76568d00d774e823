package fsutil

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// passingErrors come from the state of the process, the machine or a file server.
var passingErrors = []syscall.Errno{
	syscall.EMFILE, syscall.ENFILE, syscall.ENOMEM, syscall.ENOBUFS, syscall.ENOLCK,
	syscall.EAGAIN, syscall.EINTR, syscall.ESTALE, syscall.ETIMEDOUT,
}

// IsPassing reports whether err says nothing about the file, so that the same call may well succeed later.
func IsPassing(err error) bool {
	for _, passing := range passingErrors {
		if errors.Is(err, passing) {
			return true
		}
	}
	return false
}

// ReadFile is os.ReadFile that sits out a brief passing error.
func ReadFile(path string) ([]byte, error) { return patiently(os.ReadFile, path) }

// ReadDir is os.ReadDir that sits out a brief passing error.
func ReadDir(path string) ([]os.DirEntry, error) { return patiently(os.ReadDir, path) }

// patiently gives up after about half a second, since its caller may itself hold what has run out.
func patiently[T any](read func(string) (T, error), path string) (T, error) {
	const longestPause = 256 * time.Millisecond
	for pause := time.Millisecond; ; pause *= 2 {
		content, err := read(path)
		if !IsPassing(err) || pause > longestPause {
			return content, err
		}
		time.Sleep(pause)
	}
}
