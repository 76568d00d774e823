package proc

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// clockTick is USER_HZ, which is 100 on every architecture that Go supports.
const clockTick = 10 * time.Millisecond

func effortOf(processes []process) (total Effort, known bool) {
	var reaped syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &reaped); err != nil {
		return total, false
	}
	total.CPU = time.Duration(reaped.Utime.Nano() + reaped.Stime.Nano())
	for _, p := range processes {
		const utime, cstime = 11, 14
		if _, fields := statOf(p.pid); len(fields) > cstime {
			for _, field := range fields[utime : cstime+1] {
				ticks, _ := strconv.ParseInt(field, 10, 64)
				total.CPU += time.Duration(ticks) * clockTick
			}
		}
		counters, _ := os.ReadFile("/proc/" + strconv.Itoa(p.pid) + "/io") // not every kernel has it
		for line := range strings.Lines(string(counters)) {
			if name, value, _ := strings.Cut(strings.TrimSpace(line), ": "); name == "rchar" || name == "wchar" {
				bytes, _ := strconv.ParseInt(value, 10, 64)
				total.IO += bytes
			}
		}
	}
	return total, true
}
