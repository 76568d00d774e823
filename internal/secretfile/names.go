// Package secretfile recognises the files that hold keys and credentials, by name or by content.
package secretfile

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// separators part the words of a name.
const separators = ".-_"

// All of these are in lower case.
var (
	hiddenNames = []string{
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store",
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

// Named reports whether any name on a clean path is that of a secret, or is among more.
func Named(name string, more ...string) bool {
	parent := ""
	for part := range strings.SplitSeq(fold(name), "/") {
		part = strings.Trim(strings.TrimRight(part, ". "), "#~")
		if ext := path.Ext(part); slices.Contains(backupExtensions, ext) {
			part = strings.TrimSuffix(part, ext)
		}
		if slices.Contains(hiddenNames, part) || slices.Contains(more, part) || slices.Contains(hiddenExtensions, path.Ext(part)) ||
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
