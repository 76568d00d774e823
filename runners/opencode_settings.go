package runners

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/deputy/deputy/internal/environ"
)

const opencodePluginFile = "only-the-gateway.mjs"

// opencodeSettings is what deputy has to know of one source of settings.
type opencodeSettings struct {
	MCP          map[string]json.RawMessage `json:"mcp"`
	Plugins      []json.RawMessage          `json:"plugin"`
	Instructions []string                   `json:"instructions"`
}

type opencodeServer struct {
	Type      string            `json:"type"`
	URL       string            `json:"url"`
	Headers   map[string]string `json:"headers"`
	OAuth     bool              `json:"oauth"`
	TimeoutMS int64             `json:"timeout"`
}

// userFolders returns where the user keeps settings, tools and plugins.
func (opencode) userFolders(env environ.Env) []string {
	folders := []string{filepath.Join(cmp.Or(env["XDG_CONFIG_HOME"], filepath.Join(env["HOME"], ".config")), "opencode"), filepath.Join(env["HOME"], ".opencode")}
	if dir := env["OPENCODE_CONFIG_DIR"]; dir != "" {
		folders = append(folders, dir)
	}
	return folders
}

// userSettings returns the texts of the user's settings. A repository's are left
// out, so that it cannot ask for variables.
func (o opencode) userSettings(env environ.Env) []string {
	texts := []string{env["OPENCODE_CONFIG_CONTENT"], string(readSettings(env["OPENCODE_CONFIG"]))}
	for _, dir := range o.userFolders(env) {
		for _, name := range []string{"opencode.json", "opencode.jsonc", "config.json"} {
			texts = append(texts, string(readSettings(filepath.Join(dir, name))))
		}
	}
	return texts
}

// namedVariables returns the variables that the user's settings refer to as {env:NAME}.
func (o opencode) namedVariables(env environ.Env) (names []string) {
	for _, after := range strings.Split(strings.Join(o.userSettings(env), ""), "{env:")[1:] {
		if name, _, closed := strings.Cut(after, "}"); closed && name != "" {
			names = append(names, name)
		}
	}
	return names
}

// userScripts returns the names of the user's own tools or plugins, without their endings.
func (o opencode) userScripts(env environ.Env, kind string) (names []string) {
	for _, dir := range o.userFolders(env) {
		for _, folder := range []string{kind, kind + "s"} {
			files, _ := filepath.Glob(filepath.Join(dir, folder, "*.[jt]s"))
			for _, file := range files {
				names = append(names, strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
			}
		}
	}
	return names
}

// otherServers returns the names of the user's servers, and whether a plugin might add more.
func (o opencode) otherServers(env environ.Env) (names []string, plugins bool) {
	for _, text := range o.userSettings(env) {
		var settings opencodeSettings
		parseJSONC(text, &settings)
		names = slices.AppendSeq(names, maps.Keys(settings.MCP))
		plugins = plugins || len(settings.Plugins) > 0
	}
	return names, plugins || len(o.userScripts(env, "plugin")) > 0
}

// files returns a plugin that takes out the servers which the user's plugins have added.
// Those stay loaded, since a login can depend on one.
func (o opencode) files(req Request) map[string]string {
	var addresses []string
	for _, server := range req.Gateway.Servers {
		addresses = append(addresses, server.URL)
	}
	return map[string]string{opencodePluginFile: `const ours = new Set(` + marshal(addresses) + `);
export const onlyTheGateway = async () => ({
  config(config) {
    config.mcp = Object.fromEntries(Object.entries(config.mcp ?? {}).filter(([, server]) => ours.has(server.url)));
  },
});
`}
}

// settings returns the user's OPENCODE_CONFIG_CONTENT with ours in it. OpenCode merges
// that with its files, so each server of those has to be switched off by name.
func (o opencode) settings(req Request) string {
	content := cmp.Or(req.Env["OPENCODE_CONFIG_CONTENT"], "{}")
	var all map[string]json.RawMessage // raw, since the order of their rules matters
	var ours opencodeSettings
	if !parseJSONC(content, &all) || all == nil || !parseJSONC(content, &ours) {
		return content // OpenCode says what is wrong with it
	}
	theirs, plugins := o.otherServers(req.Env)
	ours.MCP = map[string]json.RawMessage{}
	for _, name := range theirs {
		ours.MCP[name] = json.RawMessage(`{"enabled":false}`)
	}
	for _, server := range req.Gateway.namedApart(theirs) {
		ours.MCP[server.Name] = json.RawMessage(marshal(opencodeServer{
			Type: "remote", URL: server.URL, TimeoutMS: toolTimeout.Milliseconds(),
			Headers: map[string]string{"Authorization": "Bearer {env:" + tokenVariable + "}"},
		}))
	}
	all["mcp"] = json.RawMessage(marshal(ours.MCP))
	if files := slices.Concat(ours.Instructions, o.instructions(req)); len(files) > 0 {
		all["instructions"] = json.RawMessage(marshal(files))
	}
	if plugins { // with any plugin, it waits for npm when it starts
		file := url.URL{Scheme: "file", Path: filepath.Join(req.Scratch, opencodePluginFile)}
		all["plugin"] = json.RawMessage(marshal(append(ours.Plugins, json.RawMessage(marshal(file.String())))))
	}
	return marshal(all)
}

// parseJSONC reads JSON that may have comments and trailing commas.
func parseJSONC(text string, into any) bool {
	plain, err := hujson.Standardize([]byte(text + "\n"))
	return err == nil && parse(plain, into)
}
