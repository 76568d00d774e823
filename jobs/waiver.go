package jobs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

// maxWaivedShown is how many bytes of commands a verdict carries. Beyond that it says "checks", and the history has them.
const maxWaivedShown = 700

// waiver is what a reviewer accepts.
type waiver struct {
	words    []string // "checks", and codes of flags
	commands []string // of single checks
}

// readWaiver sorts a review's waive into words and the commands of the run's checks.
func (s *Service) readWaiver(names []string, checks []facts.Check) (waiver, error) {
	var w waiver
	words := append([]string{facts.ChecksBlocker}, facts.FlagCodes...)
	commands := facts.Commands(checks)
	for _, name := range names {
		meant := commandsNamed(name, commands, s.Secrets())
		switch {
		case slices.Contains(words, name):
			w.words = append(w.words, name)
		case len(meant) == 1:
			w.commands = append(w.commands, meant[0])
		case len(meant) > 1:
			return w, api.Errorf(api.InvalidArgument, "%s fits %d checks; give the whole command, or waive checks to accept them all", text.Quote(name), len(meant))
		default:
			return w, errUnknownWaiver(name, words, checks)
		}
	}
	return w, nil
}

func errUnknownWaiver(name string, words []string, checks []facts.Check) error {
	choices := text.Choices(name, words)
	blocking := facts.Commands(facts.Blocking(checks))
	if len(blocking) > 0 && text.Nearest(name, words) == "" {
		choices = "give the whole command of a check (" + listCommands(blocking, 8) + "), or " + choices
	}
	return api.Errorf(api.InvalidArgument, "cannot waive %s; %s", text.Quote(name), choices)
}

// leaves returns the blockers that the waiver does not cover, and the checks among them.
func (w waiver) leaves(run Run, checks []facts.Check) (blockers []string, standing []facts.Check) {
	blocking := facts.Blocking(checks)
	if !slices.Contains(w.words, facts.ChecksBlocker) {
		standing = slices.DeleteFunc(slices.Clone(blocking), func(c facts.Check) bool { return slices.Contains(w.commands, c.Command) })
	}
	eachWaived := len(blocking) > 0 && len(standing) == 0 && !run.checksUnknown()
	for _, blocker := range run.result().Blockers() {
		covered := slices.Contains(w.words, blocker) || (blocker == facts.ChecksBlocker && eachWaived)
		if !covered {
			blockers = append(blockers, blocker)
		}
	}
	return blockers, standing
}

// used returns what a waiver that covers all blockers was needed for.
func (w waiver) used(run Run, checks []facts.Check) []string {
	result := run.result()
	if slices.Contains(w.words, facts.ChecksBlocker) {
		return result.Blockers()
	}
	return append(facts.Commands(facts.Blocking(checks)), result.Tampering()...)
}

// shortWaiver makes a waiver small enough for every reply.
func shortWaiver(used []string, result facts.Result) []string {
	var short []string
	for _, name := range used {
		short = append(short, shortCommand(name))
	}
	if api.Size(short) > maxWaivedShown {
		return result.Blockers()
	}
	return short
}

// errCannotPass says what stands in the way of a pass, and how to get past each thing.
func (s *Service) errCannotPass(run Run, blockers []string, standing []facts.Check) error {
	fix := "have that mended with follow_up"
	switch result := run.result(); {
	case result.FaultyChecks && len(result.Tampering()) == 0 && slices.ContainsFunc(standing, isDroppable):
		fix = "call verify with drop_checks (--drop-check) and the right command in checks, or follow_up if the agent was to create what the check names"
	case result.FaultyChecks && len(result.Tampering()) == 0:
		fix = "have the owner correct the project's check and dispatch again, or call follow_up if the agent was to create what the check names"
	case result.CheckStatus == facts.CheckStale, result.CheckStatus == facts.CheckError:
		fix = "call verify to run the checks again, or follow_up"
	}

	var names []string
	for _, blocker := range blockers {
		if blocker == facts.ChecksBlocker && len(standing) > 0 && !run.checksUnknown() {
			blocker = listCommands(facts.Commands(standing), 8)
		}
		names = append(names, blocker)
	}
	message := fmt.Sprintf("the work cannot pass: %s. Either %s, or waive %s with notes that say why",
		s.whatRemains(run, blockers, standing), fix, strings.Join(names, ", "))
	if len(standing) > 0 && !run.checksUnknown() {
		message += ". Each item of waive (--waive) is one check's command; checks waives them all"
	}
	if slices.ContainsFunc(standing, facts.Check.FailedOnBase) {
		message += ". An old failure can hide a new one, so read the check's output first"
	}
	return api.Errorf(api.Conflict, "%s", message)
}

func isDroppable(check facts.Check) bool { return check.Faulty && check.Requested }
