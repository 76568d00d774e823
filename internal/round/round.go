// Package round is the format of a round's folder, which is all that the
// daemon and a supervisor know of each other. Either may be of a newer release
// than the other, so files and fields are added but never changed.
//
//	spec.json, prompt.md    what to do; written by the daemon before the launch
//	lock                    held by the supervisor for as long as it lives
//	bell, knock             FIFOs: "read my progress", and "read my request"
//	cancel                  the request to stop, holding its reason
//	started                 made once, just before the agent starts
//	progress.json           the Status so far
//	outcome.json            the final Status; all else is complete before it appears
//	claim.txt, diff.patch, files.jsonl, omitted.jsonl, *.log
package round

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
)

// Version is the format of the folder.
const Version = 1

// The files that others look at.
const (
	SpecFile    = "spec.json"
	PromptFile  = "prompt.md"
	ClaimFile   = "claim.txt"
	PatchFile   = "diff.patch"
	FilesFile   = "files.jsonl"
	OmittedFile = "omitted.jsonl"
)

// The logs.
const (
	ActivityLog = "activity"
	StdoutLog   = "stdout"
	StderrLog   = "stderr"
	SetupLog    = "setup"
	ChecksLog   = "checks"
)

// Logs lists the logs that clients can read.
var Logs = []string{ActivityLog, StdoutLog, StderrLog, SetupLog, ChecksLog}

// Spec is a round's orders. It holds no value from an environment.
type Spec struct {
	Version int    `json:"version"`
	RunID   string `json:"run_id"`
	Round   int    `json:"round"`
	Title   string `json:"title"`

	Project     string   `json:"project"`
	Checkout    string   `json:"checkout,omitempty"` // empty to work in place
	Commit      string   `json:"commit,omitempty"`
	Copy        []string `json:"copy,omitempty"`
	Setup       []string `json:"setup"` // null to infer it
	State       string   `json:"state"`
	Snapshots   string   `json:"snapshots"`
	MaxFileSize int64    `json:"max_file_size"`

	Runner   string   `json:"runner"`
	Command  []string `json:"command"`
	Args     []string `json:"args,omitempty"`
	Model    string   `json:"model,omitempty"`
	Effort   string   `json:"effort,omitempty"`
	ReadOnly bool     `json:"read_only,omitempty"`

	Checks       []string      `json:"checks,omitempty"`
	Timeout      time.Duration `json:"timeout"` // for everything up to the agent's end
	CheckTimeout time.Duration `json:"check_timeout"`
	// ExitGrace is how long an agent may linger after its turn has ended.
	ExitGrace time.Duration `json:"exit_grace"`
}

// Environments reach the supervisor through a pipe, and never touch the disk.
type Environments struct {
	Agent    environ.Env `json:"agent"`
	Commands environ.Env `json:"commands"` // for setup and checks
}

// Status is what the supervisor has found out.
type Status struct {
	facts.Summary
	// Root is the user's folder from which the diff's paths start.
	Root   string        `json:"root,omitempty"`
	Checks []facts.Check `json:"checks,omitempty"`
	Notes  []string      `json:"notes,omitempty"`
	// OmittedCount is the number of lines in OmittedFile.
	OmittedCount int `json:"omitted_count,omitempty"`
}

// Dir is the path of a round's folder.
type Dir string

// In returns the folder of a run's nth round.
func In(runDir string, n int) Dir { return Dir(filepath.Join(runDir, strconv.Itoa(n))) }

// Path returns the path of a file in the folder.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Log returns the path of a log.
func (d Dir) Log(name string) string { return d.Path(name + ".log") }

// RunPath returns the path of something that all rounds of the run share.
func (d Dir) RunPath(name string) string { return filepath.Join(filepath.Dir(string(d)), name) }

// Create makes the folder.
func (d Dir) Create() error { return os.MkdirAll(string(d), 0o700) }

// WriteSpec stores the orders.
func (d Dir) WriteSpec(spec Spec, prompt string) error {
	spec.Version = Version
	if err := fsutil.Write(d.Path(PromptFile), []byte(prompt)); err != nil {
		return err
	}
	return WriteJSON(d.Path(SpecFile), spec)
}

// Spec reads the orders.
func (d Dir) Spec() (spec Spec, err error) {
	if err = ReadJSON(d.Path(SpecFile), &spec); err == nil && spec.Version > Version {
		err = fmt.Errorf("%s has format %d, and this deputy knows %d; upgrade deputy", d, spec.Version, Version)
	}
	return spec, err
}

// MarkStarted durably claims the one start of this round's agent.
func (d Dir) MarkStarted() error {
	if err := fsutil.WriteOnce(d.Path("started"), nil); err != nil {
		return err
	}
	// The mark is only as durable as the folders that lead to it.
	runDir := filepath.Dir(string(d))
	return errors.Join(fsutil.SyncDir(runDir), fsutil.SyncDir(filepath.Dir(runDir)))
}

// Started reports whether the agent may have been started.
func (d Dir) Started() bool { return fsutil.Exists(d.Path("started")) }

// WriteStatus stores a status: as the outcome if it is done, otherwise as progress.
func (d Dir) WriteStatus(status Status) error {
	if status.State.Done() {
		return WriteJSON(d.Path("outcome.json"), status)
	}
	return WriteJSON(d.Path("progress.json"), status)
}

// Status returns the outcome, or else the progress, or else an empty status.
func (d Dir) Status() (status Status, err error) {
	for _, name := range []string{"outcome.json", "progress.json"} {
		if err := ReadJSON(d.Path(name), &status); !errors.Is(err, fs.ErrNotExist) {
			return status, err
		}
	}
	return status, nil
}

// WriteJSON stores a value durably.
func WriteJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return fsutil.Write(path, data)
}

// ReadJSON reads what WriteJSON stored.
func ReadJSON(path string, value any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}
