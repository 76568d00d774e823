package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
)

// maxPlaces is how many paths a git command is given. More would not fit a command line, or save time.
const maxPlaces = 500

// listing is what lies in a workspace. A folder's path ends in a slash.
type listing struct {
	files       []string // not ignored
	tracked     []string
	hiddenRules []string // .gitignore files that are themselves ignored, and work all the same
	ignored     []string // files and folders
	nested      []string // the repositories below the root
	unreadable  []string // folders
}

func (l *listing) add(more listing) {
	l.files, l.ignored = append(l.files, more.files...), append(l.ignored, more.ignored...)
	l.tracked, l.hiddenRules = append(l.tracked, more.tracked...), append(l.hiddenRules, more.hiddenRules...)
	l.nested, l.unreadable = append(l.nested, more.nested...), append(l.unreadable, more.unreadable...)
}

// walk lists the workspace one repository at a time, because git stops at each
// and so do its ignore rules. It visits the root, the repositories that it
// finds, and those that visit names.
func (w *Workspace) walk(visit func(prefix string) (listing, error)) (listing, error) {
	var all listing
	seen := map[string]bool{}
	for pending := []string{""}; len(pending) > 0; pending = pending[1:] {
		prefix := pending[0]
		if prefix != "" && (seen[prefix] || !isRepo(filepath.Join(w.Root, prefix)) || fsutil.BehindLink(w.Root, prefix+".git")) {
			continue
		}
		found, err := visit(prefix)
		if err != nil {
			return listing{}, err
		}
		pending, found.nested = append(pending, found.nested...), nil
		if seen[prefix] = true; prefix != "" {
			found.nested = []string{prefix}
		}
		all.add(found)
	}
	return all, nil
}

// listNow lists one repository under its .gitignore files as they are now, and weaker outer rules.
func (w *Workspace) listNow(ctx context.Context, prefix, outer string) (listing, error) {
	records, found, err := w.scan(ctx, prefix, outer, "-c", "core.excludesFile="+w.rulesFile(),
		"status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--")
	for _, record := range records { // "?? path" or "!! path"
		switch file := prefix + record[3:]; {
		case record[0] == '?':
			found.note(file)
		case strings.HasSuffix("/"+file, "/.gitignore"):
			found.hiddenRules = append(found.hiddenRules, file)
		default:
			found.ignored = append(found.ignored, file)
		}
	}
	return found, err
}

// listUnder lists some places in one repository under the given rules alone.
func (w *Workspace) listUnder(ctx context.Context, prefix, rules string, places []string) (listing, error) {
	args := []string{"ls-files", "-z", "--others", "--exclude-from=" + w.rulesFile(), "--"}
	if len(places) <= maxPlaces {
		for _, place := range places {
			args = append(args, ":(literal)"+place[len(prefix):])
		}
	}
	records, found, err := w.scan(ctx, prefix, rules, args...)
	for _, file := range records {
		found.note(prefix + file)
	}
	return found, err
}

// note takes a path that git listed. The only folders that it lists are repositories.
func (l *listing) note(file string) {
	if strings.HasSuffix(file, "/") && generatedFolder(file, nil) == "" {
		l.nested = append(l.nested, file)
	} else {
		l.files = append(l.files, file)
	}
}

// scan runs git with no index, so that to it every file is untracked.
func (w *Workspace) scan(ctx context.Context, prefix, rules string, args ...string) (records []string, found listing, err error) {
	g := git.Git{GitDir: w.Store, WorkTree: filepath.Join(w.Root, prefix), Index: filepath.Join(w.Scratch, "no-index"), NoUserConfig: true}
	if err := os.WriteFile(w.rulesFile(), []byte(rules), 0o600); err != nil {
		return nil, found, err
	}
	if w.Private != "" && strings.HasPrefix(w.Private, prefix) {
		args = append(slices.Clip(args), ":(exclude,literal)"+strings.TrimPrefix(w.Private, prefix))
	}
	var out strings.Builder
	warnings, err := g.Stream(ctx, nil, &out, args...)
	for _, dir := range quotedIn(warnings, "warning: could not open directory '", "': Permission denied") {
		found.unreadable = append(found.unreadable, prefix+dir)
	}
	return git.Records(out.String()), found, err
}

func (w *Workspace) rulesFile() string { return filepath.Join(w.Scratch, "ignore-rules") }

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
	return errors.Join(fsutil.RemoveFile(index), fsutil.RemoveFile(index+".lock"))
}
