// Package turns has a lock for each name. A call waits for one no longer than a reply may take.
package turns

import (
	"context"
	"sync"

	"github.com/deputy/deputy/internal/api"
)

// Turns lets one call at a time work with a run, or with a key.
type Turns struct {
	mu    sync.Mutex
	taken map[string]chan struct{} // closed on release
}

// Take waits for its turn, and fails as busy after api.MaxWait or when ctx ends.
func (t *Turns) Take(ctx context.Context, id string) (release func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, api.MaxWait)
	defer cancel()
	for {
		release, released := t.Try(id)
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

// Try takes the turn if it is free, and otherwise returns a channel that is closed when it is.
func (t *Turns) Try(id string) (release func(), released <-chan struct{}) {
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
