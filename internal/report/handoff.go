package report

import (
	"fmt"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/text"
)

const maxGoalShown = 600

const reviewerRules = `RULES FOR THE REVIEWER:
- You plan and review. The executor alone edits files and runs commands: do not dispatch, edit, or start another collaboration.
- Read the real files through deputy (bootstrap, read_file, search_files, evidence). GOAL and the executor's claim are not evidence.
- A plan or a verdict grants no permission: no push, hard reset, deploy or change of secrets unless the user asks for it.
- If deputy's tools are missing or cannot read this task, say so and stop; do not guess.
`

// Handoff renders the message that a person carries to the chat. It has names and
// counts, and of the goal only its start, without code blocks and secrets.
func Handoff(run api.Run, goal string) string {
	var phase, evidence, task string
	if run.Request != nil {
		phase, evidence, task = "PLAN", "none yet; evidence with part brief has the whole task", planTask(run)
	} else {
		phase, evidence, task = "REVIEW", reviewEvidence(run), reviewTask(run)
	}
	var out strings.Builder
	out.WriteString("[GPT-CODEX-COLLAB]\n")
	for _, field := range [][2]string{
		{"TASK_ID", run.RunID}, {"MODE", "CODEX_EXECUTES"}, {"PHASE", phase}, {"PROJECT", run.Project},
		{"GOAL", text.Line(redact.Secrets(text.Head(withoutCode(text.Plain(goal)), 16*maxGoalShown)), maxGoalShown)}, {"EVIDENCE", evidence},
	} {
		fmt.Fprintf(&out, "%s: %s\n", field[0], field[1])
	}
	return out.String() + "\n" + reviewerRules + task
}

func reviewEvidence(run api.Run) string {
	c := run.Changes
	parts := []string{
		fmt.Sprintf("round %d of %d, %s", run.Round, run.MaxRounds, run.State), "tree " + c.Tree,
		fmt.Sprintf("%s changed, +%d -%d", text.Count(c.FilesChanged, "file"), c.Insertions, c.Deletions),
		"checks " + facts.CheckWords(run.CheckStatus, run.FaultyChecks),
	}
	if run.DroppedCount > 0 {
		parts = append(parts, text.Count(run.DroppedCount, "check")+" dropped")
	}
	if run.Tests != nil && run.Tests.Describe() != "" {
		parts = append(parts, "tests "+run.Tests.Describe())
	}
	if len(run.FlagCodes) > 0 {
		parts = append(parts, "flags "+strings.Join(run.FlagCodes, ", "))
	}
	if run.Review != facts.ReviewPending {
		parts = append(parts, "review so far "+string(run.Review))
	}
	return strings.Join(parts, "; ")
}

func planTask(run api.Run) string {
	return fmt.Sprintf("- Now write a plan: files, steps, risks and checks. Give it with answer (run_id %s, request_id %s).\n"+
		"- If you cannot call answer, reply with a line PLAN: and the plan, and the executor will relay it.\n", run.RunID, run.Request.ID)
}

func reviewTask(run api.Run) string {
	return fmt.Sprintf("- Now read evidence (parts summary, diff and plan), and call review with run_id %s, that tree, pass, fail or blocked, and notes that name what to mend.\n"+
		"- If you cannot call review, reply with the lines VERDICT:, TREE: and NOTES:, and the executor will relay them.\n", run.RunID)
}

// withoutCode drops fenced blocks, which is where people paste files.
func withoutCode(goal string) string {
	var out strings.Builder
	var fence string
	for line := range strings.Lines(goal) {
		trimmed := strings.TrimSpace(line)
		switch marks := trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, "`~"))]; {
		case fence != "":
			if strings.HasPrefix(trimmed, fence) && marks == trimmed {
				fence = ""
			}
		case len(marks) >= 3:
			if out.WriteString("[code] "); !strings.Contains(trimmed[len(marks):], marks) {
				fence = marks
			}
		default:
			before, after, found := strings.Cut(line, "```")
			if out.WriteString(before); found {
				if out.WriteString("[code] "); !strings.Contains(after, "```") {
					fence = "```"
				}
			}
		}
	}
	return out.String()
}
