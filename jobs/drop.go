package jobs

import (
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/text"
)

// checkEdit is a verify's change to the checks of a run.
type checkEdit struct {
	run    Run
	caller api.Caller
	order  order
	// projects are the checks of the settings and of .deputy.yaml.
	projects []string
	// last are the checks of the newest evidence.
	last []facts.Check
}

// editChecks returns the order with a verify's checks and without those that it drops.
func (s *Service) editChecks(run Run, o order, req api.VerifyRequest, caller api.Caller) (order, error) {
	edit := checkEdit{run: run, caller: caller, order: o, projects: o.Spec.Checks}
	if last := run.lastRecorded(); last != nil {
		edit.last = s.checksOf(run, last)
	}
	if len(req.DropChecks) > 0 {
		repo, err := s.repoSettings(run, o.Spec.Project)
		if err != nil {
			return o, err
		}
		edit.projects = withoutRepeats(o.Spec.Checks, repo.Checks)
	}
	for _, name := range req.DropChecks {
		command, err := s.commandToDrop(edit, name)
		if err != nil {
			return o, err
		}
		if slices.Contains(req.Checks, command) {
			return o, api.Errorf(api.InvalidArgument, "%s is in both checks and drop_checks; leave it out of one", text.Quote(command))
		}
		before := s.lastResultOf(edit, command)
		if err := edit.mayDrop(command, before); err != nil {
			return o, err
		}
		edit.drop(command, before)
	}
	if len(req.Checks) == 0 {
		return edit.order, nil
	}
	// New checks take the place of an earlier verify's. One that was in the way does not go unnoticed.
	for _, command := range edit.order.MoreChecks {
		stays := slices.Contains(slices.Concat(req.Checks, edit.order.Brief.Checks, edit.projects), command)
		if before := s.lastResultOf(edit, command); !stays && before.Command != "" && before.Blocks() {
			edit.drop(command, before)
		}
	}
	edit.order.MoreChecks = req.Checks
	return edit.order, nil
}

// commandToDrop also finds a check that is dropped already, so that a repeat is harmless.
func (s *Service) commandToDrop(edit checkEdit, name string) (string, error) {
	droppable := edit.order.droppable(edit.projects)
	known := withoutRepeats(edit.projects, droppable, edit.order.droppedCommands())
	meant := commandsNamed(name, known, s.SecretsOf(edit.run.ProjectID))
	switch {
	case len(meant) > 1:
		return "", api.Errorf(api.InvalidArgument, "%s fits %d checks; give the whole command", text.Quote(name), len(meant))
	case len(meant) == 0 && len(droppable) == 0:
		return "", api.Errorf(api.InvalidArgument, "cannot drop %s: the run has no check of its brief or of a verify; leave drop_checks out", text.Quote(name))
	case len(meant) == 0:
		return "", api.Errorf(api.InvalidArgument, "cannot drop %s: the run has no such check; give the whole command of one of %s", text.Quote(name), listCommands(droppable, 8))
	case !slices.Contains(edit.projects, meant[0]):
		return meant[0], nil
	}
	file := ".deputy.yaml"
	if slices.Contains(edit.order.Spec.Checks, meant[0]) {
		file = "config.yaml"
	}
	return "", api.Errorf(api.Forbidden, "cannot drop %s: it is the project's own check. To pass this run, name it in the waive of a review; for later runs, the owner corrects it in %s",
		text.Quote(meant[0]), file)
}

// lastResultOf returns the zero Check if the newest evidence does not have the command.
func (s *Service) lastResultOf(edit checkEdit, command string) facts.Check {
	for _, check := range edit.last {
		if check.Command == command || check.Command == s.Secrets().String(command) {
			return check
		}
	}
	return facts.Check{}
}

// mayDrop keeps an executor from lowering a bar that somebody else has set.
func (e *checkEdit) mayDrop(command string, before facts.Check) error {
	setByAnother := slices.Contains(e.order.Brief.Checks, command) && e.run.CreatedBy != e.caller.Name
	if e.caller.Role != api.Executor || !setByAnother || before.Faulty {
		return nil
	}
	return api.Errorf(api.Forbidden, "cannot drop %s: %s set it, and an executor drops such a check only if the evidence calls it faulty; make it pass, or ask the reviewer to drop or waive it",
		text.Quote(command), text.Line(e.run.CreatedBy, 200))
}

func (e *checkEdit) drop(command string, before facts.Check) {
	o := &e.order
	if !slices.Contains(o.Brief.Checks, command) && !slices.Contains(o.MoreChecks, command) {
		return
	}
	o.Brief.Checks = without(o.Brief.Checks, command)
	o.MoreChecks = without(o.MoreChecks, command)
	was := before.Status
	if before.Was != "" {
		was = before.Was
	}
	if before.HidesFailures {
		was = facts.CheckFailed
	}
	o.Dropped = slices.DeleteFunc(slices.Clone(o.Dropped), func(d facts.DroppedCheck) bool { return d.Command == command })
	o.Dropped = append(o.Dropped, facts.DroppedCheck{
		Command: command, Was: was, Faulty: before.Faulty,
		By: e.caller.Name, ByExecutor: e.caller.Role == api.Executor, Round: e.run.Round,
	})
}

// droppable returns the checks that only the brief or a verify names.
func (o order) droppable(projects []string) []string {
	return without(withoutRepeats(o.Brief.Checks, o.MoreChecks), projects...)
}

func (o order) droppedCommands() (commands []string) {
	for _, dropped := range o.Dropped {
		commands = append(commands, dropped.Command)
	}
	return commands
}

// stillDropped leaves out the checks that a later verify has brought back.
func (o order) stillDropped() []facts.DroppedCheck {
	return slices.DeleteFunc(slices.Clone(o.Dropped), func(d facts.DroppedCheck) bool { return slices.Contains(o.MoreChecks, d.Command) })
}

// recordDrops enters in the history what an order has dropped since an earlier one.
func (r *Run) recordDrops(before, after order) {
	r.DroppedCount = len(after.stillDropped())
	known := before.stillDropped()
	for _, dropped := range after.stillDropped() {
		if !slices.Contains(known, dropped) {
			r.record(event{By: dropped.By, Kind: kindDropCheck, Text: strings.TrimSpace(dropped.Command) + "\n" + dropped.Describe()})
		}
	}
}

func without(list []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(unwanted, item) })
}
