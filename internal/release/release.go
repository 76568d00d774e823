// Package release says which version of deputy this is.
package release

import (
	"runtime/debug"
	"strings"
)

// stamp is set by scripts/release, through the linker.
var stamp string

// Version is the release's, or else what the Go toolchain derives from the repository's tags and commit.
func Version() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return "devel"
}
