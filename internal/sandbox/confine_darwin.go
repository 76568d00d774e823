package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/facts"
)

const (
	programName   = "/usr/bin/sandbox-exec"
	installAdvice = "it is a part of macOS"
	// CanPlace says whether a sandbox can show a file at another path than its own.
	CanPlace = false
)

func repairAdvice() string {
	return "one sandbox cannot start in another, so start the daemon from a plain terminal or with `deputy service`"
}

func trialArgs() []string {
	return (&Policy{Hidden: []string{"/var/root"}, Readable: []string{"/var/root"}, Writable: []string{"/tmp"}}).seatbeltArguments()
}

// addSystem opens the shared temp folders: macOS cannot give a command its own, and its tools do not all heed TMPDIR.
func (p *Policy) addSystem(env environ.Env) {
	p.Writable = append(p.Writable, "/tmp", "/var/tmp")
	if temp := filepath.Clean(env["TMPDIR"]); strings.Contains(temp, "/var/folders/") {
		p.Writable = append(p.Writable, filepath.Dir(temp)) // with the caches beside it
	}
	for _, pattern := range []string{"/tmp/com.apple.launchd.*", "/tmp/ssh-*", "/tmp/tmux-*", "/tmp/deputy-[0-9]*"} {
		sockets, _ := filepath.Glob(pattern) // the patterns are valid
		p.Hidden = append(p.Hidden, sockets...)
	}
}

// Need has nothing to do, since the real temp folder is in sight.
func (*Policy) Need(...string) {}

// Confined is a command that has been put in a sandbox.
type Confined struct{}

// Confine changes cmd so that it starts in a sandbox.
func Confine(program string, p Policy, cmd *exec.Cmd) (*Confined, error) {
	if _, err := os.Stat(cmd.Path); err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", cmd.Path, err)
	}
	cmd.Args = slices.Concat([]string{program}, p.seatbeltArguments(), []string{"--", cmd.Path}, cmd.Args[1:])
	cmd.Path, cmd.Env = program, p.environment(cmd.Env)
	return &Confined{}, nil
}

// Exit returns how the command ended. sandbox-exec becomes the command, so that is how the sandbox did.
func (*Confined) Exit(sandbox facts.Exit, _ bool) (facts.Exit, error) { return sandbox, nil }

// Close has nothing to release.
func (*Confined) Close() {}

// FindMounting finds none, since macOS has no overlays.
func FindMounting(_, _ string) Mounting { return NoOverlays }

// Takes reports whether a folder can lie below an overlay.
func (Mounting) Takes(_, _, _ string) bool { return false }
