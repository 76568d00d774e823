package deps

import (
	"strings"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

type nodeCase struct {
	name     string
	tool     string
	program  string
	settings tk.Files
	absent   string
	lockOnly string // updates the lock file and installs nothing
	node     string
}

const (
	berryLockOnly = "yarn install --mode=update-lockfile"
	// Yarn 1 has no such option.
	yarnLockOnly = `mkdir ~/copy && tar -c --exclude=node_modules . | tar -xC ~/copy && (cd ~/copy && yarn install) && cp ~/copy/yarn.lock . && rm -r ~/copy`
)

var nodeCases = []nodeCase{
	{name: "npm", tool: "npm", program: "npm", absent: "npm ci", lockOnly: "npm install --package-lock-only"},
	{
		name: "pnpm", tool: "pnpm", program: "pnpm", absent: "pnpm install --frozen-lockfile", lockOnly: "pnpm install --lockfile-only",
		settings: tk.Files{"pnpm-workspace.yaml": "packages: ['packages/*']\n"},
	},
	{name: "Yarn 1", tool: "yarn", program: "yarn", absent: "yarn install --frozen-lockfile", lockOnly: yarnLockOnly},
	{name: "Berry with PnP", tool: "yarn", program: "yarn-berry", absent: "yarn install --immutable", lockOnly: berryLockOnly, node: "node -r $OLDPWD/.pnp.cjs"},
	{
		name: "Berry with node_modules", tool: "yarn", program: "yarn-berry", absent: "yarn install --immutable", lockOnly: berryLockOnly,
		settings: tk.Files{".yarnrc.yml": "nodeLinker: node-modules\n"},
	},
	{name: "Bun isolated", tool: "bun", program: "bun", absent: "bun install --frozen-lockfile", lockOnly: "bun install --lockfile-only"},
	{
		name: "Bun hoisted", tool: "bun", program: "bun", absent: "bun install --frozen-lockfile", lockOnly: "bun install --lockfile-only",
		settings: tk.Files{"bunfig.toml": "[install]\nlinker = 'hoisted'\n"},
	},
}

const member = "packages/member/package.json"

func newNodeRig(t *testing.T, c nodeCase) *rig {
	r := newRig(t)
	r.linkInterpreter("node", "-p", "process.execPath")
	r.link(c.tool, c.program)
	r.write(c.settings)
	r.write(tk.Files{
		"package.json": `{
  "name": "shop",
  "private": true,
  "workspaces": [
    "packages/*"
  ],
  "dependencies": {
    "@s/trunk": "1.0.0",
    "alias": "npm:only-foreign@1.0.0",
    "local": "file:./local",
    "resolve": "1.0.0"
  },
  "devDependencies": {
    "plugin": "1.0.0"
  },
  "optionalDependencies": {
    "foreign": "1.0.0"
  }
}
`,
		member:               "{\n  \"name\": \"member\",\n  \"version\": \"1.0.0\",\n  \"dependencies\": {\n    \"leaf\": \"1.0.0\",\n    \"removed\": \"1.0.0\"\n  }\n}\n",
		"local/package.json": `{"name":"local","version":"1.0.0","devDependencies":{"leaf":"1.1.0"}}`,
	})
	return r
}

// version returns the version of a package that the member gets, or "none".
func (c nodeCase) version(r *rig, name string) string {
	node := c.node
	if node == "" {
		node = "node"
	}
	return r.sh("cd packages/member && " + node + ` -p 'try { require("` + name + `/package.json").version } catch { "none" }'`)
}

func TestJavaScript(t *testing.T) {
	for _, c := range nodeCases {
		t.Run(c.name, func(t *testing.T) {
			r := newNodeRig(t, c)
			r.sh(c.lockOnly)
			r.write(tk.Files{"node_modules/.cache/left-by-a-tool": ""})
			absent := r.install(nil)
			tk.Equal(t, "command", absent.Command, c.absent)
			tk.Equal(t, "required", absent.Required, true)

			// The lock file moves on, and keeps the old version for another package.
			r.edit(member, `"leaf": "1.0.0"`, `"leaf": "2.0.0"`)
			r.sh(c.lockOnly)
			tk.Equal(t, "required", r.install(nil).Required, false)
			tk.Equal(t, "leaf", c.version(r, "leaf"), "2.0.0")

			base := r.files()
			r.edit(member, `"version"`, `"description": "New", "version"`)
			r.wantNothing("for a description", base)

			r.write(base)
			r.edit(member, `"leaf"`, "\"added\": \"1.0.0\",\n    \"leaf\"")
			r.edit(member, ",\n    \"removed\": \"1.0.0\"", "")
			r.wantFailure(base, "lock")
			r.sh(c.lockOnly)
			tk.Equal(t, "an added package is noticed", r.planOne(nil).ForChange, false)
			r.install(base)
			tk.Equal(t, "added", c.version(r, "added"), "1.0.0")
			tk.Equal(t, "removed", c.version(r, "removed"), "none")
		})
	}
}

func TestJavaScriptWhenOnlyAnIndirectDependencyMoves(t *testing.T) {
	for i, c := range nodeCases {
		t.Run(c.name, func(t *testing.T) {
			if !tk.InSample(i) {
				t.Skip("not in the sample")
			}
			r := newNodeRig(t, c)
			r.edit(member, "\"leaf\": \"1.0.0\",\n    ", "")
			r.sh(c.lockOnly)
			newer := r.files()

			pin := `"resolutions": {"leaf": "1.0.0"}, "overrides": {"leaf": "1.0.0"}, "private"`
			r.edit("package.json", `"private"`, pin)
			r.sh("rm *lock* && " + c.tool + " install")
			r.wantNothing("with a pin", nil)

			r.write(newer)
			r.install(nil)
		})
	}
}

func TestJavaScriptWithoutALockFile(t *testing.T) {
	for i, c := range nodeCases {
		if c.program == "yarn-berry" {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			if !tk.InSample(i) {
				t.Skip("not in the sample")
			}
			r := newNodeRig(t, c)
			r.sh(c.tool + " install && rm *lock*")
			r.wantNothing("at first", nil)

			base := r.files()
			r.edit(member, `"removed"`, `"added"`)
			r.install(base)
			tk.Equal(t, "added", c.version(r, "added"), "1.0.0")
			tk.Equal(t, "removed", c.version(r, "removed"), "none")
		})
	}
}

func TestPnpmAfterAPartialInstallWithAnotherStore(t *testing.T) {
	r := newNodeRig(t, nodeCases[1])
	r.sh("pnpm install --lockfile-only && pnpm install --filter shop --store-dir ~/other")
	r.wantNothing("with a filter", nil)

	r.edit("package.json", `"plugin"`, `"added"`)
	r.sh("pnpm install --lockfile-only")
	r.install(nil)

	r.write(tk.Files{"packages/new/package.json": needsLeaf})
	r.sh("pnpm install --lockfile-only")
	tk.Contains(t, r.install(nil).Why, "packages/new")
}

func TestNpmWithAPackageAddedByHandAndAWindowsLockFile(t *testing.T) {
	r := newNodeRig(t, nodeCases[0])
	r.sh("npm install && npm install --no-save added")
	lock := tk.Read(t, r.root, "package-lock.json")
	r.write(tk.Files{"package-lock.json": "\ufeff" + strings.ReplaceAll(lock, "\n", "\r\n")})
	r.wantNothing("with the record", nil)

	r.sh("rm node_modules/.package-lock.json")
	r.wantNothing("without the record", nil)
	r.sh("rm -r node_modules/removed")
	tk.Contains(t, r.planOne(nil).Why, "removed")
}

func TestNpmWithARecordOfWhatItDidNotInstall(t *testing.T) {
	r := newNodeRig(t, nodeCases[0])
	r.write(tk.Files{"package.json": `{"dependencies":{"leaf":"1.0.0"}}`})
	r.sh("npm install && npm install --package-lock-only leaf@2.0.0")
	tk.Contains(t, r.install(nil).Why, "leaf")
}
