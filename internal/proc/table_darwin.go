package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

const zombie = 5 // SZOMB in sys/proc.h

// Executable returns the path of this program.
func Executable() (string, error) { return os.Executable() }

// adoptOrphans reports that macOS has no subreaper: orphans are found by their mark.
func adoptOrphans() bool { return false }

func processTable() []entry {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	var table []entry
	for i := range infos {
		if e, alive := entryOf(&infos[i]); alive {
			table = append(table, e)
		}
	}
	return table
}

func lookUp(pid int) (e entry, alive bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return e, false
	}
	return entryOf(info)
}

func entryOf(info *unix.KinfoProc) (e entry, alive bool) {
	e.pid, e.parent, e.started = int(info.Proc.P_pid), int(info.Eproc.Ppid), info.Proc.P_starttime.Nano()
	e.name = unix.ByteSliceToString(info.Proc.P_comm[:])
	return e, info.Proc.P_stat != zombie
}

func variable(pid int, name string) string {
	// The arguments and then the environment, each string ended with NUL.
	block, _ := unix.SysctlRaw("kern.procargs2", pid)
	return valueIn(block, name)
}

// descendants cannot be listed without the whole table.
func descendants() (found []process, listed bool) { return nil, false }
