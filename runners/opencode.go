package runners

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/danger"
	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
)

type opencode struct{}

func (opencode) install() string { return "npm install -g opencode-ai" }

func (o opencode) variables(host environ.Env) []string {
	return append(strings.Fields(`OPENCODE_* ANTHROPIC_* OPENAI_* AZURE_API_KEY AZURE_RESOURCE_NAME
		OPENROUTER_API_KEY GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY XAI_API_KEY GROQ_API_KEY MISTRAL_API_KEY
		DEEPSEEK_API_KEY MOONSHOT_API_KEY ZHIPU_API_KEY DASHSCOPE_API_KEY MINIMAX_API_KEY SILICONFLOW_API_KEY`),
		o.namedVariables(host)...)
}

func (o opencode) examine(env environ.Env, ask Ask) (problem, fix string) {
	if config := strings.Join(o.userSettings(env), ""); strings.Contains(config, `"apiKey"`) || strings.Contains(config, `"baseURL"`) {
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

func (o opencode) launch(req Request) Launch {
	env := withDefaults(req.Env, environ.Env{"OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": commandTimeoutMS}).With(environ.Env{
		"OPENCODE_DISABLE_PROJECT_CONFIG":  "1", // a repository's servers, tools and plugins
		"OPENCODE_DISABLE_EXTERNAL_SKILLS": "1",
		"OPENCODE_CONFIG_CONTENT":          o.settings(req),
		"OPENCODE_PERMISSION":              appendMembers(req.Env["OPENCODE_PERMISSION"], o.permissions(req)),
		tokenVariable:                      req.Gateway.Token,
	})
	// A title saves the model call that would invent one.
	args := []string{"run", "--format=json", "--auto", "--dir=" + req.Dir, "--title=" + cmp.Or(req.Title, "deputy")}
	return Launch{
		Args: slices.Concat(args, option("--model", req.Model), option("--variant", req.Effort), option("--session", req.Session), req.Args),
		Env:  env,
	}
}

// permissions returns a JSON object of rules. The last rule that matches wins, and a key that the user
// has too would keep its place among theirs. "bash *" matches the same tool as "bash", and comes last.
func (o opencode) permissions(req Request) string {
	rules := map[string]map[string]string{}
	add := func(tool, pattern, action string) {
		key := tool + " *"
		if rules[key] == nil {
			rules[key] = map[string]string{}
		}
		rules[key][pattern] = action
	}
	add("skill", "*", "deny")
	for _, tool := range o.userScripts(req.Env, "tool") {
		add(tool, "*", "deny")
	}
	for _, dir := range req.Readable {
		add("external_directory", dir+"/*", "allow")
	}
	if req.ReadOnly { // its "plan" agent is not read-only
		add("edit", "*", "deny")
		add("bash", "*", "deny")
		return marshal(rules)
	}
	for _, words := range danger.Prefixes(req.Allowed) {
		add("bash", strings.Join(words, " ")+" *", "deny")
	}
	// It names an edited file from the top of the repository, or else from the root folder.
	switch _, inRepository := req.foldersUpToRepository(); {
	case req.Confined:
	case inRepository:
		add("edit", "../*", "deny")
	default:
		add("external_directory", "*", "deny")
		for _, dir := range req.Readable {
			add("edit", dir[1:]+"/*", "deny")
		}
	}
	return marshal(rules)
}

// instructions returns the files that it would read with a repository's settings on.
func (opencode) instructions(req Request) (files []string) {
	folders, _ := req.foldersUpToRepository()
	for _, name := range []string{"AGENTS.md", "CLAUDE.md", "CONTEXT.md"} {
		for _, folder := range folders {
			if file := filepath.Join(folder, name); fsutil.Exists(req.onDisk(file)) {
				files = append(files, file)
			}
		}
		if len(files) > 0 {
			break
		}
	}
	return files
}

// appendMembers joins two JSON objects, keeping their order. Like OpenCode, it passes over a broken one of the user's.
func appendMembers(theirs, ours string) string {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(theirs), &members) != nil || len(members) == 0 {
		return ours
	}
	return strings.TrimSuffix(strings.TrimSpace(theirs), "}") + "," + ours[1:]
}
