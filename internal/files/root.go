// Package files reads, searches and edits the files below one folder for a
// client that must reach nothing else, and no secret inside it.
//
// os.Root keeps every step inside the folder, but follows links there, and a
// link can give a secret a harmless name. So a path is walked one name at a
// time: each name is judged, and what was opened must be what was judged.
package files

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/text"
)

const maxPath = 2048

// Root is a folder whose files a client may reach.
type Root struct {
	Dir string
	// Private are absolute folders that stay hidden if they lie below Dir.
	Private []string
	// Top, if set, is the top of the repository that holds Dir. Paths may then
	// start there, as those of evidence do, and no link may lead from it to Dir.
	Top string
	// Secrets masks the text that is shown. With none, reading and searching mask only what has a secret's shape, and Text nothing.
	Secrets *redact.Masker
}

// Tree is an open Root.
type Tree struct {
	top     *os.Root
	repo    string   // the folder from which prefix starts
	names   []string // the absolute paths of top, as given and without links
	prefix  string   // the way from Root.Top to top, with its final slash
	private []fs.FileInfo
	secrets *redact.Masker
	exempt  string // a path that is not hidden, whatever its name
}

// Open returns the root for several calls.
func (r Root) Open() (*Tree, error) {
	t := &Tree{names: []string{filepath.Clean(r.Dir)}, secrets: r.Secrets}
	if resolved, err := filepath.EvalSymlinks(r.Dir); err == nil && resolved != t.names[0] {
		t.names = append(t.names, resolved)
	}
	for _, dir := range r.Private {
		if info, err := os.Stat(dir); err == nil {
			t.private = append(t.private, info)
		}
	}
	t.repo = r.Dir
	for _, name := range t.names {
		if way, ok := below(r.Top, name); r.Top != "" && ok && way != "." {
			t.repo, t.prefix = r.Top, way+"/"
			break
		}
	}
	top, err := os.OpenRoot(t.repo + "/.") // with the dot, a FIFO in its place fails and does not block
	if err == nil {
		t.top, err = t.descend(top, t.prefix)
		top.Close()
	}
	if _, refused := errors.AsType[*api.Error](err); err != nil && !refused {
		err = api.Errorf(api.Unavailable, "cannot open the folder %s (%v); ask the owner whether it was moved", r.Dir, cause(err))
	}
	return t, err
}

// Close releases the folder.
func (t *Tree) Close() { t.top.Close() }

// clean returns a client's path as a clean one from the root.
func (t *Tree) clean(given string) (string, error) {
	if len(given) > maxPath || strings.ContainsRune(given, 0) {
		return "", api.Errorf(api.InvalidArgument, "%s cannot be a path; give at most %d bytes and no NUL character", text.Quote(given), maxPath)
	}
	name, inside := t.relative(path.Clean(given))
	if !inside || !filepath.IsLocal(name) {
		return "", api.Errorf(api.Forbidden, "%s is outside %s; give a path inside that folder", text.Quote(given), t.names[0])
	}
	if rest, ok := strings.CutPrefix(name+"/", t.prefix); ok && t.prefix != "" && !t.has(name) && (t.has(path.Clean(rest)) || !t.has(t.prefix)) {
		return path.Clean(rest), nil
	}
	return name, nil
}

func (t *Tree) has(name string) bool {
	_, err := t.top.Lstat(name)
	return err == nil
}

// relative takes the root off an absolute path.
func (t *Tree) relative(name string) (string, bool) {
	for _, top := range t.names {
		if way, ok := below(top, name); ok {
			return way, true
		}
	}
	return name, !path.IsAbs(name)
}

func below(dir, name string) (string, bool) {
	if name == dir {
		return ".", true
	}
	return strings.CutPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

func (t *Tree) isPrivate(info fs.FileInfo) bool {
	return slices.ContainsFunc(t.private, func(private fs.FileInfo) bool { return os.SameFile(private, info) })
}
