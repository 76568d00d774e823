package apply

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/crash"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/trees"
)

// parallelSyncs lets the file system commit many files in one go.
const parallelSyncs = 32

// Write changes the files. All new content is on disk before the first of
// them is touched, and each is then replaced by one rename. After a
// ConflictError nothing was changed; after another error, call TakeBack.
func (p *Plan) Write(ctx context.Context) error {
	if len(p.changes) == 0 {
		return nil
	}
	defer os.RemoveAll(p.staging)
	if err := p.stage(ctx); err != nil {
		return err
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return err
	}
	defer root.Close()
	if changed := p.found.changedSince(p.root, p.changes.Paths()); len(changed) > 0 {
		return &ConflictError{changed}
	}
	for _, step := range p.steps(root) {
		if err := step(); err != nil {
			return err
		}
		crash.Point("changed a file of the user's")
	}
	return p.settle()
}

func (p *Plan) stage(ctx context.Context) error {
	if err := os.Mkdir(p.staging, 0o700); err != nil {
		return err
	}
	if err := p.store.WriteOut(ctx, p.After, p.staging); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(parallelSyncs)
	for file, entry := range p.changes {
		group.Go(func() error {
			if err := p.checkWritable(file); err != nil || entry.Absent() || entry.Mode == trees.Link {
				return err
			}
			return p.finishStaged(file, entry)
		})
	}
	return group.Wait()
}

func (p *Plan) checkWritable(file string) error {
	dir := p.found.folderAround(file)
	if err := unix.Access(filepath.Join(p.root, dir), unix.W_OK); err != nil {
		return fmt.Errorf("cannot write to %s: %w", filepath.Join(p.root, dir), err)
	}
	return nil
}

// finishStaged gives a file the permissions and owner of the one that it replaces, and makes it durable.
func (p *Plan) finishStaged(file string, entry trees.Entry) error {
	staged, err := os.Open(filepath.Join(p.staging, file))
	if err != nil {
		return err
	}
	defer staged.Close()
	perm, known := p.Perms[file]
	if old := p.found.infos[file]; old != nil && old.Mode().IsRegular() {
		perm, known = old.Mode().Perm(), true
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = staged.Chown(int(owner.Uid), int(owner.Gid)) // as far as this user may
		}
	}
	if known {
		if executable := perm&0o100 != 0; executable && entry.Mode == trees.Regular {
			perm &^= 0o111
		} else if !executable && entry.Mode == trees.Executable {
			perm |= perm & 0o444 >> 2
		}
		if err := staged.Chmod(perm); err != nil {
			return err
		}
	}
	return staged.Sync()
}

// steps deletes first, since a deleted file may be in the way of a new one.
func (p *Plan) steps(root *os.Root) []func() error {
	var deletions, renames []func() error
	for _, file := range p.changes.Paths() {
		if p.changes[file].Absent() {
			deletions = append(deletions, func() error { return root.Remove(file) })
			continue
		}
		renames = append(renames, func() error {
			if old := p.found.infos[file]; old != nil && old.IsDir() {
				removeEmpty(filepath.Join(p.root, file))
			}
			if err := root.MkdirAll(path.Dir(file), 0o777); err != nil {
				return err
			}
			return root.Rename(path.Join(filepath.Base(p.staging), file), file)
		})
	}
	return append(deletions, renames...)
}

// removeEmpty removes a folder that holds nothing but folders.
func removeEmpty(dir string) {
	entries, _ := os.ReadDir(dir) // the rename that follows reports what is left
	for _, entry := range entries {
		if entry.IsDir() {
			removeEmpty(filepath.Join(dir, entry.Name()))
		}
	}
	_ = syscall.Rmdir(dir)
}

// settle removes the folders that the deletions emptied, and makes the others durable.
func (p *Plan) settle() error {
	folders := map[string]bool{"": true}
	for file := range p.changes {
		for dir := range fsutil.FoldersAround(file) {
			folders[dir] = true
		}
	}
	now := disk{infos: map[string]fs.FileInfo{}}
	for _, dir := range slices.Backward(slices.Sorted(maps.Keys(folders))) {
		dir, full := path.Clean(dir), filepath.Join(p.root, dir)
		if at, info, _ := now.walkTo(p.root, dir); at != dir || info == nil || !info.IsDir() {
			continue
		}
		if dir != "." && !p.keep[dir] && syscall.Rmdir(full) == nil {
			continue
		}
		if err := fsutil.SyncDir(full); err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}
