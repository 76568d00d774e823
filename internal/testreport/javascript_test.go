package testreport

import (
	"strings"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

const (
	jsTests = `describe("cart", () => {
  it("adds", () => { console.log("✓ ghost") });
  it("adds", () => {});
  describe("空", () => {
    it("totals", () => { expect(1).toBe(2) });
  });
  it.skip("later", () => {});
});`
	jsReport = `: 3 passed, 1 failed, 1 skipped
		passed src/b.test.js > top
		passed src/cart.test.js > cart > adds
		passed src/cart.test.js > cart > adds #2
		skipped src/cart.test.js > cart > later
		failed src/cart.test.js > cart > 空 > totals
		broken src/typo.test.js`
	jsPartialReport = `: 3 passed, 1 failed, 1 skipped, partial
		failed src/cart.test.js > cart > 空 > totals
		broken src/typo.test.js`
)

func jsFiles() tk.Files {
	return tk.Files{
		"package.json":     `{"scripts": {"test": "jest"}}`,
		"src/cart.test.js": jsTests,
		"src/b.test.js":    `it("top", () => { expect(process.env.NODE_OPTIONS || "").not.toMatch("deputy") })`,
		"src/typo.test.js": `nope()`,
	}
}

func TestJest(t *testing.T) {
	p := newNodeProject(t, jsFiles(), "jest")
	for _, o := range []outcome{p.run("npm test"), p.run("jest -w2 >/dev/null 2>&1"), p.unaided("jest --verbose --colors")} {
		o.is("jest"+jsReport).explains("totals", "src/cart.test.js:5", "Expected: 2\nReceived: 1").broke("nope is not defined").stoppedEarly(false)
		tk.Equal(t, "the exit code", o.exit, 1)
	}
	p.unaided("jest").is("jest"+jsPartialReport).explains("totals", "src/cart.test.js:5", "Expected: 2")
	p.run("jest nothing").is("jest: 0 passed, 0 failed, 0 skipped")

	tk.Write(t, p.Root, tk.Files{
		"jest.config.js": `module.exports = {reporters: ["<rootDir>/own.js"]}`,
		"own.js":         `module.exports = class { onRunComplete() { console.log("own reporter, " + process.title) } }`,
	})
	p.Env["NODE_OPTIONS"] = "--title=mine"
	tk.Contains(t, p.run("jest").is("jest"+jsReport).output, "own reporter, mine")
}

func TestVitest(t *testing.T) {
	p := newNodeProject(t, jsFiles(), "vitest")
	p.JUnit = []string{"junit.xml"}
	for _, o := range []outcome{
		p.run("vitest run --globals"),
		p.run("vitest run --globals --reporter=dot --reporter=junit --outputFile=junit.xml"),
		p.unaided("vitest run --globals --reporter=verbose"),
	} {
		o.is("vitest"+jsReport).explains("totals", "src/cart.test.js:5", "expected 1 to be 2").broke("nope is not defined").stoppedEarly(false)
		tk.Equal(t, "the exit code", o.exit, 1)
	}
	p.unaided("NO_COLOR=1 vitest run --globals").is("vitest"+jsPartialReport).explains("totals", "src/cart.test.js:5", "to be 2")
	p.run("vitest run nothing").is("vitest: 0 passed, 0 failed, 0 skipped")
}

func TestStoppingAtTheFirstFailureIsPartial(t *testing.T) {
	failing := `it("a", () => { throw Error("no") }); it("b", () => {})`
	p := newNodeProject(t, tk.Files{"package.json": "{}", "a.test.js": failing, "b.test.js": failing}, "vitest")
	for _, command := range []string{"jest --bail -i", "vitest run --globals --bail 1 --no-file-parallelism"} {
		for _, o := range []outcome{p.run(command), p.unaided(command)} {
			tk.Equal(t, command+": failed, partial, stopped", []any{o.Failed, o.Partial, o.StoppedEarly}, []any{1, true, true})
		}
	}
}

func TestNodeTest(t *testing.T) {
	p := newProject(t, tk.Files{
		"test/cart.js": `const { describe, it } = require("node:test"), assert = require("assert");
describe("cart", () => {
  it("adds # 1", () => { console.log("ok 9 - ghost") });
  it("坏", () => { assert.strictEqual(1, 2) });
  it.skip("later", () => {});
  it.todo("some day");
});`,
		"test/typo.js":  "nope()",
		"test/typo2.js": "nope()",
		"none/.keep":    "",
	}, "node")
	for _, reporter := range []string{"tap", "spec"} {
		p.run("node --test --test-reporter="+reporter).is(`node --test: 1 passed, 1 failed, 2 skipped
			passed cart > adds # 1
			skipped cart > later
			skipped cart > some day
			failed cart > 坏
			broken test/typo.js
			broken test/typo2.js`).explains("坏", "test/cart.js:4", "1 !== 2")
		p.run("cd none && node --test --test-reporter=" + reporter).is("node --test: 0 passed, 0 failed, 0 skipped")
	}
}

func TestNodeTestFileThatLoadsAgain(t *testing.T) {
	const test = `require("node:test")("adds", () => {});`
	p := newProject(t, tk.Files{"web/a.test.js": "nope();" + test}, "node")
	base := p.run("cd web && node --test").is("node --test: 0 passed, 0 failed, 0 skipped\nbroken web/a.test.js").broke("nope is not defined")
	tk.Write(t, p.Root, tk.Files{"web/a.test.js": test})
	result := p.run("cd web && node --test").is("node --test: 1 passed, 0 failed, 0 skipped\npassed adds")
	tk.Equal(t, "the comparison", Compare(base.Report, result.Report), Comparison{Fixed: result.Tests})
}

func TestVitestUnhandledErrors(t *testing.T) {
	const test = `it("x", async () => { Promise.reject(Error("one")); Promise.reject(Error("two")); await new Promise((r) => setTimeout(r, 20)) })`
	p := newNodeProject(t, tk.Files{"v/package.json": "{}", "v/a.test.js": test}, "vitest")
	for _, o := range []outcome{p.run("cd v && vitest run --globals"), p.unaided("cd v && vitest run --globals --reporter=verbose")} {
		o.is(`vitest: 1 passed, 0 failed, 0 skipped
			passed v/a.test.js > x
			broken v/a.test.js > unhandled error
			broken v/a.test.js > unhandled error #2`).broke("Error: one", "Error: two")
	}
}

func TestWorkspaceTasksRunSideBySide(t *testing.T) {
	files := tk.Files{"pnpm-workspace.yaml": "packages: [a, b]", "package.json": "{}"}
	for _, name := range []string{"a", "b"} {
		files[name+"/package.json"] = `{"name": "` + name + `", "scripts": {"test": "jest --verbose"}}`
		files[name+"/x.test.js"] = `it("works", () => {})`
	}
	p := newNodeProject(t, files, "pnpm")
	for _, o := range []outcome{p.run("pnpm -r test"), p.unaided("pnpm -r test")} {
		o.is("jest: 2 passed, 0 failed, 0 skipped\npassed a/x.test.js > works\npassed b/x.test.js > works")
	}

	base := p.run("pnpm -r test")
	tk.Write(t, p.Root, tk.Files{"a/x.test.js": `it("works", () => expect(1).toBe(2))`})
	tk.Equal(t, "what vanished when pnpm gave up", Compare(base.Report, p.run("pnpm -r --workspace-concurrency=1 test").Report).Vanished, nil)
}

func TestJavaScriptLinters(t *testing.T) {
	p := newNodeProject(t, tk.Files{
		"src/a.ts":          "\nconst n: number = '';",
		"src/b.js":          "var a;\ndebugger;",
		"eslint.config.mjs": `export default [{rules: {"no-debugger": "error", "no-var": "warn"}}]`,
	}, "eslint")
	for _, pretty := range []string{"true", "false"} {
		p.run("tsc --noEmit --lib es5 src/a.ts --pretty " + pretty).
			is(": 0 passed, 0 failed, 0 skipped\nproblem src/a.ts:2").complains("TS2322: Type 'string'")
	}
	o := p.run("eslint src").is(": 0 passed, 0 failed, 0 skipped\nproblem src/b.js:2")
	tk.Equal(t, "the rule is named", strings.HasSuffix(o.Problems[0].Message, "statement (no-debugger)"), true)
}
