package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
)

// walker visits what is neither hidden nor ignored, in the order of names. It follows no link.
type walker struct {
	*Tree
	// only is the one path to look at and below, even if it is ignored.
	only string
	// wants, if set, spares the walker a look at files that are of no interest.
	wants func(file string) bool
	// keeps, if set, names ignored folders to look into all the same.
	keeps func(folder string) bool
	// visit gets each file and link, and each folder before its entries. It returns fs.SkipDir, fs.SkipAll or nil.
	visit      func(place) error
	unreadable func(name string)

	tracked func() []string
}

// run walks from a path on, without a look at what comes before it.
func (w walker) run(ctx context.Context, from string) error {
	w.tracked = sync.OnceValue(func() []string { return w.trackedFiles(ctx) })
	w.folder(ctx, w.top, ".", scope{rules: w.outerRules(ctx), from: from, only: strings.TrimPrefix(w.only+"/", "./")})
	return ctx.Err()
}

// scope is what a folder inherits.
type scope struct {
	rules      rules
	ignored    bool   // only tracked files count
	from, only string // what is left of these paths
}

func (w walker) folder(ctx context.Context, dir *os.Root, folder string, s scope) (goOn bool) {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		w.unreadable(folder)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if folder != "." && has(".git") { // another repository, with rules of its own
		s.rules, s.ignored = usualRules(), false
	}
	if has(".gitignore") {
		s.rules = s.rules.with(strings.TrimPrefix(path.Join(w.prefix, folder)+"/", "./"), ignoreFile(dir, ".gitignore"))
	}
	from, fromBelow, _ := strings.Cut(s.from, "/")
	only, onlyBelow, _ := strings.Cut(s.only, "/")
	for _, entry := range entries {
		name, file := entry.Name(), path.Join(folder, entry.Name())
		if name < from || (only != "" && name != only) || (!entry.IsDir() && w.wants != nil && !w.wants(file)) {
			continue
		}
		inner := scope{rules: s.rules, ignored: s.ignored || s.rules.ignore(w.prefix+file, entry.IsDir()), only: onlyBelow}
		if name == from {
			inner.from = fromBelow
		}
		if inner.ignored && (only != "" || (w.keeps != nil && entry.IsDir() && w.keeps(file))) {
			inner.rules, inner.ignored = usualRules(), false
		}
		if inner.ignored && !w.isTracked(file, entry.IsDir()) {
			continue
		}
		if ctx.Err() != nil || !w.entry(ctx, dir, folder, name, inner) {
			return false
		}
	}
	return true
}

func (w walker) entry(ctx context.Context, dir *os.Root, folder, name string, s scope) (goOn bool) {
	p, err := w.child(dir, folder, name)
	if err != nil {
		if os.IsPermission(err) {
			w.unreadable(p.path)
		}
		return true
	}
	if s.from == "" { // or else an earlier walk has been here
		if err := w.visit(p); err != nil {
			return !errors.Is(err, fs.SkipAll)
		}
	}
	if !p.info.IsDir() {
		return true
	}
	inner, err := p.enter()
	if err != nil {
		w.unreadable(p.path)
		return true
	}
	defer inner.Close()
	return w.folder(ctx, inner, p.path, s)
}

// isTracked reports whether git tracks a file, or anything in a folder.
func (w walker) isTracked(file string, isFolder bool) bool {
	if file = w.prefix + file; isFolder {
		file += "/"
	}
	tracked := w.tracked()
	i, found := slices.BinarySearch(tracked, file)
	return found || (isFolder && i < len(tracked) && strings.HasPrefix(tracked[i], file))
}

// Finder says what Find looks for.
type Finder struct {
	Wants func(file string) bool
	// Skips names folders to stay out of, and Keeps ignored ones to look into.
	Skips, Keeps func(folder string) bool
}

// Find returns the paths of the wanted files and links, also those found before an error.
func (t *Tree) Find(ctx context.Context, f Finder) (found []string, err error) {
	err = walker{Tree: t, only: ".", wants: f.Wants, keeps: f.Keeps, unreadable: func(string) {}, visit: func(p place) error {
		if !p.info.IsDir() {
			found = append(found, p.path)
		} else if f.Skips(p.path) {
			return fs.SkipDir
		}
		return nil
	}}.run(ctx, "")
	return found, err
}
