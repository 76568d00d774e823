package proc

import (
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// effortOf asks ps, since sysctl has no CPU times and libproc needs cgo.
func effortOf(processes []process) (total Effort, known bool) {
	args := []string{"-S", "-o", "time="}
	for _, p := range processes {
		args = append(args, "-p", strconv.Itoa(p.pid))
	}
	if len(processes) == 0 {
		return total, false
	}
	out, _ := exec.Command("/bin/ps", args...).Output() // Run may reap it first, which is no failure
	for field := range strings.FieldsSeq(string(out)) { // minutes:seconds
		spent, err := time.ParseDuration(strings.Replace(field, ":", "m", 1) + "s")
		if err != nil {
			return total, false
		}
		total.CPU, known = total.CPU+spent, true
	}
	return total, known
}
