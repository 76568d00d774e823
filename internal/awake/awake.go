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
	minTick, maxTick = time.Second, 15 * time.Second
	// minPause keeps a clock that stands just short of its limit from being read without end.
	minPause = 10 * time.Millisecond
)

// clock adds up the time between its readings, of which it counts two ticks at most.
type clock struct {
	mu    sync.Mutex
	tick  time.Duration
	read  time.Time
	total time.Duration
}

var (
	process = clock{tick: minTick}
	ticking sync.Once
)

// Relax lets a process whose limits are all long sleep longer between readings:
// a suspension may then take a fiftieth of the shortest. It comes before any other call.
func Relax(shortest time.Duration) { process.relax(shortest) }

func (c *clock) relax(shortest time.Duration) { c.tick = min(max(shortest/100, minTick), maxTick) }

// Now returns the time awake since its first call.
func Now() time.Duration {
	ticking.Do(func() {
		go func() {
			for range time.Tick(process.tick) {
				Now()
			}
		}()
	})
	return process.reading(time.Now)
}

func (c *clock) reading(wall func() time.Time) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := wall()
	if !c.read.IsZero() {
		c.total += min(now.Sub(c.read), 2*c.tick)
	}
	c.read = now
	return c.total
}

// WithTimeout is context.WithTimeoutCause for time awake.
func WithTimeout(parent context.Context, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	return WithTimeoutOn(parent, Now, limit, cause)
}

// WithTimeoutOn is WithTimeout for a clock that may stand still.
func WithTimeoutOn(parent context.Context, now func() time.Duration, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	start := now()
	go func() {
		for left := limit; left > 0; left = limit - (now() - start) {
			select {
			case <-time.After(max(left, minPause)):
			case <-ctx.Done():
				return
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(nil) }
}
