package checks

import (
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
	"github.com/deputy/deputy/internal/testreport"
	"github.com/deputy/deputy/internal/text"
)

// Judge completes a check with what all its runs show together. The base may be
// missing; the run's patch is then read for signs that the change broke the check.
func (o Outcome) Judge(check *facts.Check, patchFile string) {
	if o.Result == nil {
		return
	}
	if o.Base != nil {
		check.BaseStatus = o.Base.Status
		check.BaseHidesFailures = o.Base.Status == facts.CheckPassed && o.Base.Failing()
	}
	if o.QuitHalfway() {
		check.HidesFailures = true
		check.Reason = "it exited 0 before the runner had come to all its tests"
	}
	if check.FailedOnBase() {
		check.NewFailures = o.newFailures()
	}

	mistake := o.Result.mistake()
	switch {
	case check.Status == facts.CheckStale, check.Flaky:
	case len(o.RestsOn) > 0:
		check.Faulty, check.Status = true, facts.CheckError
		check.Reason = text.Line("a fault of the check: it passes on your "+text.Some(o.RestsOn)+", built before the change, and fails without that; have it or the setup build first", round.MaxNote)
	case mistake != nil && o.isOwnFault(*mistake, patchFile):
		o.blameCheck(check, *mistake)
	case o.Result.unstarted() && o.changeStoppedIt(patchFile):
		check.Status = facts.CheckFailed
	}
}

// newFailures counts the tests and suites that fail, and that the base did not show failing.
func (o Outcome) newFailures() int {
	now, base := o.Result.Report, o.Base.Report
	count := max(0, now.Failed-len(testreport.Compare(base, now).AlreadyFailing))
	brokenBefore := base.BrokenSuites()
	for _, broken := range now.Broken {
		if !brokenBefore[broken.Suite] {
			count++
		}
	}
	return count
}

// isOwnFault reports whether the command had the same mistake before the change.
func (o Outcome) isOwnFault(mistake testreport.Mistake, patchFile string) bool {
	if !o.Base.Ended() {
		return !mayHaveCaused(patchFile, mistake)
	}
	before := o.Base.mistake()
	return before != nil && *before == mistake
}

// changeStoppedIt reports whether the work is to blame for a command that could not start a program.
func (o Outcome) changeStoppedIt(patchFile string) bool {
	if o.Base.Complete() && o.Base.Status == facts.CheckPassed {
		return true
	}
	mistake := o.Result.mistake()
	if mistake == nil { // something else failed before that
		return true
	}
	return mayHaveCaused(patchFile, *mistake)
}

func (o Outcome) blameCheck(check *facts.Check, mistake testreport.Mistake) {
	proof := "on the base as well"
	if !o.Base.Ended() {
		proof = "and the diff shows no cause (the base was not checked)"
	}
	check.Faulty = true
	check.Status = facts.CheckError
	check.Reason = text.Line("a fault of the check: "+describe(mistake)+", "+proof, round.MaxNote)
	check.HidesFailures = false
	check.NewFailures = 0
	check.Tests = nil
	check.Partial = false
	if o.Base.Ended() {
		check.BaseStatus = facts.CheckError
		check.BaseHidesFailures = false
	}
	if check.Output == "" {
		check.Output = o.Result.LastLines
	}
}

func describe(mistake testreport.Mistake) string {
	name := text.Quote(mistake.Name)
	switch mistake.Kind {
	case testreport.NoProgram:
		if mistake.Name == "" {
			return "a program that it needs is missing or not executable"
		}
		return "the program " + name + " is missing or not executable"
	case testreport.NoTarget:
		return name + " is not found"
	case testreport.NoOption:
		return "the option " + name + " is unknown"
	case testreport.NoTests:
		if mistake.Name == "" {
			return "it finds no test"
		}
		return name + " selects no test"
	case testreport.NoPackages:
		return "its filter selects no package"
	default:
		return "the shell cannot parse it"
	}
}

// mistake returns what the command asked for in vain, if that is all that went wrong.
func (r *Result) mistake() *testreport.Mistake {
	if !r.Ended() {
		return nil
	}
	mistake := r.Report.Mistake
	if mistake == nil && r.unstarted() {
		program := testreport.UnstartedProgram(r.LastLines)
		if r.Report.FailsApartFrom(program) {
			return nil
		}
		return &program
	}
	succeeded := r.Status == facts.CheckPassed && !r.Failing()
	if mistake != nil && succeeded && !mistake.Idle { // it has got over what it lacked
		return nil
	}
	return mistake
}
