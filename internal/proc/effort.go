package proc

import "time"

// Effort is what some processes have done so far, with their children that have ended.
type Effort struct {
	CPU time.Duration
	IO  int64 // bytes read and written
}

// Waiting runtimes run timers and collect garbage, so a little is not work.
const (
	idleCPUShare    = 0.05
	idleIOPerSecond = 16 << 10
)

// EffortOf adds up this process's descendants, which carry mark. It returns false if it cannot tell.
func EffortOf(mark string) (Effort, bool) {
	if found, listed := descendants(); listed {
		return effortOf(found)
	}
	return effortOf(family(mark, true))
}

// WorkedSince reports whether there was work between two readings. A fall means that a process has ended.
func (e Effort) WorkedSince(before Effort, elapsed time.Duration) bool {
	cpu, io := (e.CPU - before.CPU).Seconds(), float64(e.IO-before.IO)
	return cpu < 0 || io < 0 || cpu > idleCPUShare*elapsed.Seconds() || io > idleIOPerSecond*elapsed.Seconds()
}
