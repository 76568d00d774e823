package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/deputy/deputy/internal/awake"
	"github.com/deputy/deputy/internal/evidence"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/logfile"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/runners"
)

// openRound makes the workspace ready for an executor, and leaves no outcome unless it fails.
func (s *supervisor) openRound(ctx context.Context) error {
	limited, stop := s.withLimits(ctx)
	defer stop()
	err := s.prepare(limited)
	if err = cmp.Or(context.Cause(limited), err); err == nil {
		s.say("the workspace is open for the executor")
		err = s.publish()
	}
	if err == nil {
		err = s.dir.MarkStarted()
	}
	if err != nil {
		return s.finish(err)
	}
	os.Remove(s.dir.Path(reserveFile))
	return nil
}

// closeRound goes on from where openRound left off, as if an agent had just ended.
func (s *supervisor) closeRound(ctx context.Context) error {
	opened, err := s.dir.Status()
	if err != nil {
		return err
	}
	opened.Checks = s.status.Checks // verify may have named more
	opened.Lingering, opened.Survivors = slices.Concat(opened.Lingering, s.status.Lingering), slices.Concat(opened.Survivors, s.status.Survivors)
	s.status = opened
	if err := s.loadWorkspace(); err != nil {
		return err
	}
	claim, _ := fsutil.ReadFile(s.dir.Round().Path(round.ClaimFile)) // it may have made none
	s.status.Claim = text.Abridge(string(claim), maxClaim)
	var end error
	if s.spec.Ends.State != facts.Finished {
		end = ending{s.spec.Ends.State, s.spec.Ends.Reason}
	}
	s.unwatchedSince = s.spec.QuietSince
	defer s.keepWatching()
	return s.examine(ctx, runners.Report{}, end)
}

// keepWatching is for an executor that may go on at any time. If it fails, the next step watches from its own start.
func (s *supervisor) keepWatching() {
	if s.lastSeen.Tree == "" {
		return
	}
	ctx, cancel := recordingContext()
	defer cancel()
	if s.saveOriginals(ctx, false) == nil {
		_ = evidence.KeepWatching(s.workspace, s.dir, s.lastSeen)
	}
}

// carryCommand runs one command in an open round's workspace, and notes the files as it left them.
func (s *supervisor) carryCommand(ctx context.Context) error {
	if err := s.loadWorkspace(); err != nil {
		return err
	}
	if err := s.dir.MarkStarted(); err != nil {
		return err
	}
	limited, stop := awake.WithTimeout(ctx, s.spec.Timeout,
		ending{facts.TimedOut, fmt.Sprintf("stopped at its time limit of %s; give it more timeout_seconds if it needs them", text.Duration(s.spec.Timeout))})
	defer stop()
	err := s.runShell(limited)
	if ctx.Err() == nil {
		s.status.CheckedTree, _ = s.workspace.Glance(ctx) // without it, a replay counts as stale
	}
	return err
}

// runShell runs the spec's command. The end of its output is the claim.
func (s *supervisor) runShell(ctx context.Context) error {
	log, err := s.openLog(round.StdoutLog)
	if err != nil {
		return err
	}
	defer log.Close()
	s.say("$ %s", s.spec.Shell)
	s.status.State = facts.Running
	if err := s.publish(); err != nil {
		return err
	}
	start, output := awake.Now(), io.MultiWriter(log, voice{s})
	result, err := s.runShellIn(ctx, placeIn(s.view, round.StdoutLog), s.spec.Shell, output)
	s.status.Exit, s.status.AgentMS = result.Exit, (awake.Now() - start).Milliseconds()
	last, unreadable := logfile.End(s.dir.Log(round.StdoutLog), 0, maxClaim)
	switch s.status.Claim = text.Plain(last); {
	case err != nil || unreadable != nil:
		return errors.Join(err, unreadable)
	case result.Stopped:
		return context.Cause(ctx)
	case !result.Success():
		return errors.New(result.Describe())
	}
	return nil
}
