package command

import (
	"testing"

	"github.com/deputy/deputy/internal/round"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestACommandThatCannotBeLookedAtHasNotEnded(t *testing.T) {
	runDir := t.TempDir()
	dir := In(runDir, "c")
	tk.Check(t, dir.Create())
	tk.Check(t, dir.WriteSpec(round.Spec{}, "", ""))
	lock, err := dir.TryLock() // as its supervisor does
	tk.Check(t, err)
	defer lock.Close()

	release := tk.UseUpDescriptors(t)
	_, err = Running(runDir)
	tk.Fails(t, err, "too many open files")
	tk.Equal(t, "it may have a supervisor", dir.Supervised(), true)

	release()
	running, err := Running(runDir)
	tk.Check(t, err)
	tk.Equal(t, "the running commands", running, []round.Dir{dir})
}
