package crash

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Arm makes each Point add a line to ~/crash/ROLE.steps, where the role is serve or
// supervise. If ~/crash/ROLE.at holds the number of that line, the process dies.
func Arm() { atPoint = countAndDie }

func countAndDie(step string) {
	role := filepath.Join(os.Getenv("HOME"), "crash", os.Args[1])
	steps, err := os.OpenFile(role+".steps", os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return
	}
	defer steps.Close()
	_ = syscall.Flock(int(steps.Fd()), syscall.LOCK_EX) // the test notices what goes wrong here
	_, _ = steps.WriteString(step + "\n")
	taken, _ := os.ReadFile(steps.Name())
	at, _ := os.ReadFile(role + ".at")
	if strings.TrimSpace(string(at)) == strconv.Itoa(bytes.Count(taken, []byte("\n"))) {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}
