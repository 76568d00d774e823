// Package trees reads, builds and merges git trees without a working folder.
package trees

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/git"
)

// The modes of entries.
const (
	Regular    = "100644"
	Executable = "100755"
	Link       = "120000"
	absent     = "000000"
)

// Entry is a file or link in a tree. The zero Entry stands for none.
type Entry struct{ Mode, ID string }

// Obstacle stands for something that is there, and that can be neither merged nor moved.
var Obstacle = Entry{Mode: "obstacle"}

// IsRegular reports whether it is a file, executable or not.
func (e Entry) IsRegular() bool { return e.Mode == Regular || e.Mode == Executable }

// Absent reports whether there is nothing.
func (e Entry) Absent() bool { return e == Entry{} }

// Entries maps paths to what is there.
type Entries map[string]Entry

// Paths returns the paths, sorted.
func (e Entries) Paths() []string { return slices.Sorted(maps.Keys(e)) }

// Edit is what happens to one file. OldPath differs from Path only in a rename.
type Edit struct {
	OldPath, Path string
	From, To      Entry
}

// Store is the objects of one git directory.
type Store struct{ git.Git }

// Edits returns what turns one tree into another.
func (s Store) Edits(ctx context.Context, from, to string, findRenames bool) ([]Edit, error) {
	renames := "--no-renames"
	if findRenames {
		renames = "--find-renames"
	}
	records, err := s.List(ctx, "diff-tree", "-r", "-z", "--raw", renames, "--no-rename-empty", from, to)
	var edits []Edit
	for len(records) >= 2 { // ":mode mode id id status", then one path or two
		fields := strings.Fields(strings.TrimPrefix(records[0], ":"))
		edit := Edit{OldPath: records[1], Path: records[1], From: entryOf(fields[0], fields[2]), To: entryOf(fields[1], fields[3])}
		if records = records[2:]; fields[4][0] == 'R' && len(records) > 0 {
			edit.Path, records = records[0], records[1:]
		}
		edits = append(edits, edit)
	}
	return edits, err
}

func entryOf(mode, id string) Entry {
	if mode == absent {
		return Entry{}
	}
	return Entry{mode, id}
}

// Entries returns all that a tree or commit holds.
func (s Store) Entries(ctx context.Context, tree string) (Entries, error) {
	records, err := s.List(ctx, "ls-tree", "-r", "-z", "--full-tree", tree)
	entries := make(Entries, len(records))
	for _, record := range records { // "mode type id\tpath"
		about, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(about)
		entries[path] = Entry{fields[0], fields[2]}
	}
	return entries, err
}

// With returns a tree with some entries changed. An empty name is the empty tree.
func (s Store) With(ctx context.Context, tree string, changes Entries) (string, error) {
	return s.edit(ctx, tree, func(g git.Git) error {
		var gone, put []string
		for _, path := range changes.Paths() {
			if entry := changes[path]; entry.Absent() {
				gone = append(gone, "0 "+strings.Repeat("0", len(tree))+"\t"+path)
			} else {
				put = append(put, entry.Mode+" "+entry.ID+"\t"+path)
			}
		}
		if tree == "" {
			gone = nil
		}
		_, err := g.Feed(ctx, append(gone, put...), "update-index", "-z", "--index-info")
		return err
	})
}

// WithFiles returns a tree with some files below dir added, as this store's settings convert them.
func (s Store) WithFiles(ctx context.Context, tree, dir string, paths []string) (string, error) {
	return s.edit(ctx, tree, func(g git.Git) error {
		g.WorkTree = dir
		_, err := g.Feed(ctx, paths, "-c", "core.fileMode=true", "-c", "core.safecrlf=false", "update-index", "-z", "--add", "--replace", "--stdin")
		return err
	})
}

// WriteOut puts a tree's files into an empty folder.
func (s Store) WriteOut(ctx context.Context, tree, dir string) error {
	return s.withIndex(func(g git.Git) error {
		g.WorkTree = dir
		_, err := g.Output(ctx, "read-tree", "--reset", "-u", tree)
		return err
	})
}

func (s Store) edit(ctx context.Context, tree string, change func(git.Git) error) (result string, err error) {
	err = s.withIndex(func(g git.Git) error {
		if tree != "" {
			if _, err := g.Output(ctx, "read-tree", tree); err != nil {
				return err
			}
		}
		if err := change(g); err != nil {
			return err
		}
		result, err = g.Output(ctx, "write-tree")
		return err
	})
	return result, err
}

func (s Store) withIndex(use func(git.Git) error) error {
	dir, err := os.MkdirTemp("", "deputy-index-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	g := s.Git
	g.Index = filepath.Join(dir, "index")
	// A user's repository may have these on, and they would leave files in it.
	g.Settings = append(slices.Clip(g.Settings), "core.splitIndex=false", "core.sparseCheckout=false")
	return use(g)
}
