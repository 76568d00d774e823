package deps

import (
	"fmt"
	"strings"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

const shop = `[project]
name = "shop"
version = "1"
description = "Old"
requires-python = ">=3.9"
dependencies = ["Big.Trunk", "leaf==1.0", "removed"]

[project.optional-dependencies]
test = ["runner"]
docs = ["sphinx", "leaf"]
`

func newPythonRig(t *testing.T) *rig {
	r := newRig(t)
	r.linkInterpreter("python3", "-c", "import sys; print(sys.executable)")
	r.link("uv", "uv")
	r.write(tk.Files{"pyproject.toml": shop})
	return r
}

func (r *rig) usePoetry() {
	r.link("poetry", "poetry")
	source := fmt.Sprintf("[[tool.poetry.source]]\nname = 'test'\nurl = '%s/simple'\n", r.registry)
	r.write(tk.Files{"pyproject.toml": tk.Read(r.t, r.root, "pyproject.toml") + source})
}

// wantPackages compares what an environment has with a list such as "a==1.0 b==1.0".
func (r *rig) wantPackages(env, want string) {
	r.t.Helper()
	got := strings.Fields(r.sh("uv pip freeze --quiet --exclude pip --exclude setuptools --python " + env))
	tk.Equal(r.t, "packages", strings.Join(got, " "), want)
}

func TestPython(t *testing.T) {
	for _, c := range []struct{ tool, env, absent string }{
		{"uv", ".venv", "uv sync --frozen --extra test"},
		{"poetry", "$(find ~ -name 'shop-*-py3*')", "poetry install --no-interaction --no-root --extras test"},
	} {
		t.Run(c.tool, func(t *testing.T) {
			r := newPythonRig(t)
			if c.tool == "poetry" {
				r.usePoetry()
			}
			r.sh(c.tool + " lock")
			absent := r.install(nil)
			tk.Equal(t, "command", absent.Command, c.absent)
			tk.Equal(t, "required", absent.Required, true)
			r.sh("uv pip install byhand --python " + c.env)
			r.wantNothing("with a package added by hand", nil)

			r.edit("pyproject.toml", "leaf==1.0", "leaf==1.1")
			r.sh(c.tool + " lock")
			tk.Contains(t, r.install(nil).Why, "leaf")
			r.wantPackages(c.env, "big-trunk==1.0 byhand==1.0 leaf==1.1 removed==1.0 runner==1.0")

			base := r.files()
			r.edit("pyproject.toml", "Old", "New")
			r.wantNothing("for a description", base)

			r.edit("pyproject.toml", `, "removed"`, "")
			r.edit("pyproject.toml", "Big.Trunk", "Big.Trunk[socks]")
			r.wantFailure(base, "lock")
			r.sh(c.tool + " lock")
			tk.Contains(t, r.planOne(nil).Why, "socks")
			r.install(base)
			r.wantPackages(c.env, "big-trunk==1.0 leaf==1.1 runner==1.0 socks==1.0")
		})
	}
}

func TestUvGroupsAndMembers(t *testing.T) {
	r := newPythonRig(t)
	r.write(tk.Files{
		"pyproject.toml":        shop + "[dependency-groups]\ndev = ['socks']\n[tool.uv.workspace]\nmembers = ['libs/*']\n",
		"libs/a/pyproject.toml": "[project]\nname = 'a'\nversion = '1'\ndependencies = ['byhand']\n",
	})
	r.sh("uv sync")
	r.wantNothing("without the extras and the member", nil)

	r.edit("pyproject.toml", "'socks'", `'socks', 'added; python_version >= "3.10"'`)
	r.sh("uv lock")
	tk.Contains(t, r.install(nil).Why, "added")

	base := r.files()
	r.edit("libs/a/pyproject.toml", "byhand", "sphinx")
	r.wantFailure(base, "lock")
	r.sh("uv lock")
	r.install(base)
	r.wantPackages(".venv", "added==1.0 big-trunk==1.0 leaf==1.0 removed==1.0 runner==1.0 socks==1.0 sphinx==1.0")
}

func TestUvEnvironmentsElsewhere(t *testing.T) {
	r := newPythonRig(t)
	r.sh("UV_PROJECT_ENVIRONMENT=~/outside uv sync")
	variables := []string{"VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"}
	for _, name := range variables {
		r.env[name] = r.home + "/outside"
		r.wantNothing("with "+name, nil)
		delete(r.env, name)
	}
	r.sh("UV_PROJECT_ENVIRONMENT=venv uv sync")
	r.wantNothing("with venv", nil)

	r.edit("pyproject.toml", "leaf==1.0", "leaf==1.1")
	r.sh("uv lock")
	r.install(nil)
	r.wantPackages("./venv", "big-trunk==1.0 leaf==1.1 removed==1.0")

	r.env["UV_PROJECT_ENVIRONMENT"] = r.home + "/outside"
	installs, notes := Plan(r.tree(nil))
	tk.Equal(t, "installs", installs, nil)
	tk.Contains(t, strings.Join(notes, "\n"), "leaf", "outside the project")
}

func TestPoetryWithItsOwnTablesAndAVenv(t *testing.T) {
	if testing.Short() {
		t.Skip("Poetry is slow")
	}
	r := newPythonRig(t)
	r.write(tk.Files{"my_shop/__init__.py": "", "pyproject.toml": `[tool.poetry]
name = "My_Shop"
version = "1"
[tool.poetry.dependencies]
python = "^3.9"
Big_Trunk = "*"
foreign = {version = "*", platform = "win32"}
removed = {version = "*", optional = true}
[tool.poetry.group.test]
optional = true
[tool.poetry.group.test.dependencies]
runner = "*"
`})
	r.usePoetry()
	r.sh("poetry lock")
	tk.Equal(t, "command", r.install(nil).Command, "poetry install --no-interaction --with test")

	r.sh("poetry env remove --all && uv venv venv")
	r.install(nil)
	r.sh("venv/bin/python -Bc 'import my_shop, runner'")
}

func TestPythonWithoutALockFile(t *testing.T) {
	for installer, create := range map[string]string{"uv": "uv venv", "pip": "python3 -m venv .venv"} {
		t.Run(installer, func(t *testing.T) {
			if installer == "pip" && testing.Short() {
				t.Skip("pip is slow")
			}
			r := newPythonRig(t)
			r.write(tk.Files{"requirements-dev.txt": "byhand\n"})
			r.sh(create + " && uv pip install -r pyproject.toml -r requirements-dev.txt")
			base := r.files()
			r.write(tk.Files{"requirements-dev.txt": "\ufeff# A comment\r\nbyhand\r\n"})
			r.wantNothing("for a comment", base)

			r.write(tk.Files{"requirements-dev.txt": "sphinx>=1\n"})
			r.edit("pyproject.toml", `"removed"`, `"added; os_name != 'nt'"`)
			r.install(base)
			r.wantPackages(".venv", "added==1.0 big-trunk==1.0 leaf==1.0 runner==1.0 sphinx==1.0")
		})
	}
}
