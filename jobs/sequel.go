package jobs

import (
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/feedback"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/round"
)

// wasWorkedOn reports whether any round's agent may have touched the workspace.
func (s *Service) wasWorkedOn(run Run) bool {
	for n := 1; n <= run.Round; n++ {
		if s.roundDir(run, n).Started() {
			return true
		}
	}
	return run.lastRecorded() != nil
}

// sequelOf says what the run's current step takes over from the earlier ones.
func (s *Service) sequelOf(run Run) round.Sequel {
	sequel := round.Sequel{Continues: s.wasWorkedOn(run), UnrecordedSince: run.UnrecordedSince, Reopens: run.Reopened != nil}
	if last := run.lastRecorded(); last != nil {
		sequel.Previous, sequel.RebuildFrom = last.Folder, last.tree()
		sequel.Unwatched = run.hasOwnHands(last)
	}
	if run.Unverified != nil {
		sequel.Verifies = &run.Unverified.Summary
		return sequel
	}
	sequel.Session, _ = run.session()
	for _, w := range run.Earlier {
		if sequel.Session != "" && w.SessionID == sequel.Session {
			sequel.Spent = sequel.Spent.Plus(w.Usage)
		}
	}
	return sequel
}

// session returns the session to resume, and the last round that finished in
// it, or 0. Once another agent has had a turn, the session knows too little.
func (r *Run) session() (id string, finished int) {
	for i, w := range slices.Backward(r.Earlier) {
		if w.Agent != r.Agent || (id != "" && w.SessionID != "" && w.SessionID != id) {
			break
		}
		if w.SessionID != "" {
			if id = w.SessionID; w.State == facts.Finished {
				return id, i + 1
			}
		}
	}
	return id, 0
}

// prompts returns the round's whole prompt, and a shorter one for a session that is known to have the brief.
func (s *Service) prompts(run Run, o order) (whole, resumed string, err error) {
	if run.Round == 1 {
		return o.prompt(), "", nil
	}
	events, err := s.history(run.ID)
	if err != nil {
		return "", "", err
	}
	in := feedback.Input{MaxRounds: run.MaxRounds, ReadOnly: run.ReadOnly, Checks: o.Brief.Checks}
	for i, w := range run.Earlier {
		claim, err := fsutil.ReadFile(s.roundDir(run, i+1).Path(round.ClaimFile))
		if fsutil.IsPassing(err) { // otherwise it has made none
			return "", "", err
		}
		in.Rounds = append(in.Rounds, feedback.Round{Agent: w.Agent, State: w.State, Reason: w.Reason, Claim: string(claim), Verdict: w.Verdict})
	}
	for _, e := range events {
		switch {
		case e.Kind == kindFollowUp && e.Round-2 < len(in.Rounds):
			in.Rounds[e.Round-2].Feedback = e.Text
		case e.Kind == kindReview && e.Round <= len(in.Rounds):
			_, in.Rounds[e.Round-1].ReviewNotes, _ = strings.Cut(e.Text, "\n")
		}
	}
	if last := run.lastRecorded(); last != nil {
		if in.Found, err = s.leadingFindings(run, last); err != nil {
			return "", "", err
		}
		// The agent is not told that a faulty check must pass.
		for _, check := range in.Found.Checks {
			if check.Faulty {
				o.Brief.Checks = without(o.Brief.Checks, commandsNamed(check.Command, o.Brief.Checks, s.Secrets())...)
			}
		}
		in.Checks = o.Brief.Checks
	}
	if _, finished := run.session(); finished > 0 {
		resumed = in.Resumed(finished)
	}
	return o.prompt() + in.AfterBrief(), resumed, nil
}
