package workspace

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestUnreadableFilesAreListedAndNotTakenForDeleted(t *testing.T) {
	if os.Getuid() == 0 { // root reads everything, but not in a user namespace where it is nobody
		again := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER}
		out, err := again.CombinedOutput()
		tk.Contains(t, string(out), "--- PASS")
		tk.Check(t, err)
		return
	}
	f := repoFixture(t, tk.Files{"a.txt": "a\n", "b.txt": "b\n", "dir/c.txt": "c\n"})
	f.sh("echo s >secret; chmod 0 secret")
	defer f.sh("chmod 700 dir")
	got := f.work(f.prepare(f.options(false)), "echo x | tee -a a.txt b.txt; chmod 0 a.txt dir")
	tk.Equal(t, "files", got.files, []string{"modified b.txt"})
	tk.Equal(t, "omitted", got.omitted[:2], []facts.Omission{{Path: "a.txt", Reason: facts.Unreadable, Changed: true}, {Path: "dir/", Reason: facts.Unreadable, Changed: true}})
	tk.Equal(t, "the last omitted", got.omitted[len(got.omitted)-1], facts.Omission{Path: "secret", Reason: facts.Unreadable})
}
