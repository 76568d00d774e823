package jobs

import (
	"cmp"
	"fmt"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
)

// next is the advice of Service.next, given the checks that block a pass.
func (r *Run) next(read string, blocking []facts.Check) string {
	switch {
	case !r.State.Done() && r.CancelReason != "":
		return "The run is being stopped; call poll with wait_seconds 45 until done is true."
	case r.Request.FromAgent():
		return r.howToAnswer()
	case r.Request != nil:
		return fmt.Sprintf("The reviewer reads the files and calls answer with request_id %s; anyone else changes nothing, %s.", r.Request.ID, r.handOff())
	case r.isOpen() && r.Plan != nil && r.Round == 1:
		return "The executor follows the plan (evidence with part plan) in workspace_path, and then calls verify."
	case r.isOpen() && r.Round > 1:
		return "The executor mends what evidence with part brief lists, in workspace_path, and then calls verify."
	case r.isOpen():
		return "Work with edit_file and run_command, or with your own tools in workspace_path, and then call verify."
	case r.opens() && !r.State.Done() && r.Closing == nil:
		return fmt.Sprintf("Change nothing with your own tools until the state is running; poll with after_revision %d.", r.Revision)
	case !r.State.Done():
		return "Call poll with wait_seconds 45 until done is true; tail shows what the agent is doing."
	case r.Discarded && r.Occupies != "":
		return "The run is discarded; if its changes are still in the user's files, `deputy apply --undo` in their terminal takes them back."
	case r.Discarded:
		return "The run is discarded; nothing is left to do."
	}
	return cmp.Or(r.afterExternal(read, blocking), r.afterReview(), r.beforeReview(read, blocking))
}

func (r *Run) howToAnswer() string {
	switch {
	case r.Request.Kind == facts.QuestionRequest:
		return fmt.Sprintf("The agent has a question; call answer with request_id %s and text, asking the user first if only they can know.", r.Request.ID)
	case r.Request.Approver == facts.DispatcherApproves:
		return fmt.Sprintf("Call answer with request_id %s and approve: true only if the user's task calls for what the request shows, or else false.", r.Request.ID)
	}
	return fmt.Sprintf("Only the user can approve this; show them the request and the command `%s` (or --deny), then poll with after_revision %d and wait_seconds 45.", r.approveCommand(), r.Revision)
}

func (r *Run) handOff() string {
	return fmt.Sprintf("asks the chat with evidence part handoff, and polls with after_revision %d", r.Revision)
}

// afterExternal is for a round whose executor is one of those who read this.
func (r *Run) afterExternal(read string, blocking []facts.Check) string {
	switch review := r.review(); {
	case r.needsPlan() && review == facts.ReviewPending:
		return "The run ended before it had a plan; follow_up makes it ask again."
	case r.asks():
		return "The command has ended; tail with stream stdout has its output."
	case !r.external() || r.State != facts.Finished || r.ReadOnly:
	case r.owesFollowUp() && r.Round >= r.MaxRounds:
		return "The rounds are used up; tell the user what remains."
	case r.owesFollowUp(), review == facts.ReviewFailed && r.Round < r.MaxRounds:
		return "The executor calls follow_up before it changes anything, mends what review_notes says, and calls verify."
	case r.Drift != nil && r.collaborative() && r.Verdict != nil:
		return "The files changed after the verdict; if that was the executor, it calls verify for a new review, and if it was the user, nothing is left to do."
	case r.Drift != nil && r.collaborative():
		return "The files changed after the evidence; the executor calls verify with a new idempotency_key, and the reviewer waits for that."
	case r.Drift != nil || (review != facts.ReviewPending && review != facts.ReviewStale):
	case r.completedDirectly() && r.CheckStatus == facts.CheckPassed:
		return "The change is in the user's files, and the checks passed; report it, with any flag_codes."
	case r.completedDirectly():
		return "The change is in the user's files, but no check has passed on it; report it as unverified, or call verify with checks."
	case len(r.Blockers()) > 0 && r.byChat():
		const mend = "mend that with edit_file and verify with a new idempotency_key."
		return cmp.Or(r.aboutChecks(blocking, mend), "It does not pass (see evidence); "+mend+aboutFaulty(blocking))
	case len(r.Blockers()) > 0 && r.Round < r.MaxRounds:
		const mend = "the executor calls follow_up before it changes anything, or the reviewer gives a verdict."
		return cmp.Or(r.aboutChecks(blocking, mend), "It cannot pass as it is (see evidence); "+mend+aboutFaulty(blocking))
	case r.collaborative() && read == "" && !r.outOfRounds():
		return "The reviewer reads evidence and the files, and calls review; the executor changes nothing, " + r.handOff() + "."
	}
	return ""
}

func (r *Run) afterReview() string {
	switch review, applied := r.review(), r.lastApplication(anywhere) != nil; {
	case applied && r.settled() && len(r.Group) > 0:
		return "The work is applied; report that, and cancel its rivals with discard."
	case applied && r.settled():
		return "The work is applied; report that, with the check results and any waiver or note."
	case r.Drift != nil && review != facts.ReviewPassed && (r.CheckStatus != facts.CheckNone || r.Occupies != ""):
		return "The files changed after the evidence; call verify with a new idempotency_key."
	case review == facts.ReviewPassed && r.settled():
		return "The work has passed and there is nothing to apply; report it."
	case review == facts.ReviewPassed:
		return "Call apply to put the work into the user's files, or onto a branch."
	case review == facts.ReviewBlocked:
		return "The review is blocked; ask the user how to go on."
	case review == facts.ReviewFailed && r.Round >= r.MaxRounds:
		return "The rounds are used up; tell the user what remains."
	case review == facts.ReviewFailed:
		return "Call follow_up with feedback, or cancel with discard."
	}
	return ""
}

func (r *Run) beforeReview(read string, blocking []facts.Check) string {
	result, mend := r.result(), "call follow_up to have it mended."
	if r.Round >= r.MaxRounds {
		mend = "the rounds are used up, so tell the user what remains."
	}
	aboutChecks := r.aboutChecks(blocking, mend)
	if read == "" {
		mend = "call evidence to see what and why."
	}
	switch {
	case r.State != facts.Finished && result.MayHaveChanged() && read == "":
		return "The run did not finish (see reason); call evidence to see its partial work, or follow_up to resume it."
	case r.State != facts.Finished && (result.Changes == nil || !result.MayHaveChanged() || result.CheckStatus == facts.CheckError):
		return "The run did not finish (see reason, and tail for more); follow_up resumes it."
	case r.ReadOnly:
		return "The answer is the claim; if it is abridged with […], call evidence with part claim."
	case len(r.Group) > 0 && read == "":
		return "It has rivals: call evidence with part compare, and keep one."
	case len(result.Tampering()) > 0:
		return "Tests or checks were tampered with, whatever the claim says; " + mend + aboutFaulty(blocking)
	case result.CheckStatus == facts.CheckStale:
		return "A check changed files that later ones ran on; call verify with a new idempotency_key."
	case len(result.Blockers()) > 0:
		return cmp.Or(aboutChecks, "The checks did not pass, whatever the claim says; "+mend+aboutFaulty(blocking))
	case result.DiffIncomplete && read == "":
		return "The diff leaves out some of the changes; call evidence to see which."
	case !result.MayHaveChanged() && r.settled():
		return "The agent changed no file; compare its claim with the goal before you report success."
	case read == api.PartSummary:
		return "Call evidence with part diff to read the change, then review with this tree."
	case read != "":
		return "Call review with this tree and your verdict."
	case result.CheckStatus == facts.CheckNone:
		return "No checks ran, so the claim is unverified; call evidence and review the diff."
	}
	return "Call evidence and review the diff before you trust the claim."
}
