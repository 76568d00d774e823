package jobs

import (
	"fmt"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

const keepPolling = "Call poll with wait_seconds 45 until done is true; tail shows what the agent is doing."

// view is a run as clients see it.
func (s *Service) view(run Run) api.Run {
	v := api.Run{
		Identity: run.identity(), Round: run.Round, Revision: run.Revision, Workspace: brief.Isolated, ReadOnly: run.ReadOnly,
		Summary: run.Summary, Done: run.State.Done(), Phase: "EXECUTING", Review: "pending", Next: run.next(),
	}
	if run.Occupies != "" {
		v.Workspace = brief.InPlace
	}
	switch {
	case run.State == facts.Queued:
		v.Activity = s.whyQueued(run)
	case !v.Done:
		v.Activity = s.roundDir(run).LastActivity()
	case run.MayHaveChanged():
		v.Phase, v.Settled = "WAIT_REVIEW", v.Workspace == brief.InPlace
	default:
		v.Phase, v.Settled = "DONE", true
	}
	return v
}

func (s *Service) whyQueued(run Run) string {
	switch ahead, blockedBy, waiting := s.queue.place(run.ID); {
	case !waiting:
		return "starting"
	case s.settings.LastGood().MaxParallel == 0:
		return "waiting for the mistake in the settings to be mended"
	case blockedBy != "":
		return fmt.Sprintf("waiting for run %s, which works in the same folder", blockedBy[:minPrefix])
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

func (r *Run) changedFiles() bool { return r.Changes != nil && r.Changes.FilesChanged > 0 }

// next is one sentence of advice for a model.
func (r *Run) next() string {
	switch {
	case !r.State.Done() && r.CancelReason != "":
		return "The run is being stopped; call poll with wait_seconds 45 until done is true."
	case !r.State.Done():
		return keepPolling
	case r.State != facts.Finished && r.MayHaveChanged():
		return "The run did not finish (see reason); call evidence to see its partial work."
	case r.State != facts.Finished:
		return "The run did not finish (see reason, and tail for more); to try again, dispatch with a new idempotency_key."
	case r.ReadOnly:
		return "The answer is the claim; if it is abridged with […], call evidence with part claim."
	case r.CheckStatus == facts.CheckFailed || r.CheckStatus == facts.CheckError:
		return "The checks did not pass, whatever the claim says; call evidence to see which and why."
	case r.DiffIncomplete:
		return "The diff leaves out some of the changes; call evidence to see which."
	case !r.changedFiles():
		return "The agent changed no file; compare its claim with the goal before you report success."
	case r.CheckStatus == facts.CheckNone:
		return "No checks ran, so the claim is unverified; call evidence and review the diff."
	}
	return "Call evidence and review the diff before you trust the claim."
}
