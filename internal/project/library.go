package project

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/files"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

const maxLibraryDepth = 4

// Library is the owner's skills, which every project has. The links on the way
// to a skill are the owner's and are followed; those inside one stay inside it.
type Library struct {
	Folders []string
	Private []string // as in files.Root
	// Withheld are the folders of projects that the caller cannot see. No skill may lead into one.
	Withheld []string
}

// withheld reports whether dir, without its links, lies inside a withheld folder or around one.
func (l Library) withheld(dir string) (inside, around bool) {
	dir = fsutil.RealPath(dir)
	for _, folder := range l.Withheld {
		folder = fsutil.RealPath(folder)
		inside, around = inside || fsutil.Within(folder, dir), around || fsutil.Within(dir, folder)
	}
	return inside, around
}

// Skills returns the library's skills.
func (l Library) Skills(ctx context.Context) (skills []api.Skill, notes []string) {
	var r reader
	var found skillList
	l.read(&r, l.list(ctx, &r), &found)
	return found.skills, r.notes
}

// read adds the skills that list has named.
func (l Library) read(r *reader, names []string, found *skillList) {
	for _, name := range names {
		file, err := l.text(name)
		if r.skipped(name, err); err == nil {
			found.add(name, file)
		}
	}
}

// list returns the absolute path of each SKILL.md.
func (l Library) list(ctx context.Context, r *reader) (found []string) {
	seen := map[string]bool{}
	var search func(dir string, depth int)
	search = func(dir string, depth int) {
		resolved, err := filepath.EvalSymlinks(dir)
		if err != nil {
			r.note("The skills in %s were skipped: it is missing, or a link to nothing.", text.Abridge(dir, 200))
			return
		}
		if info, err := os.Stat(resolved); err != nil || !info.IsDir() || seen[resolved] || ctx.Err() != nil {
			return
		}
		seen[resolved] = true
		if inside, _ := l.withheld(resolved); inside { // even a note would tell of its files
			return
		}
		entries, err := os.ReadDir(resolved)
		r.skipped(dir, err)
		if name := skillFileAmong(entries); name != "" {
			if found = append(found, filepath.Join(dir, name)); depth > 0 {
				return
			}
		}
		for _, entry := range entries {
			if inner := filepath.Join(dir, entry.Name()); !entry.Type().IsRegular() && mayHoldSkill(inner, depth+1) {
				search(inner, depth+1)
			}
		}
	}
	for _, folder := range l.Folders {
		search(folder, 0)
	}
	return found
}

func mayHoldSkill(dir string, depth int) bool { return depth <= maxLibraryDepth && !isForeign(dir) }

func skillFileAmong(entries []fs.DirEntry) string {
	if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return isSkillFile(e.Name()) && !e.IsDir() }); i >= 0 {
		return entries[i].Name()
	}
	return ""
}

// Shelf is the folder of one global skill.
type Shelf struct {
	Root   files.Root
	Folder string // as bootstrap names it
	Rest   string // the way on from there
}

// Find returns the skill's folder that an absolute path or glob lies in.
func (l Library) Find(name string) (found Shelf, ok bool) {
	for _, folder := range l.Folders {
		dir := filepath.Clean(folder)
		rest, inside := strings.CutPrefix(filepath.Clean(name)+"/", dir+"/")
		for depth := 0; inside; depth++ {
			if root, isSkill := l.rootAt(dir); isSkill {
				if found, ok = (Shelf{Root: root, Folder: dir, Rest: filepath.Clean(rest)}), true; depth > 0 {
					return found, true
				}
			}
			var step string
			step, rest, inside = strings.Cut(rest, "/")
			dir = filepath.Join(dir, step)
			inside = inside && mayHoldSkill(dir, depth+1)
		}
	}
	return found, ok
}

func (l Library) rootAt(dir string) (files.Root, bool) {
	entries, _ := os.ReadDir(dir + "/.") // with the dot, a FIFO fails and does not block
	name := skillFileAmong(entries)
	if name == "" {
		return files.Root{}, false
	}
	// Tools such as stow link each file, and not the folder.
	if target, err := filepath.EvalSymlinks(filepath.Join(dir, name)); err == nil && filepath.Base(target) == name {
		dir = filepath.Dir(target)
	}
	if inside, around := l.withheld(dir); inside || around {
		return files.Root{}, false
	}
	return files.Root{Dir: dir, Private: l.Private}, true
}

func (l Library) text(name string) (files.Text, error) {
	root, ok := l.rootAt(filepath.Dir(name))
	if !ok {
		return files.Text{}, fs.ErrNotExist
	}
	tree, err := root.Open()
	if err != nil {
		return files.Text{}, err
	}
	defer tree.Close()
	return tree.Text(filepath.Base(name), maxFrontMatter)
}
