package terminal

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

const (
	indent = "           "
	// shortList is how many files and lines of a claim a short result shows.
	shortList = 10
)

// Result writes a run in short, with what can be done next.
func (p Printer) Result(run api.Run, found api.Findings) {
	p.Facts(run, found)
	p.NextSteps(run, found.Checks...)
}

// Facts writes what deputy saw, then what the agent says, and then what was decided.
func (p Printer) Facts(run api.Run, found api.Findings) {
	about := run.Agent
	if run.Round > 1 {
		about += fmt.Sprintf(", round %d of %d", run.Round, run.MaxRounds)
	}
	if run.Exit != (facts.Exit{}) {
		about += ", " + run.Describe()
	}
	if !run.StartedAt.IsZero() {
		about += ", " + elapsed(cmp.Or(run.EndedAt, time.Now()).Sub(run.StartedAt))
	}
	p.Line(Span{stateStyle(run.State), string(run.State)}, Bold.Of("  %s", run.Title), Dim.Of("  (%s)", about))
	p.field("run", Normal.Of("%s", run.RunID), Dim.Of("  %s, %s", place(run.Identity), cmp.Or(run.Workspace, "no workspace yet")))
	if run.Workspace == brief.Isolated && run.WorkspacePath != "" && !run.Settled {
		p.field("in", Dim.Of("%s", run.WorkspacePath))
	}
	if run.Agent == brief.External || run.Phase == facts.WaitPlan || run.Plan != nil {
		p.field("phase", Normal.Of("%s", run.Phase))
	}
	if run.ChatURL != "" {
		p.field("chat", Dim.Of("%s", run.ChatURL))
	}
	if run.Activity != "" {
		p.field("now", Normal.Of("%s", run.Activity))
	}
	if run.Request.FromAgent() {
		p.Request(*run.Request)
	}
	if len(run.Survivors) > 0 {
		p.field("alive", Red.Of("could not be ended: %s", strings.Join(run.Survivors, ", ")))
	}
	p.Findings(found)
	if run.ReadOnly && run.Claim != "" {
		p.field("answer", Normal.Of("%s", run.Claim))
	} else if run.Claim != "" {
		p.field("claim", Dim.Of("%s", firstLines(run.Claim, shortList)))
	}
	if u := cmp.Or(run.TotalUsage, run.Usage); u != nil && u.InputTokens+u.OutputTokens > 0 {
		usage := fmt.Sprintf("%d tokens in (%d cached), %d out", u.InputTokens, u.CachedInputTokens, u.OutputTokens)
		if u.CostUSD > 0 {
			usage += fmt.Sprintf(", $%.4f", u.CostUSD)
		}
		p.field("usage", Dim.Of("%s", usage))
	}
	p.Outcome(run)
}

// field writes a labelled value. Further lines are indented, so an agent's text cannot pose as another field.
func (p Printer) field(label string, value ...Span) {
	for i := range value {
		value[i].Text = strings.ReplaceAll(text.Plain(value[i].Text), "\n", "\n"+indent)
	}
	p.Line(append([]Span{Dim.Of("  %-*s", len(indent)-2, label)}, value...)...)
}

// Runs writes a list of runs.
func (p Printer) Runs(runs []api.ListedRun) {
	rows := [][]Span{Header("RUN", "STATE", "CHECKS", "FLAGS", "REVIEW", "FILES", "AGENT", "PROJECT", "CREATED", "TITLE")}
	for _, run := range runs {
		files := "-"
		if run.Changes != nil {
			files = fmt.Sprint(run.Changes.FilesChanged)
		}
		flags, review := Span{Text: "-"}, reviewStyle(run.Review).Of("%s", run.Review)
		if len(run.FlagCodes) > 0 {
			flags = flagStyle(run.FlagCodes[0]).Of("%d", len(run.FlagCodes))
		}
		if unfinished := run.Agent == brief.External && run.Phase != facts.PhaseDone; run.Settled && !unfinished && run.Review != facts.ReviewFailed && run.Review != facts.ReviewBlocked {
			review = Dim.Of("settled")
		}
		rows = append(rows, []Span{
			{Text: Short(run.RunID)}, {stateStyle(run.State), string(run.State)}, {checkStyle(run.CheckStatus), string(run.CheckStatus)},
			flags, review, {Text: files}, {Text: run.Agent}, {Text: place(run.Identity)}, {Text: run.CreatedAt.Local().Format("01-02 15:04")}, {Text: truncate(run.Title, 60)},
		})
	}
	p.Table(rows)
}

// place names a run's project, and in a fleet its machine.
func place(run api.Identity) string {
	if run.Host == "" {
		return run.ProjectName
	}
	return run.ProjectName + "@" + run.Host
}

func stateStyle(state facts.State) Style {
	switch {
	case state == facts.Unreachable:
		return Yellow
	case !state.Done():
		return Cyan
	case state == facts.Finished:
		return Green
	case state == facts.Cancelled:
		return Yellow
	}
	return Red
}

func firstLines(s string, n int) string {
	lines := strings.SplitN(strings.TrimSpace(s), "\n", n+1)
	if len(lines) > n {
		lines[n] = "…"
	}
	return strings.Join(lines, "\n")
}

// oneLine quotes a path that holds characters a terminal would not show.
func oneLine(path string) string {
	if text.Plain(path) != path || strings.Contains(path, "\n") {
		return fmt.Sprintf("%q", path)
	}
	return path
}
