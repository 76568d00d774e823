package awake

import (
	"fmt"
	"testing"
	"time"

	tk "github.com/deputy/deputy/internal/testkit"
)

func TestTheClockRunsWithoutRelax(t *testing.T) {
	start := Now()
	tk.Eventually(t, "time has passed", func() bool { return Now() > start })
}

func TestASuspensionUsesLittleOfTheShortestLimit(t *testing.T) {
	for limit, want := range map[time.Duration]time.Duration{
		0:                2 * time.Second,
		10 * time.Second: 2 * time.Second,
		10 * time.Minute: 12 * time.Second,
		24 * time.Hour:   30 * time.Second,
	} {
		var c clock
		c.relax(limit)
		now := time.Now()
		after := func(pause time.Duration) time.Duration {
			now = now.Add(pause)
			return c.reading(func() time.Time { return now })
		}
		tk.Equal(t, "the first reading", after(time.Hour), 0)
		late := c.tick * 3 / 2
		tk.Equal(t, "a tick that comes late counts in full", after(late), late)
		tk.Equal(t, fmt.Sprint("a night's suspension, with a limit of ", limit), after(8*time.Hour)-late, want)
	}
}
