// Package fsutil holds the file operations that must survive a crash or a race.
package fsutil

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/deputy/deputy/internal/crash"
)

// Write replaces path with data, durably and all at once.
func Write(path string, data []byte) error { return WriteStream(path, from(data)) }

// WriteStream replaces path with what fill writes, durably and all at once.
func WriteStream(path string, fill func(io.Writer) error) error {
	return publish(path, fill, os.Rename)
}

// WriteOnce is Write for a file that must not exist yet. Of several callers
// one succeeds; the others get fs.ErrExist.
func WriteOnce(path string, data []byte) error { return publish(path, from(data), os.Link) }

func from(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func publish(path string, fill func(io.Writer) error, move func(from, to string) error) error {
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	buffered := bufio.NewWriter(temp)
	if err := fill(buffered); err != nil {
		temp.Close()
		return err
	}
	if err := errors.Join(buffered.Flush(), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	if err := move(temp.Name(), path); err != nil {
		return err
	}
	defer crash.Point("wrote " + filepath.Base(path))
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes the entries of a folder durable.
func SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}

// Exists reports whether there is anything at path, a dangling link included.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
