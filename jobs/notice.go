package jobs

import (
	"cmp"
	"crypto/rand"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
)

// NoticeSince returns what people want to hear of a change, for a store to write in
// the same transaction. For a new run, before is the zero Run.
func (r *Run) NoticeSince(before *Run) (notice api.Notice, worthIt bool) {
	kind := r.newsSince(before)
	if kind == "" {
		return notice, false
	}
	news := api.RunNews{
		RunFacts: api.RunFacts{
			RunID: r.ID, Project: r.ProjectID, ProjectName: r.ProjectName, Agent: r.Agent,
			Round: r.Round, MaxRounds: r.MaxRounds, Revision: r.Revision, State: r.State, Result: r.result(), Blockers: []string{},
		},
		Title: r.Title, ReadOnly: r.ReadOnly, ChatURL: r.ChatURL,
	}
	news.DroppedCount = r.DroppedCount
	news.FlagCodes = orEmpty(news.FlagCodes)
	at := facts.Now()
	if kind == api.RunDone {
		news.Blockers, news.Verification, news.Reason = orEmpty(news.Result.Blockers()), before.Unverified != nil, cmp.Or(r.VerifyError, r.Reason)
		if !news.Verification {
			at = cmp.Or(r.EndedAt, at) // perhaps long ago, while no daemon ran
		}
	} else {
		news.RequestID, news.RequestKind, news.Approver = r.Request.ID, r.Request.Kind, r.Request.Approver
		news.RequestSubject, news.RequestText = r.Request.Subject, r.Request.Text
	}
	// Not derived from the revision, which a restored run goes through again.
	return api.Notice{ID: "evt_" + rand.Text(), Type: kind, Timestamp: at, Data: news}, true
}

// newsSince finds nothing between the rounds of auto_fix, since one change ends a round and queues the next.
func (r *Run) newsSince(before *Run) string {
	switch {
	case r.asks(): // a chat's look at a project, whose output it is waiting for
		return ""
	case r.State.Done() && !before.State.Done():
		return api.RunDone
	case r.Request == nil, r.CancelReason != "", before.Request != nil && before.Request.ID == r.Request.ID:
		return ""
	case before.ID == "" && r.leader() != r.ID: // one plan serves all rivals
		return ""
	}
	return api.RunWaiting
}
