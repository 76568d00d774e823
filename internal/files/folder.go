package files

import (
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

// A folder's cursor holds the name that comes next, so files that come and go shift nothing.
const folderCursor = "from."

func (t *Tree) readFolder(p place, cursor string, reply *api.FilePage) error {
	encoded, ours := strings.CutPrefix(cursor, folderCursor)
	from, err := base64.RawURLEncoding.DecodeString(encoded)
	if cursor != "" && (!ours || err != nil) {
		return api.BadCursor(cursor)
	}
	dir, err := p.enter()
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := namesIn(dir)
	if err != nil {
		return err
	}
	reply.Entries = []api.Entry{}
	room := api.MaxReply - api.Size(reply) - reserve
	start, _ := slices.BinarySearch(names, string(from))
	for _, name := range names[start:] {
		entry, err := t.entry(dir, p.path, name)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				reply.Hidden++
			}
			continue
		}
		if room -= api.Size(entry) + 1; room < 0 && len(reply.Entries) > 0 {
			reply.Paging = api.Paging{NextCursor: folderCursor + base64.RawURLEncoding.EncodeToString([]byte(name)), More: true}
			reply.Next = advanceAdvice
			break
		}
		reply.Entries = append(reply.Entries, entry)
	}
	return nil
}

func (t *Tree) entry(dir *os.Root, folder, name string) (api.Entry, error) {
	p, err := t.child(dir, folder, name)
	if err != nil {
		return api.Entry{}, err
	}
	entry := api.Entry{Name: name, Type: kind(p.info.Mode())}
	if p.info.Mode().IsRegular() {
		entry.Size = p.info.Size()
	}
	return entry, nil
}

// child returns an entry of an open folder, unless it is hidden or a link to what cannot be reached.
// The place borrows dir.
func (t *Tree) child(dir *os.Root, folder, name string) (p place, err error) {
	p = place{dir: dir, name: name, path: path.Join(folder, name)}
	if hiddenPath(path.Base(folder) + "/" + name) {
		return p, errHidden(p.path)
	}
	switch p.info, err = dir.Lstat(name); {
	case err != nil:
		return p, err
	case t.isPrivate(p.info):
		return p, errPrivate(p.path)
	case p.info.Mode()&fs.ModeSymlink != 0 && t.Hides(p.path):
		return p, errHidden(p.path)
	}
	return p, nil
}

func namesIn(dir *os.Root) ([]string, error) {
	f, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Sort(names)
	return names, err
}

// errMissing names what the last folder on the way has instead.
func (t *Tree) errMissing(name string, p place) error {
	missing, _, _ := strings.Cut(p.name, "/")
	folder := path.Clean(strings.TrimSuffix(p.path, p.name))
	names, _ := namesIn(p.dir) // only for a hint
	names = slices.DeleteFunc(names[:min(len(names), 1000)], func(name string) bool {
		_, err := t.child(p.dir, folder, name)
		return err != nil
	})
	switch {
	case strings.Contains(name, `\`):
		return api.Errorf(api.NotFound, "there is no %s; separate folders with /", text.Quote(name))
	case len(names) == 0:
		return fs.ErrNotExist
	}
	return api.Errorf(api.NotFound, "there is no %s (search_files with a glob finds files by name); in the folder %s, %s", text.Quote(name), text.Quote(folder), text.Choices(missing, names))
}
