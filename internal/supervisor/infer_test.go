package supervisor

import (
	"path/filepath"
	"strings"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

func TestInferSetup(t *testing.T) {
	for want, files := range map[string]tk.Files{
		"":                                 {"app/package.json": "{}", "app/package-lock.json": "", "app/node_modules/x": ""},
		"/app: npm ci":                     {"package.json": "{}", "yarn.lock": "", "app/package.json": `{"packageManager":"npm@10"}`, "app/yarn.lock": "", "app/package-lock.json": ""},
		": pnpm install --frozen-lockfile": {"package.json": "{}", "pnpm-lock.yaml": "", "app/package.json": "{}"},
		"/app: yarn install --immutable":   {"app/package.json": `{"packageManager":"yarn@4.1.0"}`, "app/yarn.lock": ""},
		": npm ci, /app: uv sync --frozen": {"package.json": "broken", "package-lock.json": "", "app/uv.lock": "", "app/yarn.lock": ""},
	} {
		root := t.TempDir()
		tk.Write(t, root, files)
		var got []string
		for _, step := range inferSetup(root, filepath.Join(root, "app")) {
			got = append(got, strings.TrimPrefix(step.dir, root)+": "+step.command)
		}
		tk.Equal(t, "steps", strings.Join(got, ", "), want)
	}
}
