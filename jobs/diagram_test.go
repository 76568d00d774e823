package jobs

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
	tk "github.com/deputy/deputy/internal/testkit"
)

// happenings are all that can change a run's state. A supervisor's reports come one at a time, so none skips a state.
func happenings() []func(*Run) {
	report := func(state facts.State, from ...facts.State) func(*Run) {
		return func(r *Run) {
			if slices.Contains(from, r.State) && !r.parked() {
				r.advance(round.Status{Summary: facts.Summary{State: state}})
			}
		}
	}
	finished := closing{Ending: round.Ending{State: facts.Finished}}
	return []func(*Run){
		report(facts.Running, facts.Preparing),
		report(facts.Verifying, facts.Preparing, facts.Running, facts.Waiting),
		report(facts.Finished, facts.Verifying),
		func(r *Run) { r.leaveQueue() },
		func(r *Run) { r.requestCancel("owner", "") },
		func(r *Run) { r.end(facts.Lost, "gone") },
		func(r *Run) { r.openRequest(&facts.Request{ID: "question-1-1", Kind: facts.QuestionRequest}) },
		func(r *Run) { r.closeRequest(round.Answer{}) },
		func(r *Run) { r.takePlan(facts.Plan{RequestID: fmt.Sprint("plan-", r.Round)}) },
		func(r *Run) { r.followUp(event{}, r.Agent) },
		func(r *Run) { r.verify(event{}) },
		func(r *Run) { r.close(finished) },
		func(r *Run) { r.reopen(event{}, nil) },
		func(r *Run) { r.reopen(event{}, &finished) },
		func(r *Run) {
			if r.opens() && !r.needsPlan() { // with a plan to ask for, it passes through running at once
				r.open(round.Status{})
			}
		},
	}
}

func TestTheStateDiagramHasEveryEdgeAndNoOther(t *testing.T) {
	node := func(r Run) string {
		if r.State.Done() {
			return "done"
		}
		return string(r.State)
	}
	taken, seen := map[string]bool{}, map[string]bool{}
	var pending []Run
	for _, agent := range []string{"codex", brief.External} {
		for _, planFirst := range []bool{false, true} {
			run := Run{Round: 1, PlanFirst: planFirst}
			run.Agent, run.State = agent, facts.Queued
			run.parkForPlan()
			taken["[*] --> "+node(run)], pending = true, append(pending, run)
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, happen := range happenings() {
			run := pending[0]
			if happen(&run); node(run) != node(pending[0]) {
				taken[node(pending[0])+" --> "+node(run)] = true
			}
			kind := fmt.Sprintln(run.State, run.Agent, run.needsPlan(), run.CancelReason, run.Unverified != nil, run.Closing != nil, run.Request.FromAgent())
			if !seen[kind] {
				seen[kind], pending = true, append(pending, run)
			}
		}
	}
	drawn := regexp.MustCompile(`\S+ --> \w+`).FindAllString(tk.Read(t, "../docs/architecture.md"), -1)
	tk.Equal(t, "the edges", slices.Sorted(slices.Values(drawn)), slices.Sorted(maps.Keys(taken)))
}
