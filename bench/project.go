//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/deputy/deputy/internal/fsutil"
)

// project makes a repository of files of about 2 KB, a hundred to a folder.
// One in a hundred is modified, up to twenty, and five more are untracked.
func (r *rig) project(files int) (dir string) {
	random := rand.New(rand.NewPCG(1, 2))
	write := func(i int) {
		var content strings.Builder
		for line := range 50 {
			fmt.Fprintf(&content, "value%d = compute(%d, %d)\n", line, random.Uint32(), random.Uint32())
		}
		r.write(fmt.Sprintf("project/src/part%d/file%d.txt", i/100, i), content.String())
	}
	for i := range files {
		write(i)
	}
	dir = r.path("project")
	// Git reads a file again and again while it is as new as the index.
	syscall.Sync()
	time.Sleep(time.Second)
	r.run(dir, "git", "init", "--quiet")
	r.run(dir, "git", "-c", "core.bigFileThreshold=1", "add", "--all") // into one pack, as in a clone
	r.run(dir, "git", "commit", "--quiet", "--message=Start")
	for i := range min(files/100, 20) {
		write(i * 100)
	}
	for i := range 5 {
		write(files + i)
	}
	syscall.Sync()
	return dir
}

// snapshot is the cheapest that git offers: a copy of the index, "add" and "write-tree".
func (r *rig) snapshot(dir string) {
	index := r.path("snapshot.index")
	check(fsutil.CopyFile(dir+"/.git/index", index))
	defer os.Remove(index)
	for _, args := range [][]string{{"git", "add", "--all"}, {"git", "write-tree"}} {
		cmd := r.command(dir, args...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index)
		output(cmd)
	}
}
