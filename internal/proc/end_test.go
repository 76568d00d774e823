package proc

import (
	"os/exec"
	"runtime"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

// What deputy takes for its own process has ended, and another program has its id.
func TestAReusedIDIsNeverSignalledAndWhatStaysIsNamed(t *testing.T) {
	other := exec.Command("sleep", "600")
	tk.Check(t, other.Start())
	now, _ := lookUp(other.Process.Pid)
	former := process{pid: now.pid, started: now.started - 1}

	survivors := end(func() ([]process, bool) { return []process{former}, false })
	tk.Equal(t, "survivors", survivors, []Survivor{{PID: now.pid, Started: former.started, Name: "sleep"}})
	tk.Equal(t, "the former process is alive", survivors[0].Alive(), false)
	itself := Survivor{PID: now.pid, Started: now.started}
	tk.Equal(t, "the other program is alive", itself.Alive(), true)

	now.signal(9)
	tk.Fails(t, other.Wait(), "killed")
	tk.Equal(t, "it is alive after its own signal", itself.Alive(), false)
}

// Each process starts the next and exits, so a scan of the table often finds none of them.
func TestAChainOfShortLivedProcessesIsEnded(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a subreaper")
	}
	for range 3 {
		cmd := exec.Command("sh", "-c", `next() { if [ $1 -gt 0 ]; then next $(($1 - 1)) & else exec sleep 600; fi; }; next 100`)
		result, err := Run(t.Context(), cmd, t.Name())
		tk.Check(t, err)
		tk.Equal(t, "survivors", result.Survivors, nil)
		tk.Equal(t, "children are left", new(reaper).reap(), false)
	}
}
