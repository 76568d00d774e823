package deps

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/deputy/deputy/internal/environ"
	tk "github.com/deputy/deputy/internal/testkit"
)

const needsLeaf = `{"dependencies":{"leaf":"1"}}`

// npmProjects returns a project with nothing installed in each folder.
func npmProjects(dirs ...string) tk.Files {
	files := tk.Files{}
	for _, dir := range dirs {
		files[dir+"package.json"] = needsLeaf
		files[dir+"package-lock.json"] = "{}"
	}
	return files
}

func with(files, more tk.Files) tk.Files {
	merged := maps.Clone(files)
	maps.Copy(merged, more)
	return merged
}

// toolsOnPath is for tests that run no command.
func toolsOnPath(t tk.T, dir string) environ.Env {
	tk.Write(t, dir, tk.Files{"npm": "#!", "pnpm": "#!", "yarn": "#!", "uv": "#!"})
	return environ.Env{"PATH": dir}
}

func TestWhichProjectsAreInstalled(t *testing.T) {
	installed := tk.Files{"node_modules/leaf/package.json": "{}"}
	for name, c := range map[string]struct {
		dir           string
		files, change tk.Files
		want, note    string
	}{
		"a subfolder": {files: npmProjects("web/"), want: "web/: npm ci"},
		"the nearest above, and none beside": {
			dir: "a/b/", files: npmProjects("", "a/", "c/"), want: "a/: npm ci (required)",
		},
		"no fixtures":               {files: npmProjects("test/fixtures/a/", "Examples/b/", "vendor/c/", ".github/d/")},
		"an example as the project": {dir: "examples/a/", files: npmProjects("examples/a/"), want: "examples/a/: npm ci (required)"},
		"a bounded number": {
			files: npmProjects("a/x/", "b/", "c/", "d/", "e/"), want: "b/: npm ci, c/: npm ci, d/: npm ci, e/: npm ci", note: "a/x/package-lock.json",
		},
		"not what the user passed over": {files: with(npmProjects("", "web/"), installed), note: "web/package-lock.json"},
		"not the docs":                  {files: npmProjects("", "docs/"), want: ": npm ci (required)", note: "docs/package-lock.json"},
		"the docs if the agent changed them": {
			files: with(npmProjects("", "docs/"), installed), change: tk.Files{"docs/package.json": "{}"}, want: "docs/: npm ci (change)",
		},
		"not what the user passed over, after a change": {
			files: with(npmProjects("", "web/"), installed), change: tk.Files{"package.json": "{}"},
			want: ": npm ci (change)", note: "web/package-lock.json",
		},
		"sources that pip does not know": {
			files:  tk.Files{".venv/lib/python3.12/site-packages/a.py": ""},
			change: tk.Files{"pyproject.toml": "project.dependencies = ['a']\ntool.uv.sources.a.path = 'a'"}, note: "commit a lock file",
		},
		"not a fixture that the agent changed": {files: npmProjects("fixtures/a/"), change: tk.Files{"fixtures/a/package.json": "{}"}},
		"no dependencies":                      {files: tk.Files{"package.json": "{}", "package-lock.json": "{}"}},
		"a stray lock file":                    {files: tk.Files{"yarn.lock": ""}},
		"the declared manager": {
			files: tk.Files{"package.json": `{"packageManager":"npm@10",` + needsLeaf[1:], "yarn.lock": "", "package-lock.json": ""},
			want:  ": npm ci (required)",
		},
		"a broken manifest":   {files: tk.Files{"package.json": "{", "package-lock.json": ""}, want: ": npm ci (required)"},
		"a tool that is gone": {files: tk.Files{"package.json": needsLeaf, "bun.lockb": "\x00"}, note: "bun is not on PATH"},
		"no lock file":        {files: tk.Files{"package.json": needsLeaf}, note: "no lock file"},
		"no lock file, and some packages": {
			files: tk.Files{"package.json": needsLeaf, "node_modules/other/package.json": "{}"}, want: ": " + npm.unlocked,
		},
		"no lock file, and another version": {
			files: tk.Files{"package.json": needsLeaf, "node_modules/leaf/package.json": `{"version":"2.0.0"}`}, note: "not the major version",
		},
		"no lock file, and all packages": {files: tk.Files{"package.json": needsLeaf, "node_modules/leaf/package.json": `{"version":"1.2.0"}`}},
		"no environment":                 {files: tk.Files{"requirements.txt": "leaf"}, note: "no virtual environment"},
		"nowhere for a change":           {files: tk.Files{}, change: tk.Files{"requirements.txt": "leaf"}, note: "The agent changed requirements.txt"},
		"a script and the order of keys": {
			files:  with(npmProjects(""), installed),
			change: tk.Files{"package.json": "\ufeff{\"scripts\":{\"a\":\"b\"},\r\n\"devDependencies\":{}," + needsLeaf[1:]},
		},
		"a manifest that the agent broke": {
			files: with(npmProjects(""), installed), change: tk.Files{"package.json": "{"}, want: ": npm ci (change)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := tk.Dir(t)
			files := with(c.files, c.change)
			tk.Write(t, root, files)
			tree := treeOf(root, files, c.files)
			tree.Dir = c.dir
			tree.Env = toolsOnPath(t, tk.Dir(t))

			installs, notes := Plan(tree)
			var got []string
			for _, install := range installs {
				line := install.Dir + ": " + install.Command
				if install.Required {
					line += " (required)"
				}
				if install.ForChange {
					line += " (change)"
				}
				got = append(got, line)
			}
			tk.Equal(t, "installs", strings.Join(got, ", "), c.want)
			tk.Equal(t, fmt.Sprintf("has notes %q", notes), len(notes) > 0, c.note != "")
			tk.Contains(t, strings.Join(notes, "\n"), c.note)
		})
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	root := tk.Dir(t)
	files := tk.Files{"package.json": needsLeaf, "pyproject.toml": "", "node_modules/leaf/index.js": ""}
	tk.Write(t, root, files)
	tk.Check(t, os.Truncate(root+"/pyproject.toml", 1<<36))
	for _, name := range []string{"package-lock.json", "uv.lock", "go.mod"} {
		tk.Check(t, syscall.Mkfifo(filepath.Join(root, name), 0o644))
		files[name] = ""
	}
	tree := treeOf(root, files, nil)
	tree.Env = toolsOnPath(t, tk.Dir(t))
	installs, _ := Plan(tree)
	tk.Equal(t, "installs", installs, []Install{{Command: "uv sync --frozen", From: "uv.lock", Why: "there is no virtual environment", Required: true}})
	tk.Equal(t, "neighbours", Neighbours(root, tree.Paths), nil)
}

func TestMarkers(t *testing.T) {
	for marker, want := range map[string]bool{
		`python_full_version >= '3.9' and python_version < "3.13"`:            true,
		`python_full_version == '3.12.*'`:                                     true,
		`python_full_version < '3.12'`:                                        false,
		`python_full_version >= '3.12.4'`:                                     false,
		`python_version <= "3.11" or python_version > "3.12"`:                 false,
		`sys_platform == 'win32' and os_name == 'nt' or extra == 'A_b'`:       true,
		`sys_platform == 'win32' and (os_name == 'nt' or extra == 'a-b')`:     false,
		`(os_name == 'nt' and extra == 'c') or (os_name != 'nt')`:             true,
		`platform_python_implementation != 'PyPy'`:                            true,
		`platform_release != 'unknown'`:                                       false,
		`sys_platform not in 'win32'`:                                         false,
		`platform_system == '` + strings.ToUpper(runtime.GOOS) + `' and (a b`: false,
	} {
		tk.Equal(t, marker, markerHolds(marker, "3.12", "a-b"), want)
	}
}

func TestNeighbours(t *testing.T) {
	top := tk.Dir(t)
	project := tk.Files{
		"go.mod":               "module a\nreplace b => ../go-lib // a fork\n// replace c => ../commented\nreplace d => " + top + "/absolute\n",
		"go.work":              "use (\r\n\t.\r\n\t../go-used\r\n)\r\n",
		"web/package.json":     `{"dependencies":{"a":"file:../../with space","b":"link:../../linked","c":"file:../../c.tgz","d":"file:../.."}}`,
		"pnpm-workspace.yaml":  "packages:\n  - ../shared/*\n",
		"Cargo.toml":           "[dependencies]\na = { path = \"../crate\" }\nb = { path = '../plain' }\nc = { path = '../gone' }\n",
		"requirements-dev.txt": "-e ../python[test]\n-r ../secret.txt\n",
		"notes.txt":            "../unnamed",
	}
	tk.Write(t, top+"/project", project)
	tk.Write(t, top, tk.Files{
		"package.json": "", "commented/go.mod": "", "unnamed/go.mod": "", "plain/file": "", "secret.txt": "",
		"absolute/go.mod": "", "go-used/go.mod": "", "with space/package.json": "", "target/package.json": "", "c.tgz": "",
		"go-lib/go.mod": "replace e => ../indirect", "indirect/go.mod": "replace a => ../project\nreplace b => ../go-lib",
		"shared/one/package.json": "", "shared/two/file": "", "crate/Cargo.toml": "", "python/pyproject.toml": "",
	})
	tk.Check(t, os.Symlink("target", top+"/linked"))

	got := strings.Join(Neighbours(top+"/project", slices.Sorted(maps.Keys(project))), ", ")
	tk.Equal(t, "neighbours", strings.ReplaceAll(got, top+"/", ""),
		"absolute, c.tgz, crate, go-lib, go-used, indirect, python, shared/one, target, with space")
}

// lockShapes has, for each lock file, its start, a package, and what installing that package leaves.
var lockShapes = map[string]struct{ start, entry, record, recordEntry string }{
	"package-lock.json": {
		entry:  "\"node_modules/p#\": {\n\"version\": \"1.0.0\",\n\"resolved\": \"@@\",\n\"dependencies\": {\"a\": \"1\"}\n},\n",
		record: "node_modules/.package-lock.json",
	},
	"pnpm-lock.yaml": {
		start: "packages:\n", entry: "  p#@1.0.0:\n    resolution: {integrity: @@}\n\n", record: "node_modules/.pnpm/lock.yaml",
	},
	"yarn.lock": {
		start:  "\n__metadata:\n\"top@workspace:.\":\n",
		entry:  "\"p#@npm:1\":\n  resolution: \"p#@npm:1.0.0\"\n  dependencies:\n    a: \"npm:1\"\n  checksum: @@\n\n",
		record: "node_modules/.yarn-state.yml", recordEntry: "\"p#@npm:1.0.0\":\n  locations:\n    - \"node_modules/p#\"\n",
	},
	"bun.lock": {
		start: "{\n  \"packages\": {\n", entry: "    \"p#\": [\"p#@1.0.0\", \"\", {}, \"@@\"],\n",
		record: "node_modules/p#/package.json", recordEntry: `{"name":"p#","version":"1.0.0"}`,
	},
	"uv.lock": {
		entry:  "[[package]]\nname = \"p#\"\nversion = \"1.0\"\ndependencies = [\n    { name = \"a\" },\n]\nwheels = [\n" + strings.Repeat("    { url = \"@@\" },\n", 14) + "]\n",
		record: ".venv/lib/python3.12/site-packages/p#-1.0.dist-info/METADATA",
	},
	"poetry.lock": {
		entry:  "[[package]]\nname = \"p#\"\nversion = \"1.0\"\nfiles = [\n" + strings.Repeat("    {file = \"@@\"},\n", 14) + "]\n[package.dependencies]\na = \"*\"\n",
		record: ".venv/lib/python3.12/site-packages/p#-1.0.dist-info/METADATA",
	},
}

// installedProject returns a project whose lock file has at least size bytes.
func installedProject(lock string, size int) tk.Files {
	shape := lockShapes[lock]
	if shape.recordEntry == "" {
		shape.recordEntry = shape.entry
	}
	parts := map[string][]string{lock: {shape.start}}
	for i := 0; size > 0; i++ {
		fill := strings.NewReplacer("#", fmt.Sprint(i), "@@", strings.Repeat("x", 280)).Replace
		parts[lock] = append(parts[lock], fill(shape.entry))
		parts[fill(shape.record)] = append(parts[fill(shape.record)], fill(shape.recordEntry))
		size -= len(fill(shape.entry))
	}
	files := tk.Files{"package.json": "{}", "pyproject.toml": ""}
	for name, content := range parts {
		files[name] = strings.Join(content, "")
	}
	return files
}

func BenchmarkPlan(b *testing.B) {
	for _, lock := range slices.Sorted(maps.Keys(lockShapes)) {
		b.Run(lock, func(b *testing.B) {
			root := b.TempDir()
			tk.Write(b, root, installedProject(lock, 1<<20))
			tree := Tree{Files: os.DirFS(root), Root: root, Paths: []string{lock}}
			for i := range 50_000 {
				tree.Paths = append(tree.Paths, fmt.Sprintf("z/%05d/index.ts", i))
			}
			for b.Loop() {
				if installs, notes := Plan(tree); len(installs)+len(notes) > 0 {
					b.Fatal(installs, notes)
				}
			}
		})
	}
}

func FuzzPlan(f *testing.F) {
	for lock, shape := range lockShapes {
		files := installedProject(lock, 1)
		f.Add(files[lock], files[shape.record], needsLeaf, false)
		f.Add(files[lock], `["a", "npm:1"] "x.zip/node_modules/`, shop, true)
	}
	f.Add("a@1:\n  resolved \"b\"\n", `{"lockfileEntries":{"a@1":"c"}}`, `a[b]>=1; (os_name == "nt")`, true)
	env := toolsOnPath(f, f.TempDir())

	f.Fuzz(func(t *testing.T, lock, record, manifest string, edited bool) {
		markerHolds(manifest, record, "")
		for name, shape := range lockShapes {
			files := fstest.MapFS{}
			for file, content := range (tk.Files{
				name: lock, shape.record: record, "package.json": manifest, "pyproject.toml": manifest, "requirements.txt": manifest,
			}) {
				files[file] = &fstest.MapFile{Data: []byte(content)}
			}
			if name == "yarn.lock" && len(record)%2 == 0 {
				files[".pnp.cjs"] = files[shape.record]
				files["node_modules/.yarn-integrity"] = files[shape.record]
			}
			tree := Tree{Files: files, Paths: slices.Sorted(maps.Keys(files)), Root: "/project", Env: env}
			if edited {
				tree.Changed = tree.Paths
				tree.Before = func(string) ([]byte, bool) { return []byte(record), true }
			}
			installs, _ := Plan(tree)
			for _, install := range installs {
				_, err := fs.Stat(files, install.From)
				tk.Check(t, err)
				tk.Equal(t, "for a change that there was not", install.ForChange && !edited, false)
			}
		}
	})
}
