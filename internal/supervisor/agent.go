package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/runners"
)

const (
	maxClaim        = 4 << 10
	maxCrowdedPause = 16 * time.Second
	// settleTime is when the memory that the snapshot took is given back. A waiting supervisor allocates too little to collect it soon.
	settleTime = time.Second
)

// follower reads an agent's output as it comes.
type follower struct {
	*supervisor
	mu     sync.Mutex // guards reader, and the supervisor's status while the agent runs
	reader *runners.Reader
	linger *time.Timer // runs while the turn has ended but the process has not
}

// stream is one of the agent's outputs.
type stream struct {
	*follower
	log  io.Writer
	feed func([]byte)
}

func (s *stream) Write(p []byte) (int, error) {
	if n, err := s.log.Write(p); err != nil {
		return n, err
	}
	return len(p), s.follow(func() { s.feed(p) })
}

// follow lets news reach the reader, and acts on what that changes.
func (f *follower) follow(news func()) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	before := f.reader.Report()
	news()
	now := f.reader.Report()
	if now.Trouble == "" { // notices of yet another retry are no progress
		f.spoke.Store(true)
	}
	if !now.TurnEnded {
		f.linger.Stop()
	} else if !before.TurnEnded {
		f.linger.Reset(f.spec.ExitGrace)
	}
	// Stored at once, so that the session can be resumed however the round ends.
	if id := text.Line(now.SessionID, 200); id != "" && id != f.status.SessionID {
		f.status.SessionID = id
		if err := f.publish(); err != nil {
			return err
		}
	}
	return f.activity.Flush()
}

// run runs the agent to its end.
func (f *follower) run(ctx context.Context, a agent, stdout, stderr io.Writer) (proc.Result, error) {
	if a.launch.Turn != nil {
		return f.converse(ctx, a, stdout, stderr)
	}
	prompt, err := os.Open(a.prompt) // a file: Claude Code gives up on a slow pipe
	if err != nil {
		return proc.Result{}, err
	}
	defer prompt.Close()
	a.cmd.Stdin = prompt
	return f.runPiped(ctx, a.cmd, a.cell, stdout, stderr)
}

// runAgent returns a nil error only if the agent ended its turn. A CLI that gave
// up before it did any work is started again: that is still the round's one start.
func (s *supervisor) runAgent(ctx context.Context, a agent) (runners.Report, error) {
	session := s.spec.Session
	for pause := time.Second; ; pause *= 2 {
		report, err := s.startAgent(ctx, a)
		switch {
		case err == nil || ctx.Err() != nil || report.Claim != "":
			return report, err
		case report.SessionGone && session != "":
			s.note("The agent's session was gone, so it started a new one, with the brief and the history.")
			session, s.status.SessionID, s.spec.Spent = "", "", facts.Usage{}
		case report.Crowded && pause <= maxCrowdedPause:
			s.say("the agent's database is locked by another of its runs; it will be tried again")
			select {
			case <-time.After(pause/2 + rand.N(pause)): // so that the runs part
			case <-ctx.Done():
				return report, context.Cause(ctx)
			}
		default:
			return report, err
		}
		if a, err = s.prepareAgent(ctx, session); err != nil {
			return report, err
		}
	}
}

func (s *supervisor) startAgent(ctx context.Context, a agent) (runners.Report, error) {
	defer a.release()
	stdout, err := s.openLog(round.StdoutLog)
	if err != nil {
		return runners.Report{}, err
	}
	defer stdout.Close()
	stderr, err := s.openLog(round.StderrLog)
	if err != nil {
		return runners.Report{}, err
	}
	defer stderr.Close()
	s.say("starting %s", filepath.Base(a.cmd.Path))
	s.status.State, s.status.AgentStartedAt = facts.Running, cmp.Or(s.status.AgentStartedAt, facts.Now())
	if err := s.publish(); err != nil {
		return runners.Report{}, err
	}

	for _, facade := range s.confinement.facades {
		if s.spec.Runner != runners.Command { // any other program would only keep the CLI's sessions waiting
			facade.ExpectRefresh()
		}
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	f := &follower{supervisor: s, reader: s.runner.NewReader(a.cmd.Dir, s.activity.Add), linger: time.AfterFunc(s.spec.ExitGrace, stop)}
	f.linger.Stop()
	defer time.AfterFunc(settleTime, debug.FreeOSMemory).Stop()
	start := s.desk.workClock()
	result, err := f.run(running, a, &stream{f, stdout, f.reader.Stdout}, &stream{f, stderr, f.reader.Stderr})
	interruption := context.Cause(ctx)
	s.status.AgentMS, s.status.AgentEndedAt = (s.desk.workClock() - start).Milliseconds(), facts.Now()

	exit := &result.Exit
	if result.Stopped || err != nil || (a.launch.Turn != nil && f.reader.Report().TurnEnded) { // an ACP agent's answer is its result
		exit = nil
	}
	report := f.reader.Finish(exit)
	ended, _ := errors.AsType[ending](interruption)
	if ended.state == facts.TimedOut && report.TurnEnded {
		interruption, ended = nil, ending{} // it was only lingering, and its result counts
	}
	s.status.Exit, s.status.Usage, s.status.Claim = result.Exit, s.runner.OwnUsage(report.Usage, s.spec.Spent), text.Abridge(report.Claim, maxClaim)
	if report.Claim != "" {
		err = errors.Join(err, fsutil.Write(s.dir.Path(round.ClaimFile), []byte(report.Claim)))
	}
	if a.launch.Tidy != nil {
		err = errors.Join(err, a.launch.Tidy())
	}
	switch {
	case err != nil:
		return report, err
	case result.Stopped && interruption != nil && report.Trouble != "":
		return report, fmt.Errorf("%w; the agent's last error: %s", interruption, report.Trouble)
	case result.Stopped && ended.state == facts.TimedOut && f.reader.LastWords() != "":
		return report, fmt.Errorf("%w; the agent's last output: %s", interruption, f.reader.LastWords())
	case result.Stopped && interruption != nil:
		return report, interruption
	case report.Failure != "":
		return report, errors.New(report.Failure)
	case result.Stopped:
		s.note("The agent ended its turn but did not exit, so it was stopped.")
	}
	return report, nil
}
