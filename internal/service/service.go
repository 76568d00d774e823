// Package service has systemd or launchd keep the daemon, or a fleet's worker or front, running.
package service

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/environ"
)

// The service managers.
const (
	Systemd = "systemd"
	Launchd = "launchd"
)

// Native returns this system's service manager.
func Native() string {
	if runtime.GOOS == "darwin" {
		return Launchd
	}
	return Systemd
}

// marker is in every file that this package renders, and tells it from one that the user wrote.
const marker = "Written by deputy service"

// Service is how a daemon is to be started.
type Service struct {
	Manager string
	Name    string
	Program string
	Command string // its one argument
	Env     environ.Env
	Log     string // for launchd, which has no journal
}

func (s Service) label() string { return "local." + s.Name }

// path is where the manager looks for the file.
func (s Service) path() string {
	home := os.Getenv("HOME")
	if s.Manager == Launchd {
		return filepath.Join(home, "Library/LaunchAgents", s.label()+".plist")
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "systemd/user", s.Name+".service")
}

// startCommands are what the user runs to start the service, now and at each login.
func (s Service) startCommands() []string {
	if s.Manager == Launchd {
		return []string{"launchctl bootout gui/$UID/" + s.label() + " 2>/dev/null", "launchctl bootstrap gui/$UID ~/Library/LaunchAgents/" + s.label() + ".plist"}
	}
	return []string{
		"systemctl --user daemon-reload", "systemctl --user enable " + s.Name, "systemctl --user restart " + s.Name,
		"loginctl enable-linger   # so that it goes on after you log out",
	}
}

// file renders the unit or the property list.
func (s Service) file() string {
	if s.Manager == Launchd {
		return s.plist()
	}
	return s.unit()
}

func (s Service) unit() string {
	var env strings.Builder
	for _, entry := range s.Env.List() {
		env.WriteString("Environment=" + quoteUnit(entry) + "\n")
	}
	return fmt.Sprintf(`# %s, which overwrites it. Add your own lines with: systemctl --user edit %s
[Unit]
Description=deputy, which runs coding agents in the background

[Service]
ExecStart=%s %s
Restart=on-failure
RestartSec=5
# Runs share the daemon's control group, and must outlive it and each other.
KillMode=process
OOMPolicy=continue
%s
[Install]
WantedBy=default.target
`, marker, s.Name, quoteUnit(s.Program), s.Command, env.String())
}

// quoteUnit follows systemd.syntax(7). A $ is plain in Environment and in the program's path.
func quoteUnit(s string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(s) + `"`
}

func (s Service) plist() string {
	var env strings.Builder
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		fmt.Fprintf(&env, "\t\t<key>%s</key><string>%s</string>\n", escapeXML(name), escapeXML(s.Env[name]))
	}
	return fmt.Sprintf(`<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- %s, which overwrites it. -->
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key><array><string>%s</string><string>%s</string></array>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>AbandonProcessGroup</key><true/>
	<key>ProcessType</key><string>Interactive</string>
	<key>StandardErrorPath</key><string>%s</string>
	<key>EnvironmentVariables</key>
	<dict>
%s	</dict>
</dict>
</plist>
`, marker, s.label(), escapeXML(s.Program), s.Command, escapeXML(s.Log), env.String())
}

func escapeXML(s string) string {
	var out strings.Builder
	_ = xml.EscapeText(&out, []byte(s)) // a Builder never fails
	return out.String()
}
