package testkit

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"testing"
)

// DescriptorLimit is the limit that UseUpDescriptors sets.
const DescriptorLimit = 256

// UseUpDescriptors makes this process's next open fail with EMFILE, until release is called
// or the test ends. No other test may run meanwhile.
func UseUpDescriptors(t *testing.T) (release func()) {
	t.Helper()
	var usual syscall.Rlimit
	Check(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	var held []*os.File
	release = sync.OnceFunc(func() {
		Check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual))
		for _, file := range held {
			file.Close()
		}
	})
	t.Cleanup(release)

	Check(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: DescriptorLimit, Max: usual.Max}))
	for {
		file, err := os.Open(os.DevNull)
		if errors.Is(err, syscall.EMFILE) {
			return release
		}
		Check(t, err)
		held = append(held, file)
	}
}
