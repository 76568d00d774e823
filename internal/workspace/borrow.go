package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/git"
)

// borrow gives the workspace's copy of r a git directory with r's history,
// branches and tags. It reads r's objects, but unlike a linked worktree it
// shares no ref, setting, hook or remote. HEAD is commit, or else as in r.
func (w *Workspace) borrow(ctx context.Context, r *repo, commit string) (hasCommit bool, err error) {
	g := git.User(r.dir)
	// %(HEAD) is "*" for the current branch and a space for the others.
	listed, err := g.Output(ctx, "for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", "refs/heads", "refs/tags")
	if err != nil {
		return false, err
	}
	var refs strings.Builder
	head := commit
	for line := range strings.Lines(listed) {
		ref := strings.TrimSpace(line[1:])
		refs.WriteString(ref + "\n")
		if _, name, _ := strings.Cut(ref, " "); line[0] == '*' && head == "" {
			head = "ref: " + name
		}
	}
	if hasCommit = head != ""; !hasCommit {
		if head, hasCommit, err = branchlessHead(ctx, g); err != nil {
			return false, err
		}
	}
	config := []string{formatSettings(r.objectFormat)}
	for _, s := range r.settings {
		config = append(config, setting(s[0], s[1]))
	}
	if promised, _ := fs.Glob(os.DirFS(r.commonDir), "objects/pack/*.promisor"); len(promised) > 0 {
		// A partial clone lacks objects, and git commits only if it knows that to be in order.
		config = append(config, setting("extensions.partialclone", "none"))
	}
	files := map[string]string{
		"HEAD":                    head + "\n",
		"config":                  strings.Join(config, ""),
		"packed-refs":             refs.String(),
		"objects/info/alternates": filepath.Join(r.commonDir, "objects") + "\n",
		"shallow":                 readText(filepath.Join(r.commonDir, "shallow")),
		"info/exclude":            r.localExcludes(),
		"info/attributes":         readText(filepath.Join(r.commonDir, "info", "attributes")),
	}
	write := func(path string, data []byte) error { return os.WriteFile(path, data, 0o600) }
	return hasCommit, writeGitDir(filepath.Join(w.Root, r.prefix, ".git"), files, write)
}

// branchlessHead returns the HEAD of a repository that is detached or has no commit yet.
func branchlessHead(ctx context.Context, g git.Git) (head string, hasCommit bool, err error) {
	if head, err = g.Output(ctx, "rev-parse", "--verify", "--quiet", "HEAD"); !git.IsNo(err) {
		return head, true, err
	}
	head, err = g.Output(ctx, "symbolic-ref", "HEAD")
	return "ref: " + head, false, err
}
