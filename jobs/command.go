package jobs

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/command"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

const (
	maxCommand         = 64 << 10
	maxCommandsAtOnce  = 8
	maxCommandSeconds  = 30 * 24 * 60 * 60
	defaultCommandWait = 30 * time.Second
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
	if leave, err := s.traffic.AdmitWait(ctx); err == nil {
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

func validCommand(req api.RunCommandRequest) error {
	switch {
	case req.RunID == "" && req.Project == "":
		return api.Errorf(api.InvalidArgument, "give run_id to work in an external run, or project to ask a question that changes nothing")
	case strings.TrimSpace(req.Command) == "", strings.ContainsRune(req.Command, 0):
		return api.Errorf(api.InvalidArgument, "command is empty or holds a NUL character; give a shell command, such as git log -5")
	case len(req.Command) > maxCommand:
		return api.Errorf(api.Limit, "command has %d bytes, and the limit is 64 KB; write a script with edit_file, and run that", len(req.Command))
	case req.WaitSeconds != nil && *req.WaitSeconds < 0:
		return api.NegativeWait()
	case req.TimeoutSeconds < 0 || req.TimeoutSeconds > maxCommandSeconds:
		return api.Errorf(api.InvalidArgument, "timeout_seconds is %d; give 1 to %d (30 days), or leave it out", req.TimeoutSeconds, maxCommandSeconds)
	}
	return nil
}

// commandOnProject makes a run whose first step is the command. Its files are a copy, so the project's stay as they are.
func (s *Service) commandOnProject(ctx context.Context, req api.RunCommandRequest, request event) (Run, bool, error) {
	caller, err := s.traffic.Authorize(ctx, api.OpRunCommand)
	if err := cmp.Or(err, validCommand(req)); err != nil {
		return Run{}, false, err
	}
	b := brief.Brief{Goal: req.Command, Title: "$ " + text.Line(req.Command, 200), Agent: brief.External, ReadOnly: true, TimeoutSeconds: req.TimeoutSeconds}
	return s.create(ctx, caller, api.PlaceRequest{DispatchRequest: api.DispatchRequest{Project: req.Project, IdempotencyKey: req.IdempotencyKey, Brief: b}}, &request)
}

func (s *Service) commandInRun(ctx context.Context, req api.RunCommandRequest, request event) (run Run, replayed bool, err error) {
	run, err = s.lookUp(ctx, api.OpRunCommand, req.RunID)
	if err := cmp.Or(err, validCommand(req)); err != nil {
		return run, false, err
	}
	id := idOfKey(request.Key)
	rehearse := func(run Run) error { return s.admitCommand(run, req.Command) }
	err = s.inOpenRound(ctx, run.ID, directCall{request: request, rehearse: rehearse, do: func(now Run, again bool) error {
		if run, replayed = now, again; !replayed {
			if _, err := s.update(run.ID, func(r *Run) bool { r.Commanded = true; r.record(request); return true }); err != nil {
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

func (s *Service) admitCommand(run Run, command string) error {
	running, err := s.runningCommands(run)
	if err != nil {
		return err
	}
	switch _, err := s.environmentsOf(run); {
	case err != nil:
		return err
	case run.ReadOnly && run.Occupies != "":
		return api.Errorf(api.Conflict, "a read_only run in place takes no commands; call run_command with project instead")
	case len(running) >= maxCommandsAtOnce:
		return api.Errorf(api.Limit, "the run has %d commands running; wait for one, or call cancel with its command_id", maxCommandsAtOnce)
	}
	c, project, _, err := s.settingsFor(run)
	if err != nil {
		return err
	}
	g := s.guardFor(c, project, run)
	return cmp.Or(g.stillPermitted(), g.command("", command), c.CheckSandbox(s.env))
}

// startCommand needs the run's turn.
func (s *Service) startCommand(run Run, id string, req api.RunCommandRequest) error {
	dir := s.commandDir(run, id)
	if dir.Started() {
		return nil
	}
	spec, err := s.stepDir(run).Spec()
	if err != nil {
		return err
	}
	envs, err := s.environmentsOf(run)
	if err != nil {
		return err
	}
	spec.Outside, spec.Checks = round.Outside{Shell: req.Command}, nil
	spec.Timeout = cmp.Or(time.Duration(req.TimeoutSeconds)*time.Second, spec.CheckTimeout)
	s.setLimits(&spec, run)
	return command.Start(dir, spec, envs)
}
