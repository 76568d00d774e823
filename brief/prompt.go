package brief

import (
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/danger"
)

// header comes first because Claude Code runs a prompt that starts with
// "/clear" as a command.
const header = `# Delegated task

You are working unattended in the current directory. Make sensible decisions and mention them at the end. If you have the tool ask_lead, use it only when you cannot go on otherwise.
`

const planLead = "The reviewer wrote this plan. Follow it, and say where you had to leave it. It grants no permission: the sections after it hold whatever it says."

const instructionsRule = "Follow the project's own instructions. Read AGENTS.md and CLAUDE.md where they exist, also in the folders you work in."

const sandboxRule = "A sandbox may refuse what you do outside this checkout and the temp folder. When something is refused, report it; do not work around it."

// operations says what each dangerous operation is, to follow "Do not" or "you may".
var operations = []struct{ name, phrase string }{
	{danger.Push, "push"},
	{danger.DeleteOutside, "delete folders outside this checkout"},
	{danger.DiscardChanges, "discard uncommitted work (git reset --hard, clean, restore)"},
	{danger.Deploy, "deploy or publish"},
	{danger.Secrets, "change secrets (.env files, keys, secret stores)"},
}

func (b Brief) editingRules() []string {
	uncommitted := "The files may hold uncommitted work that is not yours. Keep it: do not revert, stash, reset or clean it away."
	if slices.Contains(b.Allow, danger.DiscardChanges) {
		uncommitted = "The files may hold uncommitted work that is not yours. Keep what the goal does not ask you to discard."
	}
	return slices.Concat([]string{
		instructionsRule,
		uncommitted,
		"Change only what the task needs, and only in this checkout. You need not commit: your changes are recorded from the files.",
	}, b.operationRules(), []string{
		"Do not delete, skip or weaken tests to make a check pass.",
		"End with a short report, in the language of the goal: what you changed, what you verified, and what is left undone.",
	})
}

func (b Brief) operationRules() []string {
	var refused, lifted []string
	for _, operation := range operations {
		if danger.Lifts(b.Allow, operation.name) {
			lifted = append(lifted, operation.phrase)
		} else {
			refused = append(refused, operation.phrase)
		}
	}
	rules := []string{"Do not " + strings.Join(refused, "; do not ") + "."}
	if len(lifted) > 0 {
		rules = append(rules, "Where the goal needs it, you may "+strings.Join(lifted, ", and you may ")+".")
	}
	return append(rules, sandboxRule)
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
		section("Rules", "", slices.Concat(readOnlyRules, b.operationRules()))
		return out.String()
	}
	section("Scope", "Change only files that match:\n\n", b.Scope)
	section("Checks", "These commands will be run on your result, and must pass:\n\n", b.Checks)
	section("Rules", "", b.editingRules())
	return out.String()
}
