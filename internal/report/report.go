// Package report renders evidence for people: a pull request's description, a ranking of rivals, and a handoff to a chat.
package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/markdown"
	"github.com/deputy/deputy/internal/text"
)

// These keep a report within the 65,536 characters of a pull request's description.
const (
	maxNames    = 25
	maxFiles    = 100
	maxFailures = 10
)

type writer struct {
	out markdown.Doc
	api.Evidence
}

// PullRequest renders a round's summary, the agent's claim, and what became of the run. It names no folder of this machine.
func PullRequest(run api.Run, e api.Evidence, claim string) string {
	w := &writer{Evidence: e}
	w.out.Text("## %s", markdown.Words(run.Title))
	w.overview(run)
	w.flags()
	w.checks()
	w.droppedChecks()
	w.tests()
	w.files()
	if len(e.Notes) > 0 {
		w.out.Text("### Notes")
		w.out.List(len(e.Notes), maxNames, markdown.Each(e.Notes, markdown.Words))
	}
	if claim != "" {
		w.out.Text("### The agent's own words, unverified")
		w.out.Block(text.Abridge(claim, 4<<10))
	}
	w.out.Text("Recorded by deputy: run %s, round %d%s.", markdown.Code(e.RunID), e.Round, treeNames(e.Changes))
	return w.out.String()
}

func treeNames(c *facts.Changes) string {
	if c == nil {
		return ""
	}
	return fmt.Sprintf(", tree `%.12s` from `%.12s`", c.Tree, c.BaseTree)
}

func (w *writer) overview(run api.Run) {
	lines := []string{
		fmt.Sprintf("**Agent:** %s, %s in round %d", markdown.Words(w.Agent), w.State, w.Round),
		"**Checks:** " + facts.CheckWords(w.CheckStatus, w.FaultyChecks),
	}
	if dropped := len(w.DroppedChecks); dropped > 0 {
		lines[1] += ", with " + text.Count(dropped, "check") + " **dropped**"
	}
	if w.Reason != "" {
		lines[0] += ": " + markdown.Code(w.Reason)
	}
	if plan := run.Plan; plan != nil {
		line := "**Plan:** by " + markdown.Words(plan.By)
		if plan.Relayed {
			line += " (relayed from a chat)"
		}
		lines = append(lines, line)
	}
	if tests := w.Tests.Describe(); tests != "" {
		lines = append(lines, "**Tests:** "+tests)
	}
	if c := w.Changes; c != nil {
		lines = append(lines, fmt.Sprintf("**Changes:** %s, +%d -%d", text.Count(c.FilesChanged, "file"), c.Insertions, c.Deletions))
	}
	lines = append(lines, "**Flags:** "+cmp.Or(strings.Join(markdown.Each(w.FlagCodes, markdown.Code), ", "), "none"), "**Review:** "+w.review())
	if a := run.Applied; a != nil && a.Tree == w.Tree {
		where := "to the project's files"
		if a.To == facts.ToBranch {
			where = fmt.Sprintf("to branch %s as `%.12s`", markdown.Code(a.Branch), a.Commit)
		}
		lines = append(lines, strings.TrimSpace("**Applied:** "+where+". "+markdown.Words(a.Note)))
	}
	w.out.List(len(lines), len(lines), lines)
}

func (w *writer) review() string {
	v := w.Verdict
	if v == nil {
		return string(w.Review)
	}
	line := fmt.Sprintf("%s, by %s", w.Review, markdown.Words(v.By))
	if source := v.Source(); source != "" {
		line += " (" + source + ")"
	}
	if len(v.Waived) > 0 {
		line += ", **waiving** " + strings.Join(markdown.Each(v.Waived, markdown.Code), ", ")
	}
	if v.Notes != "" {
		line += ": " + markdown.Words(v.Notes)
	}
	return line
}

func (w *writer) flags() {
	if w.FlagCount > 0 {
		w.out.Text("### Flags")
		w.out.List(w.FlagCount, maxNames, markdown.Each(w.Flags, func(f facts.Flag) string { return "**" + f.Code + ":** " + markdown.Code(f.Detail) }))
	}
}

func (w *writer) checks() {
	if len(w.Checks) == 0 {
		return
	}
	rows := [][]string{{"Command", "Before", "After", "Tests", "Time"}}
	for _, c := range w.Checks {
		after, tests := string(c.Status), "output not recognised"
		if c.Was != "" {
			after += ", had " + string(c.Was)
		} else if c.Status != facts.CheckPassed && c.Exit != (facts.Exit{}) {
			after += ", " + c.Describe()
		}
		if c.Reason != "" {
			after += "; " + markdown.Words(c.Reason)
		}
		if c.Tests != nil {
			tests = c.Tests.Describe()
		} else if c.Format != facts.UnknownFormat || c.Output == "" {
			tests = "-"
		}
		before := cmp.Or(string(c.BaseStatus), "-")
		if c.BaseHidesFailures {
			before += ", but tests failed"
		}
		rows = append(rows, []string{markdown.Code(c.Command), before, after, tests, duration(c.DurationMS)})
	}
	w.out.Text("### Checks")
	w.out.Table(rows)
	for _, c := range w.Checks {
		if c.Unexplained() && c.Output != "" {
			w.out.Text("The last lines of %s:", markdown.Code(c.Command))
			w.out.Block(c.Output)
		}
	}
}

func (w *writer) droppedChecks() {
	if len(w.DroppedChecks) == 0 {
		return
	}
	w.out.Text("### Dropped checks")
	w.out.List(len(w.DroppedChecks), maxNames, markdown.Each(w.DroppedChecks, func(d facts.DroppedCheck) string {
		return markdown.Code(d.Command) + ": " + markdown.Words(d.Describe())
	}))
}

func (w *writer) tests() {
	if w.FailureCount > 0 {
		w.out.Text("### Failures")
		w.out.List(w.FailureCount, maxFailures, markdown.Each(w.Failures, markdown.Failure))
	}
	if w.ProblemCount > 0 {
		w.out.Text("### Errors")
		w.out.List(w.ProblemCount, maxNames, markdown.Each(w.Problems, markdown.Problem))
	}
	titles := map[string]string{"unproven": "added, and passing on the old code too", "proven": "added, and failing on the old code"}
	for _, list := range w.Tests.ByKind() {
		if *list.Count > 0 {
			w.out.Text("### Tests: %s", cmp.Or(titles[list.Kind], list.Kind))
			w.out.List(*list.Count, maxNames, markdown.Each(*list.Names, markdown.Code))
		}
	}
}

func (w *writer) files() {
	if len(w.Files) > 0 {
		w.out.Text("### Files")
		w.out.List(w.Changes.FilesChanged, maxFiles, markdown.Each(w.Files, func(f facts.File) string {
			name, size := markdown.Code(f.Path), fmt.Sprintf("+%d -%d", f.Insertions, f.Deletions)
			if f.OldPath != "" {
				name = markdown.Code(f.OldPath) + " → " + name
			}
			if f.Binary {
				size = "binary"
			}
			return fmt.Sprintf("%s %s (%s)", f.Status, name, size)
		}))
	}
	if w.OmittedCount > 0 {
		w.out.Text("### Not in the snapshots")
		w.out.List(w.OmittedCount, maxNames, markdown.Each(w.Omitted, func(o facts.Omission) string { return markdown.Code(o.Path) + ": " + o.Describe() }))
	}
}
