// Package sandbox confines a command to the files that a policy gives it: with
// bubblewrap on Linux, and with sandbox-exec on macOS. The network stays open.
package sandbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

const (
	trialTime = 20 * time.Second
	madeFile  = "made"
)

// Policy says what a command may reach. What it does not name can be read and not written.
// Of two paths, the longer decides; for the same path, the later field does.
type Policy struct {
	// Own is a folder out of the command's sight, which holds its temp folder.
	Own      string
	Mounting Mounting

	Hidden   []string
	Readable []string
	Writable []string
	// Protected paths lose their write access, and gain none to read. One that is missing is kept from being made.
	Protected []string

	root     string   // the command's checkout
	programs []string // what is protected for being on PATH
	opened   []string // by the owner
	standIns []standIn
	placed   []rule
	aliases  []alias
	// env is set on top of the command's. An empty value removes a variable.
	env environ.Env
}

// standIn shows another file or folder in the place of one. Only Linux can.
type standIn struct {
	path, source string
	access       access
}

// standInFor returns where the stand-in of a path is kept.
func standInFor(path, own string) string {
	return filepath.Join(own, fmt.Sprintf("%x", sha256.Sum224([]byte(path))))
}

// Open adds the paths that the owner has opened by name, which no default then closes.
func (p *Policy) Open(toRead, toWrite []string) {
	p.Readable, p.Writable = append(p.Readable, toRead...), append(p.Writable, toWrite...)
	p.opened = slices.Concat(toRead, toWrite)
	among := func(paths []string, path string) bool {
		return slices.ContainsFunc(paths, func(named string) bool { return named == path || named == fsutil.RealPath(path) })
	}
	p.Protected = slices.DeleteFunc(p.Protected, func(path string) bool { return among(toWrite, path) })
	p.standIns = slices.DeleteFunc(p.standIns, func(s standIn) bool {
		return among(toWrite, s.path) || (s.access == readable && among(toRead, s.path))
	})
}

// Remove deletes a policy's own folder, and the mount points in its checkout. No sandbox may be using them.
func Remove(own string) error {
	list, _ := os.ReadFile(filepath.Join(own, madeFile)) // there are seldom any
	for _, dir := range slices.Backward(slices.Sorted(strings.SplitSeq(string(list), "\x00"))) {
		_ = syscall.Rmdir(dir) // unless the user has put something there
	}
	return fsutil.RemoveTree(own)
}

// environment returns a command's variables as they are inside.
func (p *Policy) environment(outside []string) []string {
	env := environ.Parse(outside).With(p.env)
	for name, value := range p.env {
		if value == "" {
			delete(env, name)
		}
	}
	withoutSigning(env)
	return env.List()
}

// UnavailableError says why this machine has no sandbox, and how to get one.
type UnavailableError struct{ Cause, Fix string }

func (e *UnavailableError) Error() string { return e.Cause + "; " + e.Fix }

// working holds the programs that have passed their trial. If one fails later, so does the run: it never goes on unconfined.
var working sync.Map

// Find returns the program that confines commands here, once it has seen it work.
func Find(env environ.Env) (string, *UnavailableError) {
	program, found := env.LookPath(programName)
	if !found {
		return "", &UnavailableError{programName + " is not installed", installAdvice}
	}
	if _, known := working.Load(program); known {
		return program, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), trialTime)
	defer cancel()
	trial := exec.CommandContext(ctx, program, append(trialArgs(), "/bin/sh", "-c", ":")...)
	trial.Env, trial.Dir, trial.WaitDelay = []string{}, "/", time.Second
	if output, err := trial.CombinedOutput(); err != nil {
		return "", &UnavailableError{fmt.Sprintf("%s does not work here (%s)", program, text.Line(fmt.Sprintf("%v: %s", err, output), 300)), repairAdvice()}
	}
	working.Store(program, true)
	return program, nil
}
