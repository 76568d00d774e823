package terminal

import (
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

// Result writes a run in short: what deputy saw, and then what the agent
// says. The apply command is the one that would take its patch.
func (p Printer) Result(run api.Run, found api.Findings, apply string) {
	took := time.Since(run.CreatedAt)
	if run.Done {
		took = run.EndedAt.Sub(run.CreatedAt)
	}
	about := run.Agent
	if run.Exit != (facts.Exit{}) {
		about += ", " + run.Describe()
	}
	p.Line(Span{stateStyle(run.State), string(run.State)}, Bold.Of("  %s", run.Title), Dim.Of("  (%s, %s)", about, elapsed(took)))
	p.field("run", Normal.Of("%s", run.RunID), Dim.Of("  %s, %s", run.ProjectName, run.Workspace))
	if run.Activity != "" {
		p.field("now", Normal.Of("%s", run.Activity))
	}
	p.findings(found, shortList)
	if run.ReadOnly && run.Claim != "" {
		p.field("answer", Normal.Of("%s", run.Claim))
	} else if run.Claim != "" {
		p.field("claim", Dim.Of("%s", firstLines(run.Claim, shortList)))
	}
	if u := run.Usage; u != nil && u.InputTokens+u.OutputTokens > 0 {
		usage := fmt.Sprintf("%d tokens in (%d cached), %d out", u.InputTokens, u.CachedInputTokens, u.OutputTokens)
		if u.CostUSD > 0 {
			usage += fmt.Sprintf(", $%.4f", u.CostUSD)
		}
		p.field("usage", Dim.Of("%s", usage))
	}
	p.nextSteps(run, apply)
}

// Evidence writes a whole summary.
func (p Printer) Evidence(e api.Evidence) {
	p.Line(Span{stateStyle(e.State), string(e.State)}, Dim.Of("  %s", e.RunID))
	if e.Changes != nil {
		p.field("trees", Dim.Of("%s → %s", e.Changes.BaseTree, e.Changes.Tree))
	}
	p.findings(*e.Findings, 0)
}

// findings writes the evidence, with at most limit files and omissions; all if limit is 0.
func (p Printer) findings(found api.Findings, limit int) {
	if found.Reason != "" {
		p.field("reason", Normal.Of("%s", found.Reason))
	}
	if c := found.Changes; c != nil && c.FilesChanged == 0 && found.DiffIncomplete {
		p.field("changes", Yellow.Of("none that the diff can hold"))
	} else if c != nil && c.FilesChanged == 0 {
		p.field("changes", Normal.Of("none"))
	} else if c != nil {
		p.field("changes", Normal.Of("%s, ", text.Count(c.FilesChanged, "file")), Green.Of("+%d ", c.Insertions), Red.Of("-%d", c.Deletions))
		list(p, found.Files, c.FilesChanged, limit, p.changedFile)
	}
	p.field("checks", Span{checkStyle(found.CheckStatus), string(found.CheckStatus)})
	for _, check := range found.Checks {
		p.check(check)
	}
	if found.OmittedCount > 0 {
		p.field("omitted", Normal.Of("%s that the snapshots do not hold", text.Count(found.OmittedCount, "path")))
		list(p, found.Omitted, found.OmittedCount, (limit+1)/2, p.omission)
	}
	for _, note := range found.Notes {
		p.field("note", Yellow.Of("%s", note))
	}
}

func list[T any](p Printer, items []T, total, limit int, show func(T)) {
	if limit > 0 {
		items = items[:min(len(items), limit)]
	}
	for _, item := range items {
		show(item)
	}
	if total > len(items) {
		p.field("", Dim.Of("and %d more", total-len(items)))
	}
}

func (p Printer) changedFile(f facts.File) {
	name := oneLine(f.Path)
	if f.OldPath != "" {
		name = oneLine(f.OldPath) + " → " + name
	}
	size := fmt.Sprintf("+%d -%d", f.Insertions, f.Deletions)
	if f.Binary {
		size = "binary"
	}
	p.field("", Normal.Of("%-8s %s", f.Status, name), Dim.Of("  %s", size))
}

func (p Printer) omission(o facts.Omission) {
	detail := o.Reason
	if o.Changed {
		detail += ", changed in this run"
	}
	p.field("", Normal.Of("%s", oneLine(o.Path)), Dim.Of("  %s", detail))
}

func (p Printer) check(c facts.Check) {
	var detail []string
	if c.Exit != (facts.Exit{}) {
		detail = append(detail, c.Describe(), elapsed(time.Duration(c.DurationMS)*time.Millisecond))
	}
	if c.Reason != "" {
		detail = append(detail, c.Reason)
	}
	p.field("", checkStyle(c.Status).Of("%-8s ", c.Status), Normal.Of("%s", text.Line(c.Command, 200)), Dim.Of("  %s", strings.Join(detail, ", ")))
	if c.Output != "" {
		p.field("", Dim.Of("│ %s", strings.ReplaceAll(c.Output, "\n", "\n│ ")))
	}
}

func (p Printer) nextSteps(run api.Run, apply string) {
	id, label := Short(run.RunID), "next"
	step := func(command, why string) {
		p.field(label, Cyan.Of("%-32s", command), Dim.Of("  %s", why))
		label = ""
	}
	if !run.Done {
		step("deputy wait "+id, "wait for it")
		step("deputy logs -f "+id, "watch it")
		return
	}
	if run.CheckStatus == facts.CheckFailed {
		step("deputy logs -s checks "+id, "the checks' whole output")
	}
	if run.State != facts.Finished {
		step("deputy logs "+id, "what happened")
	}
	if strings.Contains(run.Claim, text.Gap) {
		step("deputy evidence -p claim "+id, "the whole last message")
	}
	if run.Changes != nil && run.Changes.FilesChanged > 0 {
		step("deputy diff "+id, "review the change")
		if run.Workspace == brief.Isolated && !run.ReadOnly {
			step("deputy diff "+id+" | "+apply, "take it")
		}
	}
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
	rows := [][]Span{Header("RUN", "STATE", "CHECKS", "FILES", "AGENT", "PROJECT", "CREATED", "TITLE")}
	for _, run := range runs {
		files := "-"
		if run.Changes != nil {
			files = fmt.Sprint(run.Changes.FilesChanged)
		}
		rows = append(rows, []Span{
			{Text: Short(run.RunID)}, {stateStyle(run.State), string(run.State)}, {checkStyle(run.CheckStatus), string(run.CheckStatus)},
			{Text: files}, {Text: run.Agent}, {Text: run.ProjectName}, {Text: run.CreatedAt.Local().Format("01-02 15:04")}, {Text: truncate(run.Title, 60)},
		})
	}
	p.Table(rows)
}

func stateStyle(state facts.State) Style {
	switch {
	case !state.Done():
		return Cyan
	case state == facts.Finished:
		return Green
	case state == facts.Cancelled:
		return Yellow
	}
	return Red
}

func checkStyle(status facts.CheckStatus) Style {
	return map[facts.CheckStatus]Style{facts.CheckPassed: Green, facts.CheckFailed: Red, facts.CheckError: Yellow}[status]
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
