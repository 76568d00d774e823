package jobs

import (
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/text"
)

// maxCommandNamed is how much of a check's command advice, errors and verdicts show. That form names the check too.
const maxCommandNamed = 160

func shortCommand(command string) string { return text.Abridge(command, maxCommandNamed) }

// commandsNamed returns the commands that a caller can mean by a name.
// Replies mask and abridge commands, so a name may have come back in such a form.
func commandsNamed(name string, commands []string, secrets *redact.Masker) []string {
	if slices.Contains(commands, name) {
		return []string{name}
	}
	name = strings.TrimSpace(secrets.String(name))
	head, tail, abridged := strings.Cut(name, text.Gap)
	var meant []string
	for _, command := range commands {
		shown := strings.TrimSpace(secrets.String(command))
		fitsEnds := abridged && head != "" && strings.HasPrefix(shown, head) && strings.HasSuffix(shown, tail)
		if shown == name || fitsEnds {
			meant = append(meant, command)
		}
	}
	return meant
}

// listCommands names the first few commands for a message, and counts the rest.
func listCommands(commands []string, most int) string {
	var parts []string
	for _, command := range commands[:min(len(commands), most)] {
		parts = append(parts, "`"+shortCommand(command)+"`")
	}
	list := strings.Join(parts, ", ")
	if len(commands) > most {
		list += " and " + text.Count(len(commands)-most, "other") + " in the evidence"
	}
	return list
}
