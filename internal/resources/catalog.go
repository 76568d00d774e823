// Package resources reads a resources folder: its YAML documents, which define
// MCP servers and agents, and the names of its tools' files.
package resources

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/yamldoc"
)

// Folder is the name of a resources folder.
const Folder = "resources"

// maxEntries bounds the search, since many projects keep other things under that name.
const maxEntries = 5000

// Catalog is what one resources folder holds. It is never changed once read.
type Catalog struct {
	Dir     string
	Agents  map[string]Agent  // by name
	Servers map[string]Server // by id
	// ToolFiles are the absolute paths of the local tools.
	ToolFiles []string
	Warnings  []string
	// Errors are the mistakes that belong to no agent or server with a name.
	Errors []error

	stamps  Stamps
	entries int
}

// Base returns the folder that holds the resources, where their relative paths start.
func (c *Catalog) Base() string { return filepath.Dir(c.Dir) }

// SkillsDir returns the folder of the skills.
func (c *Catalog) SkillsDir() string { return filepath.Join(c.Dir, "skills") }

// Cache reads a folder again only when it has changed.
type Cache struct {
	mu    sync.Mutex
	known map[string]*Catalog
}

// Get returns the catalog of the resources in base: the same one, while they stay as they are.
func (c *Cache) Get(base string) *Catalog {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.known[base]; known != nil && known.stamps.Hold() {
		return known
	}
	if c.known == nil {
		c.known = map[string]*Catalog{}
	}
	c.known[base] = readCatalog(base)
	return c.known[base]
}

// AnyIn reports whether base has a folder of that name with something for deputy in it. It runs none of it.
func AnyIn(base string) bool {
	c := readCatalog(base)
	return len(c.Agents)+len(c.Servers)+len(c.ToolFiles) > 0 || fsutil.Exists(c.SkillsDir())
}

func readCatalog(base string) *Catalog {
	catalog := &Catalog{Dir: filepath.Join(base, Folder), Agents: map[string]Agent{}, Servers: map[string]Server{}}
	catalog.stamps.Add(catalog.Dir)
	if info, err := os.Stat(catalog.Dir); err == nil && info.IsDir() {
		catalog.search(catalog.Dir, []fs.FileInfo{info})
	}
	if catalog.entries > maxEntries {
		catalog.Errors = append(catalog.Errors, fmt.Errorf("%s has more than %d files and folders, and the rest were not read; move out what is not for deputy", catalog.Dir, maxEntries))
	}
	return catalog
}

// search follows links, which often lead into a dotfiles repository, but not back to a folder above.
func (c *Catalog) search(dir string, above []fs.FileInfo) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		c.Errors = append(c.Errors, fmt.Errorf("%w; make it readable", err))
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		if c.entries++; c.entries > maxEntries {
			return
		}
		ext := strings.ToLower(filepath.Ext(name))
		isYAML := ext == ".yaml" || ext == ".yml"
		amongTools := dir == filepath.Join(c.Dir, "tools") && name[0] != '_' // which marks code that tools share
		switch {
		case strings.HasPrefix(name, "."), name == "node_modules":
		case amongTools && ext == ".mjs":
			c.ToolFiles = append(c.ToolFiles, path)
		case amongTools && (ext == ".js" || ext == ".ts"):
			c.Warnings = append(c.Warnings, path+" is not loaded, since a tool's file ends in .mjs")
		case isYAML, !entry.Type().IsRegular() && dir != c.SkillsDir(): // a skill's files are its own
			c.stamps.Add(path)
			c.visit(path, isYAML, above)
		}
	}
}

func (c *Catalog) visit(path string, isYAML bool, above []fs.FileInfo) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		c.Warnings = append(c.Warnings, path+" is a link to nothing")
	case err != nil:
		c.Errors = append(c.Errors, err)
	case info.IsDir() && !slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		c.search(path, append(above, info))
	case info.Mode().IsRegular() && isYAML:
		if source, err := yamldoc.ReadFile(path); err != nil {
			c.Errors = append(c.Errors, err)
		} else {
			c.read(path, source)
		}
	}
}
