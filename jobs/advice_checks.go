package jobs

import (
	"fmt"
	"slices"

	"github.com/deputy/deputy/internal/facts"
)

// maxCommandsAdvised keeps advice short.
const maxCommandsAdvised = 2

// next is advice for a model that has just read a part of the evidence, or "" for the run.
func (s *Service) next(run Run, read string) string {
	var blocking []facts.Check
	if run.State.Done() && !run.checksUnknown() && slices.Contains(run.result().Blockers(), facts.ChecksBlocker) {
		blocking = facts.Blocking(s.checksOf(run, &run.work))
	}
	advice := run.next(read, blocking)
	if run.DroppedCount > 0 && run.State.Done() && !run.Discarded {
		advice += " Checks were dropped from this run; report the dropped_checks of the evidence."
	}
	return advice
}

// aboutChecks advises on blocking checks that are not plainly the work's fault, and otherwise returns "".
// mend says how the executor gets another try.
func (r *Run) aboutChecks(blocking []facts.Check, mend string) string {
	if len(blocking) == 0 || len(r.result().Tampering()) > 0 {
		return ""
	}
	var faulty, old []facts.Check
	for _, check := range blocking {
		switch {
		case check.Faulty:
			faulty = append(faulty, check)
		case check.FailedOnBase() && check.NewFailures == 0 && check.Status != facts.CheckStale && check.Status != facts.CheckError:
			old = append(old, check)
		default:
			return ""
		}
	}
	if len(old) == 0 {
		return fmt.Sprintf("The fault is in the check %s, not in the work (its reason is in the evidence). If it is mistaken, %s. If the task was to create what it names, %s",
			adviseCommands(faulty), howToBeRidOf(faulty), mend)
	}
	return fmt.Sprintf("%s failed before the change too, and still blocks a pass, since an old failure can hide a new one. "+
		"If the evidence shows nothing new and the task was not to mend it, call review with that command as an item of waive, and notes that say why. Otherwise %s%s",
		adviseCommands(old), mend, aboutFaulty(faulty))
}

// aboutFaulty is an afterthought to advice about other blockers.
func aboutFaulty(blocking []facts.Check) string {
	faulty := slices.DeleteFunc(slices.Clone(blocking), func(c facts.Check) bool { return !c.Faulty })
	if len(faulty) == 0 {
		return ""
	}
	return fmt.Sprintf(" With %s the fault is in the check, unless the task was to create what it names: %s.", adviseCommands(faulty), howToBeRidOf(faulty))
}

func howToBeRidOf(faulty []facts.Check) string {
	const (
		drop  = "call verify with it in drop_checks and the right command in checks; if your verify has no drop_checks, give only checks, and then name the wrong command in the waive of a review"
		waive = "name its command in the waive of a review, and tell the user to correct it in config.yaml or .deputy.yaml"
	)
	droppable := slices.ContainsFunc(faulty, isDroppable)
	projects := slices.ContainsFunc(faulty, func(c facts.Check) bool { return !c.Requested })
	switch {
	case droppable && projects:
		return drop + "; a check of the project's own can only be waived"
	case droppable:
		return drop
	}
	return waive + ", since a project's own check cannot be dropped"
}

func adviseCommands(checks []facts.Check) string {
	return listCommands(facts.Commands(checks), maxCommandsAdvised)
}
