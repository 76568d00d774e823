package api

import (
	"slices"

	"github.com/deputy/deputy/internal/facts"
)

// Waivers returns what a pass has to waive, with each check by its command where that will do.
// The findings must hold all the checks.
func (f Findings) Waivers(run Run) []string {
	commands := facts.Commands(facts.Blocking(f.Checks))
	distinct := slices.Compact(slices.Sorted(slices.Values(commands)))
	// Two long commands can look the same once they are abridged.
	if len(commands) == 0 || len(distinct) < len(commands) || run.VerifyError != "" {
		return f.Blockers
	}
	flags := slices.DeleteFunc(slices.Clone(f.Blockers), func(name string) bool { return name == facts.ChecksBlocker })
	return append(commands, flags...)
}
