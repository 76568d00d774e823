package supervisor

import (
	"cmp"
	"context"
	"time"

	"github.com/deputy/deputy/internal/facts"
)

// verify records the files and runs the checks again. How the agent ended is a
// fact of its own, and stays as it was however this goes.
func (s *supervisor) verify(ctx context.Context) error {
	ended := *s.spec.Verifies
	ended.Survivors = s.status.Survivors
	s.status.Summary = ended
	s.status.State, s.status.Result, s.status.EndedAt = facts.Verifying, facts.Result{}, time.Time{}
	if s.spec.Previous != "" {
		if last, err := s.dir.Sibling(s.spec.Previous).Status(); err == nil { // or reopening the workspace reports it
			s.status.Notes, s.status.StartTree, s.status.AgentFolder = last.Notes, last.StartTree, cmp.Or(last.AgentFolder, s.spec.Previous)
		}
	}
	if err := s.recheck(ctx); err != nil {
		s.say("the verification stopped: %v", err)
		s.status.Caveat("The verification stopped: " + explain(err))
		s.skipChecks("the verification stopped")
	} else {
		s.say("verified")
	}
	s.status.State, s.status.EndedAt = ended.State, ended.EndedAt
	return s.publishOutcome()
}

func (s *supervisor) recheck(ctx context.Context) error {
	if err := s.publish(); err != nil {
		return err
	}
	limited, stop := s.withLimits(ctx)
	defer stop()
	if err := s.prepare(limited); err != nil || limited.Err() != nil {
		return cmp.Or(context.Cause(limited), err)
	}
	if err := s.recordChanges(); err != nil {
		return err
	}
	return s.runChecks(ctx)
}
