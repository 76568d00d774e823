package jobs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

// once makes the change that admit returns, unless the request's key shows that it has been made.
func (s *Service) once(ctx context.Context, op, ref string, request event, admit func(context.Context, Run, event) (func(*Run) bool, error)) (api.Dispatched, error) {
	ctx, cancel := context.WithTimeout(ctx, api.MaxWait)
	defer cancel()
	var replayed bool
	run, err := withTurn(ctx, s, op, ref, func(ctx context.Context, run Run) (_ Run, err error) {
		caller := api.CallerOf(ctx)
		if err := cmp.Or(caller.Drives(run.Agent), api.RequireKey(request.Key)); err != nil {
			return run, err
		}
		if replayed, err = s.replayed(run, request); replayed || err != nil {
			return run, err
		}
		request.By = caller.Name
		change, err := admit(ctx, run, request)
		if err != nil {
			return run, err
		}
		release, err := s.admitSteps(s.settings.LastGood(), 1)
		if err != nil {
			return run, err
		}
		defer release()
		return s.update(run.ID, func(r *Run) bool {
			r.HasExecutor = r.HasExecutor || caller.Role == api.Executor
			return change(r)
		})
	})
	if err != nil {
		return api.Dispatched{}, err
	}
	return api.Dispatched{Run: s.view(s.awaitOpen(ctx, run)), Replayed: replayed}, nil
}

// fingerprint identifies a request whose fields are left out when empty.
func fingerprint(op string, request any) string {
	encoded, _ := api.Encode(request) // plain data
	return fmt.Sprintf("%s-%x", op, sha256.Sum256(encoded))
}

// replayed reports whether a request's key was used for the same request before.
func (s *Service) replayed(run Run, request event) (bool, error) {
	events, err := s.history(run.ID)
	for _, e := range events {
		if e.Key != request.Key {
			continue
		}
		if e.Fingerprint != request.Fingerprint {
			return false, api.Errorf(api.Conflict, "idempotency_key %s belongs to a different request, the %s of round %d of run %s; use a new key",
				text.Quote(e.Key), e.Kind, e.Round, run.ID)
		}
		return true, nil
	}
	return false, err
}

// idOfKey names what a key has made within its run.
func idOfKey(key string) string {
	sum := sha256.Sum256([]byte(key))
	return fmt.Sprintf("%x", sum[:6])
}
