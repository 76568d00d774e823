package deps

import (
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

func TestAChangedFolderThatWasInstalledAsACopy(t *testing.T) {
	for _, c := range nodeCases {
		if c.program == "yarn-berry" { // its lock file has the folder's hash, so a change there needs a new one
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			r := newNodeRig(t, c)
			r.write(tk.Files{"local/index.js": "module.exports = 'old'"})
			r.sh(c.tool + " install")
			base := r.files()
			r.sh("rm local/index.js") // or a hard link would carry the change
			r.write(tk.Files{"local/index.js": "module.exports = 'new'"})
			if c.tool == "npm" {
				r.wantNothing("for a link", base)
			} else {
				r.install(base)
			}
			tk.Equal(t, "what is loaded", r.sh(`node -p 'require("local")'`), "new")
		})
	}
}

func TestAProjectThatWasInstalledIntoItsEnvironment(t *testing.T) {
	r := newPythonRig(t)
	r.write(tk.Files{
		"pyproject.toml":       "[project]\nname = 'shop'\nversion = '1'\n[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n",
		"src/shop/__init__.py": "print('old')\n",
	})
	r.sh("uv venv && uv pip install .")
	base := r.files()
	r.write(tk.Files{"src/shop/__init__.py": "print('new')\n"})
	r.install(base)
	tk.Equal(t, "what is imported", r.sh(".venv/bin/python -c 'import shop'"), "new")

	r.sh("uv pip install -e .")
	r.wantNothing("for an editable install", base)
}
