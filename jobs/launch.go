package jobs

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/deputy/deputy/internal/awake"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/supervisor"
	"github.com/deputy/deputy/internal/text"
)

// maxLaunches bounds the supervisors that one daemon starts for a round. More
// than one is safe: the started mark lets only the first run the agent.
const maxLaunches = 3

var errNoSupervisor = errors.New("no supervisor lived to its end")

func (s *Service) launch(t *ticket, lock *os.File, earlier int) (reap func(), err error) {
	run, err := s.run(t.id)
	if err != nil {
		return nil, err
	}
	dir := s.stepDir(run)
	if earlier == maxLaunches {
		crash, _ := os.ReadFile(dir.Log(supervisor.LogName))
		return nil, fmt.Errorf("%w: %d died. %s", errNoSupervisor, earlier, text.Line(string(crash), 1000))
	}
	return supervisor.Launch(dir, lock, func() (round.Environments, error) {
		envs, err := s.instruct(t, run)
		if err != nil {
			return envs, err
		}
		if earlier > 0 || t.salvaging.Load() {
			s.log.Warn("a supervisor has died; starting another", "run", run.ID, "round", run.Round, "agent_started", dir.Started())
		}
		known := s.SecretsOf(run.ProjectID)
		known.Add(envs.AllSecrets()...)
		envs.Secrets = known.Known()
		t.launched.Store(int64(awake.Now()))
		return envs, nil
	})
}

// instruct writes the orders that a step still lacks, and returns the environments that its next supervisor needs.
func (s *Service) instruct(t *ticket, run Run) (envs round.Environments, err error) {
	dir := s.stepDir(run)
	open, err := dir.ReadOpen()
	if err != nil {
		return envs, err
	}
	switch {
	case open:
		if envs, err = s.environmentsFor(t, run); run.ending().State != facts.Finished { // only checks need them
			err = nil
		}
	case dir.Started(): // only to salvage, which needs nothing but the secrets, and where the logins are
		envs.Agent = s.env.Pick("HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR")
	case run.State != facts.Preparing && run.Unverified == nil: // a verification can simply be repeated
		err = fmt.Errorf("the run was %s, but its files in %s are gone", run.State, dir)
	default:
		if envs, err = s.environmentsFor(t, run); err == nil {
			err = s.writeOrders(run)
		}
	}
	return envs, err
}

func (s *Service) environmentsFor(t *ticket, run Run) (round.Environments, error) {
	if t.envs != nil {
		return *t.envs, nil
	}
	return s.environmentsOf(run)
}

// abandon ends a run for which no supervisor can be had. If the cause may pass, it returns that instead.
func (s *Service) abandon(run Run, cause error) error {
	if fsutil.IsPassing(cause) {
		return cause
	}
	dir := s.stepDir(run)
	if fsutil.IsFull(cause) || (errors.Is(cause, errNoSupervisor) && fsutil.NearlyFull(s.home.State)) {
		return errors.Join(cause, syscall.ENOSPC) // it is tried again until there is room
	}
	commands, err := s.runningCommands(run)
	if err != nil {
		return err
	}
	for _, marked := range append(commands, dir) {
		proc.EndMarked(string(marked))
	}
	_, err = s.updateStep(run, func(r *Run) bool {
		state := facts.Failed
		if dir.Started() || r.State != facts.Preparing {
			state = facts.Lost
		}
		return r.end(state, text.Line(cause.Error(), 2<<10))
	})
	return err
}
