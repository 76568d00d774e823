package supervisor

import (
	"context"
	"fmt"
	"time"

	"github.com/deputy/deputy/internal/awake"
	"github.com/deputy/deputy/internal/evidence"
	"github.com/deputy/deputy/internal/text"
)

// recordingContext bounds the recording of evidence, which goes on even after a cancel.
func recordingContext() (context.Context, context.CancelFunc) {
	return awake.WithTimeout(context.Background(), 10*time.Minute, context.DeadlineExceeded)
}

// recordChanges records the diff, and the flags that need no check.
func (s *supervisor) recordChanges() error {
	if err := s.maskClaim(); err != nil {
		return err
	}
	ctx, cancel := recordingContext()
	defer cancel()
	if err := s.view.Settle(); err != nil {
		s.status.Caveat(err.Error())
	}
	result, err := s.workspace.Snapshot(ctx)
	if err != nil {
		return fmt.Errorf("cannot record the changes in %s: %w", s.workspace.Root, err)
	}
	s.lastSeen = result
	if !s.unwatchedSince.IsZero() && s.workspace.InPlace() {
		if err := s.doubtEditsAfter(ctx, s.unwatchedSince, result.Tree); err != nil {
			return err
		}
	}
	if s.warnOfMixed(); s.spec.Verifies == nil || !s.spec.UnrecordedSince.IsZero() {
		s.status.AgentFolder = ""
	}
	if s.spec.Verifies == nil {
		if err := s.recordWrites(result); err != nil {
			return err
		}
	}
	s.recorder = &evidence.Recorder{Workspace: s.workspace, Dir: s.dir, Spec: s.spec, Status: &s.status, Secrets: s.secrets, Trusted: s.envs.Equipment.Protected}
	if err := s.recorder.RecordDiff(ctx, result); err != nil {
		return err
	}
	total := s.status.Changes
	s.say("%s changed, +%d -%d", text.Count(total.FilesChanged, "file"), total.Insertions, total.Deletions)
	return s.conclude(evidence.Observed{})
}

func (s *supervisor) conclude(seen evidence.Observed) error {
	ctx, cancel := recordingContext()
	defer cancel()
	err := s.recorder.Conclude(ctx, seen)
	if err != nil { // without its flags, the change must not pass for a clean one
		s.status.Changes = nil
	}
	return err
}
