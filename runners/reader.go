package runners

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

const (
	// maxEvent bounds the memory for one line. Codex has printed lines of 1.2 MB.
	maxEvent = 8 << 20
	// maxPlainLine is how much of a line of plain output reaches the activity log.
	maxPlainLine = 4 << 10
	maxDetail    = 1000
)

// The kinds of activity, the same for every agent.
const (
	kindSay    = "agent"
	kindRun    = "run"
	kindResult = "result"
	kindEdit   = "edit"
	kindTool   = "tool"
	kindWarn   = "warning"
	kindError  = "error"
	kindOutput = "output"
	kindStderr = "stderr"
)

// Report is what an agent's output has said so far.
type Report struct {
	SessionID string
	Claim     string // its last message
	Usage     *facts.Usage
	// TurnEnded means that the last event was the one that closes a turn.
	TurnEnded bool
	// Failure is the error that the CLI gave up on.
	Failure string
	// Trouble is an error that the CLI was still retrying.
	Trouble string
	// Obstacle is a refused permission or a broken sandbox. The CLIs exit 0 after those.
	Obstacle string
	// SessionGone means that the CLI does not have the session that it was to resume.
	SessionGone bool
	// Crowded means that the CLI could not get at its own files, before it did anything.
	Crowded bool
}

// decoder turns one CLI's lines into activity and a report.
type decoder interface {
	decode(line []byte, r *Reader)
}

// complainer is a decoder that also reads standard error.
type complainer interface {
	complaint(line string, r *Reader)
}

// Reader follows the output of one agent process. It is not safe for concurrent use.
type Reader struct {
	report         Report
	decoder        decoder // nil for plain text
	unknownSession string
	dir            string
	emit           func(kind, text string)
	stdout, stderr lineSplitter
	lastOutput     tailBuffer
	lastErrors     tailBuffer
	lastLine       []byte
}

// NewReader returns a reader that calls emit for each piece of activity of an agent working in dir.
func (r Runner) NewReader(dir string, emit func(kind, text string)) *Reader {
	reader := &Reader{decoder: r.newDecoder(), unknownSession: r.resuming().unknownSession, dir: dir, emit: emit}
	reader.lastOutput.limit, reader.lastErrors.limit = 64<<10, 4<<10
	reader.stdout = lineSplitter{limit: maxEvent, line: reader.event}
	reader.stderr = lineSplitter{limit: maxPlainLine, line: reader.complaint}
	if reader.decoder == nil {
		reader.stdout = lineSplitter{limit: maxPlainLine, line: reader.plain(kindOutput)}
	}
	return reader
}

// Stdout takes the next bytes of standard output.
func (r *Reader) Stdout(p []byte) {
	if r.decoder == nil {
		r.lastOutput.add(p)
	}
	r.stdout.add(p)
}

// Stderr takes the next bytes of standard error.
func (r *Reader) Stderr(p []byte) {
	r.lastErrors.add(p)
	r.stderr.add(p)
}

// Report returns what is known so far.
func (r *Reader) Report() Report { return r.report }

// LastWords returns the last line of plain output, on either stream, since the agent's last message.
func (r *Reader) LastWords() string { return text.Line(string(r.lastLine), maxDetail) }

// Finish ends the output and returns the final report. Its Failure is empty
// only if the agent really ended its turn. A nil exit means that deputy stopped
// the process, so how it exited says nothing.
func (r *Reader) Finish(exit *facts.Exit) Report {
	r.stdout.flush()
	r.stderr.flush()
	if r.decoder == nil {
		r.report.Claim = strings.TrimSpace(r.lastOutput.String())
	}
	if exit == nil || r.report.Failure != "" || (exit.Success() && (r.report.TurnEnded || r.decoder == nil)) {
		return r.report
	}
	failure := "the agent exited with code 0 without ending its turn"
	if exit.Signal != "" {
		failure = "the agent was ended by " + exit.Signal
	} else if exit.ExitCode != nil && !exit.Success() {
		failure = fmt.Sprintf("the agent exited with code %d", *exit.ExitCode)
	}
	lastErrors := text.LastLines(strings.TrimSpace(text.Plain(r.lastErrors.String())), maxDetail)
	if cause := cmp.Or(r.report.Obstacle, r.report.Trouble, lastErrors); cause != "" {
		failure += ": " + cause
	}
	r.report.Failure = failure
	return r.report
}

func (r *Reader) event(line []byte, dropped int) {
	switch {
	case dropped > 0:
		r.emit(kindWarn, fmt.Sprintf("skipped an event of %d bytes; it is in the stdout log", len(line)+dropped))
	case bytes.HasPrefix(line, []byte("{")):
		r.decoder.decode(line, r)
		r.report.Crowded = false
	default:
		r.plain(kindOutput)(line[:min(len(line), maxPlainLine)], max(0, len(line)-maxPlainLine))
	}
}

func (r *Reader) complaint(line []byte, dropped int) {
	r.plain(kindStderr)(line, dropped)
	if r.unknownSession != "" && r.report.Usage.IsZero() && bytes.Contains(line, []byte(r.unknownSession)) {
		r.report.SessionGone = true
	}
	if d, ok := r.decoder.(complainer); ok {
		d.complaint(string(line), r)
	}
}

func (r *Reader) plain(kind string) func([]byte, int) {
	return func(line []byte, dropped int) {
		if dropped > 0 {
			r.emit(kind, fmt.Sprintf("%s… (%d more bytes)", bytes.ToValidUTF8(line, nil), dropped))
		} else if len(bytes.TrimSpace(line)) > 0 {
			r.emit(kind, string(line))
			r.lastLine = append(r.lastLine[:0], line...)
		}
	}
}

// parse decodes an event. A field of an unexpected type is left empty, so that
// a new CLI version costs a detail and not the event.
func parse(line []byte, event any) bool {
	err := json.Unmarshal(line, event)
	_, mismatch := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mismatch
}

func (r *Reader) said(message string) {
	if strings.TrimSpace(message) != "" {
		r.report.Claim, r.report.Trouble, r.lastLine = message, "", r.lastLine[:0]
		r.emit(kindSay, message)
	}
}

func (r *Reader) ran(command string) {
	r.report.Trouble = ""
	r.emit(kindRun, text.Abridge(command, maxDetail))
}

// commandEnded logs a command's status with the end of its output.
func (r *Reader) commandEnded(status, output string) {
	r.emit(kindResult, strings.TrimSpace(status+"\n"+text.LastLines(strings.TrimSpace(output), maxDetail/2)))
}

func (r *Reader) edited(path string) {
	r.report.Trouble = ""
	r.emit(kindEdit, r.relative(path))
}

func (r *Reader) usedTool(name, subject string) {
	r.report.Trouble = ""
	r.emit(kindTool, text.Line(name+" "+r.relative(text.Head(subject, maxDetail)), maxDetail))
}

func (r *Reader) retrying(problem string) {
	r.report.Trouble = problem
	r.emit(kindWarn, problem)
}

func (r *Reader) obstructed(obstacle string) {
	obstacle = text.Line(text.Head(obstacle, maxDetail), maxDetail)
	r.report.Obstacle = cmp.Or(r.report.Obstacle, obstacle) // later ones tend to follow from the first
	r.emit(kindWarn, obstacle)
}

func (r *Reader) failed(cause string) {
	r.report.Failure, r.report.TurnEnded = cmp.Or(cause, "the agent reported an error without a message"), true
	r.emit(kindError, r.report.Failure)
}

func (r *Reader) addUsage(u facts.Usage) { r.report.Usage = new(u.Plus(r.report.Usage)) }

func (r *Reader) relative(path string) string { return strings.TrimPrefix(path, r.dir+"/") }
