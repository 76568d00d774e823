// Package backup writes a state folder into a tar.gz file, while its daemon runs.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/home"
)

type archive struct {
	*tar.Writer
	ctx context.Context
}

// Write writes a copy of the database, and the files that it refers to. They are
// read after the copy was taken, and the runs before their snapshots, so
// whatever an earlier part names is in a later one.
func Write(ctx context.Context, w io.Writer, h home.Home, database io.Reader) error {
	compressed, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	a := archive{tar.NewWriter(compressed), ctx}
	if err := a.addStream(filepath.Base(h.Database()), database); err != nil {
		return err
	}
	for _, top := range []string{h.MachineIDFile(), h.ConfigFile(), h.Pins(), h.RunDir(""), h.Snapshots()} {
		if err := a.addTree(top); err != nil {
			return err
		}
	}
	return errors.Join(a.Close(), compressed.Close())
}

// addStream goes through a file, because an entry starts with its size.
func (a archive) addStream(name string, content io.Reader) error {
	spool, err := os.CreateTemp("", "deputy-backup-")
	if err != nil {
		return err
	}
	defer os.Remove(spool.Name())
	_, err = io.Copy(spool, content)
	if err := errors.Join(err, spool.Close()); err != nil {
		return err
	}
	return a.addFile(name, spool.Name())
}

func (a archive) addTree(top string) error {
	resolved, err := filepath.EvalSymlinks(top) // settings are often a link into a dotfiles repository
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return filepath.WalkDir(resolved, func(path string, entry fs.DirEntry, err error) error {
		name := filepath.Base(top) + strings.TrimPrefix(path, resolved)
		transient := path != resolved && isTransient(filepath.Base(path)) // a link's target may have any name
		switch {
		case a.ctx.Err() != nil:
			return a.ctx.Err()
		case err != nil:
		case entry.IsDir() && transient:
			return fs.SkipDir
		case entry.IsDir():
			err = a.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o700, ModTime: modTime(entry)})
		case entry.Type().IsRegular() && !transient:
			err = a.addFile(name, path)
		}
		if errors.Is(err, fs.ErrNotExist) { // removed meanwhile
			return nil
		}
		return err
	})
}

// isTransient recognises locks, half-written files, and git indexes, which are caches that may name newer objects.
func isTransient(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "tmp_") || strings.HasSuffix(name, "lock") || strings.HasSuffix(name, "index") || name == "reserve"
}

func (a archive) addFile(name, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if err := a.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	_, err = io.CopyN(a, f, info.Size()) // a log may be growing
	return err
}

func modTime(entry fs.DirEntry) time.Time {
	if info, err := entry.Info(); err == nil {
		return info.ModTime()
	}
	return time.Now()
}
