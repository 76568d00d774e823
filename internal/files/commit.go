package files

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"syscall"
)

// committing makes a commit's check and its write one step for this process.
// Against other programs there is only the last look before the rename.
var committing sync.Mutex

// Commit makes the change, durably and all at once, if the file is still as Plan saw it.
func (c *Change) Commit() error {
	committing.Lock()
	defer committing.Unlock()
	t, err := c.root.Open()
	if err != nil {
		return err
	}
	defer t.Close()
	if c.link != nil {
		if _, now, found := t.linkAt(c.Path); !found || now != *c.link {
			return errChanged(c.Path)
		}
		return explain(c.Path, t.remove(c.link.path))
	}
	p, err := t.follow(c.Path)
	if err != nil {
		return err
	}
	defer p.close()
	if p.path != c.target || (p.info != nil && !p.info.Mode().IsRegular()) {
		return errChanged(c.Path)
	}
	switch now, err := p.sum(); {
	case err != nil:
		return explain(c.Path, err)
	case now != c.Before:
		return errChanged(c.Path)
	case c.After == c.Before:
		return nil
	case c.After == "":
		return explain(c.Path, t.remove(c.Path))
	}
	return explain(c.Path, p.create(c.data))
}

// remove deletes a file or, as rm does, a link.
func (t *Tree) remove(name string) error {
	dir, err := t.openFolder(path.Dir(name))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := dir.Remove(path.Base(name)); err != nil {
		return err
	}
	return syncDir(dir)
}

// create makes the folders that are missing on the way to p, and writes the file.
func (p place) create(data []byte) error {
	name, rest, missing := strings.Cut(p.name, "/")
	if !missing {
		return p.write(data)
	}
	if err := p.dir.Mkdir(name, 0o777); err != nil {
		return err
	}
	info, err := p.dir.Lstat(name)
	if err != nil {
		return err
	}
	dir, err := place{dir: p.dir, name: name, info: info}.enter()
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := (place{dir: dir, name: rest}).create(data); err != nil {
		_ = p.dir.Remove(name) // only if it is still empty
		return err
	}
	return syncDir(p.dir)
}

func (p place) write(data []byte) error {
	// The name is always the same, so that the next attempt clears what a crash left.
	temp := ".deputy-" + sum([]byte(p.name))[:16] + ".tmp"
	_ = p.dir.Remove(temp)
	mode := fs.FileMode(0o666)
	if p.info != nil {
		mode = 0o600
	}
	f, err := p.dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, inherit(f, p.info), f.Sync(), f.Close()); err == nil {
		err = p.unchanged()
	}
	if err == nil {
		err = p.dir.Rename(temp, p.name)
	}
	if err != nil {
		_ = p.dir.Remove(temp)
		return err
	}
	return syncDir(p.dir)
}

// inherit gives f the owner and mode of the file that it replaces.
func inherit(f *os.File, old fs.FileInfo) error {
	if old == nil {
		return nil
	}
	if stat, ok := old.Sys().(*syscall.Stat_t); ok && f.Chown(int(stat.Uid), int(stat.Gid)) != nil {
		_ = f.Chown(-1, int(stat.Gid)) // only root can give a file away
	}
	return f.Chmod(old.Mode())
}

func (p place) unchanged() error {
	now, err := p.dir.Lstat(p.name)
	if p.info == nil && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if p.info == nil || err != nil || !sameVersion(now, p.info) {
		return errSwapped
	}
	return nil
}

func sameVersion(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

func syncDir(dir *os.Root) error {
	f, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}
