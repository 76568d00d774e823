//go:build linux

package main

import (
	"path/filepath"
	"syscall"
	"testing"

	"github.com/deputy/deputy/internal/proc"
	tk "github.com/deputy/deputy/internal/testkit"
)

// failureOf runs a part with a deputy that exits at once, and returns why the part failed.
func failureOf(t *testing.T, measure func(*rig)) string {
	t.Helper()
	cache := tk.Dir(t)
	t.Setenv("XDG_CACHE_HOME", cache)
	err := withRig(t.Context(), "false", 1, &report{}, measure)
	if err == nil {
		t.Fatal("the part did not fail")
	}
	folders, _ := filepath.Glob(cache + "/*/*")
	tk.Equal(t, "the folders left", folders, nil)
	return err.Error()
}

func TestAFailedPartLeavesNothingBehind(t *testing.T) {
	var home string
	tk.Contains(t, failureOf(t, func(r *rig) {
		home = r.home
		r.run(home, "sh", "-c", "sleep 60 >/dev/null 2>&1 &")
		r.deputy("deputy", home, "")
	}), "the daemon did not start")
	tk.Equal(t, "the processes left", proc.SignalAll("HOME", home, syscall.SIGKILL), 0)
}
