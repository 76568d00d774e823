package view

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/workspace"
)

// pathHolders are the files of a dependency folder into which installers write the project's path.
var pathHolders = strings.Fields(`pyvenv.cfg bin/* lib/*/site-packages/*.pth lib/*/site-packages/*.egg-link lib/*/site-packages/*editable*.py
	lib/*/site-packages/*.dist-info/direct_url.json .bin/* .modules.yaml .pnpm-workspace-state*.json`)

const maxPathHolder = 1 << 20

// relocate makes the files work at their own path. Otherwise an editable install, say, would import the user's code.
func (v *View) relocate() error {
	if _, err := workspace.RedirectLinks(v.w.Root, v.w.Source); err != nil {
		return err
	}
	files, err := os.OpenRoot(v.w.Root) // an agent may have left links there
	if err != nil {
		return err
	}
	defer files.Close()
	moves := [][2]string{{v.w.Source, v.w.Root}}
	for _, c := range v.caches(v.options.Env) {
		if c.tenure == copied && c.Referenced && !canPlace(v.options.Sandbox) {
			moves = append(moves, [2]string{c.Path, v.own(c)})
		}
	}
	for _, folder := range v.Dependencies {
		inside, failure := fs.Sub(files.FS(), folder)
		for _, glob := range pathHolders {
			if failure != nil {
				break
			}
			names, _ := fs.Glob(inside, glob) // the globs are ours
			for _, name := range names {
				err = errors.Join(err, rewrite(files, path.Join(folder, name), moves))
			}
		}
	}
	v.Relocated = true
	v.linkNeighbours(v.linkedFolders())
	return err
}

func rewrite(files *os.Root, name string, moves [][2]string) error {
	if info, err := files.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxPathHolder {
		return nil //nolint:nilerr // it holds no path that a command could read
	}
	before, err := files.ReadFile(name)
	if err != nil || bytes.IndexByte(before, 0) >= 0 {
		return err
	}
	after := before
	for _, move := range moves {
		after = replacePath(after, move[0], move[1])
	}
	if bytes.Equal(before, after) {
		return nil
	}
	return files.WriteFile(name, after, 0) // it keeps its permissions
}

// replacePath replaces a folder's path wherever a text has it whole.
func replacePath(text []byte, from, to string) []byte {
	if !bytes.Contains(text, []byte(from)) {
		return text
	}
	const notInName = `[\s"':=,;()]`
	whole := regexp.MustCompile(`(^|` + notInName + `|#!|file://|-[IL])` + regexp.QuoteMeta(strings.ToValidUTF8(from, "")) + `($|/|` + notInName + `)`)
	return whole.ReplaceAll(text, []byte("${1}"+strings.ReplaceAll(to, "$", "$$")+"${2}"))
}

// linkedFolders returns where the relative links in the files would lead at home.
func (v *View) linkedFolders() (targets []string) {
	_ = filepath.WalkDir(v.w.Root, func(link string, entry fs.DirEntry, err error) error { // what cannot be read leads nowhere
		if err != nil || entry.Type()&fs.ModeSymlink == 0 {
			return nil //nolint:nilerr // see above
		}
		if target, _ := os.Readlink(link); !filepath.IsAbs(target) {
			targets = append(targets, filepath.Join(v.w.Source, strings.TrimPrefix(filepath.Dir(link), v.w.Root), target))
		}
		return nil
	})
	return targets
}

// linkNeighbours makes "../name" lead from the files to where it does from the project.
func (v *View) linkNeighbours(paths []string) {
	parent := filepath.Dir(v.w.Source)
	for _, path := range paths {
		rest, beside := strings.CutPrefix(path, parent+"/")
		name, _, _ := strings.Cut(rest, "/")
		if beside && !fsutil.Within(v.w.Source, path) && fsutil.Exists(path) {
			_ = os.Symlink(filepath.Join(parent, name), filepath.Join(filepath.Dir(v.w.Root), name)) // it may be there already
		}
	}
}
