package runners

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/danger"
	"github.com/deputy/deputy/internal/environ"
	tk "github.com/deputy/deputy/internal/testkit"
)

var testGateway = Gateway{Servers: []Endpoint{{"deputy", "http://127.0.0.1:9/mcp/deputy"}}, Token: "the-token"}

func TestCodexHookRefusesCommandsAndNotTheirMention(t *testing.T) {
	refuses := func(command string, allowed ...string) bool {
		hook := exec.CommandContext(t.Context(), "sh", "-c", codexHookScript(danger.Prefixes(allowed)))
		var event strings.Builder
		encoder := json.NewEncoder(&event)
		encoder.SetEscapeHTML(false)
		tk.Check(t, encoder.Encode(command))
		hook.Stdin = strings.NewReader(`{"tool_name":"Bash","tool_input":{"command":` + strings.TrimSpace(event.String()) + `}}`)
		out, _ := hook.CombinedOutput()
		return hook.ProcessState.ExitCode() == 2 && strings.Contains(string(out), codexHookRefusal)
	}
	for command, want := range map[string]bool{
		"git push":              true,
		"git  push origin main": true,
		"cd 商店 && git push":     true,
		"git commit -m \"it's \\\"a\\\"\"\ngit push": true,
		"(npm publish)":                           true,
		"git pushed":                              false,
		"echo git push":                           false,
		"git commit -m 'build; git push later'":   false,
		`git commit -m "build && git push later"`: false,
		"cat >notes.md <<END\ngit push\nEND":      false,
		"true # then; git push":                   false,
	} {
		tk.Equal(t, command, refuses(command), want)
	}
	tk.Equal(t, "a lifted operation", refuses("npm publish", "deploy"), false)
}

func TestCodexGetsOnlyTheKeysOfProvidersInForce(t *testing.T) {
	home := tk.Dir(t)
	tk.Write(t, home, tk.Files{".codex/config.toml": `model_providers.inline = { "env_key" = 'INLINE_KEY' }
[model_providers.local]
base_url = "http://127.0.0.1:9"
[model_providers.work]
# env_key = "FORMER_KEY"
env_key = "WORK_KEY"
`})
	host := environ.Env{"HOME": home, "INLINE_KEY": "1", "FORMER_KEY": "2", "WORK_KEY": "3"}
	tk.Equal(t, "variables", host.Pick(codex{}.variables(host)...), environ.Env{"INLINE_KEY": "1", "WORK_KEY": "3"})
}

func TestNoArgumentHoldsTheGatewaysToken(t *testing.T) {
	for _, name := range append(CLIs(), Command, ACP) {
		runner, _ := Lookup(name)
		launch := runner.Launch(Request{Dir: tk.Dir(t), Env: environ.Env{"HOME": tk.Dir(t)}, Gateway: testGateway, Confined: true})
		tk.Lacks(t, strings.Join(launch.Args, " "), testGateway.Token)
	}
}

func TestOpenCodeKeepsTheUsersSettingsButNotTheirServers(t *testing.T) {
	home := tk.Dir(t)
	tk.Write(t, home, tk.Files{".config/opencode/opencode.jsonc": "\ufeff{\r\n\t// 我的\r\n\t\"mcp\": {\"deputy\": {}, \"run_deputy\": {},},\r\n}"})
	env := opencode{}.launch(Request{Dir: home, Gateway: testGateway, Env: environ.Env{
		"HOME":                    home,
		"OPENCODE_CONFIG_CONTENT": `{"permission": {"z": "ask", "a": "deny"}, "mcp": {"inline": {}}} // mine`,
		"OPENCODE_PERMISSION":     `{"webfetch": "deny"}`,
	}}).Env
	tk.Contains(t, env["OPENCODE_CONFIG_CONTENT"], `"permission":{"z":"ask","a":"deny"}`,
		`"deputy":{"enabled":false}`, `"run_deputy":{"enabled":false}`, `"inline":{"enabled":false}`, `"run_run_deputy":{"type":"remote"`)
	tk.Contains(t, env["OPENCODE_PERMISSION"], `{"webfetch": "deny","bash *":{`)
}

func TestTheGatewayIsReachedPastProxies(t *testing.T) {
	for theirs, want := range map[string]string{"": "127.0.0.1", "*": "*", ".corp": ".corp,127.0.0.1", "127.0.0.1,.corp": "127.0.0.1,.corp"} {
		tk.Equal(t, theirs, testGateway.PastProxies(environ.Env{"no_proxy": theirs}), environ.Env{"NO_PROXY": want, "no_proxy": want})
	}
}
