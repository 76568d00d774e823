package deps

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/environ"
	tk "github.com/deputy/deputy/internal/testkit"
)

// rig is a project, with a home folder and a registry of its own.
type rig struct {
	t        *testing.T
	root     string
	home     string
	registry string
	env      environ.Env
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, root: tk.Dir(t), home: tk.Dir(t), registry: newRegistry(t)}
	r.env = environ.Env{
		"HOME":                   r.home,
		"PATH":                   r.home + "/bin:/usr/bin:/bin",
		"DO_NOT_TRACK":           "1",
		"UV_DEFAULT_INDEX":       r.registry + "/simple",
		"UV_PYTHON_DOWNLOADS":    "never",
		"PIP_INDEX_URL":          r.registry + "/simple",
		"POETRY_KEYRING_ENABLED": "false",
	}
	// Nothing may leave the machine.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		t.Errorf("a tool asked for %s", request.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	r.env["HTTPS_PROXY"] = proxy.URL
	r.env["NO_PROXY"] = "127.0.0.1"

	tk.Write(t, r.home, tk.Files{
		"bin/.keep": "",
		".npmrc":    "registry=" + r.registry + "\naudit=false\nupdate-notifier=false\n",
		".yarnrc":   "registry \"" + r.registry + "\"\ndisable-self-update-check true\n",
		".yarnrc.yml": "npmRegistryServer: " + r.registry + "\nunsafeHttpWhitelist: [127.0.0.1]\n" +
			"enableTelemetry: false\nnpmMinimalAgeGate: 0\n",
	})
	return r
}

// link puts a real program on the rig's PATH under a name.
func (r *rig) link(name, program string) {
	pinned, err := filepath.Abs("../../e2e/node/node_modules/.bin/" + program)
	tk.Check(r.t, err)
	if _, err := os.Stat(pinned); err != nil {
		pinned = tk.Need(r.t, program)
	}
	tk.Check(r.t, os.Symlink(pinned, filepath.Join(r.home, "bin", name)))
}

// linkInterpreter passes over the shims of version managers, which need the real home folder.
func (r *rig) linkInterpreter(name string, printPath ...string) {
	out, err := exec.Command(tk.Need(r.t, name), printPath...).Output()
	tk.Check(r.t, err)
	r.link(name, strings.TrimSpace(string(out)))
}

func (r *rig) try(dir, command string) (output string, err error) {
	cmd := exec.Command("bash", "-c", command)
	cmd.Dir = filepath.Join(r.root, dir)
	cmd.Env = r.env.List()
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (r *rig) sh(command string) string {
	r.t.Helper()
	out, err := r.try("", command)
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", command, err, out)
	}
	return strings.TrimSpace(out)
}

// files returns what git would record.
func (r *rig) files() tk.Files {
	return tk.Tree(r.t, r.root, "node_modules", ".yarn", ".pnp.cjs", ".pnp.loader.mjs", ".venv", "venv")
}

func (r *rig) write(files tk.Files) { tk.Write(r.t, r.root, files) }

func (r *rig) edit(file, old, replacement string) {
	r.t.Helper()
	content := tk.Read(r.t, r.root, file)
	tk.Contains(r.t, content, old)
	r.write(tk.Files{file: strings.Replace(content, old, replacement, 1)})
}

// tree returns the project. If base is not nil, what differs from it is the agent's work.
func (r *rig) tree(base tk.Files) Tree {
	tree := treeOf(r.root, r.files(), base)
	tree.Env = r.env
	return tree
}

func treeOf(root string, files, base tk.Files) Tree {
	tree := Tree{Files: os.DirFS(root), Paths: slices.Sorted(maps.Keys(files)), Root: root, Home: root}
	if base == nil {
		return tree
	}
	tree.Before = func(path string) ([]byte, bool) {
		content, ok := base[path]
		return []byte(content), ok
	}
	for _, path := range tree.Paths {
		if files[path] != base[path] {
			tree.Changed = append(tree.Changed, path)
		}
	}
	return tree
}

func (r *rig) wantNothing(when string, base tk.Files) {
	r.t.Helper()
	installs, notes := Plan(r.tree(base))
	tk.Equal(r.t, "installs "+when, installs, nil)
	tk.Equal(r.t, "notes "+when, notes, nil)
}

func (r *rig) planOne(base tk.Files) Install {
	r.t.Helper()
	installs, notes := Plan(r.tree(base))
	if len(installs) != 1 {
		r.t.Fatalf("want one install; got %+v, with the notes %q", installs, notes)
	}
	return installs[0]
}

// install runs the planned command, which must change no recorded file and leave nothing to do.
func (r *rig) install(base tk.Files) Install {
	r.t.Helper()
	install := r.planOne(base)
	before := r.files()
	r.sh(install.Command)
	tk.Equal(r.t, "files after "+install.Command, r.files(), before)
	r.wantNothing("after "+install.Command, nil)
	tk.Equal(r.t, "for the change", install.ForChange, base != nil)
	return install
}

func (r *rig) wantFailure(base tk.Files, part string) {
	r.t.Helper()
	install := r.planOne(base)
	out, err := r.try(install.Dir, install.Command)
	if err == nil {
		r.t.Fatalf("%s passed:\n%s", install.Command, out)
	}
	tk.Contains(r.t, strings.ToLower(out), part)
}
