// Package round is the format of a round's folder, which is all that the
// daemon and a supervisor know of each other. Either may be of a newer release
// than the other, so files and fields are added but never changed.
//
//	spec.json, prompt.md    what to do; written by the daemon before the launch
//	resume.md               the part of the prompt that a resumed session lacks
//	lock                    held by the supervisor for as long as it lives
//	bell, knock             FIFOs: "read my progress", and "read my request, and ring"
//	cancel                  the request to stop, holding its reason
//	ending.json             how the round ends if the daemon had to kill its supervisor
//	started                 made once, just before the agent starts
//	desk.json, ID.answer    the request that the agent waits with, and the answers
//	progress.json           the Status so far
//	outcome.json            the final Status; all else is complete before it appears
//	findings.jsonl          the lists of the evidence, the most important first
//	claim.txt, *.patch, *.jsonl, *.log
//
// Round 2 has the folder "2". Each verification of it has one of its own, such
// as "2.1", which shares the round's logs, prompt and claim; so has each
// reopening of an external round. A command in such a round has "command-ID".
package round

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
)

// Version is the format of the folder.
const Version = 5

// The files that others look at.
const (
	SpecFile         = "spec.json"
	PromptFile       = "prompt.md"
	ResumePromptFile = "resume.md"
	ClaimFile        = "claim.txt"
	ProgressFile     = "progress.json"
	// UnwatchedFile says that the supervisor died while no daemon was running, and so who knows when.
	UnwatchedFile = "unwatched"
	EndingFile    = "ending.json"
	FindingsFile  = "findings.jsonl"
	// These belong to the run. OriginalsFolder has the ignored files that an agent changed in place, as they were.
	WorkspaceFile   = "workspace.json"
	OriginalsFolder = ".originals" // a backup passes over such a name
	// These are in a project's CheckDir.
	TurnLock      = "turn.lock"
	ScratchFolder = "scratch"
)

// Diff names the files of a patch, and of the Change records that say where its parts lie.
type Diff struct{ Patch, Index string }

var (
	// WholeDiff starts from the run's base.
	WholeDiff = Diff{"diff.patch", "files.jsonl"}
	// RoundDiff starts from what the round found. It is written only if that is not the base.
	RoundDiff = Diff{"round.patch", "round-files.jsonl"}
)

// The logs.
const (
	ActivityLog = "activity"
	StdoutLog   = "stdout"
	StderrLog   = "stderr"
	SetupLog    = "setup"
	ChecksLog   = "checks"
	BaseLog     = "base"
	GatewayLog  = "gateway"
)

// Logs lists the logs that clients can read.
var Logs = []string{ActivityLog, StdoutLog, StderrLog, SetupLog, ChecksLog, BaseLog, GatewayLog}

// Dir is the path of a round's folder.
type Dir string

// Name returns the name of the folder of a round, or of one of its verifications.
func Name(round, verification int) string {
	if verification == 0 {
		return strconv.Itoa(round)
	}
	return fmt.Sprintf("%d.%d", round, verification)
}

// CommandPrefix and a command's id are the name of its folder.
const CommandPrefix = "command-"

// IsCommand reports whether the folder is a command's.
func (d Dir) IsCommand() bool { return strings.HasPrefix(filepath.Base(string(d)), CommandPrefix) }

// In returns a folder of a run.
func In(runDir, name string) Dir { return Dir(filepath.Join(runDir, name)) }

// Sibling returns another folder of the same run.
func (d Dir) Sibling(name string) Dir { return Dir(d.RunPath(name)) }

// Round returns the folder of the round itself, given that of a verification.
func (d Dir) Round() Dir {
	number, _, _ := strings.Cut(filepath.Base(string(d)), ".")
	return d.Sibling(number)
}

// Path returns the path of a file in the folder.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// Log returns the path of a log.
func (d Dir) Log(name string) string { return d.Round().Path(name + ".log") }

// RunPath returns the path of something that all rounds of the run share.
func (d Dir) RunPath(name string) string { return filepath.Join(filepath.Dir(string(d)), name) }

// Create makes the folder, and the one for its logs.
func (d Dir) Create() error {
	return errors.Join(os.MkdirAll(string(d), 0o700), os.MkdirAll(string(d.Round()), 0o700))
}

// WriteSpec stores the orders.
func (d Dir) WriteSpec(spec Spec, prompt, resumePrompt string) error {
	spec.Version = Version
	for file, content := range map[string]string{PromptFile: prompt, ResumePromptFile: resumePrompt} {
		if content == "" {
			continue
		}
		if err := fsutil.Write(d.Path(file), []byte(content)); err != nil {
			return err
		}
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
	return WriteJSON(d.Path(ProgressFile), status)
}

// Status returns the outcome, or else the progress, or else an empty status.
func (d Dir) Status() (status Status, err error) {
	for _, name := range []string{"outcome.json", ProgressFile} {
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
	data, err := fsutil.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}
