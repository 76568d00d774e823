package redact

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deputy/deputy/internal/text"
)

// These bound the search for each pattern, which may name a huge folder.
const (
	maxEntries  = 20_000
	maxFiles    = 200
	maxFileSize = 256 << 10
	maxValues   = 1000
)

var (
	dependencyFolders  = []string{".git", "node_modules", "vendor", ".venv", "venv", "site-packages", "__pycache__", "target", "testdata"}
	settingsExtensions = []string{
		".env", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".tfvars", ".npmrc", ".pypirc", ".pem", ".key",
	}
	templateWords = []string{"example", "sample", "template", "tmpl", "tpl", "dist"}
)

// InProject returns the secrets in a project's own .env files, and in those that its copy patterns name.
func InProject(dir string, patterns []string) (secrets []string) {
	for _, pattern := range append([]string{".env", ".env.*"}, patterns...) {
		secrets = append(secrets, inFiles(filesAt(dir, filepath.Clean(pattern))...)...)
	}
	return secrets
}

// InFiles returns the secrets in some files below a folder.
func InFiles(dir string, names []string) []string {
	var files []string
	for _, name := range names[:min(len(names), maxFiles)] {
		files = append(files, filepath.Join(dir, name))
	}
	return inFiles(files...)
}

// InLogins returns the secrets in the files where the agent CLIs keep their logins.
func InLogins(env map[string]string) []string {
	home := env["HOME"]
	if !filepath.IsAbs(home) {
		return nil
	}
	return inFiles(
		filepath.Join(cmp.Or(env["CODEX_HOME"], filepath.Join(home, ".codex")), "auth.json"),
		filepath.Join(cmp.Or(env["CLAUDE_CONFIG_DIR"], filepath.Join(home, ".claude")), ".credentials.json"),
		filepath.Join(cmp.Or(env["XDG_DATA_HOME"], filepath.Join(home, ".local", "share")), "opencode", "auth.json"),
	)
}

// filesAt returns the files that match, and the settings in the folders that do. It goes level
// by level, so that what its limits cut off is the deepest.
func filesAt(dir, pattern string) (files []string) {
	type folder struct {
		name    string
		matched bool
	}
	base, rest := doublestar.SplitPattern(pattern)
	start := folder{name: base}
	if info, err := os.Stat(filepath.Join(dir, pattern)); err == nil && !info.IsDir() {
		return []string{filepath.Join(dir, pattern)}
	} else if err == nil {
		start = folder{pattern, true}
	} else if !strings.ContainsAny(pattern, "*?[{") {
		return nil
	}
	deep, seen := strings.Contains(rest, "/") || strings.Contains(rest, "**"), 0
	for queue := []folder{start}; len(queue) > 0 && seen < maxEntries; queue = queue[1:] {
		entries := someEntries(filepath.Join(dir, queue[0].name), maxEntries-seen)
		seen += len(entries)
		for _, entry := range entries {
			name := filepath.Join(queue[0].name, entry.Name())
			matches := doublestar.MatchUnvalidated(pattern, name)
			switch within := queue[0].matched; {
			case entry.IsDir():
				if (deep || within || matches) && !slices.Contains(dependencyFolders, entry.Name()) {
					queue = append(queue, folder{name, within || matches})
				}
			case isTemplate(entry.Name()):
			case (matches && !within) || (within && holdsSettings(entry.Name())):
				if files = append(files, filepath.Join(dir, name)); len(files) == maxFiles {
					return files
				}
			}
		}
	}
	return files
}

func someEntries(dir string, limit int) []fs.DirEntry {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.ReadDir(limit) // with those that it could read
	return entries
}

func isTemplate(name string) bool {
	return slices.ContainsFunc(text.NameWords(name), func(word string) bool { return slices.Contains(templateWords, word) })
}

func holdsSettings(name string) bool {
	return !strings.Contains(name, "-lock.") &&
		(strings.HasPrefix(name, ".env") || slices.Contains(settingsExtensions, filepath.Ext(name)) || namesSecret(text.NameWords(name)))
}

// inFiles passes over what it cannot read: a run could not be given that either.
func inFiles(files ...string) (secrets []string) {
	for _, file := range files {
		if secrets = append(secrets, secretsInFile(filepath.Base(file), readText(file))...); len(secrets) >= maxValues {
			return secrets[:maxValues]
		}
	}
	return secrets
}

func readText(file string) string {
	f, err := os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0) // it may be a FIFO
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(f, maxFileSize)) // with what it could read
	if content, err := text.Decode(data); err == nil || slices.Contains(data, 0) {
		return content
	}
	return text.UnixLines(string(data)) // in any other encoding, the ASCII still counts
}
