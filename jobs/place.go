package jobs

import (
	"cmp"
	"context"

	"github.com/deputy/deputy/internal/api"
)

// Place is Dispatch for a fleet, which has named the runs already. It does not wait for an external run to open.
func (s *Service) Place(ctx context.Context, req api.PlaceRequest) (api.Dispatched, error) {
	// The front has counted the call. Refusing a repeat for its rate would disown a run that is here.
	caller, err := api.Authorize(ctx, api.OpDispatch)
	if err := cmp.Or(err, caller.Drives(req.Agent), validIDs(req.RunIDs, 1+len(req.Rivals))); err != nil {
		return api.Dispatched{}, err
	}
	run, replayed, err := s.create(ctx, caller, req, nil)
	if err != nil && ctx.Err() != nil { // no verdict on the dispatch
		err = api.Errorf(api.Busy, "the daemon is stopping; repeat the very same call")
	}
	if err != nil {
		return api.Dispatched{}, err
	}
	return api.Dispatched{Run: s.view(run), Replayed: replayed}, nil
}

func validIDs(ids []string, count int) error {
	distinct := map[string]bool{}
	for _, id := range ids {
		if isRunID(id) {
			distinct[id] = true
		}
	}
	if len(ids) != count || len(distinct) != count {
		return api.Errorf(api.InvalidArgument, "run_ids must have a UUID of its own for the agent and for each rival")
	}
	return nil
}

// nameAsPlaced gives new runs the ids of a place, and ends them if it was withdrawn.
func (s *Service) nameAsPlaced(runs []Run, req api.PlaceRequest) error {
	for i, id := range req.RunIDs {
		if taken, err := s.store.HasRun(id); taken || err != nil {
			return cmp.Or(err, api.Errorf(api.Conflict, "there is already a run %s, with another key", id))
		}
		if runs[i].ID = id; len(runs) > 1 {
			runs[i].Group = req.RunIDs
		}
		if w := req.Withdrawal; w != nil {
			if runs[i].requestCancel(w.By, w.Reason); w.Discard {
				runs[i].discard(w.By, w.Reason)
			}
		}
	}
	return nil
}

// Load says how many more runs would start at once.
func (s *Service) Load(context.Context, api.None) (api.Load, error) {
	c, err := s.settings.Current()
	if err != nil || s.checkDisk(c) != nil {
		return api.Load{}, nil //nolint:nilerr // a dispatch would be refused, so no slot is free
	}
	return api.Load{FreeSlots: max(0, c.MaxParallel-s.queue.wanted())}, nil
}
