package fsutil

import "golang.org/x/sys/unix"

// Clone makes a new file that shares its blocks with another, where the file system can.
func Clone(from, to string) error { return unix.Clonefile(from, to, 0) }

const copiesByCloning = false

// SyncDisk makes durable all that was written to the file system of a folder.
func SyncDisk(string) error { return unix.Sync() }
