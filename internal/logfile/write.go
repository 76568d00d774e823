// Package logfile keeps a log within a size on disk, with its start and its end.
//
// The start is the file itself, up to half the limit. What follows goes into
// files of a quarter each, named by the offset at which they begin, of which
// the newest two are kept. An offset means the same byte for good.
package logfile

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Writer appends to a log. Only one may be open at a time.
type Writer struct {
	path        string
	limit       int64
	file        *os.File
	start, size int64 // of file
}

// Append opens a log, creating it if need be. A limit of 0 means none.
func Append(path string, limit int64) (*Writer, error) {
	starts, err := partStarts(path)
	if err != nil {
		return nil, err
	}
	w := &Writer{path: path, limit: cmp.Or(limit, math.MaxInt64)}
	return w, w.open(starts[len(starts)-1])
}

func (w *Writer) open(start int64) error {
	file, err := os.OpenFile(partName(w.path, start), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	w.file.Close()
	w.file, w.start = file, start
	w.size, err = file.Seek(0, io.SeekEnd)
	return err
}

func (w *Writer) Write(p []byte) (written int, err error) {
	for written < len(p) && err == nil {
		room := w.limit/2 - w.size
		if w.start > 0 {
			room = w.limit/4 - w.size
		}
		if room <= 0 {
			err = w.rotate()
			continue
		}
		var n int
		n, err = w.file.Write(p[written:][:min(int64(len(p)-written), room)])
		written, w.size = written+n, w.size+int64(n)
	}
	return written, err
}

func (w *Writer) rotate() error {
	starts, err := partStarts(w.path)
	for _, start := range starts {
		if start != 0 && start != w.start {
			err = errors.Join(err, os.Remove(partName(w.path, start)))
		}
	}
	return errors.Join(err, w.open(w.Size()))
}

// Size is how much has ever been written.
func (w *Writer) Size() int64 { return w.start + w.size }

// Close closes the log.
func (w *Writer) Close() error { return w.file.Close() }

func partName(path string, start int64) string {
	if start == 0 {
		return path
	}
	return path + "." + strconv.FormatInt(start, 10)
}

// partStarts returns 0, and the offsets of the further parts in order.
func partStarts(path string) ([]int64, error) {
	entries, err := os.ReadDir(filepath.Dir(path))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	starts := []int64{0}
	for _, entry := range entries {
		if suffix, isPart := strings.CutPrefix(entry.Name(), filepath.Base(path)+"."); isPart {
			if start, err := strconv.ParseInt(suffix, 10, 64); err == nil && start > 0 {
				starts = append(starts, start)
			}
		}
	}
	slices.Sort(starts)
	return starts, err
}

// IsPart reports whether a file's name is that of a log or of a further part of one.
func IsPart(name string) bool {
	return strings.HasSuffix(name, ".log") || strings.HasSuffix(strings.TrimRight(name, "0123456789"), ".log.")
}
