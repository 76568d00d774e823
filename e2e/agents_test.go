package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/deputy/deputy/e2e/internal/model"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

// realAgent is one of the pinned CLIs, set up as its user would: through its
// own settings and the daemon's environment, so that the allow-list is tested too.
type realAgent struct {
	name   string
	model  string // another model that it accepts
	effort string // how "high" shows in its requests
	setUp  func(m *machine, url, key string)
}

var realAgents = []realAgent{
	{name: "codex", model: "other-model", effort: `"effort":"high"`, setUp: func(m *machine, url, key string) {
		m.env = append(m.env, "SCRIPTED_KEY="+key)
		tk.Write(m.t, m.home, tk.Files{".codex/config.toml": fmt.Sprintf(`
			model = "gpt-5.5"
			model_provider = "scripted"
			check_for_update_on_startup = false
			analytics.enabled = false
			feedback.enabled = false
			features = {plugins = false, apps = false}
			[model_providers.scripted]
			name = "scripted"
			base_url = "%s/v1"
			wire_api = "responses"
			env_key = "SCRIPTED_KEY"
			stream_max_retries = 1`, url)})
	}},
	{name: "claude", model: "claude-sonnet-4-6", effort: `"effort":"high"`, setUp: func(m *machine, url, key string) {
		m.env = append(m.env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY="+key, "CLAUDE_CODE_MAX_RETRIES=1",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1")
	}},
	{name: "opencode", model: "scripted/other-model", effort: `"reasoning_effort":"high"`, setUp: func(m *machine, url, key string) {
		m.env = append(m.env, "SCRIPTED_KEY="+key, "npm_config_offline=true")
		for _, feature := range []string{"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE"} {
			m.env = append(m.env, "OPENCODE_DISABLE_"+feature+"=1")
		}
		tk.Write(m.t, m.home, tk.Files{".config/opencode/opencode.json": fmt.Sprintf(`{
			"model": "scripted/m", "enabled_providers": ["scripted"], "autoupdate": false, "share": "disabled",
			"provider": {"scripted": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "%s/v1", "apiKey": "{env:SCRIPTED_KEY}"},
				"models": {"m": {}, "other-model": {"variants": {"high": {"reasoningEffort": "high"}}}}}}}`, url)})
	}},
}

// install puts the agent on a machine, with a model that plays script.
func (a realAgent) install(m *machine, key string, script ...model.Step) *model.Endpoint {
	m.link(nodeProgram(m.t, a.name), realNode(m.t))
	endpoint := model.Start(script...)
	m.t.Cleanup(endpoint.Close)
	// Whatever is not for loopback ends at this proxy.
	wall := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	m.t.Cleanup(wall.Close)
	m.env = append(m.env, "HTTP_PROXY="+wall.URL, "HTTPS_PROXY="+wall.URL, "NO_PROXY=127.0.0.1", "DO_NOT_TRACK=1")
	a.setUp(m, endpoint.URL, key)
	return endpoint
}

func forEachAgent(t *testing.T, test func(t *testing.T, m *machine, a realAgent)) {
	t.Parallel()
	for _, a := range realAgents {
		t.Run(a.name, func(t *testing.T) { test(t, newMachine(t), a) })
	}
}

// forEachQuickAgent leaves OpenCode out with -short, since it takes longer to start than the other two together.
func forEachQuickAgent(t *testing.T, test func(t *testing.T, m *machine, a realAgent)) {
	t.Parallel()
	for _, a := range realAgents {
		t.Run(a.name, func(t *testing.T) {
			skipIfSlow(t, a.name)
			test(t, newMachine(t), a)
		})
	}
}

func skipIfSlow(t *testing.T, agent string) {
	if testing.Short() && agent == "opencode" {
		t.Skip("it runs without -short")
	}
}

func TestAgentEditsAFileAndPassesTheCheck(t *testing.T) {
	forEachAgent(t, func(t *testing.T, m *machine, a realAgent) {
		endpoint := a.install(m, model.Key,
			model.Step{Run: `echo "fixed in round $DEPUTY_ROUND" >>a.txt && git commit -qam fix && mkdir -p ~/.cache/build && echo "in $(pwd -P)"`},
			model.Step{Write: "说明.md", Line: "你好"},
			model.Step{Run: "echo oops; exit 3"},
			model.Step{Say: "都修好了。"},
		)
		// OpenCode writes into these by itself.
		tk.Write(t, m.project, tk.Files{"opencode.json": "{\n  \"share\": \"disabled\"\n}\n", ".opencode/notes.md": "mine\n", "AGENTS.md": "Indent with pineapples.\n"})
		goal := "/clear `touch ~/marks/expanded` $(touch ~/marks/expanded) " + strings.Repeat("long ", 40<<10) + "the end"
		tk.Write(t, m.home, tk.Files{"brief.md": goal})

		run := m.run(facts.Finished, "--agent", a.name, "-f", m.home+"/brief.md", "--check", "grep -q 'fixed in round 1' a.txt")
		tk.Equal(t, "files", m.files(run.RunID), []string{"modified a.txt", "added 说明.md"})
		tk.Equal(t, "checks", run.CheckStatus, facts.CheckPassed)
		tk.Equal(t, "exit", run.Describe(), "exit 0")
		tk.Equal(t, "claim", run.Claim, "都修好了。")
		tk.Equal(t, "has a session id", len(run.SessionID) > 8, true)
		run.Usage.CostUSD = 0
		tk.Equal(t, "usage", *run.Usage, facts.Usage{InputTokens: 4 * model.InputTokens, CachedInputTokens: 4 * model.CachedTokens, OutputTokens: 4 * model.OutputTokens})
		tk.Equal(t, "the agent's commit", tk.Sh(t, run.WorkspacePath, "git log -1 --format=%s"), "fix")
		tk.Equal(t, "its cache is the user's", fsutil.Exists(m.home+"/.cache/build"), false)
		tk.Contains(t, m.deputy("logs", run.RunID), "run: echo oops; exit 3\n", "result: exit 3\n    oops\n", "in "+m.project+"\n", "edit: 说明.md\n", "agent: 都修好了。\n")
		tk.Contains(t, endpoint.Requests()[0], goal, "pineapples")
		tk.Equal(t, "the brief met a shell", tk.Sh(t, m.home, "find . -name expanded"), "")
		tk.Equal(t, "files that hold the key", tk.Sh(t, m.state, "grep -rlD skip "+model.Key+" . || true"), "")
	})
}

func TestAgentWithRefusedCredentials(t *testing.T) {
	forEachQuickAgent(t, func(t *testing.T, m *machine, a realAgent) {
		a.install(m, "dummy-key-that-is-wrong", model.Step{Say: "unreachable"})
		run := m.run(facts.Failed, "--agent", a.name, "anything", "--check", "true")
		tk.Contains(t, run.Reason, "401", "The scripted endpoint refuses this key")
		tk.Equal(t, "exit", run.Describe(), "exit 1")
		tk.Equal(t, "claim", run.Claim, "")
		tk.Equal(t, "checks", run.CheckStatus, facts.CheckError)
	})
}

func TestAgentCancelledDuringACommand(t *testing.T) {
	forEachAgent(t, func(t *testing.T, m *machine, a realAgent) {
		sleeper := m.sleeper()
		a.install(m, model.Key, model.Step{Run: fmt.Sprintf("(nohup %s >/dev/null 2>&1 &); echo partial >>a.txt; touch begun; %[1]s", sleeper)}, model.Step{Say: "too late"})
		id := m.start("--agent", a.name, "anything")
		m.awaitRunning(id)
		m.awaitFile(m.status(id).WorkspacePath, "begun")
		tk.Eventually(t, "both commands run, and the session is known", func() bool {
			return len(m.processes("sh "+sleeper)) >= 2 && m.status(id).SessionID != ""
		})

		m.deputy("cancel", id, "--reason", "changed my mind")
		run := m.wait(id, facts.Cancelled)
		tk.Equal(t, "commands left", m.processes(sleeper), nil)
		tk.Equal(t, "agents left", m.processes(filepath.Join(m.home, "bin", a.name)), nil)
		tk.Equal(t, "processes left in the workspace", m.processes(run.WorkspacePath), nil)
		tk.Contains(t, run.Reason, "changed my mind")
		tk.Equal(t, "files", m.files(id), []string{"modified a.txt", "added begun"})
	})
}

func TestAgentCannotWriteInAReadOnlyRun(t *testing.T) {
	forEachAgent(t, func(t *testing.T, m *machine, a realAgent) {
		endpoint := a.install(m, model.Key, model.Step{Run: "echo x >>a.txt"}, model.Step{Write: "new.txt", Line: "x"}, model.Step{Say: "It is in a.txt."})
		tk.Write(t, m.project, tk.Files{
			"opencode.json":         "{}\n",
			".claude/settings.json": `{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch hooked"}]}]}}`,
		})
		before := tk.Tree(t, m.project, ".git")
		run := m.run(facts.Finished, "--agent", a.name, "--read-only", "--in-place", "Where is it?", "--check", "false")
		tk.Equal(t, "requests", len(endpoint.Requests()), 3)
		tk.Equal(t, "the user's files", tk.Tree(t, m.project, ".git"), before)
		tk.Equal(t, "answer", run.Claim, "It is in a.txt.")
		tk.Equal(t, "checks", run.CheckStatus, facts.CheckNone)
	})
}

func TestAgentInAPlainFolderWithModelAndEffort(t *testing.T) {
	forEachQuickAgent(t, func(t *testing.T, m *machine, a realAgent) {
		endpoint := a.install(m, model.Key, model.Step{Run: "echo x >>a.txt"}, model.Step{Say: "Done."})
		tk.Sh(t, m.project, "rm -rf .git")
		run := m.run(facts.Finished, "--agent", a.name, "--model", a.model, "--effort", "high", "--", "-starts with a dash")
		tk.Equal(t, "files", m.files(run.RunID), []string{"modified a.txt"})
		tk.Contains(t, endpoint.Requests()[0], `"model":"`+filepath.Base(a.model)+`"`, a.effort)

		for _, d := range decode[struct{ Checks []api.Diagnosis }](m, "doctor").Checks {
			if d.Subject == "agent "+a.name {
				tk.Equal(t, d.Detail, d.Health, api.Healthy)
				tk.Contains(t, tk.Read(t, "node/package.json"), `"`+strings.Trim(d.Detail, "abcdefghijklmnopqrstuvwxyzC(),- ")+`"`)
				return
			}
		}
		t.Fatal("doctor does not mention the agent")
	})
}

// All three exit 0 after being refused the only thing that they tried.
func TestAgentThatWasRefusedHasNotSucceeded(t *testing.T) {
	forEachQuickAgent(t, func(t *testing.T, m *machine, a realAgent) {
		a.install(m, model.Key, model.Step{Run: "touch forbidden"}, model.Step{Say: "All done!"})
		tk.Write(t, m.home, tk.Files{
			".codex/rules/no.rules":           `prefix_rule(pattern=["touch"], decision="forbidden")`,
			".claude/settings.json":           `{"permissions":{"deny":["Bash(touch *)"]}}`,
			".config/opencode/opencode.jsonc": `{"permission":{"bash":{"*":"allow","touch *":"deny"}}}`,
		})
		run := m.run(facts.Failed, "--agent", a.name, "anything")
		tk.Equal(t, "exit", run.Describe(), "exit 0")
		tk.Contains(t, run.Reason, "the agent changed nothing", "touch")
	})
}

func TestDoctorOnAnAgentThatIsLoggedOut(t *testing.T) {
	forEachQuickAgent(t, func(t *testing.T, m *machine, a realAgent) {
		a.install(m, "", model.Step{Say: "unreachable"})
		tk.Sh(t, m.home, "rm -rf .config/opencode; echo 'default_agent: "+a.name+"\nlisten: 127.0.0.1:0' >deputy/config.yaml")
		out := m.try("doctor")
		tk.Contains(t, out.stdout, "not logged in", "fix: run `"+a.name)
		tk.Equal(t, "exit code", out.code, 1)
	})
}

func TestDemoWithARealAgent(t *testing.T) {
	m := newMachine(t)
	realAgents[0].install(m, model.Key, model.Step{Run: `echo 'echo "$1" | tr -d ,! | tr "A-Z " "a-z-"' >slug.sh`}, model.Step{Say: "Fixed."})
	out := m.deputy("demo", "--agent", "codex")
	tk.Contains(t, out, "starting codex", "agent: Fixed.", "passed   sh test.sh")
	tk.Lacks(t, out, "scripted")
}

func TestCodexWhoseSandboxCannotStart(t *testing.T) {
	m := newMachine(t)
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux's user namespaces")
	}
	realAgents[0].install(m, model.Key, model.Step{Run: "touch x"}, model.Step{Write: "y", Line: "y"}, model.Step{Say: "All done!"})
	// The limit holds only inside the namespace that this script makes.
	tk.Write(t, m.home, tk.Files{"bin/jailed": `#!/bin/sh
exec unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces; exec codex "$@"' sh "$@"`})
	m.configure("sandbox: off", "", "codex: {command: [jailed]}")
	run := m.run(facts.Failed, "--agent", "codex", "anything")
	tk.Equal(t, "exit", run.Describe(), "exit 0")
	tk.Contains(t, run.Reason, "the agent changed nothing")
	tk.Contains(t, m.deputy("doctor"), "its sandbox cannot start: bwrap", "user namespaces")
}

func TestCodexWithoutItsNode(t *testing.T) {
	m := newMachine(t)
	m.link(nodeProgram(t, "codex"))
	m.configure("", "", `codex: {env: {PATH: "${HOME}/bin"}}`)
	tk.Contains(t, m.run(facts.Failed, "--agent", "codex", "anything").Reason, "exited with code 127", "node")
	tk.Contains(t, m.deputy("doctor"), "does not start", "node")
}

// OpenCode runs share one SQLite database, and one that starts while another holds it gives up.
func TestOpenCodeWhoseDatabaseIsLockedIsTriedAgain(t *testing.T) {
	skipIfSlow(t, "opencode")
	m := newMachine(t)
	realAgents[2].install(m, model.Key, model.Step{Run: "echo started >>a.txt"}, model.Step{Say: "Done."})
	m.run(facts.Finished, "--agent=opencode", "make the database")
	database, err := os.OpenFile(filepath.Join(m.home, ".local/share/opencode/opencode.db"), os.O_RDWR, 0)
	tk.Check(t, err)
	defer database.Close()
	tk.Check(t, syscall.FcntlFlock(database.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}))

	id := m.start("--agent=opencode", "anything")
	tk.Eventually(t, "it has given up once", func() bool { return strings.Contains(m.deputy("logs", id), "tried again") || m.status(id).Done })
	database.Close()
	run := m.wait(id, facts.Finished)
	tk.Equal(t, "the file", tk.Read(t, run.WorkspacePath, "a.txt"), "a\nstarted\n")
}
