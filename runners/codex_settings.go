package runners

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/deputy/deputy/internal/environ"
)

// providerKeys returns the variables that config.toml names as a provider's env_key.
func (codex) providerKeys(env environ.Env) (names []string) {
	var config struct {
		Providers map[string]struct {
			EnvKey string `toml:"env_key"`
		} `toml:"model_providers"`
	}
	_ = toml.Unmarshal(readSettings(filepath.Join(codexHome(env), "config.toml")), &config) // Codex reports a broken file
	for _, provider := range config.Providers {
		if provider.EnvKey != "" {
			names = append(names, provider.EnvKey)
		}
	}
	return names
}

// servers returns the setting that gives Codex the gateway. It merges that with the
// servers of its files, so each of those has to be switched off by name.
func (c codex) servers(req Request) []string {
	theirs := c.otherServers(req)
	names := slices.Sorted(maps.Keys(theirs))
	var entries []string
	for _, name := range names {
		// An entry must be whole, also if Codex does not load the file that it is from.
		entries = append(entries, fmt.Sprintf("%s={enabled=false,%s}", marshal(name), theirs[name]))
	}
	for _, server := range req.Gateway.namedApart(names) {
		// Tools that are called directly are in the first request, and their calls can wait.
		entries = append(entries, fmt.Sprintf(
			`%s={url=%s,bearer_token_env_var=%q,required=true,omit_tools_from=["deferred","code_mode"],default_tools_approval_mode="approve",tool_timeout_sec=%.0f}`,
			marshal(server.Name), marshal(server.URL), tokenVariable, toolTimeout.Seconds()))
	}
	return []string{"mcp_servers={" + strings.Join(entries, ",") + "}"}
}

// otherServers returns the servers of the repository's, the user's and the system's settings,
// each with a stand-in for its command or address, which may hold a secret.
func (codex) otherServers(req Request) map[string]string {
	var files []string
	folders, _ := req.foldersUpToRepository()
	for _, folder := range folders {
		files = append(files, req.onDisk(filepath.Join(folder, ".codex/config.toml")))
	}
	home := codexHome(req.Env)
	profiles, _ := filepath.Glob(filepath.Join(home, "*.config.toml"))
	servers := map[string]string{}
	for _, file := range slices.Concat(files, profiles, []string{"/etc/codex/config.toml", filepath.Join(home, "config.toml")}) {
		var config struct {
			Servers map[string]struct{ Command, URL string } `toml:"mcp_servers"`
		}
		_ = toml.Unmarshal(readSettings(file), &config) // Codex reports a broken file
		for name, server := range config.Servers {
			if server.URL != "" {
				servers[name] = `url="http://off.invalid"`
			} else if server.Command != "" {
				servers[name] = `command="false"`
			}
		}
	}
	return servers
}

// Codex reads rules only from the user's folder and from the repository, so ours are in a hook.
const (
	codexHookFile    = "refuse.sh"
	codexHookRefusal = "deputy refuses this as a dangerous operation"
)

// codexHook returns the settings that run a script before each command. Codex skips a hook
// unless it has been given the hash of its definition, so no other hook gains trust by this.
func codexHook(script string) []string {
	command := tomlString("sh " + shellWord(script))
	definition := `{"event_name":"pre_tool_use","hooks":[{"async":false,"command":` + command + `,"timeout":60,"type":"command"}],"matcher":"Bash"}`
	return []string{
		`hooks.PreToolUse=[{matcher="Bash",hooks=[{type="command",command=` + command + `,timeout=60}]}]`,
		fmt.Sprintf(`hooks.state={"/<session-flags>/config.toml:pre_tool_use:0:0"={trusted_hash="sha256:%x"}}`, sha256.Sum256([]byte(definition))),
	}
}

// codexHookScript refuses a command line in which a command starts with one of prefixes. It reads
// the line as JSON spells it. Like Codex's own rules, it gives up at what is not plain, such as a here-document.
func codexHookScript(prefixes [][]string) string {
	const (
		plain        = `[^"'\\<#]|\\[nt]`
		singleQuoted = `'([^'"\\]|\\.)*'`
		doubleQuoted = `\\"([^"\\]|\\[^"\\]|\\\\([^"\\]|\\.))*\\"`
		earlier      = `((` + plain + `|` + singleQuoted + `|` + doubleQuoted + `)*([;&|(]|\\n))?`
		wordEnd      = `([ ;&|)"]|\\[nt])`
	)
	var commands []string
	for _, words := range prefixes {
		commands = append(commands, strings.ReplaceAll(regexp.QuoteMeta(strings.Join(words, " ")), " ", " +"))
	}
	pattern := `"command":"` + earlier + ` *(` + strings.Join(commands, "|") + `)` + wordEnd
	return "LC_ALL=C grep -Eq " + shellWord(pattern) + " || exit 0\necho " + shellWord(codexHookRefusal) + " >&2\nexit 2\n"
}

// tomlString quotes a path as both TOML and Codex's JSON do, which leaves & and < as they are.
func tomlString(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(s) + `"`
}

func shellWord(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
