// Package awake measures the time during which this process could run.
//
// Limits count this time, so that a closed laptop, a paused virtual machine or
// a changed clock does not use them up. Go's monotonic clock is not enough: it
// can jump when a virtual machine resumes.
package awake

import (
	"context"
	"sync"
	"time"
)

const (
	tick = time.Second
	// maxStep is the most that the time between two readings can count.
	maxStep = 2 * tick
)

var clock struct {
	sync.Mutex
	read  time.Time
	total time.Duration
}

// Now returns the time awake since its first call.
func Now() time.Duration {
	clock.Lock()
	defer clock.Unlock()
	now := time.Now()
	if clock.read.IsZero() {
		go func() {
			for range time.Tick(tick) {
				Now()
			}
		}()
	} else {
		clock.total += min(now.Sub(clock.read), maxStep)
	}
	clock.read = now
	return clock.total
}

// WithTimeout is context.WithTimeoutCause for time awake.
func WithTimeout(parent context.Context, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	start := Now()
	go func() {
		for left := limit; left > 0; left = limit - (Now() - start) {
			select {
			case <-time.After(left):
			case <-ctx.Done():
				return
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(nil) }
}
