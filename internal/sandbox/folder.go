package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
)

const maxSmallFile = 32 << 20

// Folder is where an agent CLI keeps things. The names in it are relative to Path.
//
// A CLI makes new files beside its settings, so its folder has to be writable, and a mount cannot protect a
// setting that does not exist yet. So the CLI gets a facade: a throwaway folder, with these parts of the real one.
type Folder struct {
	Path string
	// Settings are globs of what is shown read-only. So is whatever those files name in the folder, such as a hook's script.
	Settings []string
	// State are the folders that it really writes. "." is the whole folder, which then needs no facade.
	State []string
	// Links are made in the facade, by their names.
	Links map[string]string
	// Login is a JSON file that is kept in step with the real one, so that a refreshed token is not lost.
	Login string
	// Expiry returns when a login runs out, or zero for one without tokens. It is optional.
	Expiry func(login []byte) time.Time
	// RefreshLock is the folder that the CLI makes while it refreshes the login, if it does.
	RefreshLock string
	// Memory is what later sessions read as instructions. Changes to it are held back.
	Memory []string
	// Copies are files that it rewrites whenever it starts. Those changes are dropped.
	Copies []string
	// Env is what the CLI has to be told about a facade.
	Env environ.Env
	// Private is what other commands may not read, besides the login.
	Private []string
}

// Shut keeps a command that is not the CLI from its folder.
func (p *Policy) Shut(f Folder) {
	p.Hidden = append(p.Hidden, f.paths(append(slices.Clip(f.Private), f.Login)...)...)
	if fsutil.Exists(f.Path) {
		p.Protected = append(p.Protected, f.Path)
	}
}

func (f Folder) paths(names ...string) (paths []string) {
	for _, name := range names {
		if filepath.IsAbs(name) {
			paths = append(paths, name)
		} else if name != "" {
			paths = append(paths, filepath.Join(f.Path, name))
		}
	}
	return paths
}

// Facade is a Folder that is open to its CLI.
type Facade struct {
	Folder
	dir    string // empty if the CLI works in the real folder
	root   *os.Root
	login  *login
	memory map[string][]byte // as it was copied in
}

// Open makes the facade of a folder, below the folder own. It calls newLogin whenever the login has changed.
func Open(f Folder, own string, newLogin func()) (_ *Facade, err error) {
	facade := &Facade{Folder: f}
	for _, dir := range append(f.paths(f.State...), f.Path) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, fmt.Errorf("cannot make the agent's folder: %w", err)
		}
	}
	if !CanPlace || slices.Contains(f.State, ".") {
		return facade, nil
	}
	facade.dir = standInFor(f.Path, own)
	if err := cmp.Or(fsutil.RemoveTree(facade.dir), os.Mkdir(facade.dir, 0o700)); err != nil {
		return nil, err
	}
	if facade.root, err = os.OpenRoot(facade.dir); err != nil {
		return nil, err
	}
	if err := cmp.Or(facade.furnish(), facade.copyMemory(), facade.watchLogin(newLogin)); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot show the agent its folder %s: %w", f.Path, err), facade.Close())
	}
	return facade, nil
}

func (f *Facade) furnish() (err error) {
	for name, target := range f.Links {
		err = errors.Join(err, f.root.MkdirAll(filepath.Dir(name), 0o700), f.root.Symlink(target, name))
	}
	for _, path := range f.paths(f.Copies...) {
		if content, unreadable := readSmall(os.OpenFile, path); unreadable == nil {
			err = errors.Join(err, f.root.WriteFile(filepath.Base(path), content, 0o600))
		}
	}
	for _, name := range slices.Concat(f.settings(), f.State) {
		// Of a link, as into the user's dotfiles, the sandbox shows only the far end.
		top, _, _ := strings.Cut(name, "/")
		if path := filepath.Join(f.Path, top); fsutil.RealPath(path) != filepath.Join(fsutil.RealPath(f.Path), top) {
			_ = f.root.Symlink(fsutil.RealPath(path), top) // it may be there already
		}
	}
	return err
}

// settings returns the names of the settings that exist.
func (f Folder) settings() (names []string) {
	var texts []byte
	for _, glob := range slices.Concat(f.Settings, f.Memory) {
		matches, _ := fs.Glob(os.DirFS(f.Path), glob) // the globs are ours
		for _, name := range matches {
			content, _ := readSmall(os.OpenFile, filepath.Join(f.Path, name)) // a folder names nothing
			names, texts = append(names, name), append(texts, content...)
		}
	}
	entries, _ := os.ReadDir(f.Path) // then it has no settings either
	for _, entry := range entries {
		if f.namedIn(texts, entry.Name()) && !matchesAny([]string{"*.log", "*.jsonl"}, entry.Name()) { // a hook may add to a log
			names = append(names, entry.Name())
		}
	}
	isOther := func(name string) bool {
		return slices.ContainsFunc(slices.Concat(f.State, f.Memory, f.Copies, f.Private, []string{f.Login}), func(other string) bool {
			return other == name || other == filepath.Join(f.Path, name)
		})
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(names, isOther))))
}

// namedIn reports whether a text has a path to an entry: through the folder, as an @import, or relative and in quotes.
func (f Folder) namedIn(text []byte, entry string) bool {
	if !bytes.Contains(text, []byte(entry)) {
		return false
	}
	name, folder := regexp.QuoteMeta(strings.ToValidUTF8(entry, "")), regexp.QuoteMeta(strings.ToValidUTF8(filepath.Base(f.Path), ""))
	end := "/" // a quoted word alone is no path
	if strings.Contains(entry, ".") {
		end = `["']`
	}
	return regexp.MustCompile(`(` + folder + `/|@(\./)?)` + name + `([^\w-]|$)|["'](\./)?` + name + end).Match(text)
}

// Show gives a command the facade.
func (p *Policy) Show(f *Facade) {
	settings := f.paths(f.settings()...)
	if f.dir == "" {
		p.Writable = append(p.Writable, f.Path)
		p.Protected = slices.Concat(p.Protected, settings, f.paths(f.Memory...))
		if !CanPlace { // there, what does not exist can be protected too
			p.Protected = append(p.Protected, f.paths(f.Settings...)...)
		}
		return
	}
	p.standIns = append(p.standIns, standIn{f.Path, f.dir, writable})
	p.Readable, p.Writable = append(p.Readable, settings...), append(p.Writable, f.paths(f.State...)...)
	for _, name := range f.Memory {
		if f.inState(name) {
			p.standIns = append(p.standIns, standIn{filepath.Join(f.Path, name), filepath.Join(f.dir, name), writable})
		}
	}
	p.env = p.env.With(f.Env)
}

func (f Folder) inState(name string) bool {
	return slices.ContainsFunc(f.State, func(state string) bool { return strings.HasPrefix(name, state+"/") })
}

// Close passes on the last change of the login, and removes the facade.
func (f *Facade) Close() error {
	if f.root == nil {
		return nil
	}
	for _, name := range slices.Concat(f.Memory, f.State) {
		if strings.Contains(name, "/") { // made for this workspace alone
			_ = syscall.Rmdir(filepath.Join(f.Path, name)) // unless it has been used
		}
	}
	return errors.Join(f.login.finish(), f.root.Close(), fsutil.RemoveTree(f.dir))
}

// readSmall reads a plain file. A command may have left anything under its name, such as a pipe.
func readSmall(open func(string, int, fs.FileMode) (*os.File, error), name string) ([]byte, error) {
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxSmallFile {
		return nil, cmp.Or(err, fmt.Errorf("%s is not a plain file of at most %d MB", name, maxSmallFile>>20))
	}
	return io.ReadAll(io.LimitReader(file, maxSmallFile))
}
