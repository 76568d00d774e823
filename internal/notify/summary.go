package notify

import (
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

// maxQuoted keeps a question or a reason within what a phone shows.
const maxQuoted = 300

// summarize puts a notice in one line for a person.
func summarize(notice api.Notice) string {
	switch news := notice.Data; {
	case notice.Type == api.TestNotice:
		return "Notices arrive here."
	case notice.Type == api.RunDone:
		return outcome(news)
	case news.RequestKind == facts.ApprovalRequest:
		return "Waiting for approval to use " + text.Line(news.RequestSubject, maxQuoted)
	case news.RequestKind == facts.QuestionRequest:
		return "Waiting for an answer: " + text.Line(news.RequestText, maxQuoted)
	default:
		return "Waiting for a " + news.RequestKind
	}
}

// outcome keeps how the agent ended apart from how its work has fared.
func outcome(news api.RunNews) string {
	line := map[facts.State]string{
		facts.Finished: "Finished", facts.Failed: "Failed", facts.Cancelled: "Cancelled", facts.TimedOut: "Timed out", facts.Lost: "Lost",
	}[news.State]
	if news.Verification {
		line = "Checked again"
	}
	if news.Reason != "" {
		line += " (" + text.Line(news.Reason, maxQuoted) + ")"
	}
	if found := findings(news); len(found) > 0 {
		line += ": " + strings.Join(found, "; ")
	}
	return line
}

func findings(news api.RunNews) (found []string) {
	if news.Changes == nil || news.ReadOnly {
		return nil
	}
	checks := "checks " + string(news.CheckStatus)
	switch {
	case news.CheckStatus == facts.CheckNone:
		checks = "no checks"
	case news.FaultyChecks:
		checks = "a check is faulty"
	case news.CheckStatus == facts.CheckError:
		checks = "checks did not run"
	case news.HiddenFailures:
		checks = "checks passed, but tests failed"
	}
	found = []string{text.Count(news.Changes.FilesChanged, "file") + " changed", checks}
	if news.DroppedCount > 0 {
		found = append(found, text.Count(news.DroppedCount, "check")+" dropped")
	}
	if news.Tests != nil && news.Tests.Describe() != "" {
		found = append(found, "tests "+news.Tests.Describe())
	}
	if len(news.FlagCodes) > 0 {
		found = append(found, "flags "+strings.Join(news.FlagCodes, ", "))
	}
	return found
}
