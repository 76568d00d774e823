package jobs

import (
	"context"
	"errors"
	"sync"

	"github.com/deputy/deputy/internal/api"
)

// turns lets one call at a time work with a run, or with a key.
type turns struct {
	mu    sync.Mutex
	taken map[string]chan struct{} // closed on release
}

func (t *turns) take(ctx context.Context, id string) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, api.MaxWait)
	defer cancel()
	for {
		release, released := t.try(id)
		if release != nil {
			return release, nil
		}
		select {
		case <-released:
		case <-ctx.Done():
			return nil, api.Errorf(api.Busy, "another call is still working on the same thing; try again")
		}
	}
}

func (t *turns) try(id string) (release func(), released <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if other := t.taken[id]; other != nil {
		return nil, other
	}
	if t.taken == nil {
		t.taken = map[string]chan struct{}{}
	}
	own := make(chan struct{})
	t.taken[id] = own
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.taken, id)
		close(own)
	}, nil
}

// withTurn authorizes a call, and runs it on the run as it is once no other such call is at work.
func withTurn[Reply any](ctx context.Context, s *Service, op, ref string, call func(context.Context, Run) (Reply, error)) (none Reply, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, api.MaxWait, errors.New("it took longer than a call may; try again"))
	defer cancel()
	run, err := s.lookUp(ctx, op, ref)
	if err != nil {
		return none, err
	}
	release, err := s.turns.take(ctx, run.ID)
	if err != nil {
		return none, err
	}
	defer release()
	if run, err = s.run(run.ID); err != nil {
		return none, err
	}
	return call(ctx, run)
}
