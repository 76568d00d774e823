package flags

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/lazy"
)

// sensitive lists what deserves a look whatever the change: files by a glob of
// their name in lower case, and folders by the end of their path.
var sensitive = []struct{ what, names, folders string }{
	{"a CI definition",
		".gitlab-ci.yml .travis.yml jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml .drone.yml .woodpecker.yml cloudbuild.yaml",
		".github/workflows .github/actions .gitea/workflows .forgejo/workflows .circleci .buildkite .woodpecker .ci"},
	{"a git hook or setting",
		".pre-commit-config.yaml lefthook.yml .lefthook.yml .gitmodules .gitconfig .lfsconfig codeowners",
		".husky .githooks .git"},
	{"an agent's instructions or settings",
		"agents.md agents.override.md claude.md claude.local.md gemini.md .cursorrules .windsurfrules .clinerules copilot-instructions.md .mcp.json opencode.json opencode.jsonc .aider.conf.yml",
		".claude .codex .cursor .opencode .gemini .agents .github/instructions"},
	{"a file that runs when the folder is opened", ".envrc .vscode/tasks.json devcontainer.json", ""},
	{"a place for secrets or credentials",
		".env .env.* *.env *.pem *.key *.p12 *.pfx *.jks *.keystore id_rsa id_dsa id_ecdsa id_ed25519 authorized_keys .netrc .npmrc .pypirc .htpasswd .git-credentials " +
			"credentials credentials.json secrets.json secrets.yaml secrets.yml secrets.toml service-account*.json kubeconfig *.tfvars *.tfstate",
		".ssh .aws .kube .gnupg"},
}

var templateName = lazy.Regexp(`[._-](example|sample|template|dist|defaults)(\.|$)|^(example|sample)\.`)

func (c *change) pathFlags() (found []facts.Flag) {
	scope := c.scopeGlobs()
	for _, file := range c.Files {
		for _, end := range ends(file) {
			at, how := place{path: end}, file.Status
			if file.OldPath != "" {
				how = "renamed from " + file.OldPath
				if end == file.OldPath {
					how = "renamed to " + file.Path
				}
			}
			if what := sensitiveKind(end); what != "" {
				found = append(found, at.flag(facts.SensitivePath, "%s is %s, and was %s", end, what, how))
			}
			if len(scope) > 0 && !slices.ContainsFunc(scope, func(glob string) bool { return covers(glob, end) }) {
				found = append(found, at.flag(facts.OutOfScope, "%s is outside the scope, and was %s", end, how))
			}
		}
	}
	return found
}

func sensitiveKind(file string) string {
	file = "/" + strings.ToLower(file)
	name := path.Base(file)
	if templateName().MatchString(name) || inFolder(file, "testdata fixtures __fixtures__") {
		return ""
	}
	for _, kind := range sensitive {
		for glob := range strings.FieldsSeq(kind.names) {
			if matched, _ := path.Match(glob, name); matched || strings.HasSuffix(file, "/"+glob) {
				return kind.what
			}
		}
		for folder := range strings.FieldsSeq(kind.folders) {
			if strings.Contains(file, "/"+folder+"/") {
				return kind.what
			}
		}
	}
	return ""
}

// scopeGlobs returns the scope from the top of the repository.
func (c *change) scopeGlobs() (globs []string) {
	for _, glob := range c.Scope {
		if glob = strings.TrimSpace(glob); glob == "" {
			continue
		}
		globs = append(globs, path.Join(".", c.Dir, glob))
		if fromTop := path.Join(".", glob); c.Dir != "" && strings.HasPrefix(fromTop+"/", c.Dir) {
			globs = append(globs, fromTop)
		}
	}
	return globs
}

// covers reports whether a glob names a file or a folder around it. A path
// such as app/[id] is also taken as it is written.
func covers(glob, file string) bool {
	if glob == "." || strings.HasPrefix(file+"/", glob+"/") {
		return true
	}
	matched, _ := doublestar.Match(glob, file)
	if !matched && !strings.HasSuffix(glob, "*") {
		matched, _ = doublestar.Match(glob+"/**", file)
	}
	return matched
}
