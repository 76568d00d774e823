package e2e

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

// A package imports only from the layers below its own. Those not named here are the lowest.
var layers = [][]string{
	{"cmd/deputy", "cmd/deputy-fleet", "bench"},
	{"internal/daemon", "internal/demo", "internal/fleet/front", "internal/fleet/worker"},
	{"internal/doctor", "internal/service", "internal/fleet", "store"},
	{"mcp", "internal/client", "internal/terminal", "internal/oauth", "internal/web", "internal/schedule", "jobs"},
	{"internal/notify", "internal/traffic"},
	{"internal/outfit"},
	{"internal/project", "internal/command"},
	{"internal/supervisor", "internal/config", "internal/auth", "internal/report", "internal/feedback"},
	{"internal/evidence", "internal/view", "internal/files", "internal/paging", "internal/turns"},
	{"internal/api", "internal/workspace", "internal/apply", "internal/checks", "internal/flags"},
}

func TestImportsPointOneWay(t *testing.T) {
	const module = "github.com/deputy/deputy/"
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	tk.Check(t, err)
	tk.Contains(t, string(out), module+"jobs ")
	layer := func(path string) int {
		return slices.IndexFunc(layers, func(names []string) bool { return slices.Contains(names, strings.TrimPrefix(path, module)) })
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			if from, to := layer(paths[0]), layer(imported); to >= 0 && (from < 0 || to <= from) {
				t.Errorf("%s imports %s", paths[0], imported)
			}
		}
	}
}

func TestDeputyDoesNotCarryTemporal(t *testing.T) {
	for program, carries := range map[string]bool{"deputy": false, "deputy-fleet": true} {
		out, err := exec.Command("go", "list", "-deps", "../cmd/"+program).Output()
		tk.Check(t, err)
		tk.Equal(t, program+" has the SDK", strings.Contains(string(out), "go.temporal.io/"), carries)
	}
}

// Go decides the order by the imports, so a new one can put the relay behind the slowest library.
func TestTheRelayTakesOverBeforeTheLibrariesStart(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a relay")
	}
	trace := func(args ...string) string {
		out, _ := (&exec.Cmd{Path: binary, Args: args, Env: []string{"GODEBUG=inittrace=1"}}).CombinedOutput() // neither gets far
		return string(out)
	}
	const slowest = "init github.com/santhosh-tekuri/jsonschema"
	tk.Contains(t, trace("deputy", "version"), slowest)
	relay := trace("/proc/self/fd/3", "confined")
	tk.Contains(t, relay, "started only by a supervisor")
	tk.Lacks(t, relay, slowest)
}
