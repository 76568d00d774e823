package files

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/git"
	"github.com/deputy/deputy/internal/home"
)

// Ignore rules are applied here and not by git, which would list the whole
// project again for each page, needs a repository, and blocks on a FIFO named .gitignore.

const (
	maxIgnoreFile = 1 << 20
	gitPatience   = 5 * time.Second
)

// usualRules are the weakest rules, for a folder that has none.
var usualRules = sync.OnceValue(func() rules {
	return rules{}.with("", "node_modules/\n.venv/\n__pycache__/\n.hg/\n.svn/\n.jj/\n.DS_Store\n")
})

// fromGitGlob bridges git's globs, which have named classes and no braces, to those of doublestar.
var fromGitGlob = strings.NewReplacer(
	`\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
	"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:lower:]", "a-z", "[:upper:]", "A-Z", "[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t",
)

// rule is a line of an ignore file.
type rule struct {
	folder     string // of the file, from the repository's top, with its final slash
	glob       string
	anchored   bool // glob is for the path from folder, and not for the name alone
	onlyFolder bool
	negated    bool
}

// rules are weakest first.
type rules []rule

// with returns rs and those of an ignore file in folder. It leaves rs as it is.
func (rs rules) with(folder, content string) rules {
	rs = slices.Clip(rs)
	for line := range strings.Lines(strings.TrimPrefix(content, byteOrderMark)) {
		line = strings.TrimRight(line, "\r\n")
		r := rule{folder: folder, glob: strings.TrimRight(line, " ")}
		if strings.HasSuffix(r.glob, `\`) && r.glob != line {
			r.glob += " "
		}
		r.glob, r.negated = strings.CutPrefix(r.glob, "!")
		r.glob, r.onlyFolder = strings.CutSuffix(r.glob, "/")
		r.anchored = strings.Contains(r.glob, "/")
		r.glob = fromGitGlob.Replace(strings.TrimPrefix(r.glob, "/"))
		if strings.HasSuffix(r.glob, "/**") { // to git, that is what is inside, and not the folder
			r.glob += "/*"
		}
		if r.glob != "" && line[0] != '#' && doublestar.ValidatePattern(r.glob) {
			rs = append(rs, r)
		}
	}
	return rs
}

// ignore reports whether the rules exclude a path from the repository's top.
func (rs rules) ignore(file string, isFolder bool) bool {
	name := path.Base(file)
	for _, r := range slices.Backward(rs) {
		subject := name
		if r.anchored {
			subject = file[len(r.folder):]
		}
		if (isFolder || !r.onlyFolder) && mayMatch(r.glob, subject) && doublestar.MatchUnvalidated(r.glob, subject) {
			return !r.negated
		}
	}
	return false
}

// mayMatch settles most pairs by their last byte.
func mayMatch(glob, subject string) bool {
	last := glob[len(glob)-1]
	return last == subject[len(subject)-1] || last == '*' || last == '?' || last == ']'
}

// outerRules returns the rules that reach the root from outside it.
func (t *Tree) outerRules(ctx context.Context) rules {
	rs := usualRules()
	if !t.inRepo() {
		return rs
	}
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	// Like git, go on without rules that cannot be read.
	global, _ := git.Untrusted(t.repo).Output(ctx, "config", "--path", "core.excludesFile")
	local, _ := git.Untrusted(t.repo).Output(ctx, "rev-parse", "--git-path", "info/exclude")
	byDefault := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home.ExpandTilde("~/.config")), "git", "ignore")
	rs = rs.with("", t.outerFile(cmp.Or(global, byDefault))).with("", t.outerFile(local))
	folder := ""
	for name := range strings.SplitSeq(t.prefix, "/") {
		if name == "" {
			break
		}
		if rs = rs.with(folder, t.outerFile(folder+".gitignore")); rs.ignore(folder+name, true) {
			return usualRules() // a project that its repository ignores stands alone
		}
		folder += name + "/"
	}
	return rs
}

// Repo returns the top of the repository around the root, and the way from there, with its final slash.
func (t *Tree) Repo() (top, prefix string, found bool) { return t.repo, t.prefix, t.inRepo() }

func (t *Tree) inRepo() bool { return fsutil.Exists(filepath.Join(t.repo, ".git")) }

func (t *Tree) outerFile(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(t.repo, file)
	}
	file, err := filepath.EvalSymlinks(file)
	if err != nil {
		return ""
	}
	dir, err := os.OpenRoot(filepath.Dir(file) + "/.")
	if err != nil {
		return ""
	}
	defer dir.Close()
	return ignoreFile(dir, filepath.Base(file))
}

func ignoreFile(dir *os.Root, name string) string {
	info, err := dir.Lstat(name)
	if err != nil {
		return ""
	}
	data, _ := place{dir: dir, name: name, info: info}.readStart(maxIgnoreFile)
	return string(data)
}

// trackedFiles returns the sorted paths in git's index, which no rule excludes.
func (t *Tree) trackedFiles(ctx context.Context) []string {
	if !t.inRepo() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, gitPatience)
	defer cancel()
	tracked, _ := git.Untrusted(t.repo).List(ctx, "ls-files", "-z", "--cached", "--", ":(literal)"+cmp.Or(t.prefix, "."))
	return tracked
}
