package terminal

import (
	"fmt"
	"strings"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/markdown"
	"github.com/deputy/deputy/internal/text"
)

// Decision writes what has been decided about a run, and what can be done next.
func (p Printer) Decision(run api.Run) {
	p.Outcome(run)
	p.NextSteps(run)
}

// Outcome writes the plan, the review, and where the work went.
func (p Printer) Outcome(run api.Run) {
	if plan := run.Plan; plan != nil {
		about := "by " + plan.By
		if plan.Relayed {
			about += ", relayed from a chat"
		}
		p.field("plan", Dim.Of("%s", about))
		p.quote(firstLines(plan.Text, shortList))
	}
	if v := run.Verdict; v != nil {
		about := fmt.Sprintf("  %s of tree %.12s, by %s", v.Verdict, v.Tree, v.By)
		if source := v.Source(); source != "" {
			about += ", " + source
		}
		p.field("review", reviewStyle(run.Review).Of("%s", run.Review), Dim.Of("%s", about))
		if len(v.Waived) > 0 {
			p.field("waived", Yellow.Of("%s", oneLine(strings.Join(markdown.Each(v.Waived, facts.WaiverWords), ", "))))
		}
		p.quote(firstLines(v.Notes, shortList))
	}
	if a := run.Applied; a != nil {
		where := "to the project's files"
		if a.To == facts.ToBranch {
			where = fmt.Sprintf("to branch %s, as commit %.12s", a.Branch, a.Commit)
		}
		if a.PushedTo != "" {
			where += ", and pushed to " + a.PushedTo
		}
		if run.Changes == nil || a.Tree != run.Changes.Tree {
			where += " (an earlier state of the work)"
		}
		if p.field("applied", Green.Of("%s", where)); a.Note != "" {
			p.field("", Yellow.Of("%s", a.Note))
		}
	}
	if run.Discarded {
		p.field("outcome", Yellow.Of("discarded"))
	}
}

func reviewStyle(review facts.Review) Style {
	return map[facts.Review]Style{facts.ReviewPassed: Green, facts.ReviewFailed: Red, facts.ReviewBlocked: Red, facts.ReviewStale: Yellow}[review]
}

// NextSteps writes the commands that make sense for a run, and for its checks if they are given.
func (p Printer) NextSteps(run api.Run, checks ...facts.Check) {
	id, label := Short(run.RunID), "next"
	step := func(when bool, command, why string) {
		if when {
			p.field(label, Cyan.Of("%-34s", p.Deputy()+" "+strings.Replace(command, "RUN", id, 1)), Dim.Of("  %s", why))
			label = ""
		}
	}
	external := run.Agent == brief.External
	if request := run.Request; request.FromAgent() {
		approval, answer := request.Kind == facts.ApprovalRequest, "answer RUN --request "+request.ID
		step(request.Abridged, "evidence -p request RUN", "the whole request")
		step(approval, answer+" --approve", "once; --for-run for the whole run")
		step(approval, answer+" --deny", "the agent goes on without it")
		step(!approval, answer+" TEXT", "answer it")
		return
	}
	if !run.Done {
		asking, yours := run.Request != nil, external && run.State == facts.Running
		step(asking, "handoff RUN", "ask a chat for the plan")
		step(asking, "answer RUN PLAN", "give it yourself")
		step(yours, "verify RUN", "when the work is complete")
		step(!asking && !yours, "wait RUN", "wait for it")
		step(!asking && !yours, "logs -f RUN", "watch it")
		return
	}
	open := !run.Discarded && (!run.Settled || run.Applied == nil) && run.Review != facts.ReviewPassed
	stale, changed := run.CheckStatus == facts.CheckStale, run.Changes.Any()
	wanting := run.State != facts.Finished || run.Review == facts.ReviewFailed || (len(run.Blockers()) > 0 && !stale)
	followUp := "follow-up RUN"
	if run.Round >= run.MaxRounds {
		followUp += fmt.Sprintf(" --max-rounds %d", run.Round+1)
	}
	step(open && len(run.RivalRunIDs) > 0, "evidence -p compare RUN", "rank it among its rivals")
	step(open && run.CheckStatus == facts.CheckFailed, "logs -s checks RUN", "the checks' whole output")
	step(open && run.State != facts.Finished, "logs RUN", "what happened")
	step(open && strings.Contains(run.Claim, text.Gap), "evidence -p claim RUN", "the whole last message")
	step(open && stale, "verify RUN", "check the files as they are now")
	step(open && changed, "diff RUN", "read the change")
	step(open && run.Phase == facts.WaitReview && (external || run.Plan != nil), "handoff RUN", "ask a chat for the review")
	for _, check := range facts.Blocking(checks) {
		command := ShellQuote(check.Command)
		if !open || stale || oneLine(command) != command { // it could not be pasted; review and apply ask about it
			continue
		}
		step(check.Faulty && check.Requested, "verify RUN --drop-check "+command, "if it is mistaken; --check adds the right one")
		step(check.Faulty && !check.Requested, "review RUN pass --waive "+command+" -m WHY", "if it is mistaken; correct it in the project's settings")
		step(check.FailedOnBase() && check.NewFailures == 0, "review RUN pass --waive "+command+" -m WHY", "if its old failure hides nothing new")
	}
	step(open && wanting, followUp, "begin another round")
	step(!run.Settled && !run.ReadOnly && (changed || run.Applied != nil) && (!wanting || run.Review == facts.ReviewPassed), "apply RUN", "take it")
	undo := "take it back"
	if run.Host != "" {
		undo += ", on " + run.Host + " and without --fleet"
		p.Fleet = false
	}
	step(run.Applied != nil || (run.Workspace == brief.InPlace && changed && !run.Discarded), "apply --undo RUN", undo)
}

// Undo writes what an undo would do.
func (p Printer) Undo(plan api.Undone) {
	if plan.Branch != "" {
		p.Say("%s", plan.Branch)
		return
	}
	verbs := map[string]string{"added": "restore", "modified": "revert", "deleted": "delete"}
	p.Say("This changes %s in %s:", text.Count(len(plan.Files), "file"), plan.Root)
	for _, file := range plan.Files {
		p.Say("  %-8s %s", verbs[file.Status], oneLine(file.Path))
	}
	if plan.Applied == nil {
		p.Line(Yellow.Of("Edits that you made while the agent was working cannot be told from its own, and go too."))
	}
}
