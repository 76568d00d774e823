package runners

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

type codex struct{}

func (codex) install() string { return "npm install -g @openai/codex" }

func (c codex) variables(host environ.Env) []string {
	// The session bus reaches the keyring, where a login can be kept.
	return append([]string{"CODEX_*", "OPENAI_*", "AZURE_OPENAI_*", "DBUS_SESSION_BUS_ADDRESS"}, c.providerKeys(host)...)
}

// providerKeys returns the variables that config.toml names as a provider's env_key.
func (codex) providerKeys(env environ.Env) []string {
	dir := cmp.Or(env["CODEX_HOME"], filepath.Join(env["HOME"], ".codex"))
	config, _ := os.ReadFile(filepath.Join(dir, "config.toml")) // no file, no providers
	compact := strings.NewReplacer(" ", "", "\t", "", "'", `"`).Replace(string(config))
	return between(compact, `env_key="`, `"`)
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

func (codex) launch(req Request) Launch {
	args := []string{
		"exec", "--json", "--skip-git-repo-check", "--cd=" + req.Dir,
		"-c", "approval_policy=never",
		"-c", "allow_login_shell=false", // a login shell resets PATH
	}
	if req.ReadOnly {
		args = append(args, "--sandbox=read-only")
	} else {
		// Without the network, a test cannot even listen on loopback.
		args = append(args, "--sandbox=workspace-write", "-c", "sandbox_workspace_write.network_access=true")
		for _, dir := range slices.Concat(req.Writable, buildCaches(req.Env)) {
			args = append(args, "--add-dir="+dir)
		}
	}
	if req.Effort != "" {
		args = append(args, "-c", "model_reasoning_effort="+strconv.Quote(req.Effort))
	}
	args = slices.Concat(args, option("--model", req.Model), req.Args)
	if req.Session != "" { // it remembers none of the options, and takes them only before this word
		args = append(args, "resume", "--", req.Session)
	}
	return Launch{
		Args: append(args, "-"),
		Tidy: removeMountPoints(append([]string{req.Dir}, req.Writable...)),
	}
}

// removeMountPoints removes the empty folders that the sandbox leaves when Codex is stopped during a command.
func removeMountPoints(dirs []string) func() error {
	var absent []string
	for _, dir := range dirs {
		for _, name := range []string{".agents", ".aws", ".codex", ".git"} {
			if path := filepath.Join(dir, name); !fsutil.Exists(path) {
				absent = append(absent, path)
			}
		}
	}
	return func() error {
		for _, path := range absent {
			_ = syscall.Rmdir(path) // one that is not empty is the agent's work
		}
		return nil
	}
}

// buildCaches returns the folders that builds write to, which Codex's sandbox closes.
func buildCaches(env environ.Env) []string {
	home := env["HOME"]
	cache := cmp.Or(env["XDG_CACHE_HOME"], filepath.Join(home, ".cache"))
	if filepath.IsAbs(cache) {
		_ = os.MkdirAll(cache, 0o700) // the sandboxed build could not make it
	}
	goPath, _, _ := strings.Cut(cmp.Or(env["GOPATH"], filepath.Join(home, "go")), ":")
	cargo := cmp.Or(env["CARGO_HOME"], filepath.Join(home, ".cargo"))
	return slices.DeleteFunc([]string{
		cache, env["GOCACHE"], env["GOMODCACHE"], env["UV_CACHE_DIR"], filepath.Join(goPath, "pkg"),
		cmp.Or(env["npm_config_cache"], filepath.Join(home, ".npm")), filepath.Join(home, ".local/share/pnpm/store"),
		filepath.Join(cargo, "registry"), filepath.Join(cargo, "git"),
		filepath.Join(home, ".m2/repository"), filepath.Join(home, ".gradle/caches"), filepath.Join(home, "Library/Caches"),
	}, func(dir string) bool { return !filepath.IsAbs(dir) || !fsutil.Exists(dir) })
}

func (c codex) newDecoder() decoder { return c }

type codexEvent struct {
	Type     string    `json:"type"`
	ThreadID string    `json:"thread_id"`
	Message  string    `json:"message"`
	Item     codexItem `json:"item"`
	Error    struct {
		Message string `json:"message"`
	} `json:"error"`
	Usage struct {
		Input  int64 `json:"input_tokens"`
		Cached int64 `json:"cached_input_tokens"`
		Output int64 `json:"output_tokens"`
	} `json:"usage"`
}

type codexItem struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Message  string `json:"message"`
	Command  string `json:"command"`
	Output   string `json:"aggregated_output"`
	ExitCode *int   `json:"exit_code"`
	Status   string `json:"status"`
	Server   string `json:"server"`
	Tool     string `json:"tool"`
	Query    string `json:"query"`
	Changes  []struct {
		Path string `json:"path"`
	} `json:"changes"`
}

func (c codex) decode(line []byte, r *Reader) {
	var event codexEvent
	if !parse(line, &event) {
		return
	}
	switch event.Type {
	case "thread.started":
		r.report.SessionID = event.ThreadID
	case "turn.started":
		r.report.TurnEnded = false
	case "item.started":
		if event.Item.Type == "command_execution" {
			r.ran(withoutShell(event.Item.Command))
		}
	case "item.completed":
		c.completed(event.Item, r)
	case "error": // a retry notice; only turn.failed is fatal
		r.retrying(event.Message)
	case "turn.failed":
		r.failed(event.Error.Message)
	case "turn.completed": // its usage covers the whole thread
		r.report.TurnEnded, r.report.Trouble = true, ""
		r.report.Usage = &facts.Usage{InputTokens: event.Usage.Input, CachedInputTokens: event.Usage.Cached, OutputTokens: event.Usage.Output}
	}
}

// complaint finds the commands that a rule or hook refused, for which there is no event.
func (codex) complaint(line string, r *Reader) {
	if _, refusal, found := strings.Cut(line, "Rejected("); found && strings.Contains(line, "codex_core::tools") {
		r.obstructed("Codex refused a command: " + strings.Trim(refusal, `\")} `))
	}
}

func (codex) completed(item codexItem, r *Reader) {
	switch item.Type {
	case "agent_message":
		r.said(item.Text)
	case "command_execution":
		r.commandEnded(facts.Exit{ExitCode: item.ExitCode}.Describe(), item.Output)
		if item.Status == "declined" {
			r.obstructed("Codex refused to run " + withoutShell(item.Command))
		} else if item.Status == "failed" && sandboxFailed(item.Output) {
			r.obstructed("Codex's sandbox cannot start: " + item.Output)
		}
	case "file_change":
		for _, change := range item.Changes {
			if item.Status == "failed" {
				r.obstructed("Codex could not edit " + r.relative(change.Path))
			} else {
				r.edited(change.Path)
			}
		}
	case "mcp_tool_call":
		r.usedTool(item.Server+"."+item.Tool, item.Status)
	case "web_search":
		r.usedTool("web_search", item.Query)
	case "error":
		r.emit(kindWarn, item.Message)
	}
}

// withoutShell unwraps "/bin/bash -c 'ls -l'" where the quoting is simple.
func withoutShell(command string) string {
	shell, rest, _ := strings.Cut(command, " ")
	flag, script, _ := strings.Cut(rest, " ")
	if !strings.HasSuffix(shell, "sh") || (flag != "-c" && flag != "-lc") {
		return command
	}
	if strings.Count(script, "'") == 2 && strings.HasPrefix(script, "'") && strings.HasSuffix(script, "'") {
		return script[1 : len(script)-1]
	}
	if unquoted, err := strconv.Unquote(script); err == nil {
		return unquoted
	}
	return script
}
