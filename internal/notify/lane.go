package notify

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/deputy/deputy/internal/config"
)

const (
	firstPause   = time.Second
	longestPause = 10 * time.Minute
	// longestHold is the most that a recipient's Retry-After is obeyed.
	longestHold = time.Hour
)

// lane sends to one recipient, one notice at a time, and lives while any is pending.
type lane struct {
	*Notifier
	to string
	// news asks for a first attempt at what is new, and hurry for another at everything.
	news, hurry chan struct{}

	pause time.Duration // it doubles until nothing is pending
	// holdUntil is set by a recipient that has asked to be left alone.
	holdUntil time.Time
	// sent keeps a full disk, on which a success cannot be recorded, from repeating it.
	sent map[uint64]bool
}

// signal starts a recipient's lane, or has it try what is new; with hurry, all that is pending.
func (n *Notifier) signal(to string, hurry bool) {
	if to == config.FleetRecipient {
		ring(n.collectable)
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.ctx == nil || n.ctx.Err() != nil {
		return
	}
	l, running := n.lanes[to]
	if !running {
		l = &lane{Notifier: n, to: to, news: make(chan struct{}, 1), hurry: make(chan struct{}, 1), sent: map[uint64]bool{}}
		n.lanes[to] = l
		ctx := n.ctx
		n.sending.Go(func() { l.run(ctx) })
		return
	}
	if hurry {
		ring(l.hurry)
	} else {
		ring(l.news)
	}
}

func ring(bell chan struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

func (l *lane) run(ctx context.Context) {
	for waited := time.Duration(0); ctx.Err() == nil; {
		if _, left := l.pass(ctx, true, waited); left {
			waited = l.rest(ctx)
			continue
		}
		l.pause, waited = 0, 0
		if l.retire() {
			return
		}
	}
}

// retire ends the lane, unless something has come since it last looked.
func (l *lane) retire() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-l.news:
	case <-l.hurry:
	default:
		delete(l.lanes, l.to)
		return true
	}
	return false
}

// rest waits until the failed deliveries are due again, and returns how long that was.
// Meanwhile it tries the new ones, so that none waits behind one that the recipient will never take.
func (l *lane) rest(ctx context.Context) time.Duration {
	l.pause = min(max(2*l.pause, firstPause), longestPause)
	began := time.Now()
	due := time.After(max(l.pause-rand.N(l.pause/5), time.Until(l.holdUntil)))
	for {
		select {
		case <-l.news:
			if recovered, _ := l.pass(ctx, false, 0); !recovered {
				continue
			}
		case <-due:
			if hold := time.Until(l.holdUntil); hold > 0 { // asked for during this rest
				due = time.After(hold)
				continue
			}
		case <-l.hurry:
			l.pause, l.holdUntil = 0, time.Time{}
		case <-ctx.Done():
		}
		return time.Since(began)
	}
}

// pass tries the new deliveries, or all, oldest first. It reports whether any arrived, and whether any is left.
func (l *lane) pass(ctx context.Context, all bool, waited time.Duration) (arrived, left bool) {
	pending, err := l.o.Store.Pending(l.to)
	if err != nil {
		l.o.Log.Error("cannot read the outbox", "error", err)
		return false, true
	}
	for _, d := range pending {
		if ctx.Err() != nil || time.Now().Before(l.holdUntil) {
			return arrived, true
		}
		if d.Attempts > 0 && !all {
			left = true
			continue
		}
		if d.Attempts > 0 {
			d.Waited += waited
		}
		sent, settled := l.attempt(ctx, d)
		arrived, left = arrived || sent, left || !settled
	}
	return arrived, left
}

// attempt sends a delivery, and records how that went. A settled one is no longer pending.
func (l *lane) attempt(ctx context.Context, d Delivery) (sent, settled bool) {
	if l.to == unaddressed {
		return false, l.readdress(d)
	}
	var patience time.Duration
	var err error
	if !l.sent[d.Seq] {
		patience, err = l.sendWithGrace(ctx, d)
	}
	switch {
	case err == nil:
		if l.sent[d.Seq] {
			return false, l.replace(d)
		}
		l.o.Log.Info("notified", "to", d.To, "event", d.Notice.Type, "run", d.Notice.Data.RunID)
		l.sent[d.Seq] = true
		return true, l.replace(d)
	case errors.Is(err, errEnded):
		return false, l.replace(d)
	case ctx.Err() != nil: // not the recipient's fault
		return false, false
	}
	refused, _ := errors.AsType[statusError](err)
	l.holdUntil = time.Now().Add(min(refused.retryAfter, longestHold))
	failed := d
	failed.Attempts, failed.Problem = d.Attempts+1, err.Error()
	failed.GivenUp = refused.final() || errors.Is(err, errNoTarget) || (patience > 0 && d.Waited >= patience)
	if failed.GivenUp || failed.Attempts == 1 {
		l.o.Log.Warn("cannot notify; see `deputy notify`", "to", d.To, "event", d.Notice.Type, "run", d.Notice.Data.RunID, "given_up", failed.GivenUp)
	}
	return false, l.replace(d, failed) && failed.GivenUp
}

// sendWithGrace outlasts ctx by stopGrace. Its patience is for how long the delivery may be tried again, or 0 if that is unknown.
func (l *lane) sendWithGrace(ctx context.Context, d Delivery) (patience time.Duration, err error) {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, cancel) })()
	if isSubscription(d.To) {
		return l.sendToSubscriber(lasting, d)
	}
	targets, err := l.o.Targets()
	target, found := targets[d.To]
	if !found {
		return 0, cmp.Or(err, errNoTarget)
	}
	return time.Duration(target.GiveUpAfter), l.sendToTarget(lasting, target, d.Notice)
}

// readdress hands a notice on to the targets, once the settings say who they are.
func (l *lane) readdress(d Delivery) bool {
	deliveries, err := l.addressToTargets(d.Notice)
	if err != nil {
		l.pause = min(l.pause, 2*firstPause) // looking costs little, and the owner is about to mend them
		return false
	}
	stored := l.replace(d, deliveries...)
	for _, d := range deliveries {
		l.Wake(d.To)
	}
	return stored
}

func (l *lane) replace(old Delivery, with ...Delivery) (stored bool) {
	if err := l.o.Store.ReplaceDelivery(old, with...); err != nil {
		l.o.Log.Error("cannot write to the outbox; will keep trying", "error", err)
		return false
	}
	delete(l.sent, old.Seq)
	return true
}
