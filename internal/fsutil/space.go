package fsutil

import (
	"errors"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// FreeSpace returns the bytes that are left on the disk of a folder.
func FreeSpace(dir string) (int64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return int64(disk.Bavail * uint64(disk.Bsize)), err
}

// NearlyFull reports whether a folder's disk has too little room for even small files.
func NearlyFull(dir string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < 1<<20
}

// IsFull reports whether err comes from a full disk or quota. Git and bbolt pass that on only as text.
func IsFull(err error) bool {
	if err == nil {
		return false
	}
	message := strings.ToLower(err.Error())
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) ||
		strings.Contains(message, syscall.ENOSPC.Error()) || strings.Contains(message, syscall.EDQUOT.Error()) || strings.Contains(message, "out of diskspace")
}
