package jobs

import "sync"

// waiters wakes the calls that wait for a run to change.
type waiters struct {
	mu    sync.Mutex
	byRun map[string]map[chan struct{}]bool
}

// watch returns a channel that gets a value after each change of a run, until forget is called.
func (w *waiters) watch(id string) (changed <-chan struct{}, forget func()) {
	ch := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byRun == nil {
		w.byRun = map[string]map[chan struct{}]bool{}
	}
	if w.byRun[id] == nil {
		w.byRun[id] = map[chan struct{}]bool{}
	}
	w.byRun[id][ch] = true
	return ch, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if delete(w.byRun[id], ch); len(w.byRun[id]) == 0 {
			delete(w.byRun, id)
		}
	}
}

func (w *waiters) wake(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for ch := range w.byRun[id] {
		select {
		case ch <- struct{}{}:
		default:
		}
	}
}
