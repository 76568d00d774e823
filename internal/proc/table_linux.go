package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/fsutil"
)

// Executable returns a path that starts this very program, even after its
// file was replaced or, as "go run" does, deleted.
func Executable() (string, error) { return "/proc/self/exe", nil }

// adoptOrphans makes this process the parent of its orphaned descendants.
func adoptOrphans() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

func processTable() []entry {
	dirs, _ := fsutil.ReadDir("/proc")
	var table []entry
	for _, dir := range dirs {
		if pid, err := strconv.Atoi(dir.Name()); err == nil {
			if e, alive := lookUp(pid); alive {
				table = append(table, e)
			}
		}
	}
	return table
}

// statOf returns a process's name, which may itself hold ") ", and the fields of proc_pid_stat(5) after it.
func statOf(pid int) (name string, fields []string) {
	stat, _ := fsutil.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // it may have ended
	open, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if open < 0 || end < open {
		return "", nil
	}
	return string(stat[open+1 : end]), strings.Fields(string(stat[end+1:]))
}

func lookUp(pid int) (e entry, alive bool) {
	const state, parent, threads, startTime = 0, 1, 17, 19
	name, fields := statOf(pid)
	if len(fields) <= startTime {
		return e, false
	}
	e.pid, e.name = pid, name
	e.parent, _ = strconv.Atoi(fields[parent])
	e.started, _ = strconv.ParseInt(fields[startTime], 10, 64)
	// A process shows as a zombie once its first thread ends, while the others may run on.
	return e, fields[state] != "Z" || fields[threads] != "1"
}

func variable(pid int, name string) string {
	env, _ := fsutil.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ") // another user's is not ours
	return valueIn(env, name)
}

// descendants lists this process's, if the kernel can. It reads no other process:
// if each of many supervisors read the whole table, they would keep a core busy.
func descendants() (found []process, listed bool) {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return nil, false
	}
	for pending := []int{os.Getpid()}; len(pending) > 0; pending = pending[1:] {
		for _, pid := range Children(pending[0]) {
			if e, alive := lookUp(pid); alive {
				found, pending = append(found, e.process), append(pending, pid)
			}
		}
	}
	return found, true
}

// Children returns those of a process, or none if it has ended.
func Children(parent int) (pids []int) {
	tasks := "/proc/" + strconv.Itoa(parent) + "/task/"
	threads, _ := fsutil.ReadDir(tasks)
	for _, thread := range threads {
		children, _ := fsutil.ReadFile(tasks + thread.Name() + "/children")
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			pids = append(pids, pid)
		}
	}
	return pids
}
