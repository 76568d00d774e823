package workspace

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
)

// outerRules are a repository's rules from outside its work tree, weakest first.
func (r *repo) outerRules() string {
	return rulesBelow("", readText(r.globalExcludes())) + rulesBelow("", r.localExcludes())
}

// treeRules flattens the .gitignore files of the repository at prefix into one
// list, which still works after the files have changed. Deeper ones come later, and so win.
func (w *Workspace) treeRules(prefix string, found listing) string {
	var ignoreFiles []string
	for _, file := range slices.Concat(found.files, found.hiddenRules) {
		if path.Base(file) == ".gitignore" {
			ignoreFiles = append(ignoreFiles, file)
		}
	}
	slices.SortStableFunc(ignoreFiles, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	var rules strings.Builder
	for _, file := range ignoreFiles {
		full := filepath.Join(w.Root, file)
		if info, err := os.Lstat(full); err == nil && info.Mode().IsRegular() { // git follows no link here
			rules.WriteString(rulesBelow(strings.TrimSuffix(file[len(prefix):], ".gitignore"), readText(full)))
		}
	}
	return rules.String()
}

// rulesBelow rewrites the patterns of an ignore file in the folder prefix so
// that they mean the same when read from the root.
func rulesBelow(prefix, content string) string {
	var rules strings.Builder
	for line := range strings.SplitSeq(strings.TrimPrefix(content, "\ufeff"), "\n") {
		line = strings.TrimSuffix(line, "\r")
		pattern, negated := strings.CutPrefix(line, "!")
		core := strings.TrimSuffix(strings.TrimRight(pattern, " "), "/")
		if core == "" || strings.HasPrefix(line, "#") {
			continue
		}
		if negated {
			rules.WriteString("!")
		}
		switch {
		case prefix == "":
		case strings.Contains(core, "/"):
			pattern = "/" + literal(prefix) + strings.TrimPrefix(pattern, "/")
		default:
			pattern = "/" + literal(prefix) + "**/" + pattern
		}
		rules.WriteString(pattern + "\n")
	}
	return rules.String()
}

// literal escapes a path for use in a pattern, which cannot hold a line break.
func literal(file string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "\n", "?").Replace(file)
}

// below returns the path of dir from root, if it lies there.
func below(root, dir string) string {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || dir == root || !fsutil.Within(root, dir) {
		return ""
	}
	return strings.TrimPrefix(dir, root+"/")
}
