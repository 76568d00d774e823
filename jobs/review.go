package jobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

const (
	maxNotes = 64 << 10
	// maxNotesShown is how much of them the run carries; the history has all.
	maxNotesShown = 1500
)

// Review records a verdict on the run's current tree.
func (s *Service) Review(ctx context.Context, req api.ReviewRequest) (api.Run, error) {
	return withTurn(ctx, s, api.OpReview, req.RunID, func(ctx context.Context, run Run) (api.Run, error) {
		if err := cmp.Or(run.inRound(req.Round), run.atRest("reviewed"), run.hasEvidence(), validReview(req), validChatURL(req.ChatURL)); err != nil {
			return api.Run{}, err
		}
		run, err := s.look(ctx, run)
		if err != nil {
			return api.Run{}, err
		}
		verdict, waived, err := s.verdictOn(run, req, api.CallerOf(ctx))
		if err != nil {
			return api.Run{}, err
		}
		run, err = s.update(run.ID, func(r *Run) bool {
			moved := req.ChatURL != "" && req.ChatURL != r.ChatURL
			r.ChatURL = cmp.Or(req.ChatURL, r.ChatURL)
			return r.judge(verdict, waived, req.Notes) || moved
		})
		return s.view(run), err
	})
}

func validReview(req api.ReviewRequest) error {
	switch {
	case !slices.Contains(facts.Verdicts, req.Verdict):
		return api.Errorf(api.InvalidArgument, "unknown verdict %s; %s", text.Quote(req.Verdict), text.Choices(req.Verdict, facts.Verdicts))
	case len(strings.TrimSpace(req.Tree)) < api.MinPrefix:
		return api.Errorf(api.InvalidArgument, "tree is missing or too short; give the tree of the evidence that you read")
	case len(req.Notes) > maxNotes:
		return api.Errorf(api.Limit, "notes has %d bytes, and the limit is 64 KB; shorten it", len(req.Notes))
	case len(req.Waive) > 0 && req.Verdict == facts.Pass && strings.TrimSpace(req.Notes) == "":
		return api.Errorf(api.InvalidArgument, "a waiver needs notes that say why it is acceptable")
	}
	return nil
}

// verdictOn also returns all that the verdict waives, of which it may carry only a short form.
func (s *Service) verdictOn(run Run, req api.ReviewRequest, caller api.Caller) (facts.Verdict, []string, error) {
	checks := s.checksOf(run, &run.work)
	accepted, err := s.readWaiver(req.Waive, checks)
	if err != nil {
		return facts.Verdict{}, nil, err
	}
	result := run.result()
	v := facts.Verdict{
		Verdict: req.Verdict, Tree: result.Changes.Tree, Notes: text.Abridge(req.Notes, maxNotesShown),
		By: caller.Name, ByExecutor: caller.Role == api.Executor, Relayed: relayed(caller, req.Relay), At: facts.Now(),
	}
	switch {
	case v.Tree != run.tree():
		return v, nil, api.Errorf(api.Stale, "the project's files have changed since the evidence; call verify, or have the executor do so, and review the new evidence")
	case !strings.HasPrefix(v.Tree, strings.ToLower(strings.TrimSpace(req.Tree))):
		return v, nil, api.Errorf(api.Stale, "tree %s is not the run's current tree; read the evidence again, and review that", text.Quote(req.Tree))
	case v.Verdict != facts.Pass:
		return v, nil, nil
	case v.ByExecutor && run.Rejection != nil && run.Rejection.Tree == v.Tree:
		return v, nil, api.Errorf(api.Conflict, "%s has itself given the verdict %s on this tree, and an executor cannot overrule that; mend the work, or ask the user", run.Rejection.By, run.Rejection.Verdict)
	}
	if blockers, standing := accepted.leaves(run, checks); len(blockers) > 0 {
		return v, nil, s.errCannotPass(run, blockers, standing)
	}
	waived := accepted.used(run, checks)
	v.Waived = shortWaiver(waived, result)
	return v, waived, nil
}

// judge leaves the run alone if this is a repeat of its verdict.
func (r *Run) judge(v facts.Verdict, waived []string, wholeNotes string) bool {
	if old := r.Verdict; old != nil && old.Verdict == v.Verdict && old.Tree == v.Tree && old.Notes == v.Notes && old.By == v.By && old.Relayed == v.Relayed && slices.Equal(old.Waived, v.Waived) && r.Judged == r.evidenceFolder() {
		return false
	}
	r.Verdict, r.Judged, r.Revision = &v, r.evidenceFolder(), r.Revision+1
	switch {
	case v.ByExecutor:
	case v.Verdict == facts.Pass:
		r.Rejection = nil
	default:
		r.Rejection = &facts.Verdict{Verdict: v.Verdict, Tree: v.Tree, By: v.By, At: v.At}
	}
	summary := fmt.Sprintf("%s of tree %.12s", v.Verdict, v.Tree)
	if len(waived) > 0 {
		var names []string
		for _, name := range waived {
			names = append(names, text.Line(facts.WaiverWords(name), maxCommandShown)) // the notes start at the second line
		}
		summary += ", waiving " + strings.Join(names, ", ")
	}
	if source := v.Source(); source != "" {
		summary += ", " + source
	}
	r.record(event{By: v.By, Kind: kindReview, Text: summary + "\n" + wholeNotes})
	return true
}

// whatRemains spells some of a run's blockers out, with the checks among them.
func (s *Service) whatRemains(run Run, blockers []string, checks []facts.Check) string {
	found, err := s.leadingFindings(run, &run.work)
	if err != nil {
		return strings.Join(blockers, ", ")
	}
	var parts, failing []string
	if slices.Contains(blockers, facts.ChecksBlocker) {
		for _, check := range checks {
			parts = append(parts, describeBlocking(check))
		}
		for _, failure := range found.Failures {
			failing = append(failing, failure.Test)
		}
		if len(failing) > 0 {
			parts = append(parts, "failing: "+text.Some(failing))
		}
		if run.VerifyError != "" {
			parts = append(parts, run.VerifyError)
		}
	}
	for _, code := range blockers {
		if at := slices.IndexFunc(found.Flags, func(f facts.Flag) bool { return f.Code == code }); at >= 0 {
			parts = append(parts, code+" ("+text.Line(found.Flags[at].Detail, 200)+")")
		}
	}
	return text.Abridge(cmp.Or(strings.Join(parts, "; "), strings.Join(blockers, ", ")), 2500)
}

func describeBlocking(check facts.Check) string {
	line := fmt.Sprintf("`%s` %s", text.Line(check.Command, 120), checkVerbs[check.Status])
	if check.Reason != "" {
		line += " (" + check.Reason + ")"
	}
	if check.FailedOnBase() {
		line += " (" + check.BaseWords() + ")"
	}
	return line
}

var checkVerbs = map[facts.CheckStatus]string{
	facts.CheckPassed: "exited 0 without all its tests passing", facts.CheckFailed: "failed", facts.CheckError: "could not run", facts.CheckPending: "did not run", facts.CheckStale: "is stale, since it ran on other files",
}
