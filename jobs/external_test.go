package jobs

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
	tk "github.com/deputy/deputy/internal/testkit"
)

// externalModel is the life of a run that may wait for a plan, and whose executor may be external.
type externalModel struct {
	state            facts.State
	round            int
	external         bool
	needsPlan        bool
	closing, stopped bool
}

func (m *externalModel) open() bool {
	return m.external && (m.state == facts.Running || m.state == facts.Waiting) && !m.stopped
}

func (m *externalModel) beginRound() {
	if m.state, m.round, m.stopped = facts.Queued, m.round+1, false; m.needsPlan && !m.external {
		m.state = facts.Waiting
	}
}

func TestAWaitingOrExternalRunAgreesWithItsModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := externalModel{needsPlan: rapid.Bool().Draw(t, "plan_first")}
		pick := func(t *rapid.T) string {
			agent := rapid.SampledFrom([]string{brief.External, brief.External, "codex"}).Draw(t, "agent")
			m.external = agent == brief.External
			return agent
		}
		run := Run{Round: 1, PlanFirst: m.needsPlan}
		run.Agent, run.State = pick(t), facts.Queued
		run.parkForPlan()
		m.beginRound()
		finished, before := closing{Ending: round.Ending{State: facts.Finished}}, run
		t.Repeat(map[string]func(*rapid.T){
			"leave the queue": func(*rapid.T) {
				if run.leaveQueue(); m.state == facts.Queued {
					m.state = facts.Preparing
				}
			},
			"be prepared, perhaps again": func(*rapid.T) {
				if !m.external {
					return
				}
				switch run.open(round.Status{}); {
				case m.state != facts.Preparing:
				case m.closing:
					m.state = facts.Verifying
				case m.needsPlan && !m.stopped:
					m.state = facts.Waiting
				default:
					m.state = facts.Running
				}
			},
			"answer, perhaps an old request": func(t *rapid.T) {
				asked := rapid.IntRange(m.round-1, m.round).Draw(t, "round")
				if run.takePlan(facts.Plan{RequestID: fmt.Sprint("plan-", asked)}); m.state == facts.Waiting && asked == m.round && !m.stopped {
					if m.state, m.needsPlan = facts.Queued, false; m.external {
						m.state = facts.Running
					}
				}
			},
			"close": func(*rapid.T) {
				if run.close(finished); m.open() {
					m.state, m.closing = facts.Verifying, true
				}
			},
			"cancel": func(*rapid.T) {
				run.requestCancel("owner", "")
				if m.stopped = m.stopped || !m.state.Done(); m.state == facts.Queued || (m.state == facts.Waiting && !m.external) {
					m.state, m.closing = facts.Cancelled, false
				}
			},
			"outcome": func(*rapid.T) {
				if m.state != facts.Queued && m.state != facts.Waiting && !m.state.Done() {
					run.advance(round.Status{Summary: facts.Summary{State: facts.Finished, Result: facts.Result{Changes: &facts.Changes{}}}})
					m.state, m.closing = facts.Finished, false
				}
			},
			"reopen": func(t *rapid.T) {
				if m.external && !m.needsPlan {
					end := rapid.SampledFrom([]*closing{nil, &finished}).Draw(t, "closing")
					if run.reopen(event{}, end); m.state.Done() {
						m.state, m.closing, m.stopped = facts.Queued, end != nil, false
					}
				}
			},
			"follow up": func(t *rapid.T) {
				if m.state.Done() {
					run.followUp(event{}, pick(t))
					m.beginRound()
				}
			},
			"restart the daemon": func(t *rapid.T) { run = reloaded(t, run) },
			"": func(t *rapid.T) {
				tk.Equal(t, "state, round, open, asking, closing",
					fmt.Sprintln(run.State, run.Round, run.isOpen(), run.Request != nil, run.Closing != nil),
					fmt.Sprintln(m.state, m.round, m.open(), m.state == facts.Waiting, m.closing))
				tk.Equal(t, "the revision grew", run.Revision > before.Revision, run.State != before.State || run.step() != before.step())
				tk.Equal(t, "evidence was lost", before.lastRecorded() != nil && run.lastRecorded() == nil, false)
				before = run
			},
		})
	})
}
