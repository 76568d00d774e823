package workspace

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
)

// A store is a git directory that holds the snapshots of one repository. It
// has its own copy of every object: one borrowed from the user's repository
// would be gone after their next "git gc".

const storeSettings = `[core]
	bare = true
	sharedRepository = 0600
	quotePath = false
	protectNTFS = false
	precomposeUnicode = true
	compression = 1
	fsync = loose-object,pack,pack-metadata
	fsyncMethod = batch
[gc]
	auto = 0
[checkout]
	workers = 0
`

// storeAttributes outranks every .gitattributes file. It turns off all
// conversions, and keeps "-diff" from making source code look binary.
const storeAttributes = "* -text -crlf -filter -ident !eol !working-tree-encoding !diff\n"

func openStore(stores string, from origin) (string, error) {
	// The hash algorithm is the project's, because a binary patch names its blobs.
	sum := sha256.Sum256([]byte(from.root + "\x00" + from.repo.objectFormat))
	store := filepath.Join(stores, fmt.Sprintf("%x.git", sum[:8]))
	if fsutil.Exists(store) {
		return store, nil
	}
	if err := os.MkdirAll(stores, 0o700); err != nil {
		return "", err
	}
	temp, err := os.MkdirTemp(stores, ".new-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(temp)
	files := map[string]string{
		"HEAD":            "ref: refs/heads/unused\n",
		"config":          formatSettings(from.repo.objectFormat) + storeSettings,
		"description":     "deputy's snapshots of " + from.root + "\n",
		"info/attributes": storeAttributes,
	}
	if err := writeGitDir(temp, files, fsutil.Write); err != nil {
		return "", err
	}
	if err := os.Rename(temp, store); err != nil && !fsutil.Exists(store) { // another run may have been faster
		return "", err
	}
	return store, nil
}

// Keep gives a tree a ref, so that even a "git gc" by hand leaves it alone.
func (w *Workspace) Keep(tree string) error {
	ref := filepath.Join(w.Store, "refs", "tags", "tree-"+tree)
	if fsutil.Exists(ref) {
		return nil
	}
	return fsutil.Write(ref, []byte(tree+"\n"))
}

// writeGitDir lays out a git directory as gitrepository-layout(5) describes.
// Unlike "git init" this costs no process and brings no templates or hooks.
func writeGitDir(dir string, files map[string]string, write func(string, []byte) error) error {
	for _, sub := range []string{"objects/info", "objects/pack", "refs/heads", "refs/tags", "info", "hooks"} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o700); err != nil {
			return err
		}
	}
	for name, content := range files {
		if content == "" {
			continue
		}
		if err := write(filepath.Join(dir, name), []byte(content)); err != nil {
			return err
		}
	}
	return nil
}

func formatSettings(objectFormat string) string {
	if objectFormat == "sha1" {
		return setting("core.repositoryformatversion", "0")
	}
	return setting("core.repositoryformatversion", "1") + setting("extensions.objectformat", objectFormat)
}

// setting renders one entry of a git config file.
func setting(key, value string) string {
	dot := strings.LastIndexByte(key, '.')
	section := key[:dot]
	if name, subsection, ok := strings.Cut(section, "."); ok {
		section = name + ` "` + subsection + `"`
	}
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value)
	return "[" + section + "]\n\t" + key[dot+1:] + ` = "` + quoted + "\"\n"
}
