package e2e

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	tk "github.com/deputy/deputy/internal/testkit"
)

// TestCommandLine plays the scenarios in testdata/script. Each has a home
// folder of its own, the default places for settings and state, and the
// program sh-agent. They add two commands: "exits N PROGRAM ARG...", and
// "keep NAME" to put the last output in a variable.
func TestCommandLine(t *testing.T) {
	t.Parallel()
	git := tk.Need(t, "git")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			home := env.WorkDir
			tk.Write(t, home, tk.Files{"bin/sh-agent": shAgent, "bin/git": "#!/bin/sh\nexec " + git + ` "$@"`})
			env.Vars = append([]string{
				"WORK=" + home, "HOME=" + home, "TMPDIR=" + env.Getenv("TMPDIR"), "PATH=" + home + "/bin:" + filepath.Dir(binary) + ":/usr/bin:/bin",
				"GORACE=atexit_sleep_ms=0",
			}, tk.GitEnv...)
			env.Defer(func() {
				stop := exec.Command(binary, "stop")
				stop.Env = env.Vars
				if out, err := stop.CombinedOutput(); err != nil {
					t.Errorf("deputy stop: %v: %s", err, out)
				}
			})
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
					code = exit.ExitCode()
				}
				if strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d, want %s", code, args[0])
				}
			},
			"keep": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
		},
	})
}
