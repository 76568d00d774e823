package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/deputy/deputy/internal/client"
	"github.com/deputy/deputy/internal/fsutil"
)

// claimTime is how long another daemon may take to start or to stop.
const claimTime = 15 * time.Second

// ErrRunning means that another daemon serves the state folder.
var ErrRunning = errors.New("a daemon is already running")

// claim takes the state folder's lock. An on-demand daemon that has it is
// asked to leave: any command may have started it, and it must not stand in
// the way of the owner's "deputy serve".
func claim(ctx context.Context, o Options) (*os.File, error) {
	ctx, cancel := context.WithTimeout(ctx, claimTime)
	defer cancel()
	other := client.Existing(o.Home)
	for ctx.Err() == nil {
		if lock, err := fsutil.TryLock(o.Home.DaemonLock()); !errors.Is(err, fsutil.ErrLocked) {
			return lock, err
		}
		switch status, err := other.Status(ctx); {
		case err != nil: // it is starting or stopping
			time.Sleep(5 * time.Millisecond)
		case o.OnDemand || !status.OnDemand:
			return nil, fmt.Errorf("%w on %s (pid %d); use it, end it with `deputy stop`, or set another DEPUTY_HOME", ErrRunning, o.Home.State, status.PID)
		default:
			o.Log.Info("taking over from the daemon that a client started", "pid", status.PID)
			_, _ = other.Stop(ctx) // the next turn shows whether it went
		}
	}
	return nil, fmt.Errorf("another process holds %s but does not answer; end that deputy process", o.Home.DaemonLock())
}
