package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
	"github.com/deputy/deputy/internal/home"
)

// carriedSettings are those that a checkout needs to see its files as the
// original does, and to commit.
const carriedSettings = `^(core\.(excludesfile|autocrlf|eol|filemode|ignorecase|precomposeunicode)|user\.(name|email)|filter\.lfs\..*)$`

// repo is what deputy reads from one of the user's repositories. For a plain
// folder only dir and settings are set. All paths start from the snapshot's root.
type repo struct {
	dir          string
	prefix       string // "" for the top one, otherwise "path/"
	commonDir    string
	objectFormat string
	head         Head
	settings     [][2]string

	tracked    []string
	sparse     []string // tracked, but outside the sparse checkout
	conflicted []string
	submodules map[string]string // path to commit
}

// Head is where a repository stood. Commit is empty before the first one, and Branch when it is detached.
type Head struct {
	Commit string `json:"commit,omitempty"`
	Branch string `json:"branch,omitempty"`
}

func (r *repo) plain() bool { return r.commonDir == "" }

// inspect reads the repository at prefix below root, without writing to it.
func inspect(ctx context.Context, root, prefix string) (*repo, error) {
	r := &repo{dir: filepath.Join(root, prefix), prefix: prefix, objectFormat: "sha1", submodules: map[string]string{}}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.readSettings(ctx) })
	if isRepo(r.dir) {
		group.Go(func() error { return r.readLayout(ctx) })
		group.Go(func() error { return r.readIndex(ctx) })
		group.Go(func() error { return r.readHead(ctx) })
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("cannot read the repository at %s: %w", r.dir, err)
	}
	return r, nil
}

func (r *repo) readLayout(ctx context.Context) error {
	out, err := git.Untrusted(r.dir).Output(ctx, "rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return err
	}
	r.objectFormat, r.commonDir, _ = strings.Cut(out, "\n")
	if !filepath.IsAbs(r.commonDir) { // an old git echoes the options that it does not know
		return fmt.Errorf("git is too old; install git %s or newer", git.MinVersion)
	}
	return nil
}

func (r *repo) readHead(ctx context.Context) error {
	// With --revs-only, a repository without a commit prints nothing.
	out, err := git.Untrusted(r.dir).Output(ctx, "rev-parse", "--revs-only", "HEAD", "--symbolic-full-name", "HEAD")
	commit, ref, _ := strings.Cut(out, "\n")
	if r.head.Commit = commit; strings.HasPrefix(ref, "refs/heads/") {
		r.head.Branch = strings.TrimPrefix(ref, "refs/heads/")
	}
	return err
}

func (r *repo) readSettings(ctx context.Context) error {
	records, err := git.Untrusted(r.dir).List(ctx, "config", "-z", "--get-regexp", carriedSettings)
	if err != nil && !git.IsNo(err) {
		return err
	}
	for _, record := range records {
		key, value, hasValue := strings.Cut(record, "\n")
		if !hasValue {
			value = "true"
		}
		r.settings = append(r.settings, [2]string{key, value})
	}
	return nil
}

func (r *repo) readIndex(ctx context.Context) error {
	records, err := git.Untrusted(r.dir).List(ctx, "ls-files", "-z", "-t", "--stage")
	if err != nil {
		return err
	}
	for _, record := range records { // "H 100644 <id> 0\tpath"
		entry, path, _ := strings.Cut(record, "\t")
		path = r.prefix + path
		if mode, id, _ := strings.Cut(entry[2:len(entry)-2], " "); mode == "160000" {
			r.submodules[path] = id
		} else {
			r.tracked = append(r.tracked, path)
		}
		if entry[0] == 'S' {
			r.sparse = append(r.sparse, path)
		}
		if !strings.HasSuffix(entry, " 0") {
			r.conflicted = append(r.conflicted, path)
		}
	}
	r.conflicted = slices.Compact(r.conflicted)
	return nil
}

// globalExcludes is the path of the user's own ignore file.
func (r *repo) globalExcludes() string {
	file := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home.ExpandTilde("~/.config")), "git", "ignore")
	for _, setting := range r.settings {
		if setting[0] == "core.excludesfile" {
			file = home.ExpandTilde(setting[1])
		}
	}
	if !filepath.IsAbs(file) {
		return filepath.Join(r.dir, file)
	}
	return file
}

// localExcludes returns the text of info/exclude.
func (r *repo) localExcludes() string {
	if r.plain() {
		return ""
	}
	return readText(filepath.Join(r.commonDir, "info", "exclude"))
}

// readText reads an optional file. Git, too, goes on without an ignore file that it cannot read.
func readText(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := fsutil.ReadFile(path)
	return string(data)
}
