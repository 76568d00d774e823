package jobs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/logfile"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/workspace"
)

const (
	maxCommand         = 64 << 10
	maxCommandsAtOnce  = 8
	maxCommandSeconds  = 30 * 24 * 60 * 60
	defaultCommandWait = 30 * time.Second
	// Of a long output, a reply has the start and the end.
	outputHead, outputTail = 4 << 10, 8 << 10
)

// RunCommand starts a shell command unless its key has, and waits a while for its end.
func (s *Service) RunCommand(ctx context.Context, req api.RunCommandRequest) (api.Command, error) {
	ctx, cancel := context.WithTimeout(ctx, api.MaxWait)
	defer cancel()
	request := event{
		By: api.CallerOf(ctx).Name, Kind: kindCommand, Key: req.IdempotencyKey, Text: idOfKey(req.IdempotencyKey) + "\n" + text.Abridge(req.Command, 2000),
		Fingerprint: fingerprint(api.OpRunCommand, api.RunCommandRequest{Command: req.Command, TimeoutSeconds: req.TimeoutSeconds}),
	}
	start := s.commandInRun
	if req.RunID == "" {
		start = s.commandOnProject
	}
	run, replayed, err := start(ctx, req, request)
	if err != nil {
		return api.Command{}, err
	}
	wait := defaultCommandWait
	if req.WaitSeconds != nil {
		wait = seconds(*req.WaitSeconds)
	}
	if leave, err := s.admitWait(ctx); err == nil {
		defer leave()
	} else {
		wait = 0 // it has started, so the call must not fail
	}
	id := idOfKey(req.IdempotencyKey)
	status, err := s.awaitCommand(ctx, run, id, wait)
	if err != nil {
		return api.Command{}, err
	}
	return s.commandView(ctx, run, id, status, replayed)
}

// idOfKey names what a key has made within its run.
func idOfKey(key string) string {
	sum := sha256.Sum256([]byte(key))
	return fmt.Sprintf("%x", sum[:6])
}

func validCommand(req api.RunCommandRequest) error {
	switch {
	case req.RunID == "" && req.Project == "":
		return api.Errorf(api.InvalidArgument, "give run_id to work in an external run, or project to ask a question that changes nothing")
	case strings.TrimSpace(req.Command) == "", strings.ContainsRune(req.Command, 0):
		return api.Errorf(api.InvalidArgument, "command is empty or holds a NUL character; give a shell command, such as git log -5")
	case len(req.Command) > maxCommand:
		return api.Errorf(api.Limit, "command has %d bytes, and the limit is 64 KB; write a script with edit_file, and run that", len(req.Command))
	case req.WaitSeconds != nil && *req.WaitSeconds < 0:
		return errNegativeWait()
	case req.TimeoutSeconds < 0 || req.TimeoutSeconds > maxCommandSeconds:
		return api.Errorf(api.InvalidArgument, "timeout_seconds is %d; give 1 to %d (30 days), or leave it out", req.TimeoutSeconds, maxCommandSeconds)
	}
	return nil
}

// commandOnProject makes a run whose first step is the command. Its files are a copy, so the project's stay as they are.
func (s *Service) commandOnProject(ctx context.Context, req api.RunCommandRequest, request event) (Run, bool, error) {
	caller, err := s.authorize(ctx, api.OpRunCommand)
	if err := cmp.Or(err, validCommand(req)); err != nil {
		return Run{}, false, err
	}
	b := brief.Brief{Goal: req.Command, Title: "$ " + text.Line(req.Command, 200), Agent: brief.External, ReadOnly: true, TimeoutSeconds: req.TimeoutSeconds}
	return s.create(ctx, caller, api.DispatchRequest{Project: req.Project, IdempotencyKey: req.IdempotencyKey, Brief: b}, &request)
}

func (s *Service) commandInRun(ctx context.Context, req api.RunCommandRequest, request event) (run Run, replayed bool, err error) {
	run, err = s.lookUp(ctx, api.OpRunCommand, req.RunID)
	if err := cmp.Or(err, validCommand(req)); err != nil {
		return run, false, err
	}
	id := idOfKey(request.Key)
	err = s.inOpenRound(ctx, run.ID, directCall{request: request, rehearse: s.admitCommand, do: func(now Run, again bool) error {
		if run, replayed = now, again; !replayed {
			if _, err := s.update(run.ID, func(r *Run) bool { r.record(request); return true }); err != nil {
				return err
			}
			s.sayInLog(run, "command", "["+id+"] "+req.Command)
		}
		if !run.isOpen() || id == run.Question {
			return nil
		}
		return s.startCommand(run, id, req) // also on a replay: a crash may have come in between
	}})
	return run, replayed, err
}

func (s *Service) admitCommand(run Run) error {
	switch _, err := s.environmentsOf(run); {
	case err != nil:
		return err
	case run.ReadOnly && run.Occupies != "":
		return api.Errorf(api.Conflict, "deputy cannot keep a command from writing in place; call run_command with project instead")
	case len(s.runningCommands(run)) >= maxCommandsAtOnce:
		return api.Errorf(api.Limit, "the run has %d commands running; wait for one, or call cancel with its command_id", maxCommandsAtOnce)
	}
	return s.settings.LastGood().CheckSandbox()
}

func (s *Service) commandView(ctx context.Context, run Run, id string, status round.Status, replayed bool) (v api.Command, err error) {
	v = api.Command{RunID: run.ID, CommandID: id, Done: status.State.Done(), Exit: status.Exit, Replayed: replayed}
	if status.Reason != status.Describe() {
		v.Reason = text.Abridge(status.Reason, 1000)
	}
	if v.Text, v.Abridged, err = outputOf(s.commandDir(run, id), !v.Done); err != nil {
		return v, err
	}
	v.Stale = v.Done && replayed && s.changedSince(ctx, run, id, status)
	switch {
	case !v.Done:
		v.Next = "It is still going; repeat this call to wait on, or call cancel with this run_id and command_id."
	case v.Stale:
		v.Next = "This is the old result, and the files have changed since; use a new idempotency_key to run it again."
	case id == run.Question && status.MayHaveChanged():
		v.Next = "It ran on a copy, so its changes are not in the project; to change files, dispatch with agent external."
	case v.Abridged:
		v.Next = `For the whole output, call tail with this run_id and command_id, and cursor "0".`
	case id == run.Question:
		v.Next = "It ran on a copy of the project without its ignored files and remotes; nothing is left to do."
	default:
		v.Next = "When the work is complete, call verify: a command's output is not evidence."
	}
	return v, nil
}

func outputOf(dir round.Dir, growing bool) (output string, abridged bool, err error) {
	log, err := logfile.Open(dir.Log(round.StdoutLog))
	if err != nil {
		return "", false, err
	}
	defer log.Close()
	log.Growing = growing
	start, err := log.PageAt(0, outputHead+outputTail)
	if err != nil || (!start.More && len(text.Head(start.Text, outputHead+outputTail)) == len(start.Text)) {
		return text.Plain(start.Text), false, err
	}
	end, err := log.LastPage(0, outputTail)
	return text.Plain(text.Head(start.Text, outputHead)) + "\n" + text.Gap + "\n" + text.Plain(text.LastLines(end.Text, outputTail)), true, err
}

// changedSince takes files that cannot be looked at for changed.
func (s *Service) changedSince(ctx context.Context, run Run, id string, status round.Status) bool {
	w, err := s.workspaceOf(run)
	if err != nil || status.Exit == (facts.Exit{}) {
		return false // there is no result to go stale
	}
	if id == run.Question {
		spec, err := s.commandDir(run, id).Spec()
		changed, blind := w.SourceChanged(ctx, workspace.Options{
			Project: spec.Project, Stores: s.home.Snapshots(), Private: s.home.State, MaxFileSize: spec.MaxFileSize, MaxSnapshotSize: w.MaxSnapshotSize,
		})
		return changed || cmp.Or(err, blind) != nil
	}
	if !w.Intact() {
		return run.tree() != status.CheckedTree
	}
	tree, err := w.Glance(ctx)
	return err != nil || tree != status.CheckedTree
}
