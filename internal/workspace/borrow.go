package workspace

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/git"
)

// history is where a checkout's refs stand.
type history struct {
	head    string
	packed  string            // as in the file packed-refs
	aliases map[string]string // such as origin/HEAD, by their files
}

// readHistory reads r's branches, remote-tracking branches and tags. HEAD is commit, or else as in r.
func readHistory(ctx context.Context, r *repo, commit string) (history, error) {
	g := git.User(r.dir)
	// %(HEAD) is "*" for the current branch and a space for the others.
	listed, err := g.Output(ctx, "for-each-ref", "--format=%(HEAD)%(objectname) %(refname) %(symref)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return history{}, err
	}
	h := history{head: commit, aliases: map[string]string{}}
	var packed strings.Builder
	for line := range strings.Lines(listed) {
		id, rest, _ := strings.Cut(strings.TrimSuffix(line[1:], "\n"), " ")
		name, target, _ := strings.Cut(rest, " ")
		if target != "" {
			h.aliases[name] = "ref: " + target + "\n"
		} else {
			packed.WriteString(id + " " + name + "\n")
		}
		if line[0] == '*' && h.head == "" {
			h.head = "ref: " + name
		}
	}
	h.packed = packed.String()
	if h.head == "" {
		h.head, err = branchlessHead(ctx, g)
	}
	return h, err
}

// borrow gives the workspace's copy of r a git directory with r's history. It reads r's
// objects, but unlike a linked worktree it shares no ref, setting, hook or remote.
func (w *Workspace) borrow(r *repo, h history) error {
	config := []string{formatSettings(r.objectFormat)}
	for _, s := range r.settings {
		config = append(config, setting(s[0], s[1]))
	}
	if promised, _ := fs.Glob(os.DirFS(r.commonDir), "objects/pack/*.promisor"); len(promised) > 0 {
		// A partial clone lacks objects, and git commits only if it knows that to be in order.
		config = append(config, setting("extensions.partialclone", "none"))
	}
	files := map[string]string{
		"HEAD":                    h.head + "\n",
		"config":                  strings.Join(config, ""),
		"packed-refs":             h.packed,
		"objects/info/alternates": filepath.Join(r.commonDir, "objects") + "\n",
		"shallow":                 readText(filepath.Join(r.commonDir, "shallow")),
		"info/exclude":            r.localExcludes(),
		"info/attributes":         readText(filepath.Join(r.commonDir, "info", "attributes")),
	}
	maps.Copy(files, h.aliases)
	write := func(path string, data []byte) error {
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
	}
	return writeGitDir(filepath.Join(w.Root, r.prefix, ".git"), files, write)
}

// branchlessHead returns the HEAD of a repository that is detached or has no commit yet.
func branchlessHead(ctx context.Context, g git.Git) (string, error) {
	if head, err := g.Output(ctx, "rev-parse", "--verify", "--quiet", "HEAD"); !git.IsNo(err) {
		return head, err
	}
	head, err := g.Output(ctx, "symbolic-ref", "HEAD")
	return "ref: " + head, err
}
