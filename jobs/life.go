package jobs

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/text"
)

// These methods, and those of external.go, plan.go and request.go, are the only ways in which
// a run's state changes. Each reports whether it changed anything. Within a step the
// state only moves forward, but for an answer.

func (r *Run) leaveQueue() bool {
	if r.State != facts.Queued {
		return false
	}
	if r.State = facts.Preparing; r.StartedAt.IsZero() {
		r.StartedAt = facts.Now()
	}
	r.Revision++
	return true
}

// requestCancel ends a run at once if it has not started. Any other is a supervisor's to end.
func (r *Run) requestCancel(by, why string) bool {
	if r.State.Done() || r.CancelReason != "" {
		return false
	}
	if r.CancelReason = "cancelled by " + by; why != "" {
		r.CancelReason += ": " + why
	}
	r.record(event{By: by, Kind: kindCancel, Text: why})
	if r.State == facts.Queued || r.parked() {
		r.end(facts.Cancelled, r.CancelReason)
	}
	return true
}

// end finishes a step without word from a supervisor.
func (r *Run) end(state facts.State, reason string) bool {
	next := round.Status{Summary: r.Summary}
	if r.Unverified != nil {
		next.Summary, next.Caveats = r.Unverified.Summary, []string{reason}
		next.Result = facts.Result{}
		return r.advance(next)
	}
	next.State, next.Reason, next.EndedAt = state, reason, facts.Now()
	next.DiffIncomplete = next.DiffIncomplete || (state == facts.Lost && next.Changes == nil)
	if next.CheckStatus == facts.CheckPending {
		next.CheckStatus = facts.CheckError
	}
	return r.advance(next)
}

// advance takes over what a supervisor has reported.
func (r *Run) advance(status round.Status) bool {
	next := status.Summary
	if r.State.Done() || slices.Index(facts.States, next.State) < slices.Index(facts.States, r.State) {
		return false
	}
	if next.State != r.State {
		r.Revision++
		if next.State == facts.Running {
			r.record(event{By: r.Agent, Kind: kindStart})
		}
	} else if next.SessionID == r.SessionID && (next.Changes == nil) == (r.Changes == nil) {
		return false // nothing worth a write to disk
	}
	if !r.StartedAt.IsZero() {
		next.StartedAt = r.StartedAt
	}
	if next.WorkspacePath == "" {
		next.WorkspacePath = r.WorkspacePath
	}
	r.Request = nil
	if r.Summary, r.Folder, r.Drift = next, "", nil; next.Changes != nil {
		r.Folder = r.step()
	}
	if next.State.Done() {
		r.finishStep(status)
	}
	return true
}

func (r *Run) finishStep(status round.Status) {
	verified := r.Unverified != nil
	switch last := r.lastRecorded(); {
	case r.Changes != nil:
		r.UnrecordedSince = time.Time{}
	case verified:
		r.Result, r.Folder, r.Drift = r.Unverified.Result, r.Unverified.Folder, r.Unverified.Drift
		if r.VerifyError = text.Abridge(strings.Join(status.Caveats, " "), 5*round.MaxNote); r.CancelReason == "" {
			r.CheckStatus, r.FaultyChecks = facts.CheckError, false
		}
	case r.DiffIncomplete || !r.UnrecordedSince.IsZero():
		r.DiffIncomplete, r.UnrecordedSince = true, cmp.Or(r.UnrecordedSince, status.UnwatchedSince, r.EndedAt, facts.Now())
	case last != nil: // no agent started, so the files are as they were
		r.Result, r.Folder, r.Drift = last.Result, last.Folder, last.Drift
	}
	r.Unverified, r.Reopened, r.Closing = nil, nil, nil
	if verified {
		r.record(event{By: byDeputy, Kind: kindVerified, Text: strings.TrimSpace(describe(r.Result) + " " + r.VerifyError)})
		return
	}
	r.record(event{By: r.Agent, Kind: string(r.State), Text: strings.TrimSpace(describe(r.Result) + " " + text.Line(r.Reason, 500))})
	if r.needsAutoFix(status.Checks) && status.RoundChanged() {
		r.followUp(event{By: byAutoFix}, r.Agent)
	}
}

// needsAutoFix leaves out checks that are faulty or could not run, for which no agent is to blame.
func (r *Run) needsAutoFix(checks []facts.Check) bool {
	if !r.AutoFix || r.external() || r.State != facts.Finished || r.CancelReason != "" || r.Round >= r.MaxRounds {
		return false
	}
	hidesFailures := slices.ContainsFunc(checks, func(c facts.Check) bool { return c.Status == facts.CheckPassed && c.HidesFailures })
	return r.CheckStatus == facts.CheckFailed || hidesFailures || len(r.Tampering()) > 0
}

// followUp queues the next round.
func (r *Run) followUp(request event, agent string) bool {
	if !r.State.Done() {
		return false
	}
	ended := r.work
	ended.Claim = "" // its folder has it, and this record is read often
	r.Earlier = append(slices.Clip(r.Earlier), ended)
	r.work = work{Agent: agent, Summary: facts.Summary{State: facts.Queued, WorkspacePath: ended.WorkspacePath}}
	if r.CheckStatus = facts.CheckPending; ended.CheckStatus == facts.CheckNone {
		r.CheckStatus = facts.CheckNone
	}
	r.Round, r.Revision, r.CancelReason = r.Round+1, r.Revision+1, ""
	request.Kind = kindFollowUp
	r.record(request)
	r.parkForPlan()
	return true
}

// verify queues a verification of the round.
func (r *Run) verify(request event) bool {
	if !r.State.Done() {
		return false
	}
	r.Unverified = new(r.work)
	request.Kind = kindVerify
	return r.nextStep(request)
}

// nextStep queues a further step of the same round.
func (r *Run) nextStep(request event) bool {
	r.State, r.EndedAt, r.VerifyError = facts.Queued, time.Time{}, ""
	r.Result, r.Folder, r.Drift = facts.Result{CheckStatus: facts.CheckPending}, "", nil
	r.Verifications, r.Revision, r.CancelReason = r.Verifications+1, r.Revision+1, ""
	r.record(request)
	return true
}
