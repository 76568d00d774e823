package jobs

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/home"
	"github.com/deputy/deputy/internal/round"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestThePagesOfASummaryFitAndJoinToTheWhole(t *testing.T) {
	s := &Service{home: home.At(t.TempDir())}
	// A < takes six bytes of JSON.
	words := func(limit int) *rapid.Generator[string] {
		return rapid.Map(rapid.IntRange(0, limit/9), func(n int) string { return strings.Repeat("<中", n) })
	}
	finding := rapid.Custom(func(t *rapid.T) facts.Finding {
		path, name := words(3<<10).Draw(t, "path"), words(500).Draw(t, "name")
		return rapid.SampledFrom([]facts.Finding{
			{Flag: &facts.Flag{Path: path, Detail: name}}, {Failure: &facts.Failure{File: path, Test: name}}, {Problem: &facts.Problem{File: path}},
			{File: &facts.File{Path: path, OldPath: path}}, {Omission: &facts.Omission{Path: path}}, {Kind: "fixed", Test: name}, {Kind: "flaky", Test: name},
		}).Draw(t, "finding")
	})
	rapid.Check(t, func(t *rapid.T) {
		run, status := Run{ID: "run", Round: 1}, round.Status{}
		run.Changes, run.Folder, run.Reason = &facts.Changes{}, "1", words(2<<10).Draw(t, "reason")
		run.Verdict, run.VerifyError = &facts.Verdict{Notes: words(maxNotesShown).Draw(t, "notes")}, words(round.MaxNote).Draw(t, "error")
		for i := range rapid.IntRange(0, 12).Draw(t, "checks") {
			status.Note(string(rune('a'+i)) + words(round.MaxNote).Draw(t, "note"))
			status.Caveat(string(rune('a'+i)) + words(round.MaxNote).Draw(t, "caveat"))
			status.Checks = append(status.Checks, facts.Check{Command: words(maxCommandShown).Draw(t, "command"), Output: words(1200).Draw(t, "output")})
		}
		findings, dir := rapid.SliceOfN(finding, 0, 60).Draw(t, "findings"), s.stepDir(run)
		tk.Check(t, dir.Create())
		tk.Check(t, dir.WriteStatus(status))
		tk.Check(t, round.WriteRecords(dir.Path(round.FindingsFile), findings))

		var want, joined api.Findings
		for _, f := range findings {
			want.Add(f)
		}
		for page := (api.Evidence{Paging: api.Paging{More: true}}); page.More; {
			cursor := page.NextCursor
			page = api.Evidence{}
			tk.Check(t, s.summarize(&page, run, &run.work, cursor, nil))
			page.Next = strings.Repeat("advice", 250)
			tk.Equal(t, "it fits", api.Size(page) <= api.MaxReply, true)
			joined.Checks = append(joined.Checks, page.Checks...)
			joined.Append(page.Lists)
		}
		tk.Equal(t, "checks", joined.Checks, status.Checks)
		tk.Equal(t, "lists", joined.Lists, want.Lists)
	})
}
