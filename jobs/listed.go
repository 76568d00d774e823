package jobs

import "github.com/deputy/deputy/internal/api"

// listed is a run in short.
func (r *Run) listed() api.ListedRun {
	result := r.result()
	return api.ListedRun{
		Identity: r.identity(), State: r.State, Done: r.State.Done(), CheckStatus: result.CheckStatus, Changes: result.Changes,
		Round: r.Round, FlagCodes: orEmpty(result.FlagCodes), Review: r.review(), Settled: r.settled(),
	}
}
