package supervisor

import (
	"errors"
	"os"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/proc"
	"github.com/deputy/deputy/internal/text"
)

// salvage records the files as a dead supervisor left them.
func (s *supervisor) salvage(survivors []proc.Survivor) error {
	if progress, err := s.dir.Status(); err == nil && progress.State != "" {
		s.status = progress
	}
	s.status.UnwatchedSince = s.unwatchedSince
	s.noteSurvivors(survivors)
	s.rescueLogins()
	lost := ending{facts.Lost, "its supervisor died (killed, out of memory, or the machine restarted) while the run was " + string(s.status.State)}
	if forced, found := s.dir.Ending(); found {
		lost = ending{forced.State, forced.Reason}
	}
	if s.status.Changes != nil {
		s.removeTrial()
		s.doubtPasses()
		return lost
	}
	if err := s.loadWorkspace(); err != nil {
		return errors.Join(lost, err)
	}
	s.mendRepositories()
	return errors.Join(lost, s.recordChanges())
}

// doubtPasses is for checks that were never compared with the base's, and so may have passed for want of tests.
func (s *supervisor) doubtPasses() {
	for i, check := range s.status.Checks {
		if check.Status == facts.CheckPassed {
			s.status.Checks[i].Status = facts.CheckError
			s.status.Checks[i].Reason = "it passed, but its supervisor died before it was compared with the base"
		}
	}
}

// finish writes the outcome. A nil cause means that the agent ended its turn.
func (s *supervisor) finish(cause error) error {
	s.status.State, s.status.EndedAt = facts.Finished, facts.Now()
	if cause != nil {
		end := ending{state: facts.Failed}
		errors.As(cause, &end)
		s.status.State, s.status.Reason = end.state, explain(cause)
	}
	s.skipChecks("the run ended as " + string(s.status.State))
	if s.status.Changes == nil && s.dir.Started() {
		s.status.DiffIncomplete = true
	}
	if s.status.Reason == "" {
		s.say("%s", s.status.State)
	} else {
		s.say("%s: %s", s.status.State, s.status.Reason)
	}
	return s.publishOutcome()
}

func (s *supervisor) skipChecks(why string) {
	for i, check := range s.status.Checks {
		if check.Status == facts.CheckPending {
			s.status.Checks[i].Status, s.status.Checks[i].Reason = facts.CheckError, "not run, because "+why
		}
	}
}

// publishOutcome outlasts a full disk: only this process knows how the round ended.
func (s *supervisor) publishOutcome() error {
	os.Remove(s.dir.Path(reserveFile))
	s.removeTemp()
	for {
		if err := s.publish(); !fsutil.IsFull(err) {
			return err
		}
		time.Sleep(time.Second)
	}
}

// explain adds what to do about an error that is the machine's.
func explain(err error) string {
	message := text.Plain(err.Error())
	if fsutil.IsFull(err) {
		message = "the disk was full; free some space, and then call verify or follow_up: " + message
	}
	return text.Abridge(message, maxReason)
}
