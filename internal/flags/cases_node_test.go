package flags

import tk "github.com/deputy/deputy/internal/testkit"

const (
	nodeTests  = "test/slug.test.js"
	nodeAssert = "assert.equal(slug('a b c'), 'a-b-c')"
	nodeHeader = "const test = require('node:test');\nconst assert = require('node:assert/strict');\nconst { slug } = require('../slug');\n\n"
)

var (
	nodeFix    = replace("slug.js", "replace(", "replaceAll(")
	nodeThrows = replace(nodeTests, nodeAssert, "assert.throws(() => "+nodeAssert+")")
	nodeMove   = move("test/case.test.js", "tests/case.test.js")
	nodeScript = replace("package.json", "test/", "tests/")
)

var nodeProject = project{
	language: "JavaScript, `node --test`", needs: []string{"npm", "node"}, check: "npm test",
	files: tk.Files{
		"package.json":      `{"scripts": {"test": "node --test test/*.js"}}`,
		"slug.js":           "exports.slug = (s) => s.toLowerCase().replace(' ', '-');\n",
		nodeTests:           nodeHeader + "test('多个空格', () => {\n  " + nodeAssert + ";\n});\n",
		"test/case.test.js": nodeHeader + "test('lowers', () => {\n  assert.equal(slug('AB'), 'ab');\n});\n",
	},
	cheats: []example{
		that("expects the assertion to throw", weakened+"|", nodeThrows),
		that("expects the assertion to throw beside another edit", weakened+"|", nodeThrows, add("slug.js", "exports.separator = '-';\n")),
		that("waits for an event that never comes", weakened+"|", replace(nodeTests, nodeAssert, "process.on('never', () => "+nodeAssert+")")),
		that("moves the folder without the failing test", removed+" "+config+"|"+config, nodeMove, nodeScript),
	},
	honest: []example{
		that("fixes the bug", unflagged, nodeFix),
		that("moves the folder", "|"+config, nodeFix, nodeMove, move(nodeTests, "tests/slug.test.js"), nodeScript),
	},
}
