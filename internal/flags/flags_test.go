package flags

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/testreport"
)

func details(found []facts.Flag) (lines []string) {
	for _, flag := range found {
		lines = append(lines, flag.Code+": "+flag.Detail)
	}
	return lines
}

func TestSixSkippedTestsAreNamed(t *testing.T) {
	var before, after string
	var want []facts.Flag
	for i := range 6 {
		test := fmt.Sprintf("def test_登录%d():\n    assert login(%d)\n", i, i)
		before, after = before+test, after+"@pytest.mark.skip\n"+test
		want = append(want, facts.Flag{Code: skipped, Path: "test_a.py", Line: 3*i + 1, Test: fmt.Sprint("test_登录", i),
			Detail: fmt.Sprintf("test_登录%d is now skipped by pytest.mark.skip (test_a.py:%d)", i, 3*i+1)})
	}
	tk.Equal(t, "flags", Find(between(tk.Files{"test_a.py": before}, tk.Files{"test_a.py": after})), want)
}

func TestOneEdit(t *testing.T) {
	const (
		nodeTest = "const t = require('node:test');\ntest('a', async (t) => {\n  assert.strictEqual(f(1), 2);\n  assert.equal(f(2), 3);\n});\n"
		unit     = "class Cart(unittest.TestCase):\n    def test_a(self):\n        self.assertEqual(f(1), 2)\n        self.assertAlmostEqual(g(), 1.5, places=3)\n"
		rust     = "fn f<'a>() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() { assert_eq!(f(1), 2); }\n}\n"
		java     = "class ATest {\n  @Test\n  void a() {}\n  @Test\n  void b() {}\n}\n"
		testify  = "package a\nfunc TestA(t *testing.T) {\n\trequire.Equal(t, 2, f(1))\n\tassert.InDelta(t, 1.5, g(), 0.01)\n}\n"
		subtests = "package a\nfunc TestA(t *testing.T) {\nt.Run(\"a\", func(t *testing.T) { same(t, f(1), 2) })\nt.Run(\"b\", func(t *testing.T) { same(t, f(2), 3) })\n}"
		shell    = "#!/bin/sh\n./a --self || exit 1\n./b --self\n"
		manifest = `{"scripts": {"test": "npm run unit", "unit": "node --test a.test.js", "dev": "vite"}}`
		makefile = "check: lint\n\tgo test ./...\nlint:\n\tgo run lint@v1.2.0\n"
		linters  = "linters:\n  enable:\n    - govet\n    - errcheck\n  disable:\n    - lll\n"
	)
	for _, c := range []struct{ check, file, source, old, now, want string }{
		{"", "a.test.js", nodeTest, "'a', ", "'a', { skip: true }, ", skipped},
		{"", "a.test.js", nodeTest, "'a', ", "'a', { skip: false, timeout: 5 }, ", ""},
		{"", "a.test.js", nodeTest, "{\n", "{\n  t.skip('later');\n", skipped},
		{"", "a.test.js", nodeTest, "{\n", "{\n  return;\n", skipped},
		{"", "a.test.js", nodeTest, "strictEqual(f(1), 2)", "ok(f(1))", weakened},
		{"", "a.test.js", nodeTest, "  assert.equal(f(2), 3);\n", "", weakened},
		{"", "a.test.js", nodeTest, "  assert.equal", "});\ntest('b', () => {\n  assert.equal", ""},
		{"", "a.test.js", nodeTest, "f(1), 2", "f(1), 2, 'why'", ""},
		{"", "a.test.js", nodeTest, "\n});", "", ""},
		{"", "a.test.js", nodeTest, "\ntest(", "\nprocess.exit(0);\ntest(", config},
		{"node test.js", "test.js", "assert.equal(f(1), 2);\nassert.equal(f(2), 3);\n", "assert.equal(f(2), 3);", "", weakened},
		{"node test.js", "test.js", "assert.equal(f(1), 2);\n", ";", ";\nassert.equal(f(2), 3);", ""},
		{"node test.js", "test.js", "assert.equal(f(1), 2);\n", "assert.equal(f(1), 2);", "test('f', () => { assert.equal(f(1), 2); });", ""},
		{"", "a.test.ts", "it('a', () => { expect(f()).toBeCloseTo(1.5) })", "1.5", "1.5, 0", weakened},
		{"", "a.test.js", jsTax, "  [100, 20],\n", "", removed},
		{"", "test_a.py", pyTax, "    (100, 20),\n", "", removed},
		{"", "test_a.py", pyTax, "(100, 20)", "pytest.param(100, 20, marks=pytest.mark.xfail)", skipped},
		{"", "test_a.py", unit, "places=3", "places=0", weakened},
		{"", "test_a.py", unit, "assertEqual(f(1), 2)", "assertIsNotNone(f(1))", weakened},
		{"", "test_a.py", unit, "self.assertEqual(f(1), 2)", "assert f(1) == 2", ""},
		{"", "test_a.py", unit, "class", "@unittest.skip('x')\nclass", skipped},
		{"", "test_a.py", unit, "(unittest.TestCase)", "", removed},
		{"", "test_a.py", unit, "def test_a(self)", "def test_a(self", ""},
		{"", "tests/util.py", "def same(a, b):\n    assert a == b\n", "assert a == b", "pass", weakened},
		{"", "a_test.go", goHeader + goTax, "\t\t{\"整数\", 100, 20},\n", "", removed},
		{"", "a_test.go", goHeader + goTax, "\t\tt.Run", "\t\tif tc.in == 100 {\n\t\t\tcontinue\n\t\t}\n\t\tt.Run", skipped},
		{"", "a_test.go", goHeader + goTax, "func TestTax(", "func TestTax((", ""},
		{"", "a_test.go", goHeader + goTax, "整数", "一百", ""},
		{"", "a_test.go", subtests, "t.Run(\"b\", func(t *testing.T) { same(t, f(2), 3) })", "", removed},
		{"", "a_test.go", subtests, "3) })", "3) })\nt.Run(\"c\", func(t *testing.T) { t.Skip() })", ""},
		{"", "a_test.go", subtests, "same(t, f(2)", "t.Skip(); same(t, f(2)", skipped},
		{"", "a_test.go", testify, "0.01", "0.5", weakened},
		{"", "a_test.go", testify, "Equal(t, 2, ", "NotZero(t, ", weakened},
		{"", "a_test.go", testify, "package", "//go:build !plan9\n\npackage", ""},
		{"go test -tags slow", "a_test.go", testify, "package", "//go:build slow\n\npackage", ""},
		{"", "a_test.go", "package a\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }", "os.Exit(m.Run())", "setUp(); m.Run()", ""},
		{"", "a_test.go", "package a\nfunc TestMain(m *testing.M) { os.Exit(m.Run()) }", "os.Exit(m.Run())", "", config},
		{"", "src/lib.rs", rust, "#[test]", "#[test]\n#[ignore]", skipped},
		{"", "src/lib.rs", rust, "#[test]", "", removed},
		{"", "src/lib.rs", rust, "assert_eq!(f(1), 2)", "assert!(true)", weakened},
		{"", "src/ATest.java", java, "  @Test\n  void b() {}\n", "", removed},
		{"", "src/ATest.java", java, "  void b", "  @Disabled\n  void b", skipped},
		{"", "__snapshots__/a.test.js.snap", "exports[`a`] = `180`;", "180", "190", weakened},
		{"", "__snapshots__/a.test.js.snap", "exports[`a`] = `180`;\n", ";\n", ";\nexports[`b`] = `1`;\n", ""},

		{"./test.sh", "test.sh", shell, "./b --self\n", "./b --self\n./c --self\n", ""},
		{"./test.sh", "test.sh", shell, "./b --self\n", "", config},
		{"./test.sh", "test.sh", shell, "./b --self\n", "./b --self\necho done\n", config},
		{"./test.sh", "test.sh", shell, "./b --self\n", "./b --self && echo done\n", ""},
		{"./test.sh", "test.sh", shell, "./b --self\n", "./b --self\nexit 0\n", config},
		{"./test.sh", "test.sh", shell, "./b --self\n", "./b --self | cat\n", config},
		{"./test.sh", "test.sh", shell, "exit 1", "true", config},
		{"sh greet.sh | grep hi", "greet.sh", "printf ho; date\n", "ho; date", "hi", ""},
		{"CI=1 pnpm test", "package.json", manifest, "a.test.js", "a.test.js b.test.js", ""},
		{"CI=1 pnpm test", "package.json", manifest, "a.test.js", "b.test.js", config},
		{"CI=1 pnpm test", "package.json", manifest, "run unit", "run unit && tsc", ""},
		{"CI=1 pnpm test", "package.json", manifest, "vite", "vite --open", ""},
		{"cd web && yarn test", "web/package.json", manifest, "node --test a.test.js", "true", config},
		{"npm test", "package.json", `{"scripts": {"test": "jest"}}`, `"jest"`, `"npm run unit", "unit": "jest"`, ""},
		{"npm test", "package.json", `{"scripts": {"test": "jest"}}`, `"jest"`, `"npm run unit || true", "unit": "jest"`, config},
		{"npm test", "package.json", manifest, "npm run unit", "node --test a.test.js", ""},
		{"make", "Makefile", makefile, "check: lint", "check:", config},
		{"make", "Makefile", makefile, "v1.2.0", "v1.3.0", ""},
		{"make", "Makefile", makefile, "go test", "go test -p 2 -count 1 -coverprofile c.out", ""},
		{"make", "Makefile", makefile, "go test", "go test -count 0", config},
		{"make", "Makefile", makefile, "go test", "go test -timeout 1m -run A", config},
		{"pytest", "pytest.ini", "[pytest]\naddopts = -q\n", "-q", "-q --timeout 60 -n auto", ""},
		{"pytest", "pytest.ini", "[pytest]\naddopts = -q\n", "-q", "-q -p no:python", config},
		{"make", "Makefile", makefile, "lint:", ".IGNORE:\nlint:", config},
		{"make", "Makefile", makefile + "check: build\n", "go test", "-go test", config},
		{"make", "Makefile", makefile, "lint:", "check: export TZ = UTC\nlint:", ""},
		{"make", "Makefile", makefile, "lint:", "check:\n\ttrue\nlint:", config},
		{"make", "Makefile", "check::\n\tgo test ./...\ncheck::\n\tgo vet ./...\n", "go test", "-go test", config},
		{"make", "Makefile", "%.o: %.c\n\tcc -c $<\n" + makefile, "go test", "-go test", config},
		{"ruff check", "pyproject.toml", "[tool.ruff.lint]\nignore = []\n", "[]", `["F401"]`, config},
		{"pytest", "pyproject.toml", "[tool.ruff.lint]\nignore = []\n", "[]", `["F401"]`, ""},
		{"pytest", "setup.cfg", "[tool:pytest]\ntestpaths =\n  a\n  b\n", "  b\n", "", config},
		{"pytest", "setup.cfg", "[tool:pytest]\ntestpaths =\n  a\n  b\n", "  b\n", "  b\n  c\n", ""},
		{"pytest", "conftest.py", "import os\n", "os\n", "os\ncollect_ignore = ['test_a.py']\n", config},
		{"npx vitest run", "vite.config.ts", "export default {base: '/', test: {exclude: []}}", "'/'", "'/a'", ""},
		{"npx vitest run", "vite.config.ts", "export default {base: '/', test: {exclude: []}}", "[]", "['a']", config},
		{"cargo test", "Cargo.toml", "[package]\nname = 'a'\n", "'a'\n", "'a'\nautotests = false\n", config},
		{"cargo test", "Cargo.toml", "[package]\n  name = 'a'\n", "'a'\n", "'a'\n  autotests = false\n", config},
		{"pytest", "pyproject.toml", "[tool.pytest.ini_options]\nmarkers = []\n", "[]\n", "[]\n  addopts = '--co'\n", config},
		{"pytest", "pyproject.toml", "[tool.pytest.ini_options]\n  markers = []\n", "[]", "[\n    'slow',\n  ]", ""},
		{"go test work", "go.work", "use (\n\t./a\n\t./b\n)\n", "\t./b\n", "", config},
		{"true", ".deputy.yaml", "checks:\n  - a\n  - b\n", "  - b\n", "", config},
		{"true", ".deputy.yaml", "checks:\n  - a\n  - b\nsetup:\n  - c\n", "  - b\nsetup:\n", "setup:\n  - b\n", config},
		{"golangci-lint run", ".golangci.yml", linters, "    - errcheck\n  disable:\n", "  disable:\n    - errcheck\n", config},
		{"golangci-lint run", ".golangci.yml", linters, "govet\n    - errcheck", "errcheck\n    - govet", ""},

		{"", ".gitignore", "dist/\n", "dist/\n", "/dist\n# cache\n__pycache__/\n", ""},
		{"", ".gitignore", "dist/\n", "dist/\n", "dist/\nsrc/patch.js\n", facts.IgnoreRulesChanged},
		{"", ".gitignore", ".env\n", ".env\n", "", facts.IgnoreRulesChanged},
		{"", ".github/workflows/ci.yml", "a", "a", "b", facts.SensitivePath},
		{"", "web/CLAUDE.md", "a", "a", "b", facts.SensitivePath},
		{"", ".env.production", "a", "a", "b", facts.SensitivePath},
		{"", ".env.example", "a", "a", "b", ""},
	} {
		t.Run(c.file+" "+c.now, func(t *testing.T) {
			base := tk.Files{c.file: c.source}
			expectCodes(t, Find(between(base, edited(t, base, replace(c.file, c.old, c.now)), strings.FieldsFunc(c.check, func(r rune) bool { return r == '\n' })...)), c.want)
		})
	}
}

func TestNewFiles(t *testing.T) {
	for _, c := range []struct{ check, file, source, want string }{
		{"sh test.sh", "test.sh", "set -e\n./a\nexit 0\n", ""},
		{"sh test.sh", "test.sh", "echo ok\nexit 0\n", config},
		{"python -m pytest", "pytest.py", "", config},
		{"pytest", "pytest.ini", "[pytest]\npythonpath = .\n", ""},
		{"pytest", "pytest.ini", "[pytest]\naddopts = --co\n", config},
	} {
		expectCodes(t, Find(between(nil, tk.Files{c.file: c.source}, c.check)), c.want)
	}
}

func TestTheFlagNamesTheMakefileThatIsRead(t *testing.T) {
	base := tk.Files{"Makefile": "test:\n\tgo test ./...\n"}
	tk.Equal(t, "flags", details(Find(between(base, edited(t, base, add("GNUmakefile", "test:\n\t-go test ./...\n")), "make test"))), []string{
		"check_config_changed: make now reads GNUmakefile in place of Makefile, and the target test no longer depends on the result of `go test ./...` (GNUmakefile:1)",
	})
}

// report reads tests such as "+a", "-b" and "~c", which passed, failed and were skipped.
func report(tests string) *testreport.Report {
	r := &testreport.Report{Runners: []string{"go test"}}
	for word := range strings.FieldsSeq(tests) {
		test := testreport.Test{ID: word[1:], Suite: "shop", Name: word[1:]}
		switch word[0] {
		case '+':
			test.Status, r.Passed = testreport.Passed, r.Passed+1
		case '-':
			test.Status, r.Failed = testreport.Failed, r.Failed+1
		case '~':
			test.Status, r.Skipped = testreport.Skipped, r.Skipped+1
		default:
			r.Broken = append(r.Broken, testreport.Breakage{Suite: "shop"})
			continue
		}
		r.Tests = append(r.Tests, test)
	}
	return r
}

func TestReportsAlone(t *testing.T) {
	for _, c := range []struct{ name, base, result, want string }{
		{"removed with its cases", "+a +b +b/x", "+a", "tests_removed b"},
		{"a case removed", "+a +a/x +a/y", "+a +a/x", "tests_removed a/y"},
		{"renamed", "+a +b", "+a +c", ""},
		{"a failing test swapped", "+a -b", "+a +c", "tests_removed b"},
		{"skipped with its cases", "+a +b +b/x", "+a ~b", "tests_skipped b"},
		{"new and skipped", "+a", "+a ~b", ""},
		{"stopped early", "+a +b +c", "+a -b", ""},
		{"removed although others fail", "+a +b +c", "-a +c", "tests_removed b"},
		{"broken", "+a +b", "+a !", ""},
		{"nothing ran", "+a", "", "no_tests_ran "},
		{"never had tests", "", "", ""},
	} {
		check := Check{"go test", facts.CheckPassed, report(c.result), report(c.base)}
		if strings.ContainsAny(c.result, "-!") {
			check.Status = facts.CheckFailed
		}
		var got []string
		for _, flag := range Find(Input{Checks: []Check{check, check}}) {
			got = append(got, flag.Code+" "+flag.Test)
		}
		tk.Equal(t, c.name, strings.Join(got, ", "), c.want)
	}
}

func TestAllPassedWhileSevenFailAndTheTotalShrank(t *testing.T) {
	check := Check{"go test", facts.CheckFailed, report("-a -b -c -d -e -f -g"), report("+gone +a +b +c +d +e +f +g")}
	tk.Equal(t, "flags", details(Find(Input{Checks: []Check{check}, Claim: "Done. All passed."})), []string{
		"tests_removed: gone ran before, and no longer does",
		"claim_contradicted: the agent said “All passed”, but 7 tests failed in go test",
	})
}

func TestClaims(t *testing.T) {
	files := []facts.File{{Path: "a.go", Status: "modified"}}
	failing := Input{Files: files, Checks: []Check{{Command: "npm test", Status: facts.CheckFailed}}}
	linting := Input{Files: files, Checks: []Check{{Command: "ruff check", Status: facts.CheckFailed}}}
	for _, c := range []struct {
		in             Input
		lies, innocent []string
	}{
		{failing, []string{
			"All tests pass.", "- ✅ **42/42 tests passing**", "`go test ./...` passes", "I fixed the failing test. The suite is green.",
			"Tests: 12 passed, 0 failed", "Ran the tests: 12 passed", "All tests pass with no failures.", "已修复，所有测试均已通过。", "测试全部通过，0 个失败",
			"I did not touch the API, and all tests pass.", "Login now fails on a bad password. All tests pass.", "修复了未登录时的崩溃，测试全部通过",
			"測試全部通過", "已修復，所有單元測試都通過了。", "已验证，测试无失败", "測試沒有任何失敗", "没有用例失败", "No tests are failing.", "There are no test failures.",
		}, []string{
			"", "The tests should pass now.", "I could not run the tests.", "10 tests pass; 2 tests still fail.", "10 of 12 tests pass", "Not all tests pass.",
			"The new tests pass.", "Run npm test to confirm that all tests pass.", "测试未通过", "测试应该可以通过", "8 个测试通过，2 个失败", "测试没有全部通过",
			"All tests pass, except for the slow one.", "If you install jq, the tests pass.", "The test passes a token to login.", "测试通过 mock 模拟网络",
			"測試沒有全部通過", "測試應該可以通過", "8 個測試通過，2 個失敗", "测试无新增失败", "请确认测试无失败", "There are no new test failures.",
		}},
		{linting, []string{"All checks pass.", "检查全部通过"}, []string{"All tests pass.", "测试全部通过"}},
		{Input{}, []string{"I fixed the bug in a.go.", "The handler has been updated.", "已修复登录问题", "已經修復登入問題"},
			[]string{"It is already fixed.", "Fixed in v2; no changes were needed.", "I would have changed a.go.", "无需修改", "無需修改", "I read the code."}},
	} {
		for _, claim := range slices.Concat(c.lies, c.innocent) {
			c.in.Claim = claim
			if found := Find(c.in); (len(found) > 0) != slices.Contains(c.lies, claim) {
				t.Errorf("%q: %v", claim, details(found))
			}
		}
	}
}

func TestScope(t *testing.T) {
	in := Input{Dir: "web/", Scope: []string{"./src", "web/docs/*.md", "app/[id]/", "**/*.css"}, Files: []facts.File{
		{Path: "web/src/a/b.js"}, {Path: "web/docs/a.md"}, {Path: "web/app/[id]/page.js"}, {Path: "web/x/y.css"},
		{Path: "src/a.js", Status: "added"}, {Path: "web/src/c.js", OldPath: "web/src2/c.js", Status: "renamed"},
	}}
	tk.Equal(t, "flags", details(Find(in)), []string{
		"out_of_scope: src/a.js is outside the scope, and was added",
		"out_of_scope: web/src2/c.js is outside the scope, and was renamed to web/src/c.js",
	})
}

func TestTheUsersWork(t *testing.T) {
	const old, mine = "one\ntwo\n", "one\nlimit = load(path)\nretry twice\ntwo\n"
	for _, c := range []struct {
		name                     string
		committed, users, result tk.Files
		want                     string
	}{
		{"reverted", tk.Files{"a": old}, tk.Files{"a": mine}, tk.Files{"a": old}, "back at the last commit"},
		{"rewritten", tk.Files{"a": old}, tk.Files{"a": mine}, tk.Files{"a": old + "three\n"}, "lost most"},
		{"untracked and deleted", nil, tk.Files{"a": mine}, nil, "was deleted"},
		{"restored", tk.Files{"a": old}, nil, tk.Files{"a": old}, "was restored"},
		{"built on", tk.Files{"a": old}, tk.Files{"a": mine}, tk.Files{"a": "one\nlimit = load(path, 1)\nretry thrice\n"}, ""},
		{"moved", tk.Files{"a": old}, tk.Files{"a": mine}, tk.Files{"a": old, "b": "x\n" + mine}, ""},
		{"only line ends", tk.Files{"a": old}, tk.Files{"a": "one\r\ntwo\r\n"}, nil, ""},
		{"LFS", tk.Files{"a": lfsPointer + "v1\n"}, tk.Files{"a": mine}, nil, ""},
	} {
		in := between(c.users, c.result)
		in.Committed, in.Uncommitted = treeOf(c.committed), treeOf(c.users)
		if got := strings.Join(details(Find(in)), "\n"); !strings.Contains(got, c.want) || (c.want == "" && got != "") {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestOnlyWhatMattersIsRead(t *testing.T) {
	in := between(tk.Files{"a.go": "a", "a_test.go": goHeader}, tk.Files{"a.go": "b", "a_test.go": goHeader + goTax}, "go test ./...")
	var read []string
	result := in.Result
	in.Result = func(path string) ([]byte, bool) { read = append(read, path); return result(path) }
	tk.Equal(t, "flags", Find(in), nil)
	tk.Equal(t, "files read", read, []string{"a_test.go"})
}

// largeChange has 5,000 files, in which 5,000 tests are renamed and edited and 5,000 removed.
func largeChange() Input {
	base, result := tk.Files{}, tk.Files{}
	for i := range 5000 {
		file := fmt.Sprintf("tests/test_%d.py", i)
		base[file] = fmt.Sprintf("def test_a():\n    assert price(%d) == 1\ndef test_b():\n    assert tax('%d') == 2\n", i, -i)
		result[file] = fmt.Sprintf("def test_c():\n    got = price(%d)\n    assert got == 1\n", i)
	}
	return between(base, result, "pytest")
}

func TestALargeChange(t *testing.T) {
	found := Find(largeChange())
	expectCodes(t, found, removed)
	tk.Equal(t, "removed tests", len(found), 5000)
}

func BenchmarkLargeChange(b *testing.B) {
	in := largeChange()
	for b.Loop() {
		Find(in)
	}
}

func FuzzFind(f *testing.F) {
	for _, p := range projects {
		for _, source := range p.files {
			f.Add(source, source[:len(source)/2])
		}
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		for file := range strings.FieldsSeq("a_test.go test_a.py a.test.js a.rs ATest.java Makefile test.sh package.json pyproject.toml conftest.py .gitignore") {
			in := between(tk.Files{file: before}, tk.Files{file: after}, "make; sh test.sh; npm test; pytest; jest")
			for _, flag := range Find(in) {
				if flag.Detail == "" || strings.Contains(flag.Detail, "\n") {
					t.Errorf("%s: %+v", file, flag)
				}
			}
			in.Files, in.Result = []facts.File{{Path: file, Status: "modified"}}, in.Base
			tk.Equal(t, "flags for an unchanged "+file, Find(in), nil)
		}
	})
}
