package sandbox

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/layer"
	"github.com/deputy/deputy/internal/sandbox/relay"
)

// stageArgs make the namespace in which the stage mounts.
var stageArgs = []string{"--dev-bind", "/", "/", "--cap-add", "ALL"}

func (o Overlay) work() string { return filepath.Join(o.Scratch, "work") }

func (o Overlay) makeFolders() error {
	return errors.Join(os.MkdirAll(o.Upper(), 0o755), os.Mkdir(o.work(), 0o700), os.Mkdir(o.merged(), 0o700))
}

func (o Overlay) forStage() relay.Overlay {
	return relay.Overlay{Folders: join(slices.Concat([]string{o.merged(), o.Upper(), o.work()}, o.Lower))}
}

// forBubblewrap returns the options with which bubblewrap mounts it.
func (o Overlay) forBubblewrap() (args []string) {
	for _, lower := range slices.Backward(o.Lower) {
		args = append(args, "--overlay-src", lower)
	}
	return append(args, "--overlay", o.Upper(), o.work(), o.Path)
}

// mountings holds what FindMounting has found, by program and folder.
var mountings sync.Map

// FindMounting returns how overlays whose writes go to a folder can be mounted, once it has seen that work.
func FindMounting(program, folder string) Mounting {
	key := [2]string{program, folder}
	if known, found := mountings.Load(key); found {
		return known.(Mounting)
	}
	for _, mounting := range []Mounting{ByStage, ByBubblewrap} {
		if mounting.works(program, folder, "") {
			mountings.Store(key, mounting)
			return mounting
		}
	}
	return NoOverlays // which is not remembered: the disk may only have been full
}

// Takes reports whether a folder can lie below an overlay whose writes go to scratch.
func (m Mounting) Takes(program, scratch, lower string) bool {
	if m == NoOverlays || fsutil.Within(lower, scratch) { // the kernel refuses layers that overlap
		return false
	}
	return (sameDisk(scratch, lower) && !hasMountsInside(lower)) || m.works(program, scratch, lower)
}

func sameDisk(a, b string) bool {
	var statA, statB syscall.Stat_t
	return syscall.Stat(a, &statA) == nil && syscall.Stat(b, &statB) == nil && statA.Dev == statB.Dev
}

var mountTable = sync.OnceValue(func() string {
	table, _ := os.ReadFile("/proc/self/mountinfo") // bubblewrap has read it too
	return string(table)
})

func hasMountsInside(dir string) bool {
	escaped := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`).Replace(dir)
	return strings.Contains(mountTable(), " "+escaped+"/")
}

// works runs a command on an overlay of lower, or of an empty folder.
func (m Mounting) works(program, folder, lower string) bool {
	own, err := os.MkdirTemp(folder, ".trial-")
	if err != nil {
		return false
	}
	defer fsutil.RemoveTree(own) //nolint:errcheck // it holds only empty folders
	own = fsutil.RealPath(own)
	empty := filepath.Join(own, "lower")
	if os.Mkdir(empty, 0o700) != nil || !layer.Possible(empty) {
		return false
	}
	if lower == "" {
		lower = empty
	}
	p := Policy{Own: own, Mounting: m}
	p.Lay(Overlay{Path: empty, Lower: []string{lower}, Scratch: filepath.Join(own, "overlay")})

	ctx, cancel := context.WithTimeout(context.Background(), trialTime)
	defer cancel()
	// Where it cannot use the upper layer, the kernel mounts it read-only.
	trial := exec.CommandContext(ctx, "/bin/sh", "-c", ": >.deputy-trial")
	trial.Dir, trial.Stderr = empty, os.Stderr
	confined, err := Confine(program, p, trial)
	if err != nil {
		return false
	}
	defer confined.Close()
	if trial.Run() != nil {
		return false
	}
	exit, err := confined.report()
	return err == nil && exit.Success()
}
