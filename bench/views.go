//go:build linux

package main

import (
	"fmt"
	"syscall"
	"time"

	"github.com/deputy/deputy/brief"
)

// measureViews compares a view with what one does by hand: a worktree, and a copy of the dependencies.
func measureViews(r *rig) {
	dir := r.project(2000)
	r.write("project/.gitignore", "node_modules\n")
	for i := range 30_000 {
		r.write(fmt.Sprintf("project/node_modules/package%d/file%d.js", i/30, i), "module.exports = {}\n")
	}
	d := r.deputy("deputy", dir, "")
	var trees, checks int
	byHand := of(timing(func() {
		trees++
		tree := r.path(fmt.Sprint("worktree", trees))
		r.run(dir, "git", "worktree", "add", "--quiet", "--detach", tree)
		r.run(dir, "cp", "-a", "node_modules", tree)
	}))
	start := d.starting(brief.Brief{})
	verdict := r.ending(time.Millisecond, func() func() {
		checks++ // so that no result of the base is reused
		id, _ := d.dispatch(brief.Brief{Checks: []string{fmt.Sprint("test -e node_modules/package0 # ", checks)}})
		return func() { d.await(id) }
	})
	onAQuietDisk(byHand, start, verdict)
	interleave(r.samples/6+1, byHand, start, verdict)
	r.target("Dispatch to agent started, isolated, 2,000 files and 30,000 ignored", start.ms(), byHand.ms(), "ms", "`git worktree add` and `cp -a`")
	r.target("The same: agent exit to the verdict of an instant check, on base and result", verdict.ms(), 2*byHand.ms(), "ms", "twice that")
}

// onAQuietDisk keeps each sample from waiting for the disk to take the files of the one before.
func onAQuietDisk(all ...*series) {
	for _, s := range all {
		take := s.take
		s.take = func() time.Duration { syscall.Sync(); return take() }
	}
}
