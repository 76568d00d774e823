package runners

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"runtime"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/sandbox"
)

// Workdir is the folder that an agent works in: as it knows it, and where that is.
type Workdir struct{ Shown, OnDisk string }

// keeper is a CLI with folders of its own, which the sandbox has to know.
type keeper interface {
	folders(env environ.Env, dir Workdir) []sandbox.Folder
}

// foldersOf returns the folders of one of the CLIs.
func foldersOf(name string, env environ.Env, dir Workdir) []sandbox.Folder {
	runner, _ := Lookup(name)
	return runner.cli.(keeper).folders(env, dir)
}

// AllFolders returns the folders of every CLI, for work in dir.
func AllFolders(env environ.Env, dir Workdir) (folders []sandbox.Folder) {
	for _, name := range CLIs() {
		folders = append(folders, foldersOf(name, env, dir)...)
	}
	return folders
}

// Folders returns those that the agent needs. Any other program may be a wrapper around a CLI that has been used here.
func (r Runner) Folders(env environ.Env, dir Workdir) (folders []sandbox.Folder) {
	if own, isCLI := r.native().(keeper); isCLI {
		return own.folders(env, dir)
	}
	for _, name := range CLIs() {
		theirs := foldersOf(name, env, dir)
		if _, installed := env.LookPath(name); installed || fsutil.Exists(theirs[0].Path) {
			folders = append(folders, theirs...)
		}
	}
	return folders
}

// Credentials returns the hidden paths that hold the agent's own login.
func (r Runner) Credentials(env environ.Env) (paths []string) {
	if _, isClaude := r.native().(claude); isClaude { // whose own set-up writes these variables there
		var settings struct{ Env environ.Env }
		_ = json.Unmarshal(readSettings(filepath.Join(claudeHome(env), "settings.json")), &settings) // it reports a broken file itself
		env = env.With(settings.Env)
	}
	if env["CLAUDE_CODE_USE_BEDROCK"] != "" {
		paths = append(paths, filepath.Join(env["HOME"], ".aws"), env["AWS_SHARED_CREDENTIALS_FILE"], env["AWS_CONFIG_FILE"])
	}
	if env["CLAUDE_CODE_USE_VERTEX"] != "" {
		paths = append(paths, filepath.Join(env["HOME"], ".config/gcloud"), env["GOOGLE_APPLICATION_CREDENTIALS"])
	}
	if _, isOpenCode := r.native().(opencode); runtime.GOOS == "darwin" && !isOpenCode {
		paths = append(paths, filepath.Join(env["HOME"], "Library/Keychains"))
	}
	return paths
}

// besideSettings are where people keep what their settings refer to.
const besideSettings = "agents skills plugins rules hooks scripts bin lib *.md *.sh *.py *.js *.mjs *.ts"

func (codex) folders(env environ.Env, _ Workdir) []sandbox.Folder {
	const index = "deputy-index" // a folder can be kept, unlike the databases that it would make beside its settings
	home := codexHome(env)
	return []sandbox.Folder{{
		Path:     home,
		Settings: strings.Fields("config.toml *.config.toml hooks.json .env prompts packages " + besideSettings),
		State:    []string{"sessions", "thread-writer-locks", index},
		Login:    "auth.json",
		Memory:   []string{"AGENTS.md", "AGENTS.override.md", "memories"},
		Copies:   []string{"installation_id", "models_cache.json"},
		Private:  []string{"sessions", "archived_sessions", "history.jsonl", "shell_snapshots", ".credentials.json", index},
		Env:      environ.Env{"CODEX_SQLITE_HOME": filepath.Join(home, index)},
	}}
}

func (claude) folders(env environ.Env, dir Workdir) []sandbox.Folder {
	home := claudeHome(env)
	account := filepath.Join(cmp.Or(env["CLAUDE_CONFIG_DIR"], env["HOME"]), ".claude.json") // which lists servers too
	sessions, links := claudeSessions(dir)
	return []sandbox.Folder{{
		Path:     home,
		Settings: strings.Fields("settings.json settings.local.json commands output-styles local " + besideSettings),
		State:    []string{sessions}, Links: links,
		Login: ".credentials.json", Expiry: claudeExpiry, RefreshLock: ".oauth_refresh.lock",
		Memory:  []string{"CLAUDE.md", "rules", "agent-memory", filepath.Join(sessions, "memory")},
		Copies:  []string{account},
		Private: []string{account, "projects", "history.jsonl", "shell-snapshots", "backups"},
		Env:     environ.Env{"CLAUDE_CONFIG_DIR": home}, // or it looks for its account beside the folder
	}}
}

func claudeExpiry(content []byte) time.Time {
	var login struct {
		ClaudeAiOauth struct {
			RefreshToken string
			ExpiresAt    int64
		}
	}
	if json.Unmarshal(content, &login) != nil || login.ClaudeAiOauth.RefreshToken == "" {
		return time.Time{}
	}
	return time.UnixMilli(login.ClaudeAiOauth.ExpiresAt)
}

func claudeHome(env environ.Env) string {
	return cmp.Or(env["CLAUDE_CONFIG_DIR"], filepath.Join(env["HOME"], ".claude"))
}

// claudeSessions returns the folder for the sessions of a working directory. Claude Code names that after the path that it
// sees. A link leads it to one of the run's own, or the user's "claude --continue" would take up the run's session.
func claudeSessions(dir Workdir) (folder string, links map[string]string) {
	const maxLength = 200
	shown, own := claudeName(dir.Shown), claudeName(dir.OnDisk)
	switch {
	case len(shown) > maxLength: // it would add a hash of its own making
		return "projects", nil
	case shown == own:
		return filepath.Join("projects", own), nil
	}
	own = own[max(0, len(own)-maxLength):]
	return filepath.Join("projects", own), map[string]string{filepath.Join("projects", shown): own}
}

func claudeName(dir string) string {
	units := utf16.Encode([]rune(dir))
	for i, u := range units {
		if (u < 'a' || u > 'z') && (u < 'A' || u > 'Z') && (u < '0' || u > '9') {
			units[i] = '-'
		}
	}
	return string(utf16.Decode(units))
}

func (opencode) folders(env environ.Env, _ Workdir) []sandbox.Folder {
	in := func(variable, usual string) string {
		return filepath.Join(cmp.Or(env[variable], filepath.Join(env["HOME"], usual)), "opencode")
	}
	return []sandbox.Folder{
		{Path: in("XDG_DATA_HOME", ".local/share"), State: []string{"."}, Settings: []string{"bin"}, Private: []string{"."}},
		{Path: in("XDG_STATE_HOME", ".local/state"), State: []string{"."}},
		{Path: in("XDG_CONFIG_HOME", ".config"), Settings: []string{"*"}, Memory: []string{"AGENTS.md"}, Copies: []string{".gitignore"}},
		// It downloads programs and plugins there, which the user's own sessions would run.
		{Path: in("XDG_CACHE_HOME", ".cache"), Settings: []string{"bin/*", "packages/*", "node_modules"}, Copies: []string{"version", "models.json", "package.json"}},
	}
}
