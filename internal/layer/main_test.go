package layer

import (
	"flag"
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	// Each case mounts several overlays. Pass -rapid.checks and -rapid.seed to search further.
	if err := flag.CommandLine.Parse([]string{"-rapid.checks=40", "-rapid.seed=1"}); err != nil {
		panic(err)
	}
	flag.Parse()
	os.Exit(m.Run())
}
