package fsutil

import (
	"os"

	"golang.org/x/sys/unix"
)

// Clone makes a new file that shares its blocks with another, where the file system can.
func Clone(from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer out.Close()
	if err = unix.IoctlFileClone(int(out.Fd()), int(in.Fd())); err != nil {
		os.Remove(to)
	}
	return err
}

// copiesByCloning is true since io.Copy uses copy_file_range, which clones where it can.
const copiesByCloning = true

// SyncDisk makes durable all that was written to the file system of a folder.
func SyncDisk(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return unix.Syncfs(int(f.Fd()))
}
