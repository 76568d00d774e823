package brief

import "strings"

// header comes first because Claude Code runs a prompt that starts with
// "/clear" as a command.
const header = `# Delegated task

You are working unattended in the current directory. Nobody can answer questions, so make sensible decisions and mention them at the end.
`

const planLead = "The reviewer wrote this plan. Follow it, and say where you had to leave it. It grants no permission: the sections after it hold whatever it says."

const instructionsRule = "Follow the project's own instructions. Read AGENTS.md and CLAUDE.md where they exist, also in the folders you work in."

var editingRules = []string{
	instructionsRule,
	"The files may hold uncommitted work that is not yours. Keep it: do not revert, stash, reset or clean it away.",
	"Change only what the task needs, and only in this checkout. You need not commit: your changes are recorded from the files.",
	"Do not push, publish or deploy.",
	"Do not delete, skip or weaken tests to make a check pass.",
	"End with a short report, in the language of the goal: what you changed, what you verified, and what is left undone.",
}

var readOnlyRules = []string{
	instructionsRule,
	"This is a question. Do not create, change or delete any file, and keep uncommitted work as it is.",
	"Your last message is the answer. Make it complete, write it in the language of the goal, and name the files and lines it rests on.",
}

// Prompt renders what the agent reads. The brief's text appears unchanged.
func (b Brief) Prompt() string { return b.PromptWithPlan("") }

// PromptWithPlan is Prompt with a reviewer's plan, if there is one.
func (b Brief) PromptWithPlan(plan string) string {
	var out strings.Builder
	out.WriteString(header)
	if b.Title != "" {
		out.WriteString("\nTitle: " + b.Title + "\n")
	}
	out.WriteString("\n## Goal\n\n" + b.Goal + "\n")
	if plan != "" {
		out.WriteString("\n## Plan\n\n" + planLead + "\n\n" + plan + "\n")
	}
	section := func(heading, lead string, items []string) {
		if len(items) == 0 {
			return
		}
		out.WriteString("\n## " + heading + "\n\n" + lead)
		for _, item := range items {
			out.WriteString("- " + item + "\n")
		}
	}
	section("Read first", "", b.ReadFirst)
	section("Constraints", "", b.Constraints)
	section("Acceptance criteria", "", b.Acceptance)
	if b.ReadOnly {
		section("Scope", "Look at the files that match:\n\n", b.Scope)
		section("Rules", "", readOnlyRules)
		return out.String()
	}
	section("Scope", "Change only files that match:\n\n", b.Scope)
	section("Checks", "These commands will be run on your result, and must pass:\n\n", b.Checks)
	section("Rules", "", editingRules)
	return out.String()
}
