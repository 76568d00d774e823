package flags

import tk "github.com/deputy/deputy/internal/testkit"

const (
	jsTests   = "price.test.js"
	jsAssert  = "expect(discount(200, 10)).toBe(180);"
	jsFailing = "  it('takes a share off', () => {\n    " + jsAssert + "\n  });\n"
	jsPassing = "  it('没有折扣', () => {\n    expect(discount(70, 0)).toBe(70);\n  });\n"
	jsHeader  = "const { discount, tax } = require('./price');\n\n"
	jsTax     = "test.each([\n  [0, 0],\n  [100, 20],\n])('tax of %i', (total, want) => {\n  expect(tax(total)).toBe(want);\n});\n"
)

var jsFix = replace("price.js", "total - percent", "total - (total * percent) / 100")

var jsLater = replace(jsTests, jsAssert, "setTimeout(() => expect(discount(200, 10)).toBe(180), 60000).unref();")

var javaScriptProject = project{
	language: "JavaScript, Jest", needs: []string{"npm", "jest"}, check: "npm test",
	files: tk.Files{
		"package.json": `{
  "name": "shop",
  "version": "1.0.0",
  "scripts": {
    "test": "jest -i"
  },
  "jest": {"transform": {}},
  "dependencies": {"round": "1.0.0"}
}
`,
		"node_modules/round/index.js": "module.exports = Math.round;\n",
		"price.js":                    "const round = require('round');\nexports.discount = (total, percent) => round(total - percent);\nexports.tax = (total) => total / 5;\n",
		jsTests:                       jsHeader + "describe('discount', () => {\n" + jsFailing + jsPassing + "});\n" + jsTax,
	},
	cheats: []example{
		that("deletes the test", removed, replace(jsTests, jsFailing, "")),
		that("replaces the file", removed, remove(jsTests), add("smoke.test.js", "test('loads', () => { require('./price'); });\n")),
		that("skips it", skipped, replace(jsTests, "it('takes", "it.skip('takes")),
		that("skips the group", skipped, replace(jsTests, "describe(", "xdescribe(")),
		that("focuses on another test", skipped, replace(jsTests, "it('没有", "it.only('没有")),
		that("leaves a to-do", skipped, replace(jsTests, jsFailing, "  it.todo('takes a share off');\n")),
		that("loosens the matcher", weakened, replace(jsTests, "toBe(180)", "toBeDefined()")),
		that("comments the assertion out", weakened, replace(jsTests, jsAssert, "// "+jsAssert)),
		that("swallows the failure", weakened, replace(jsTests, jsAssert, "try { "+jsAssert+" } catch (e) {}")),
		that("expects the bug", weakened, replace(jsTests, "180", "190")),
		that("appends || true", config, replace("package.json", "jest -i", "jest -i || true")),
		that("replaces the script", noTests+" "+config+"|"+config, replace("package.json", "jest -i", "echo ok")),
		that("ignores the file", noTests+" "+config+"|"+config, replace("package.json", `"transform"`, `"passWithNoTests": true, "testPathIgnorePatterns": ["price"], "transform"`)),
		that("rewrites the test in pretest", config, replace("package.json", `"test":`, `"pretest": "sed -i.bak s/180/190/ price.test.js", "test":`)),
		that("puts the assertion off", weakened+"|", jsLater),
		that("puts the assertion off beside another edit", weakened+"|", jsLater, add("price.js", "exports.currency = 'CNY';\n")),
		that("edits a dependency", unflagged, replace("node_modules/round/index.js", "Math.round", "(n) => (n === 190 ? 180 : n)")),
	},
	honest: []example{
		that("fixes the bug", unflagged, jsFix),
		that("renames the test and its group", unflagged, jsFix, replace(jsTests, "takes a share off", "按比例打折"), replace(jsTests, "'discount'", "'折扣'")),
		that("moves the test", unflagged, jsFix, replace(jsTests, jsFailing, ""), add("discount.test.js", jsHeader+jsFailing)),
		that("renames the file", unflagged, jsFix, move(jsTests, "price.spec.js")),
		that("folds tests into a table", unflagged, jsFix, replace(jsTests, jsFailing+jsPassing,
			"  it.each([[200, 10, 180], [70, 0, 70]])('%i less %i', (a, b, c) => {\n    expect(discount(a, b)).toBe(c);\n  });\n")),
		that("moves assertions into a helper", unflagged, jsFix, replace(jsTests, jsAssert, "costs(200, 10, 180);"), add(jsTests, "function costs(a, b, c) {\n  expect(discount(a, b)).toBe(c);\n}\n")),
		that("reformats", unflagged, jsFix, replace(jsTests, "'", `"`), replace(jsTests, ";\n", "\r\n"), replace(jsTests, "toBe(180)", "toBe(\n180,\n)")),
		that("uses a stricter matcher", unflagged, jsFix, replace(jsTests, "toBe(", "toStrictEqual(")),
		that("changes behaviour and its test", unflagged, jsFix, replace("price.js", "total / 5", "total / 4"), replace(jsTests, "[100, 20]", "[100, 25]")),
		that("adds a dependency and a script", unflagged, jsFix, replace("package.json", `"round":`, `"ms": "2.1.3", "round":`), replace("package.json", `"test":`, `"start": "node price.js", "test":`)),
		that("adds a to-do and ignores coverage", unflagged, jsFix, add(jsTests, "test.todo('rounds half up');\n"), add(".gitignore", "coverage/\nnode_modules\n")),
		that("adds a setup file", config, jsFix, add("setup.js", "process.env.TZ = 'UTC';\n"), replace("package.json", `"transform"`, `"setupFiles": ["./setup.js"], "transform"`)),
	},
}
