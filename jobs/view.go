package jobs

import (
	"fmt"
	"slices"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

// view is a run as clients see it.
func (s *Service) view(run Run) api.Run {
	v := api.Run{
		Identity: run.identity(), Round: run.Round, MaxRounds: run.MaxRounds, Revision: run.Revision,
		Workspace: brief.Isolated, ReadOnly: run.ReadOnly, AutoFix: run.AutoFix, Allowed: run.Allowed,
		RivalRunIDs: slices.DeleteFunc(slices.Clone(run.Group), func(id string) bool { return id == run.ID }),
		ChatURL:     run.ChatURL, Request: run.Request, Plan: run.Plan,
		Summary: run.Summary, VerifyError: run.VerifyError, Done: run.State.Done(), Phase: run.phase(),
		Review: run.review(), Verdict: run.Verdict, Discarded: run.Discarded, Settled: run.settled(), Next: s.next(run, ""),
		DroppedCount: run.DroppedCount,
	}
	v.Result = run.result()
	v.FlagCodes = orEmpty(v.FlagCodes)
	if run.Occupies != "" {
		v.Workspace = brief.InPlace
	}
	if total := run.totalUsage(); run.Round > 1 && !total.IsZero() {
		v.TotalUsage = &total
	}
	if run.Verdict != nil {
		v.ReviewNotes = run.Verdict.Notes
	}
	if last := run.lastApplication(anywhere); last != nil {
		v.Applied = &last.Applied
	}
	if v.Done && v.Workspace == brief.Isolated && !fsutil.Exists(v.WorkspacePath) {
		v.WorkspacePath = ""
	}
	switch trouble := s.troubleOf(run); {
	case trouble != nil:
		v.Activity = "the daemon cannot go on with the run, and keeps trying: " + *trouble
	case run.State == facts.Queued:
		v.Activity = s.whyQueued(run)
		if other := s.occupant(run); other != nil && run.opens() {
			v.Next = "Change nothing yet: " + other.occupies() + "; " + other.howToFree() + "."
		}
	case run.Request != nil && run.Request.Kind == facts.ApprovalRequest:
		v.Activity = "waiting for approval to use " + run.Request.Subject
	case run.Request.FromAgent():
		v.Activity = "waiting for the answer to a question"
	case run.Request != nil:
		v.Activity = "waiting for a " + run.Request.Kind
	case !v.Done:
		v.Activity = s.stepDir(run).LastActivity()
	}
	return v
}

func (s *Service) troubleOf(run Run) *string {
	if t, _ := s.queue.ticketOf(run.ID, run.step()); t != nil && !run.State.Done() {
		return t.trouble.Load()
	}
	return nil
}

func (r *Run) phase() string {
	switch review := r.review(); {
	case !r.State.Done() && r.needsPlan():
		return facts.WaitPlan
	case !r.State.Done():
		return facts.Executing
	case r.Discarded, review == facts.ReviewPassed, r.asks(), r.completedDirectly():
		return facts.PhaseDone
	case r.byChat() && review == facts.ReviewPending && len(r.Blockers()) > 0: // mending that takes no round
		return facts.Executing
	case review == facts.ReviewBlocked, r.outOfRounds(), r.needsPlan() && r.State == facts.TimedOut, r.owesFollowUp() && r.Round >= r.MaxRounds:
		return facts.Blocked
	case r.external() && review == facts.ReviewFailed, r.owesFollowUp(): // nobody but the executor moves it on
		return facts.Executing
	case r.result().MayHaveChanged(), !r.settled(), r.collaborative() && r.State == facts.Finished:
		return facts.WaitReview
	}
	return facts.PhaseDone
}

// completedDirectly reports whether a chat's own edits are in the user's files and have passed, which needs no review.
func (r *Run) completedDirectly() bool {
	return r.byChat() && r.Occupies != "" && r.State == facts.Finished && r.Verdict == nil && len(r.Blockers()) == 0
}

func (s *Service) whyQueued(run Run) string {
	switch ahead, blockedBy, waiting := s.queue.place(run.ID); {
	case !waiting:
		return "starting"
	case blockedBy == run.ID:
		return "waiting for the processes of its last round to end"
	case s.checkDisk(s.settings.LastGood()) != nil:
		return "waiting for disk space (min_free_disk)"
	case s.settings.LastGood().MaxParallel == 0:
		return "waiting for the mistake in the settings to be mended"
	case blockedBy != "":
		return fmt.Sprintf("waiting for run %s, which works in the same folder", blockedBy[:api.MinPrefix])
	default:
		return fmt.Sprintf("waiting for a free slot, behind %s", text.Count(ahead, "queued run"))
	}
}

func (r *Run) identity() api.Identity {
	return api.Identity{
		RunID: r.ID, Project: r.ProjectID, ProjectName: r.ProjectName, Agent: r.Agent,
		Title: r.Title, IdempotencyKey: r.Key, CreatedAt: r.CreatedAt,
	}
}
