package environ

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// GoSetting returns one of the go command's variables, or else what "go env -w" has saved for it.
func (e Env) GoSetting(name string) string {
	return cmp.Or(e[name], goSettingIn(e.goEnvFile(), name))
}

// GoDefault returns what the installed Go takes a setting to be when nobody has made it, or "" if that is unknown.
func (e Env) GoDefault(name string) string {
	program, _ := e.LookPath("go")
	program, _ = filepath.EvalSymlinks(program)
	return goSettingIn(filepath.Join(cmp.Or(e["GOROOT"], filepath.Join(program, "../..")), "go.env"), name)
}

func goSettingIn(file, name string) (value string) {
	saved, _ := os.ReadFile(file) // go, too, does without it
	for line := range strings.Lines(string(saved)) {
		if rest, ok := strings.CutPrefix(line, name+"="); ok {
			value = strings.TrimSpace(rest)
		}
	}
	return value
}

func (e Env) goEnvFile() string {
	switch {
	case e["GOENV"] == "off":
		return ""
	case e["GOENV"] != "":
		return e["GOENV"]
	case runtime.GOOS == "darwin":
		return filepath.Join(e["HOME"], "Library/Application Support/go/env")
	case e["XDG_CONFIG_HOME"] != "":
		return filepath.Join(e["XDG_CONFIG_HOME"], "go/env")
	}
	return filepath.Join(e["HOME"], ".config/go/env")
}
