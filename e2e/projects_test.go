package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

// manyFiles is more than deputy would copy where it can mount an overlay.
const manyFiles = 1100

// filler returns files that make a folder large.
func filler(folder string, count int) tk.Files {
	files := tk.Files{}
	for i := range count {
		files[fmt.Sprintf("%s/%d.js", folder, i)] = fmt.Sprintf("module.exports = %d\n", i)
	}
	return files
}

// flipSign returns a command that turns a + b into a - b, which leaves the file's size as it was.
func flipSign(file string) string {
	return fmt.Sprintf("sed -i.bak 's/a + b/a - b/' %[1]s; rm %[1]s.bak\n", file)
}

// realProject is a project that its user has installed and built. All of its tests pass, and one is called adds.
type realProject struct {
	check string
	// passMark is in the check's output once for each test that passes.
	passMark string
	// source has the a + b that adds tests.
	source string
}

func (d *developer) installNode() {
	d.link(d.lend(realNode(d.t)))
	d.setVariable("npm_config_offline", "true")
	d.writeAtHome(tk.Files{".npmrc": "audit=false\nfund=false\nupdate-notifier=false\n"})
}

// installNpm puts an npm on PATH that lists its calls in ~/marks/npm.
func (d *developer) installNpm() {
	d.installNode()
	cli := fsutil.RealPath(filepath.Join(filepath.Dir(realNode(d.t)), "npm"))
	lent := d.lend(filepath.Dir(filepath.Dir(cli)))
	d.writeAtHome(tk.Files{"bin/npm": "#!/bin/sh\necho \"$*\" >>~/marks/npm\nexec node '" + lent + "/bin/npm-cli.js' \"$@\"\n"})
}

// pack makes vendor/NAME.tgz, an npm package with further files.
func (d *developer) pack(name, code string, furtherFiles int) {
	files := filler("pack/package/lib", furtherFiles)
	files["pack/package/package.json"] = `{"name": "` + name + `", "version": "1.0.0"}`
	files["pack/package/index.js"] = code
	d.writeAtHome(files)
	d.atHome("mkdir -p vendor; tar -czf vendor/" + name + ".tgz -C ~/pack package; rm -r ~/pack")
}

func nodeTest(name, expression string, want int) string {
	return fmt.Sprintf("require('node:test')('%s', () => require('node:assert').strictEqual(%s, %d))\n", name, expression, want)
}

// pnpmWorkspace has a package whose tests need the dist folder of its sibling, and a large dependency.
func pnpmWorkspace(d *developer) realProject {
	d.installNode()
	cli := fsutil.RealPath(nodeProgram(d.t, "pnpm"))
	lent := d.lend(filepath.Dir(filepath.Dir(cli)))
	tk.Check(d.t, os.Symlink(filepath.Join(lent, "bin", filepath.Base(cli)), filepath.Join(d.home, "bin", "pnpm")))

	const (
		build = "mkdir -p dist && cp src/index.js dist"
		test  = "node --test --test-reporter=tap"
	)
	d.pack("large", "exports.zero = require('./lib/0.js')\n", manyFiles)
	d.write(tk.Files{
		".gitignore":          "node_modules\ndist\n",
		"package.json":        `{"name": "shop", "private": true}`,
		"pnpm-workspace.yaml": "packages: ['packages/*']\n",

		"packages/core/package.json": `{"name": "core", "version": "1.0.0", "main": "dist/index.js",
			"scripts": {"build": "` + build + `", "test": "` + test + `"}}`,
		"packages/core/src/index.js": "exports.double = a => 2 * a\n",
		"packages/core/core.test.js": nodeTest("doubles", "require('./src').double(2)", 4),

		"packages/web/package.json": `{"name": "web", "version": "1.0.0",
			"dependencies": {"core": "workspace:*", "large": "file:../../vendor/large.tgz"},
			"scripts": {"build": "` + build + `", "test": "` + build + " && " + test + `"}}`,
		"packages/web/src/index.js": "exports.add = (a, b) => a + b + require('large').zero\nexports.pair = require('core').double\n",
		"packages/web/web.test.js":  nodeTest("adds", "require('./dist').add(2, 3)", 5) + nodeTest("pairs", "require('./dist').pair(3)", 6),
	})
	d.atHome("pnpm install; pnpm -r build")
	d.commit()
	return realProject{check: "pnpm -r test", passMark: ": ok ", source: "packages/web/src/index.js"}
}

// pythonOfPytest returns the interpreter that has pytest, as the user can reach it.
func (d *developer) pythonOfPytest() string {
	dir := tk.Dir(d.t)
	tk.Write(d.t, dir, tk.Files{"test_where.py": "import sys\ndef test(): open('found', 'w').write(sys.prefix + '\\n' + sys.executable)\n"})
	pytest := exec.Command(tk.Need(d.t, "pytest"))
	pytest.Dir = dir
	outputOf(d.t, pytest)
	prefix, program, _ := strings.Cut(tk.Read(d.t, dir, "found"), "\n")
	return d.lend(prefix) + strings.TrimPrefix(program, prefix)
}

// editablePython has a src layout, so its tests find its code only through the install in .venv.
func editablePython(d *developer) realProject {
	d.link(d.lend(tk.Need(d.t, "uv")))
	d.setVariable("UV_OFFLINE", "1")
	d.write(tk.Files{
		".gitignore": ".venv\n__pycache__\n",
		// uv has this backend built in, so nothing is downloaded.
		"pyproject.toml":       "[project]\nname = 'shop'\nversion = '1'\n[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n",
		"src/shop/__init__.py": "def add(a, b):\n    return a + b\n",
		"tests/test_shop.py":   "from shop import add\n\ndef test_adds():\n    assert add(2, 3) == 5\n\ndef test_zero():\n    assert add(2, 0) == 2\n",
	})
	d.atHome("uv venv --system-site-packages --python '" + d.pythonOfPytest() + "'; uv pip install -e .")
	d.commit()
	return realProject{check: ".venv/bin/python -m pytest -v", passMark: " PASSED", source: "src/shop/__init__.py"}
}

// activatedPython is editablePython for a user who started the daemon with the environment active.
func activatedPython(d *developer) realProject {
	project := editablePython(d)
	venv := filepath.Join(d.project, ".venv")
	d.setVariable("VIRTUAL_ENV", venv)
	d.setVariable("PATH", venv+"/bin:"+d.variable("PATH"))
	project.check = "python -m pytest -v"
	return project
}

// standardLibrary returns the entries of the tests' own build cache that a test binary needs.
// Compiling them for each user would take half a minute.
var standardLibrary = sync.OnceValues(func() (tk.Files, error) {
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.Export}}", "testing", "testing/internal/testdeps")
	archives, err := list.Output()
	if err != nil {
		return nil, err
	}
	var cache string
	entries := tk.Files{}
	for archive := range strings.Lines(string(archives)) {
		archive = strings.TrimSpace(archive)
		if archive == "" { // unsafe has none
			continue
		}
		content, err := os.ReadFile(archive)
		if err != nil {
			return nil, err
		}
		cache = filepath.Dir(filepath.Dir(archive))
		entries[strings.TrimPrefix(archive, cache+"/")] = string(content)
	}
	// An action's file reads "v1 ACTION OUTPUT SIZE TIME".
	actions, err := filepath.Glob(filepath.Join(cache, "*", "*-a"))
	for _, action := range actions {
		content, _ := os.ReadFile(action) // without it, Go compiles the package
		fields := strings.Fields(string(content))
		if len(fields) < 3 {
			continue
		}
		output := fields[2]
		if _, needed := entries[output[:2]+"/"+output+"-d"]; needed {
			entries[strings.TrimPrefix(action, cache+"/")] = string(content)
		}
	}
	return entries, err
})

func (d *developer) installGo() {
	root := outputOf(d.t, exec.Command("go", "env", "GOROOT"))
	d.link(filepath.Join(d.lend(root), "bin", "go"))
	d.setVariable("GOPROXY", "off")
	d.setVariable("GOSUMDB", "off")
	d.setVariable("GOTOOLCHAIN", "local")
	d.atHome("go telemetry off")

	compiled, err := standardLibrary()
	tk.Check(d.t, err)
	tk.Write(d.t, strings.TrimSpace(d.atHome("go env GOCACHE")), compiled)
	d.handOver(d.home)
}

func zipOf(t tk.T, files tk.Files) string {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for name, content := range files {
		file, err := writer.Create(name)
		tk.Check(t, err)
		_, err = file.Write([]byte(content))
		tk.Check(t, err)
	}
	tk.Check(t, writer.Close())
	return archive.String()
}

const goModuleTests = `package shop

import (
	"testing"

	"example.com/dep"
	"example.com/rates"
)

func Test_adds(t *testing.T) {
	if got := Add(dep.Two, 3); got != 5 {
		t.Errorf("got %d, want 5", got)
	}
}

func Test_rate(t *testing.T) {
	if rates.Tax != 10 {
		t.Errorf("got %d, want 10", rates.Tax)
	}
}
`

// goModule needs the module ~/dep, and the module example.com/rates, which only the module cache has.
func goModule(d *developer) realProject {
	d.installGo()
	const ratesModule = "module example.com/rates\n"
	d.writeAtHome(tk.Files{
		"dep/go.mod": "module example.com/dep\n",
		"dep/dep.go": "package dep\n\nconst Two = 2\n",

		"proxy/example.com/rates/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
		"proxy/example.com/rates/@v/v1.0.0.mod":  ratesModule,
		"proxy/example.com/rates/@v/v1.0.0.zip": zipOf(d.t, tk.Files{
			"example.com/rates@v1.0.0/go.mod":   ratesModule,
			"example.com/rates@v1.0.0/rates.go": "package rates\n\nconst Tax = 10\n",
		}),
	})
	d.write(tk.Files{
		"go.mod":       "module shop\n\ngo 1.24\n\nrequire example.com/dep v0.0.0\nrequire example.com/rates v1.0.0\n\nreplace example.com/dep => ../dep\n",
		"shop.go":      "package shop\n\nfunc Add(a, b int) int { return a + b }\n",
		"shop_test.go": goModuleTests,
	})
	d.atHome("GOPROXY=file://$HOME/proxy go mod tidy; rm -r ~/proxy")
	d.commit()
	return realProject{check: "go test -vet=off -v ./...", passMark: "--- PASS", source: "shop.go"}
}

// cargoPackage builds into a folder that all of the user's packages share.
func cargoPackage(d *developer) realProject {
	tk.Need(d.t, "cargo")
	// The toolchain itself, since rustup's proxies would look for it in the new home folder.
	toolchain := outputOf(d.t, exec.Command(tk.Need(d.t, "rustc"), "--print", "sysroot"))
	d.setVariable("PATH", d.variable("PATH")+":"+d.lend(toolchain)+"/bin")
	d.writeAtHome(tk.Files{".cargo/config.toml": "[build]\ntarget-dir = '" + d.home + "/.cache/cargo-target'\n[net]\noffline = true\n"})
	d.write(tk.Files{
		"Cargo.toml": "[package]\nname = 'shop'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ndoctest = false\n",
		"src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a + b }\n",
		"tests/shop.rs": "#[test] fn adds() { assert_eq!(shop::add(2, 3), 5) }\n" +
			"#[test] fn zero() { assert_eq!(shop::add(2, 0), 2) }\n",
	})
	d.atHome("cargo generate-lockfile")
	d.commit()
	return realProject{check: "cargo test", passMark: " ... ok", source: "src/lib.rs"}
}
