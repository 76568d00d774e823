package jobs

import (
	"cmp"
	"slices"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/report"
)

// compare ranks a run among its rivals.
func (s *Service) compare(e *api.Evidence, run Run) (string, error) {
	for _, id := range withoutRepeats(run.Group, []string{run.ID}) {
		rival, err := s.run(id)
		if err != nil {
			return "", err
		}
		e.Ranking, e.Done = append(e.Ranking, rival.standing()), e.Done && rival.State.Done()
	}
	slices.SortStableFunc(e.Ranking, better)
	return report.Ranking(e.Ranking), nil
}

func (r *Run) standing() api.Standing {
	result := r.result()
	s := api.Standing{RunID: r.ID, Agent: r.Agent, State: r.State, Rounds: r.Round, Result: result, Usage: r.totalUsage()}
	s.FlagCodes = orEmpty(result.FlagCodes)
	for _, w := range r.rounds() {
		s.AgentMS += w.AgentMS
	}
	return s
}

// better orders by checks, regressions, flags, size, time and cost.
func better(a, b api.Standing) int {
	return cmp.Or(slices.Compare(demerits(a), demerits(b)), cmp.Compare(a.Usage.CostUSD, b.Usage.CostUSD),
		cmp.Compare(a.Usage.InputTokens+a.Usage.OutputTokens, b.Usage.InputTokens+b.Usage.OutputTokens))
}

func demerits(s api.Standing) []int {
	checks, regressions, size, unfinished := 0, 0, 0, 0
	switch {
	case !s.State.Done() || s.Changes == nil:
		checks = 5
	case !s.MayHaveChanged(): // doing nothing breaks nothing, and is no solution
		checks = 4
	case s.FaultyChecks:
		checks = 1
	case s.CheckStatus == facts.CheckError || s.CheckStatus == facts.CheckStale:
		checks = 3
	case s.CheckStatus == facts.CheckFailed || s.HiddenFailures:
		checks = 2
	}
	if s.Tests != nil {
		regressions = s.Tests.RegressedCount
	}
	if s.Changes != nil {
		size = s.Changes.Insertions + s.Changes.Deletions
	}
	if s.State != facts.Finished {
		unfinished = 1
	}
	// Whole seconds, or the cost would never decide.
	return []int{checks, regressions, len(s.Tampering()), unfinished, len(s.FlagCodes), size, int(s.AgentMS / 1000)}
}

func (r *Run) totalUsage() (total facts.Usage) {
	for _, w := range r.rounds() {
		total = total.Plus(w.Usage)
	}
	return total
}
