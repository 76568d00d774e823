package files

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/text"
)

// separators part the words of a name.
const separators = ".-_"

// All of these are in lower case.
var (
	hiddenNames = []string{
		".git", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store",
		".netrc", "_netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".s3cfg", ".boto", ".dockercfg",
		".vault-token", ".terraformrc", ".envrc", ".flaskenv", ".dev.vars", ".secrets", ".mcp.json", "kubeconfig",
		".credentials.json", "credentials.json", "credentials.toml", "credentials.tfrc.json", "application_default_credentials.json",
		"secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml", ".claude.json",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk",
	}
	hiddenExtensions = []string{".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".keytab", ".tfstate"}
	// hiddenInFolder have names that are harmless elsewhere.
	hiddenInFolder = [][2]string{
		{".docker", "config.json"}, {".codex", "auth.json"}, {"opencode", "auth.json"}, {".composer", "auth.json"}, {"gh", "hosts.yml"},
		{".cargo", "credentials"}, {".gem", "credentials"}, {".cursor", "mcp.json"}, {".vscode", "mcp.json"},
		{".gemini", "oauth_creds.json"}, {".claude", "settings.local.json"},
	}
	backupExtensions = []string{".bak", ".backup", ".old", ".orig", ".save", ".swp"}
	templateWords    = []string{"example", "sample", "template", "tmpl", "tpl", "dist"}
)

// hiddenPath reports whether any name on a clean path is that of a secret.
func hiddenPath(name string) bool {
	parent := ""
	for part := range strings.SplitSeq(fold(name), "/") {
		part = strings.Trim(strings.TrimRight(part, ". "), "#~")
		if ext := path.Ext(part); slices.Contains(backupExtensions, ext) {
			part = strings.TrimSuffix(part, ext)
		}
		if slices.Contains(hiddenNames, part) || slices.Contains(hiddenExtensions, path.Ext(part)) ||
			slices.Contains(hiddenInFolder, [2]string{parent, part}) || isEnvFile(part) || isTerraformValues(part) {
			return true
		}
		parent = part
	}
	return false
}

// fold makes equal the spellings that some file system takes for one name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}

func isEnvFile(name string) bool {
	rest, starts := strings.CutPrefix(name, ".env")
	if !starts || strings.IndexAny(rest, separators) != 0 {
		var ends bool
		if rest, ends = strings.CutSuffix(name, ".env"); !ends {
			return false
		}
	}
	return !isTemplate(rest)
}

// isTerraformValues reports whether Terraform loads the file unasked, which is where its secrets are kept.
func isTerraformValues(name string) bool {
	name = strings.TrimSuffix(name, ".json")
	stem, auto := strings.CutSuffix(name, ".auto.tfvars")
	return name == "terraform.tfvars" || (auto && !isTemplate(stem))
}

func isTemplate(stem string) bool {
	return slices.Contains(templateWords, stem[strings.LastIndexAny(stem, separators)+1:])
}

// maxKeyStart is the most text that holdsKey needs to see of a key.
const maxKeyStart = 2048

// What may lie between a key's mark and its body: quotes, escapes and comment marks, and fields such as DEK-Info.
const (
	keyGap    = `(?:\\+[nr]|[\s"'\x60+,\\#*/>])*`
	keyFields = `(?:[A-Za-z-]+: [^\n\\]*` + keyGap + `)*`
)

// keyStart matches from a key's mark into its body, however that is quoted or
// indented. Code and prose that only name the mark do not match.
var keyStart = lazy.Regexp(`^(?:PRIVATE KEY(?: BLOCK)? ?-{4,5}` + keyGap + keyFields + `[A-Za-z0-9+/]{40}|PuTTY-User-Key-File-\d: \S+\s+Encryption:|AGE-SECRET-KEY-1[A-Z0-9]{40})`)

// holdsKey reports whether decoded text has a private key in it.
func holdsKey(content []byte) bool {
	for _, mark := range []string{"PRIVATE KEY", "PuTTY-User-Key-File-", "AGE-SECRET-KEY-1"} {
		for rest := content; ; rest = rest[len(mark):] {
			at := bytes.Index(rest, []byte(mark))
			if at < 0 {
				break
			}
			if rest = rest[at:]; keyStart().Match(rest[:min(len(rest), maxKeyStart)]) {
				return true
			}
		}
	}
	return false
}

func errHidden(name string) error {
	return api.Errorf(api.Forbidden, "%s is hidden: .git, .env files, keys and credentials are never shown or edited; use a template such as .env.example, or ask the user", text.Quote(name))
}

func errPrivate(name string) error {
	return api.Errorf(api.Forbidden, "%s is hidden: it belongs to deputy's own state or settings; to read a run's files, give its run_id", text.Quote(name))
}

func errKey(name string) error {
	return api.Errorf(api.Forbidden, "%s is hidden: a file with a private key in it is never shown or edited; ask the user", text.Quote(name))
}
