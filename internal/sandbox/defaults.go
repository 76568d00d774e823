package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
)

// credentials are below the home folder. Several of these folders also hold the socket of a Docker engine or a key agent.
const credentials = `
	.ssh .gnupg .password-store .1password .local/share/keyrings .local/share/kwalletd Library/Keychains
	.git-credentials .git-credential-cache .config/git/credentials .cache/git/credential .netrc
	.config/gh .config/glab-cli .config/hub .config/tea .gcm
	.aws .azure .config/gcloud .boto .s3cfg .oci .aliyun .ossutilconfig .tccli .cos.yaml .hcloud
	.config/doctl .config/hcloud .config/rclone .fly .config/netlify .local/share/com.vercel.cli .wrangler .config/.wrangler
	.kube .terraform.d/credentials.tfrc.json .pulumi/credentials.json .vault-token .config/sops .cloudflared
	.docker .config/containers/auth.json .colima .lima .orbstack .rd .local/share/containers/podman/machine
	.pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials .cache/huggingface/token .cache/huggingface/stored_tokens
	.mozilla .config/google-chrome .config/chromium .config/microsoft-edge .bash_history .zsh_history`

// residents are how programs reach servers of the user's, which would take a view's path for the user's folder.
const residents = ".local/state/watchman .local/share/kotlin/daemon"

// Credentials returns the usual places of the user's keys and tokens.
func Credentials(env environ.Env) (paths []string) {
	for name := range strings.FieldsSeq(credentials + " " + residents) {
		paths = append(paths, inHome(env, name)...)
	}
	return paths
}

// Default returns what every command gets, given the environment that the owner has chosen for it, and its checkout.
func Default(own string, env environ.Env, root string) Policy {
	p := Policy{Own: own, root: root, Hidden: Credentials(env)}
	p.ProtectPrograms(env)
	p.addSystem(env)
	return p
}

// inHome returns where a path below the home folder is, and where the XDG variables have moved it.
func inHome(env environ.Env, name string) []string {
	paths := []string{filepath.Join(env["HOME"], name)}
	for prefix, variable := range map[string]string{".config/": "XDG_CONFIG_HOME", ".cache/": "XDG_CACHE_HOME", ".local/share/": "XDG_DATA_HOME"} {
		if rest, below := strings.CutPrefix(name, prefix); below && env[variable] != "" {
			paths = append(paths, filepath.Join(env[variable], rest))
		}
	}
	return paths
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := filepath.Match(glob, name) // the globs are ours
		return matched
	})
}

// CredentialsNamedIn returns the sockets and credentials that the daemon's variables place elsewhere than usual.
func CredentialsNamedIn(host environ.Env) (paths []string) {
	for _, value := range host.Pick(strings.Fields(`SSH_AUTH_SOCK DOCKER_HOST CONTAINER_HOST DBUS_SESSION_BUS_ADDRESS TMUX XDG_RUNTIME_DIR
		DOCKER_CONFIG GNUPGHOME GH_CONFIG_DIR NETRC KUBECONFIG AWS_SHARED_CREDENTIALS_FILE AWS_CONFIG_FILE AZURE_CONFIG_DIR
		CLOUDSDK_CONFIG GOOGLE_APPLICATION_CREDENTIALS`)...) {
		value = strings.TrimPrefix(strings.TrimPrefix(value, "unix://"), "unix:path=")
		for path := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ':' || r == ',' }) {
			// No device, as when a tool is pointed at /dev/null, and no folder that holds everything else too.
			if filepath.IsAbs(path) && !strings.HasPrefix(path, "/dev/") && !strings.HasPrefix(path, "//") && !fsutil.Within(path, host["HOME"]) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return paths
}

// ProtectPrograms closes the folders on env's PATH, and those to which the links in the user's own lead.
func (p *Policy) ProtectPrograms(env environ.Env) {
	before := len(p.Protected)
	defer func() { p.programs = append(p.programs, p.Protected[before:]...) }()
	for _, dir := range filepath.SplitList(env["PATH"]) {
		if !filepath.IsAbs(dir) || slices.Contains(p.Protected, dir) {
			continue
		}
		if p.Protected = append(p.Protected, dir); !fsutil.Within(env["HOME"], dir) {
			continue
		}
		if slices.ContainsFunc(p.Hidden, func(secret string) bool { return secret != dir && fsutil.Within(secret, dir) }) { // such as ~/.fly/bin
			p.Readable = append(p.Readable, dir)
		}
		entries, _ := os.ReadDir(dir) // PATH often names folders that are not there
		for _, entry := range entries {
			if entry.Type() == fs.ModeSymlink {
				if program, err := filepath.EvalSymlinks(filepath.Join(dir, entry.Name())); err == nil {
					p.Protected = append(p.Protected, program)
				}
			}
		}
	}
}
