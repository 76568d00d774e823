package runners

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/facts"
)

type opencode struct{}

func (opencode) install() string { return "npm install -g opencode-ai" }

func (o opencode) variables(host environ.Env) []string {
	return append(strings.Fields(`OPENCODE_* ANTHROPIC_* OPENAI_* AZURE_API_KEY AZURE_RESOURCE_NAME
		OPENROUTER_API_KEY GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY XAI_API_KEY GROQ_API_KEY MISTRAL_API_KEY
		DEEPSEEK_API_KEY MOONSHOT_API_KEY ZHIPU_API_KEY DASHSCOPE_API_KEY MINIMAX_API_KEY SILICONFLOW_API_KEY`),
		between(o.userConfig(host), "{env:", "}")...)
}

// userConfig returns the text of the user's settings. A repository's are left
// out, so that it cannot ask for variables.
func (opencode) userConfig(env environ.Env) string {
	dir := filepath.Join(cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(env["HOME"], ".config")), "opencode")
	all := []byte(env["OPENCODE_CONFIG_CONTENT"])
	for _, file := range []string{dir + "/opencode.json", dir + "/opencode.jsonc", dir + "/config.json", env["OPENCODE_CONFIG"]} {
		content, _ := os.ReadFile(file) // each is optional
		all = append(all, content...)
	}
	return string(all)
}

func (o opencode) examine(env environ.Env, ask Ask) (problem, fix string) {
	if config := o.userConfig(env); strings.Contains(config, `"apiKey"`) || strings.Contains(config, `"baseURL"`) {
		return "", ""
	}
	// It exits 0 either way.
	list, ok := ask("auth", "list")
	return unlessLoggedIn(ok && (!strings.Contains(list, " 0 credentials") || strings.Contains(list, "environment variable")), "run `opencode auth login`")
}

func (opencode) leftovers() []string {
	return []string{"**/.opencode/.gitignore", "**/.opencode/node_modules/**", "**/.opencode/package*.json", "**/.opencode/bun.lock"}
}

func (opencode) resuming() resuming { return resuming{unknownSession: "Session not found"} }

func (opencode) launch(req Request) Launch {
	env := withDefaults(req.Env, environ.Env{"OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": commandTimeoutMS})
	if req.ReadOnly {
		env["OPENCODE_PERMISSION"] = `{"edit":"deny","bash":"deny"}` // its "plan" agent is not read-only
		env["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"                 // a repository's plugins and MCP servers could write
	}
	// A title saves the model call that would invent one.
	args := []string{"run", "--format=json", "--auto", "--dir=" + req.Dir, "--title=" + cmp.Or(req.Title, "deputy")}
	return Launch{
		Args: slices.Concat(args, option("--model", req.Model), option("--variant", req.Effort), option("--session", req.Session), req.Args),
		Env:  env,
		Tidy: undoSchemaLines(append([]string{req.Dir}, req.Writable...)),
	}
}

// undoSchemaLines takes back the "$schema" line that OpenCode writes into a
// project's settings when it starts, which would pass for the agent's work.
func undoSchemaLines(dirs []string) func() error {
	const line = "\n  \"$schema\": \"https://opencode.ai/config.json\","
	before := map[string][]byte{}
	for _, dir := range dirs {
		for _, name := range []string{"opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"} {
			if content, err := os.ReadFile(filepath.Join(dir, name)); err == nil && !bytes.Contains(content, []byte("$schema")) {
				before[filepath.Join(dir, name)] = content
			}
		}
	}
	return func() error {
		var errs []error
		for file, original := range before {
			now, _ := os.ReadFile(file) // if the agent removed it, there is nothing to undo
			if undone := bytes.Replace(now, []byte(line), nil, 1); len(undone) < len(now) && bytes.Equal(bytes.TrimSpace(undone), bytes.TrimSpace(original)) {
				errs = append(errs, os.WriteFile(file, original, 0o600))
			}
		}
		return errors.Join(errs...)
	}
}

func (o opencode) newDecoder() decoder { return o }

type opencodeEvent struct {
	Type      string       `json:"type"`
	SessionID string       `json:"sessionID"`
	Part      opencodePart `json:"part"`
	Error     struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
			Status  int    `json:"statusCode"`
		} `json:"data"`
	} `json:"error"`
}

type opencodePart struct {
	Text   string  `json:"text"`
	Tool   string  `json:"tool"`
	Reason string  `json:"reason"`
	Cost   float64 `json:"cost"`
	Tokens struct {
		Input     int64 `json:"input"`
		Output    int64 `json:"output"`
		Reasoning int64 `json:"reasoning"`
		Cache     struct {
			Read  int64 `json:"read"`
			Write int64 `json:"write"`
		} `json:"cache"`
	} `json:"tokens"`
	State struct {
		Status string `json:"status"`
		Error  string `json:"error"`
		Output string `json:"output"`
		Title  string `json:"title"`
		Input  struct {
			Command  string `json:"command"`
			FilePath string `json:"filePath"`
			Pattern  string `json:"pattern"`
			Tool     string `json:"tool"`
		} `json:"input"`
		Metadata struct {
			Exit *int `json:"exit"`
		} `json:"metadata"`
	} `json:"state"`
}

func (o opencode) decode(line []byte, r *Reader) {
	var event opencodeEvent
	if !parse(line, &event) {
		return
	}
	r.report.SessionID = cmp.Or(r.report.SessionID, event.SessionID)
	switch event.Type {
	case "step_start":
		r.report.TurnEnded = false
	case "text":
		r.said(event.Part.Text)
	case "tool_use":
		o.toolUsed(event.Part, r)
	case "step_finish":
		o.stepFinished(event.Part, r)
	case "error":
		cause := event.Error.Name
		if event.Error.Data.Status != 0 {
			cause += fmt.Sprintf(" (HTTP %d)", event.Error.Data.Status)
		}
		cause += ": " + event.Error.Data.Message
		if event.Error.Name == "UnknownError" {
			cause += " (OpenCode also says this of an unknown model; `opencode models` lists them)"
		}
		r.failed(cause)
	}
}

// complaint finds a start that met another on the database that all runs share. The session's id is on every event.
func (opencode) complaint(line string, r *Reader) {
	if r.report.SessionID == "" && strings.Contains(line, "database is locked") {
		r.report.Crowded = true
	}
}

// stepFinished also finds the end of the turn, for which OpenCode has no event.
func (opencode) stepFinished(part opencodePart, r *Reader) {
	t := part.Tokens
	r.addUsage(facts.Usage{
		InputTokens: t.Input + t.Cache.Read + t.Cache.Write, CachedInputTokens: t.Cache.Read,
		OutputTokens: t.Output + t.Reasoning, CostUSD: part.Cost,
	})
	switch part.Reason {
	case "stop":
		r.report.TurnEnded, r.report.Failure = true, ""
	case "tool-calls":
	default:
		r.retrying("the model stopped for the reason " + part.Reason)
	}
}

func (opencode) toolUsed(part opencodePart, r *Reader) {
	state := part.State
	subject := cmp.Or(state.Input.Command, state.Input.FilePath, state.Input.Pattern, state.Title)
	switch {
	case state.Status == "error" && (strings.Contains(state.Error, "rejected permission") || strings.Contains(state.Error, "specified a rule")):
		r.obstructed("OpenCode was refused permission for " + part.Tool + " " + r.relative(subject))
	case part.Tool == "invalid": // a tool that the permissions hide altogether
		r.obstructed("OpenCode has no permission for the tool " + state.Input.Tool + ", or it was called wrongly")
	case state.Status == "error":
		r.usedTool(part.Tool, subject)
		r.commandEnded("failed", state.Error)
	case part.Tool == "bash":
		r.ran(state.Input.Command)
		r.commandEnded(facts.Exit{ExitCode: state.Metadata.Exit}.Describe(), state.Output)
	case part.Tool == "write" || part.Tool == "edit":
		r.edited(state.Input.FilePath)
	default:
		r.usedTool(part.Tool, subject)
	}
}
