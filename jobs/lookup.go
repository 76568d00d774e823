package jobs

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
)

// lookUp authorizes a call and finds its run.
func (s *Service) lookUp(ctx context.Context, op, ref string) (Run, error) {
	caller, err := s.traffic.Authorize(ctx, op)
	if err != nil {
		return Run{}, err
	}
	prefix, err := api.RunPrefix(ref)
	if err != nil {
		return Run{}, err
	}
	s.awaitSalvage(ctx, prefix)
	runs, err := s.store.FindRuns(prefix)
	switch {
	case err != nil:
		return Run{}, err
	case len(runs) > 1:
		return Run{}, api.AmbiguousRun(prefix)
	case len(runs) == 0 || !caller.Sees(runs[0].ProjectID):
		return Run{}, api.NoSuchRun(ref)
	}
	return runs[0], nil
}

func (s *Service) run(id string) (Run, error) {
	runs, err := s.store.FindRuns(id)
	if err != nil {
		return Run{}, err
	}
	if len(runs) == 0 {
		return Run{}, fmt.Errorf("run %s is not in the database", id)
	}
	return runs[0], nil
}

// roundToRead returns a round by its number, where 0 is the current one.
func (r *Run) roundToRead(n int) (int, *work, error) {
	switch {
	case n == 0 || n == r.Round:
		return r.Round, &r.work, nil
	case n < 0 || n > r.Round:
		return 0, nil, api.Errorf(api.NotFound, "this run has no round %d; it is in round %d", n, r.Round)
	}
	return n, &r.Earlier[n-1], nil
}

// inRound keeps a late duplicate of a write from hitting the next round.
func (r *Run) inRound(n int) error {
	n, _, err := r.roundToRead(n)
	if err == nil && n != r.Round {
		return api.Errorf(api.Stale, "round %d is over, and the run is in round %d; poll it before you decide", n, r.Round)
	}
	return err
}

// atRest refuses a run that is still at work, or that was given up.
func (r *Run) atRest(verb string) error {
	switch {
	case r.Discarded:
		return api.Errorf(api.Conflict, "the run was discarded, so it cannot be %s; dispatch a new one", verb)
	case r.State == facts.Waiting && !r.Request.FromAgent():
		return errNeedsPlan(*r)
	case r.isOpen():
		return api.Errorf(api.Conflict, "the run is open for its executor, and can be %s once that has called verify", verb)
	case !r.State.Done():
		return api.Errorf(api.Conflict, "the run is %s, and can be %s once it is done; wait for that (poll, or `deputy wait`), or cancel it", r.State, verb)
	}
	return nil
}

func (r *Run) hasEvidence() error {
	if r.Changes == nil {
		return api.Errorf(api.Conflict, "the run ended as %s with no recorded files; call verify to record them, or follow_up to try again", r.State)
	}
	return nil
}

// isRunID takes a UUID only as deputy writes one.
func isRunID(id string) bool {
	parsed, err := uuid.Parse(id)
	return err == nil && parsed.String() == id
}
