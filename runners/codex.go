package runners

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/danger"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/sandbox"
	"github.com/deputy/deputy/internal/text"
)

type codex struct{}

func (codex) install() string { return "npm install -g @openai/codex" }

func (c codex) variables(host environ.Env) []string {
	// The session bus reaches the keyring, where a login can be kept.
	return append([]string{"CODEX_*", "OPENAI_*", "AZURE_OPENAI_*", "DBUS_SESSION_BUS_ADDRESS"}, c.providerKeys(host)...)
}

func codexHome(env environ.Env) string {
	return cmp.Or(env["CODEX_HOME"], filepath.Join(env["HOME"], ".codex"))
}

func (c codex) examine(env environ.Env, ask Ask) (problem, fix string) {
	if output, ok := ask("sandbox", "--", "true"); !ok && sandboxFailed(output) {
		return "its sandbox cannot start: " + text.Line(output, 300), "allow unprivileged user namespaces on this machine, or use another agent"
	}
	// "login status" knows only stored logins.
	loggedIn := slices.ContainsFunc(append(c.providerKeys(env), "CODEX_API_KEY"), func(name string) bool { return env[name] != "" })
	if !loggedIn {
		_, loggedIn = ask("login", "status")
	}
	return unlessLoggedIn(loggedIn, "run `codex login`, or export CODEX_API_KEY or your provider's env_key")
}

func sandboxFailed(output string) bool {
	return strings.Contains("\n"+output, "\nbwrap: ") || strings.Contains("\n"+output, "\nsandbox-exec: ")
}

func (codex) leftovers() []string { return nil }

func (codex) resuming() resuming {
	return resuming{unknownSession: "no rollout found for thread id", totalTokens: true}
}

func (codex) files(req Request) map[string]string {
	return map[string]string{codexHookFile: codexHookScript(danger.Prefixes(req.Allowed))}
}

func (c codex) launch(req Request) Launch {
	args := []string{"exec", "--json", "--skip-git-repo-check", "--cd=" + req.Dir}
	settings := slices.Concat([]string{
		"approval_policy=never",
		"allow_login_shell=false", // a login shell resets PATH
		"skills.include_instructions=false",
		"features.plugins=false", "features.apps=false", // they bring servers and skills
	}, c.servers(req), codexHook(filepath.Join(req.Scratch, codexHookFile)))
	var tidy func() error
	switch {
	case req.Confined: // on macOS, one sandbox cannot start in another
		args = append(args, "--sandbox=danger-full-access")
	case req.ReadOnly:
		args = append(args, "--sandbox=read-only")
	default:
		args = append(args, "--sandbox=workspace-write")
		for _, dir := range slices.Concat(req.Writable, sandbox.CacheFolders(req.Env)) {
			args = append(args, "--add-dir="+dir)
		}
		// Without the network, a test cannot even listen on loopback.
		settings = append(settings, "sandbox_workspace_write.network_access=true")
		tidy = removeMountPoints(append([]string{req.Dir}, req.Writable...))
	}
	if req.Effort != "" {
		settings = append(settings, "model_reasoning_effort="+marshal(req.Effort))
	}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	args = slices.Concat(args, option("--model", req.Model), req.Args)
	if req.Session != "" { // it remembers none of the options, and takes them only before this word
		args = append(args, "resume", "--", req.Session)
	}
	return Launch{Args: append(args, "-"), Env: environ.Env{tokenVariable: req.Gateway.Token}, Tidy: tidy}
}

// removeMountPoints removes the empty folders that the sandbox leaves when Codex is stopped during a command.
// It holds each of dirs open, so that a link put in its place leads nowhere.
func removeMountPoints(dirs []string) func() error {
	absent := map[*os.File][]string{}
	for _, dir := range dirs {
		open, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
		if err != nil {
			continue
		}
		absent[open] = slices.DeleteFunc([]string{".agents", ".aws", ".codex", ".git"}, func(name string) bool {
			return fsutil.Exists(filepath.Join(dir, name))
		})
	}
	return func() error {
		for dir, names := range absent {
			for _, name := range names {
				_ = unix.Unlinkat(int(dir.Fd()), name, unix.AT_REMOVEDIR) // anything but an empty folder is the agent's work
			}
			dir.Close()
		}
		return nil
	}
}
