package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/git"
)

// listing is what lies in a workspace and is not ignored.
type listing struct {
	files      []string
	nested     []string // "path/" of each repository below the root, outer ones first
	unreadable []string // folders
}

// list walks the workspace under the ignore rules that args give to ls-files.
//
// Git does not enter a nested repository unless the index has an entry below
// it. So the walk uses an index of its own, which holds nothing but a made-up
// entry in each nested repository found so far.
func (w *Workspace) list(ctx context.Context, args ...string) (listing, error) {
	g := w.git()
	g.Index = filepath.Join(w.Scratch, "walk.index")
	if err := removeIndex(g.Index); err != nil {
		return listing{}, err
	}
	args = append([]string{"ls-files", "-z", "--others", "--exclude=" + alwaysRecorded}, args...)
	for _, pattern := range w.Ignore {
		args = append(args, "--exclude="+pattern)
	}
	var nested []string
	for {
		var out strings.Builder
		warnings, err := g.Stream(ctx, nil, &out, args...)
		if err != nil {
			return listing{}, err
		}
		found := listing{unreadable: quotedIn(warnings, "warning: could not open directory '", "': Permission denied")}
		var unopened []string
		for _, path := range git.Records(out.String()) {
			if !strings.HasSuffix(path, "/") || generatedFolder(path) != "" {
				found.files = append(found.files, path)
			} else if !slices.Contains(nested, path) {
				unopened = append(unopened, path)
			}
		}
		if len(unopened) == 0 {
			found.nested = nested
			return found, nil
		}
		nested = append(nested, unopened...)
		if err := addPlaceholders(ctx, g, unopened); err != nil {
			return listing{}, err
		}
	}
}

func addPlaceholders(ctx context.Context, g git.Git, dirs []string) error {
	blob, err := g.Output(ctx, "hash-object", "--stdin")
	if err != nil {
		return err
	}
	entries := make([]string, len(dirs))
	for i, dir := range dirs {
		entries[i] = "100644 " + blob + "\t" + dir + rand.Text()
	}
	_, err = g.Feed(ctx, entries, "update-index", "-z", "--index-info")
	return err
}

// quotedIn returns what stands between before and after in each line of git's warnings.
func quotedIn(warnings, before, after string) []string {
	var found []string
	for line := range strings.SplitSeq(warnings, "\n") {
		if rest, ok := strings.CutPrefix(line, before); ok && strings.HasSuffix(rest, after) {
			found = append(found, strings.TrimSuffix(rest, after))
		}
	}
	return found
}

// removeIndex also removes the lock that a killed git leaves.
func removeIndex(index string) error {
	return errors.Join(removeFile(index), removeFile(index+".lock"))
}

func removeFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
