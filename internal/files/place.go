package files

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

const maxLinks = 40

var errSwapped = errors.New("it was replaced while it was being opened")

// place is where a path leads.
type place struct {
	dir  *os.Root    // the last folder on the way that exists
	name string      // the rest of the way: one name, unless folders are missing
	path string      // from the root, without links
	info fs.FileInfo // nil if nothing is there
}

func (p place) close() { p.dir.Close() }

// find returns a client's path in its clean form, and what it leads to.
func (t *Tree) find(given string) (name string, p place, err error) {
	if name, err = t.clean(given); err == nil {
		p, err = t.follow(name)
	}
	return name, p, err
}

// follow returns what a clean path leads to.
func (t *Tree) follow(name string) (place, error) {
	given := name
	for range maxLinks {
		p, target, err := t.trace(name)
		if err != nil || target == "" {
			return p, explain(given, err)
		}
		p.close()
		var inside bool
		if name, inside = t.relative(target); !inside || name == ".." || strings.HasPrefix(name, "../") {
			return place{}, api.Errorf(api.Forbidden, "%s leads through a link to outside %s; only files inside that folder can be reached", text.Quote(given), t.names[0])
		}
	}
	return place{}, explain(given, syscall.ELOOP)
}

// openFolder opens the folder that a clean path leads to.
func (t *Tree) openFolder(name string) (*os.Root, error) {
	p, err := t.follow(name)
	if err != nil {
		return nil, err
	}
	defer p.close()
	return p.enter()
}

// link is a symbolic link itself.
type link struct {
	path   string // from the root, with no other link on the way
	target string // as it is written
}

// linkAt returns the link that is the last name of a client's path, if that is one and is not hidden.
func (t *Tree) linkAt(given string) (name string, l link, found bool) {
	name, err := t.clean(given)
	if err != nil || hiddenPath(name) {
		return "", l, false
	}
	parent, err := t.follow(path.Dir(name))
	if err != nil {
		return "", l, false
	}
	parent.close()
	l.path = path.Join(parent.path, path.Base(name))
	p, _, err := t.trace(l.path)
	if err != nil {
		return "", l, false
	}
	defer p.close()
	l.target, err = p.dir.Readlink(p.name)
	return name, l, err == nil && p.path == l.path
}

// trace goes along a clean path until it ends or meets a link. Then p is that
// link, and target is the path with the link replaced.
func (t *Tree) trace(name string) (p place, target string, err error) {
	if name != t.exempt && hiddenPath(name) {
		return p, "", errHidden(name)
	}
	if p.dir, err = t.top.OpenRoot("."); err != nil {
		return p, "", err
	}
	for rest := name; ; {
		p.name, rest, _ = strings.Cut(rest, "/")
		p.path = path.Join(p.path, p.name)
		p.info, err = p.dir.Lstat(p.name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return place{dir: p.dir, name: path.Join(p.name, rest), path: name}, "", nil
		case err != nil:
		case t.isPrivate(p.info):
			err = errPrivate(name)
		case p.info.Mode()&fs.ModeSymlink != 0:
			if target, err = p.target(); err == nil {
				return p, path.Join(target, rest), nil
			}
		case rest == "":
			return p, "", nil
		default:
			var next *os.Root
			if next, err = p.enter(); err == nil {
				p.close()
				p.dir = next
				continue
			}
		}
		p.close()
		return place{}, "", err
	}
}

// target returns where a link points: an absolute path, or one from the root.
func (p place) target() (string, error) {
	target, err := p.dir.Readlink(p.name)
	if err != nil {
		return "", errSwapped
	}
	if path.IsAbs(target) {
		return target, nil
	}
	return path.Join(path.Dir(p.path), target), nil
}

// descend opens the folder at the end of a way that has no link in it.
func (t *Tree) descend(from *os.Root, way string) (*os.Root, error) {
	at := from
	for name := range strings.SplitSeq(path.Clean(way), "/") {
		var next *os.Root
		info, err := at.Lstat(name)
		if err == nil && t.isPrivate(info) {
			err = errPrivate(path.Clean(way))
		} else if err == nil {
			next, err = place{dir: at, name: name, info: info}.enter()
		}
		if at != from {
			at.Close()
		}
		if err != nil {
			return nil, err
		}
		at = next
	}
	return at, nil
}

// enter opens the folder that is at p.
func (p place) enter() (*os.Root, error) {
	if p.info == nil {
		return nil, fs.ErrNotExist
	}
	if !p.info.IsDir() {
		return nil, syscall.ENOTDIR
	}
	dir, err := p.dir.OpenRoot(p.name + "/.")
	if err != nil {
		return nil, swappedOr(err)
	}
	if info, err := dir.Stat("."); err != nil || !os.SameFile(info, p.info) {
		dir.Close()
		return nil, swappedOr(err)
	}
	return dir, nil
}

// open opens the regular file that is at p, and returns what it is like now.
func (p place) open() (*os.File, fs.FileInfo, error) {
	switch {
	case p.info == nil:
		return nil, nil, fs.ErrNotExist
	case !p.info.Mode().IsRegular():
		return nil, nil, api.Errorf(api.InvalidArgument, "%s is a %s; give the path of a regular file", text.Quote(p.path), kind(p.info.Mode()))
	}
	// The flags are for a FIFO or a terminal that has taken its place.
	f, err := p.dir.OpenFile(p.name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, swappedOr(err)
	}
	info, err := f.Stat()
	if err != nil || !os.SameFile(info, p.info) || !info.Mode().IsRegular() {
		f.Close()
		return nil, nil, swappedOr(err)
	}
	return f, info, nil
}

// readStart returns at most limit bytes of the file at p.
func (p place) readStart(limit int64) ([]byte, error) {
	f, info, err := p.open()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := bytes.NewBuffer(make([]byte, 0, min(info.Size(), limit)+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(f, limit))
	return data.Bytes(), err
}

// swappedOr returns err if it is about the file itself. One that os.Root made up, or
// one that contradicts what was seen a moment ago, means that it was replaced.
func swappedOr(err error) error {
	errno, ok := errors.AsType[syscall.Errno](err)
	if !ok || errno == syscall.ENOENT || errno == syscall.ENOTDIR || errno == syscall.ELOOP {
		return errSwapped
	}
	return err
}

func kind(mode fs.FileMode) string {
	switch {
	case mode.IsRegular():
		return "file"
	case mode.IsDir():
		return "folder"
	case mode&fs.ModeSymlink != 0:
		return "link"
	case mode&fs.ModeNamedPipe != 0:
		return "FIFO"
	case mode&fs.ModeSocket != 0:
		return "socket"
	}
	return "device"
}
