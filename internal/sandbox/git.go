package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/lazy"
)

// inGitConfig matches the user and password in an address, and a header such as a CI checkout leaves.
var inGitConfig = lazy.Regexp(`(?im)(https?://)[^/\s"@]+@|^[ \t]*extraheader[ \t]*=.*$`)

var included = lazy.Regexp(`(?im)^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n#;]*[^"\s#;])`)

// ScrubGitConfig shows git settings, and those that they include, without the credentials in them.
func (p *Policy) ScrubGitConfig(home string, files ...string) error {
	const maxFiles = 100
	for i := 0; CanPlace && i < min(len(files), maxFiles); i++ {
		config, _ := readSmall(os.OpenFile, files[i]) // git goes on without it too
		for _, match := range included().FindAllSubmatch(config, maxFiles) {
			path := string(match[1])
			if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
				path = filepath.Join(home, rest)
			} else if !filepath.IsAbs(path) {
				path = filepath.Join(filepath.Dir(files[i]), path)
			}
			if !slices.Contains(files, path) {
				files = append(slices.Clip(files), path)
			}
		}
		content, had := scrub(config)
		if !had {
			continue
		}
		scrubbed := standInFor(files[i], p.Own)
		if err := fsutil.Write(scrubbed, content); err != nil {
			return err
		}
		p.standIns = append(p.standIns, standIn{files[i], scrubbed, readable})
	}
	return nil
}

// WithoutGitCredentials returns the content of git's settings less the credentials, and whether it had any.
func WithoutGitCredentials(file string) (scrubbed []byte, had bool) {
	config, _ := readSmall(os.OpenFile, file) // git goes on without it too
	return scrub(config)
}

func scrub(config []byte) (scrubbed []byte, had bool) {
	return inGitConfig().ReplaceAll(config, []byte("$1")), inGitConfig().Match(config)
}

// UserGitConfig returns where git looks for the user's own settings.
func UserGitConfig(env environ.Env) []string {
	return append(inHome(env, ".config/git/config"), filepath.Join(env["HOME"], ".gitconfig"), env["GIT_CONFIG_GLOBAL"])
}

// withoutSigning lets a user who signs commits have them made where the keys are hidden.
func withoutSigning(env environ.Env) {
	count, _ := strconv.Atoi(env["GIT_CONFIG_COUNT"]) // none is 0
	for _, key := range []string{"commit.gpgsign", "tag.gpgsign"} {
		env[fmt.Sprint("GIT_CONFIG_KEY_", count)], env[fmt.Sprint("GIT_CONFIG_VALUE_", count)] = key, "false"
		count++
	}
	env["GIT_CONFIG_COUNT"] = strconv.Itoa(count)
}
