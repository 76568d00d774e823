package jobs

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

// burstSeconds is how many seconds' worth of calls a client may make at once.
const burstSeconds = 5

// traffic counts what clients ask for. The owner's own commands are not
// limited, so that no client can lock the owner out.
type traffic struct {
	rates   sync.Map // a client's name to its *rate.Limiter
	waiting atomic.Int64
}

// authorize admits a call by its caller's role and rate. A cancel always gets through.
func (s *Service) authorize(ctx context.Context, op string) (api.Caller, error) {
	caller, err := api.Authorize(ctx, op)
	if err != nil || caller.Role == api.Owner || op == api.OpCancel {
		return caller, err
	}
	perSecond := s.settings.LastGood().MaxRequestRate
	limiter := rate.NewLimiter(rate.Limit(perSecond), min(perSecond, 1<<24)*burstSeconds)
	if known, loaded := s.traffic.rates.LoadOrStore(caller.Name, limiter); loaded && known.(*rate.Limiter).Limit() == limiter.Limit() {
		limiter = known.(*rate.Limiter)
	} else if loaded { // the setting has changed
		s.traffic.rates.Store(caller.Name, limiter)
	}
	if !limiter.Allow() {
		return caller, api.Errorf(api.Limit, "this client makes more than %s a second (max_request_rate); pause, and let poll wait with wait_seconds", text.Count(perSecond, "call"))
	}
	return caller, nil
}

// admitWait counts a waiting poll until leave is called.
func (s *Service) admitWait(ctx context.Context) (leave func(), err error) {
	if api.CallerOf(ctx).Role == api.Owner {
		return func() {}, nil
	}
	leave = func() { s.traffic.waiting.Add(-1) }
	if limit := s.settings.LastGood().MaxWaitingPolls; s.traffic.waiting.Add(1) > int64(limit) {
		leave()
		return nil, api.Errorf(api.Limit, "%d polls are waiting already (max_waiting_polls); poll without wait_seconds, or try again later", limit)
	}
	return leave, nil
}

// admitSteps holds places in the queue for new work, until release is called.
func (s *Service) admitSteps(c *config.Config, count int) (release func(), err error) {
	if err := s.checkDisk(c); err != nil {
		return nil, err
	}
	if release = s.queue.reserve(count, c.MaxQueue, c.MaxParallel); release == nil {
		return nil, api.Errorf(api.Limit, "the queue is full: it holds at most %s (max_queue); wait for some, or cancel them", text.Count(c.MaxQueue, "run"))
	}
	return release, nil
}

func (s *Service) checkDisk(c *config.Config) error {
	if free, err := fsutil.FreeSpace(s.home.State); err == nil && free < int64(c.MinFreeDisk) {
		return api.Errorf(api.Limit, "the disk of %s has %s free, and min_free_disk is %s; free some space (`deputy gc` may), and try again",
			s.home.State, text.Size(free), text.Size(int64(c.MinFreeDisk)))
	}
	return nil
}
