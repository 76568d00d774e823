package service

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/terminal"
)

// InstalledProgram returns this program. It prefers the name on PATH, which a package manager keeps pointing at the newest version.
func InstalledProgram(name string) (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if strings.Contains(program, "/go-build") {
		return "", api.Errorf(api.Conflict, "this %[1]s was started by go run, and will be deleted; run `go install ./cmd/%[1]s`, and then `%[1]s service`", name)
	}
	onPath, _ := exec.LookPath(name) // it need not be there
	named, namedErr := os.Stat(onPath)
	if running, err := os.Stat(program); err == nil && namedErr == nil && filepath.IsAbs(onPath) && os.SameFile(named, running) {
		return onPath, nil
	}
	return program, nil
}

// Print writes the file to w, for a user who installs it by hand.
func (s Service) Print(w io.Writer) error {
	_, err := io.WriteString(w, s.file())
	return err
}

// Install writes the file where the manager looks for it, and says how to start the service.
func (s Service) Install(out terminal.Printer) error {
	if err := s.write(); err != nil {
		return err
	}
	out.Say("Wrote %s. Start it with:\n", s.path())
	for _, command := range s.startCommands() {
		out.Line(terminal.Cyan.Of("  %s", command))
	}
	return nil
}

// write never replaces a file of the user's own.
func (s Service) write() error {
	path := s.path()
	old, err := os.ReadFile(path)
	if err == nil && !strings.Contains(string(old), marker) {
		return api.Errorf(api.Conflict, "%s was not written by deputy; move it away, or compare it with what --print shows", path)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.Log), 0o700), os.MkdirAll(filepath.Dir(path), 0o700), fsutil.Write(path, []byte(s.file()))); err != nil {
		return fmt.Errorf("cannot write the service: %w", err)
	}
	return nil
}

// WarnOfWithheld names the variables that Environment has kept from a service that starts agents.
func WarnOfWithheld(aside terminal.Printer, withheld []string, c *config.Config) {
	if len(withheld) > 0 {
		aside.Line(terminal.Yellow.Of("\nThe service does not get %s, which may be secret. If an agent needs one, put it under that agent's env in %s.", strings.Join(withheld, ", "), c.File))
	}
}
