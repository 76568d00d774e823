// Package supervisor carries one round to its end, with or without a daemon:
// prepare, agent, snapshot, checks. It runs as a process of its own.
package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/deputy/deputy/internal/awake"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/evidence"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/logfile"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/view"
	"github.com/deputy/deputy/internal/workspace"
	"github.com/deputy/deputy/runners"
)

const maxReason = 2 << 10

type supervisor struct {
	dir         round.Dir
	spec        round.Spec
	envs        round.Environments
	activity    *round.Activity
	desk        *desk
	secrets     *redact.Masker
	confinement confinement
	status      round.Status
	runner      runners.Runner
	workspace   *workspace.Workspace
	view        *view.View // the executor's
	recorder    *evidence.Recorder
	lastSeen    workspace.Snapshot // the result
	// unwatchedSince is set if nobody saw the earlier supervisor die.
	unwatchedSince time.Time
	rebuilt        bool        // the workspace was gone, and has been made again
	commanding     atomic.Bool // a command or the agent is running
	spoke          atomic.Bool // there was output since the last look
}

// ending is an error that decides a round's final state. Any other error means failed.
type ending struct {
	state  facts.State
	reason string
}

func (e ending) Error() string { return e.reason }

// Main supervises the round in a folder. If that round's agent was started
// before, it only salvages what an earlier supervisor left.
func Main(path string) error {
	envs, err := inherit()
	if errors.Is(err, errCalledOff) {
		return nil
	} else if err != nil {
		return err
	}
	dir := round.Dir(path)
	spec, err := dir.Spec()
	if err != nil {
		return err
	}
	awake.Relax(spec.ShortestLimit())
	hadPredecessor := fsutil.Exists(dir.Log(round.ActivityLog))
	log, err := logfile.Append(dir.Log(round.ActivityLog), spec.MaxLogSize)
	if err != nil {
		return err
	}
	defer log.Close()

	identity := environ.Env{"DEPUTY_RUN_ID": spec.RunID, "DEPUTY_ROUND": strconv.Itoa(spec.Round), proc.MarkVariable: path}
	envs.Agent, envs.Commands = envs.Agent.With(identity), envs.Commands.With(identity)
	s := &supervisor{dir: dir, spec: spec, envs: envs, activity: round.NewActivity(log)}
	s.desk, s.confinement.controls = newDesk(s), sync.OnceValues(s.readControls)
	s.startMasking()
	s.status.State, s.status.StartedAt, s.status.SessionID = facts.Preparing, facts.Now(), spec.Session
	for _, command := range spec.Checks {
		s.status.Checks = append(s.status.Checks, facts.Check{Command: command, Status: facts.CheckPending})
	}
	var known bool
	if s.runner, known = runners.Lookup(spec.Runner); !known {
		return s.finish(fmt.Errorf("this deputy has no runner %s; upgrade it", text.Quote(spec.Runner)))
	}
	s.runner = s.runner.For(spec.Command)
	if fsutil.Exists(dir.Path(round.UnwatchedFile)) {
		s.unwatchedSince = s.lastSignOfLife()
	}
	ctx, deaf := s.cancellable()
	s.keepReserve()
	var survivors []proc.Survivor
	if hadPredecessor {
		survivors = proc.EndMarked(path)
	}
	open, err := dir.ReadOpen()
	if err != nil { // the daemon starts another supervisor
		return err
	}
	if dir.Started() && !open {
		return s.finish(s.salvage(survivors))
	}
	s.noteSurvivors(survivors)
	os.Remove(dir.Path(round.EndingFile)) // it was about an earlier supervisor
	switch err := cmp.Or(deaf, s.checkSandbox()); {
	case err != nil:
		return s.finish(err)
	case dir.IsCommand():
		return s.finish(s.carryCommand(ctx))
	case spec.Verifies != nil:
		return s.verify(ctx)
	case spec.External && spec.Ends != nil:
		return s.finish(s.closeRound(ctx))
	case spec.External:
		return s.openRound(ctx)
	}
	return s.finish(s.carry(ctx))
}

// cancellable returns a context that a cancel request or a signal ends.
func (s *supervisor) cancellable() (context.Context, error) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, cancelSignal)
	go func() {
		if received := <-signals; received == cancelSignal {
			cancel(ending{facts.Cancelled, "cancelled while the disk was too full to record by whom"})
		} else {
			cancel(ending{facts.Cancelled, fmt.Sprintf("its supervisor got a signal (%v), as when the machine shuts down", received)})
		}
	}()
	return ctx, s.dir.OnKnock(func() { ring(); s.desk.knocked() }, func(reason string) { cancel(ending{facts.Cancelled, reason}) })
}

func (s *supervisor) carry(ctx context.Context) error {
	working, stop := s.withLimits(ctx)
	defer stop()
	if err := s.prepare(working); err != nil || working.Err() != nil {
		return cmp.Or(context.Cause(working), err)
	}
	if s.spec.Shell != "" {
		if err := s.dir.MarkStarted(); err != nil {
			return err
		}
		return s.examine(ctx, runners.Report{}, s.runShell(working))
	}
	s.readControlsAhead()
	shutFacades, err := s.openFacades()
	defer shutFacades()
	if err != nil {
		return err
	}
	agent, err := s.prepareAgent(working, s.spec.Session)
	if err != nil {
		return cmp.Or(context.Cause(working), err)
	}
	if err := s.dir.MarkStarted(); err != nil {
		agent.release()
		return err
	}
	report, agentErr := s.runAgent(working, agent)
	agentErr = cmp.Or(s.settleMemory(working), agentErr)
	shutFacades()
	return s.examine(ctx, report, agentErr)
}

// examine records and checks what the executor left, and returns how the round ends.
func (s *supervisor) examine(ctx context.Context, report runners.Report, agentErr error) error {
	s.status.State = facts.Verifying
	if err := errors.Join(s.publish(), s.recordChanges()); err != nil {
		return errors.Join(agentErr, err)
	}
	changed := s.status.MayHaveChanged()
	switch {
	case agentErr != nil:
	case s.spec.ReadOnly && changed:
		agentErr = errors.New("the run is read-only, but files changed in its workspace; see the evidence")
	case report.Obstacle != "" && !s.status.RoundChanged() && !s.spec.ReadOnly:
		agentErr = fmt.Errorf("the agent changed nothing: %s", report.Obstacle)
	case report.Obstacle != "":
		s.note(report.Obstacle)
	}
	// A failed agent's partial work is worth checking; no work is not.
	if errors.As(agentErr, new(ending)) || (agentErr != nil && !changed) {
		return agentErr
	}
	if err := s.runChecks(ctx); err != nil {
		return errors.Join(err, agentErr)
	}
	return agentErr
}
