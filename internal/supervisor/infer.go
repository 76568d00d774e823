package supervisor

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/deputy/deputy/internal/fsutil"
)

type setupStep struct {
	command  string
	dir      string
	lockFile string // what it was inferred from
}

// inferSetup returns the commands that install what the nearest lock files
// pin, one for JavaScript and one for Python. None of them rewrites its lock file.
func inferSetup(root, dir string) []setupStep {
	var steps []setupStep
	for _, infer := range []func(string) setupStep{javaScriptSetup, pythonSetup} {
		for at := dir; fsutil.Within(root, at); at = filepath.Dir(at) {
			step := infer(at)
			if step.command != "" {
				steps = append(steps, step)
			}
			if step.lockFile != "" {
				break
			}
		}
	}
	return steps
}

func pythonSetup(dir string) setupStep {
	if !fsutil.Exists(filepath.Join(dir, "uv.lock")) {
		return setupStep{}
	}
	return setupStep{command: "uv sync --frozen", dir: dir, lockFile: "uv.lock"}
}

func javaScriptSetup(dir string) setupStep {
	has := func(name string) bool { return fsutil.Exists(filepath.Join(dir, name)) }
	var manifest struct {
		PackageManager string `json:"packageManager"`
	}
	data, err := os.ReadFile(filepath.Join(dir, "package.json"))
	if err != nil {
		return setupStep{} // a stray lock file
	}
	_ = json.Unmarshal(data, &manifest) // the installer explains a broken one better
	manager, version, _ := strings.Cut(manifest.PackageManager, "@")

	yarn := "yarn install --frozen-lockfile"
	if has(".yarnrc.yml") || (manager == "yarn" && !strings.HasPrefix(version, "1.")) {
		yarn = "yarn install --immutable"
	}
	var first, declared setupStep
	for _, step := range []setupStep{
		{"pnpm install --frozen-lockfile", dir, "pnpm-lock.yaml"},
		{yarn, dir, "yarn.lock"},
		{"npm ci", dir, "npm-shrinkwrap.json"},
		{"npm ci", dir, "package-lock.json"},
	} {
		if has(step.lockFile) {
			first = cmp.Or(first, step)
			if strings.HasPrefix(step.command, manager+" ") {
				declared = cmp.Or(declared, step)
			}
		}
	}
	step := cmp.Or(declared, first)
	if has("node_modules") { // committed, or brought by copy
		step.command = ""
	}
	return step
}
