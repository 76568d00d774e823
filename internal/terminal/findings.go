package terminal

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/markdown"
	"github.com/deputy/deputy/internal/text"
)

// Findings writes the start of each list of the evidence.
func (p Printer) Findings(found api.Findings) {
	if found.Reason != "" {
		p.field("reason", Normal.Of("%s", found.Reason))
	}
	if c := found.Changes; c != nil && !c.Any() && found.DiffIncomplete {
		p.field("changes", Yellow.Of("none that the diff can hold"))
	} else if c != nil && !c.Any() {
		p.field("changes", Normal.Of("none"))
	} else if c != nil {
		p.field("changes", Normal.Of("%s, ", text.Count(c.FilesChanged, "file")), Green.Of("+%d ", c.Insertions), Red.Of("-%d", c.Deletions))
		list(p, found.Files, c.FilesChanged, shortList, p.changedFile)
	}
	p.field("checks", checkStyle(found.CheckStatus).Of("%s", facts.CheckWords(found.CheckStatus, found.FaultyChecks)))
	for _, check := range found.Checks {
		p.check(check)
	}
	for _, dropped := range found.DroppedChecks {
		p.field("", Yellow.Of("%-8s ", "dropped"), Normal.Of("%s", text.Line(dropped.Command, 200)), Dim.Of("  %s", dropped.Describe()))
	}
	if line := found.Tests.Describe(); line != "" {
		p.field("tests", Normal.Of("%s", line))
	}
	list(p, found.Failures, found.FailureCount, shortList/2, p.failure)
	list(p, found.Tests.Unproven, found.Tests.UnprovenCount, shortList/2, func(name string) {
		p.field("", Yellow.Of("unproven "), Normal.Of("%s", oneLine(name)), Dim.Of("  passes on the old code too"))
	})
	if found.ProblemCount > 0 {
		p.field("errors", Normal.Of("%d", found.ProblemCount))
		list(p, found.Problems, found.ProblemCount, shortList/2, func(e facts.Problem) {
			p.field("", Normal.Of("%s: %s", oneLine(markdown.Place(e.File, e.Line)), text.Line(e.Message, 300)))
		})
	}
	if len(found.Allowed) > 0 {
		p.field("allowed", Yellow.Of("%s", strings.Join(found.Allowed, ", ")))
	}
	label := "flags"
	list(p, found.Flags, found.FlagCount, shortList, func(f facts.Flag) {
		p.field(label, flagStyle(f.Code).Of("%s", f.Code), Normal.Of("  %s", f.Detail))
		label = ""
	})
	if found.OmittedCount > 0 {
		p.field("omitted", Normal.Of("%s that the diff does not cover", text.Count(found.OmittedCount, "path")))
		list(p, found.Omitted, found.OmittedCount, shortList/2, func(o facts.Omission) {
			p.field("", Normal.Of("%s", oneLine(o.Path)), Dim.Of("  %s", o.Describe()))
		})
	}
	for _, note := range found.Notes {
		p.field("note", Yellow.Of("%s", note))
	}
}

func list[T any](p Printer, items []T, total, limit int, show func(T)) {
	items = items[:min(len(items), limit)]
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

func (p Printer) check(c facts.Check) {
	var detail []string
	if c.Was != "" {
		detail = append(detail, "was "+string(c.Was))
	}
	if c.Exit != (facts.Exit{}) {
		detail = append(detail, c.Describe(), elapsed(time.Duration(c.DurationMS)*time.Millisecond))
	}
	if c.Reason != "" {
		detail = append(detail, c.Reason)
	} else if c.Format == facts.UnknownFormat && c.Output != "" && c.Unexplained() {
		detail = append(detail, "output not recognised")
	}
	if c.BaseStatus != "" && !c.Faulty && (c.BaseStatus != c.Status || c.Status != facts.CheckPassed) {
		detail = append(detail, "on the base: "+string(c.BaseStatus))
	}
	p.field("", checkStyle(c.Status).Of("%-8s ", c.Status), Normal.Of("%s", text.Line(c.Command, 200)), Dim.Of("  %s", strings.Join(detail, ", ")))
	if c.Unexplained() {
		p.quote(c.Output)
	}
}

func (p Printer) failure(f facts.Failure) {
	var detail []string
	if f.File != "" {
		detail = append(detail, oneLine(markdown.Place(f.File, f.Line)))
	}
	if f.AlreadyFailing {
		detail = append(detail, "failed before too")
	}
	p.field("", Red.Of("%-8s ", "failed"), Normal.Of("%s", oneLine(cmp.Or(f.Test, "outside any test"))), Dim.Of("  %s", strings.Join(detail, ", ")))
	p.quote(firstLines(f.Message, 4))
}

func (p Printer) quote(output string) {
	if output != "" {
		p.field("", Dim.Of("%s", quoted(output)))
	}
}

func quoted(s string) string { return "│ " + strings.ReplaceAll(s, "\n", "\n│ ") }

func checkStyle(status facts.CheckStatus) Style {
	return map[facts.CheckStatus]Style{facts.CheckPassed: Green, facts.CheckFailed: Red, facts.CheckError: Yellow, facts.CheckStale: Yellow}[status]
}

func flagStyle(code string) Style {
	if facts.IsTampering(code) || code == facts.ClaimContradicted {
		return Red
	}
	return Yellow
}
