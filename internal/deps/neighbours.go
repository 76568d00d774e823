package deps

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

const (
	maxNeighbours = 64
	manifestNames = "go.mod go.work package.json pnpm-workspace.yaml Cargo.toml pyproject.toml setup.py"
	archiveTypes  = ".tgz .gz .tar .zip .whl"
)

// pathPattern finds a relative path that leads up, or an absolute one. In quotes it may have spaces.
var pathPattern = regexp.MustCompile(
	`["'](?:(?:file|link|portal):(?://)?)?((?:(?:\./)?\.\.|/)[^"'\n]*)["']` +
		`|(?m)(?:^|\s|file:(?://)?)((?:(?:\./)?\.\.|/)[^\s"'\[#;),]*)`)

// Neighbours returns the real paths of the packages outside root that the manifests
// among paths name, directly or through one another.
func Neighbours(root string, paths []string) []string {
	root = fsutil.RealPath(root)
	var queue, found []string
	for _, file := range paths {
		if name := filepath.Base(file); text.Among(name, manifestNames) || isRequirements(name) {
			queue = append(queue, filepath.Join(root, file))
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, named := range namedPaths(queue[i], root) {
			named = fsutil.RealPath(named)
			// A folder around the project would open everything beside it.
			if fsutil.Within(root, named) || fsutil.Within(named, root) || slices.Contains(found, named) {
				continue
			}
			manifests := manifestsIn(named)
			if (len(manifests) > 0 || isArchive(named)) && len(found) < maxNeighbours {
				found = append(found, named)
				queue = append(queue, manifests...)
			}
		}
	}
	slices.Sort(found)
	return found
}

// namedPaths returns the paths outside root that a manifest mentions.
func namedPaths(manifest, root string) []string {
	dir, name := filepath.Split(manifest)
	var paths []string
	for line := range strings.Lines(readFile(os.DirFS(dir), name)) {
		isComment := hasAnyPrefix(strings.TrimSpace(line), "#", "//")
		if isComment || !strings.Contains(line, "/") {
			continue
		}
		for _, match := range pathPattern.FindAllStringSubmatch(line, -1) {
			named := filepath.Clean(match[1] + match[2])
			if !filepath.IsAbs(named) {
				named = filepath.Join(dir, named)
			} else if strings.Contains(named, "*") {
				continue // no workspace is written so
			}
			if !strings.Contains(named, "*") {
				paths = append(paths, named)
			} else if !fsutil.Within(root, named) {
				matches, _ := filepath.Glob(named) // a bad pattern names nothing
				paths = append(paths, matches...)
			}
		}
	}
	return paths
}

func manifestsIn(dir string) []string {
	var manifests []string
	for name := range strings.FieldsSeq(manifestNames) {
		if file := filepath.Join(dir, name); fsutil.Exists(file) {
			manifests = append(manifests, file)
		}
	}
	return manifests
}

func isArchive(file string) bool {
	info, err := os.Stat(file)
	extension := filepath.Ext(file)
	return err == nil && info.Mode().IsRegular() && extension != "" && text.Among(extension, archiveTypes)
}
