package testreport

import (
	"strings"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

// mistakes runs each command, and compares its mistake with "KIND NAME", or "" for none.
func (p *project) mistakes(cases [][2]string) {
	p.t.Helper()
	for _, c := range cases {
		got := ""
		if mistake := p.run(c[0]).Mistake; mistake != nil {
			got = strings.TrimSpace(string(mistake.Kind) + " " + mistake.Name)
		}
		if got != c[1] {
			p.t.Errorf("the mistake of %s is %q, want %q", c[0], got, c[1])
		}
	}
}

func TestMistakesWithTheShellAndMake(t *testing.T) {
	newProject(t, tk.Files{
		"Makefile": "lint:\n\tnolint .\nbuild: missing.o\n",
		"run.sh":   "cat data.txt; optional-tool; exit 1\n",
	}, "make").mistakes([][2]string{
		{"gotest ./...", "program gotest"},
		{"cd nowhere && true", "target nowhere"},
		{"cd 'no where' && true", "target no where"},
		{"./nope.sh", "target nope.sh"},
		{"sh nope.sh", "target nope.sh"},
		{"grep -q x 说明.txt", "target 说明.txt"},
		{"ls nope/", "target nope"},
		{`echo "a`, "syntax"},
		{"make tset", "target tset"},
		{"make -C nope", "target nope"},
		{"make --nope", "option nope"},
		{"make lint", "program nolint"},
		// What a script or a build lacks is not named by the command.
		{"make build", ""},
		{"sh run.sh", ""},
		{"false", ""},
	})
}

func TestMistakesWithGo(t *testing.T) {
	newGoProject(t, tk.Files{
		"a_test.go":     "package shop\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Run(\"x\", func(*testing.T) {}) }\nfunc TestLater(t *testing.T) { t.Skip() }\n",
		"bad/b_test.go": "package bad\nimport \"testing\"\nfunc TestB(t *testing.T) { t.Fail() }\n",
		"docs/a.md":     "",
	}).mistakes([][2]string{
		{"go vet ./midleware", "target midleware"},
		{"go test . ./midleware", "target midleware"},
		{"go test ./midleware/...", "target midleware"},
		{"go test ./docs", "target docs"},
		{"go vet ./docs/...", "target docs/..."},
		{"go test nope", "target nope"},
		{"go tset", "target tset"},
		{"go vet -nope .", "option nope"},
		{"go test -rnu=X .", "option rnu"},
		{"go test -run TestHartbeat ./...", "tests TestHartbeat"},
		{"go test -json -run=TestHartbeat .", "tests TestHartbeat"},
		{"go test -run 'TestA/nope' .", "tests TestA/nope"},
		{"go test -run TestA ./...", ""},
		{"go test -run TestLater .", ""},
		{"go test -run '^$' .", ""},
		{"go test ./bad ./midleware", ""},
	})
}

func TestMistakesWithPython(t *testing.T) {
	newProject(t, tk.Files{"test_a.py": "def test_a():\n    pass\n", "other/test_b.py": "import absent\n"}, "pytest", "python3", "ruff").mistakes([][2]string{
		{"pytest tests/nope.py", "target tests/nope.py"},
		{"pytest test_a.py::test_b", "target test_a.py::test_b"},
		{"pytest -q test_a.py -k 'x and y'", "tests x and y"},
		{"pytest test_a.py -m slow", "tests slow"},
		{"pytest --nope", "option nope"},
		{"python3 nope.py", "target nope.py"},
		{"python3 -m pytset", "target pytset"},
		{"python3 -m unittest test_nope", "target test_nope"},
		{"python3 -m unittest discover -s nope", "target nope"},
		{"python3 -m unittest -k nope", "tests nope"},
		{"ruff check nope", "target nope"},
		{"pytest other", ""},
		{"pytest -qq test_a.py -k test_a", ""},
	})
}

func TestMistakesWithJavaScript(t *testing.T) {
	p := newNodeProject(t, tk.Files{
		"package.json": `{"name": "shop", "scripts": {"lint": "nolint ."}}`,
		"a.test.js":    `test("adds", () => {}); test.skip("later", () => {});`,
		"n.cjs":        `require("node:test")("adds", () => {});`,
		"app.cjs":      `require("./absent");`,
		"bad.spec.js":  `import "./absent.js";`,
	}, "jest")
	tk.Need(t, "node22")
	cases := [][2]string{
		{"npm run tesst", "target tesst"},
		{"pnpm run tesst", "target tesst"},
		{"pnpm --filter nope test", "packages"},
		{"jest nope", "tests nope"},
		{"jest -t nope a.test", "tests nope"},
		{"vitest run --globals -t nope a.test", "tests nope"},
		{"vitest run bad.spec.js", ""},
		{"node --test nope.js", "target nope.js"},
		{"node --test --test-name-pattern=nope n.cjs", "tests nope"},
		{"node22 --test --test-name-pattern=nope n.cjs", "tests nope"},
		{"node22 --test 'nope/*.js'", "tests nope/*.js"},
		{"node22 --test --test-name-pattern=adds n.cjs", ""},
		{"node nope.js", "target nope.js"},
		{"node --nope", "option nope"},
		{"node app.cjs", ""},
	}
	if !testing.Short() {
		cases = append(cases, [][2]string{
			{"npm tesst", "target tesst"},
			{"npm test -w nope", "target nope"},
			{"pnpm tesst", "target tesst"},
			{"pnpm -r tesst", "target tesst"},
			{"pnpm run lint", "program nolint"},
			{"yarn --offline tesst", "target tesst"},
			{"jest --nope", "option nope"},
			{"jest -t later a.test", ""},
			{"jest -t adds a.test", ""},
			{"vitest run nope", "tests nope"},
			{"vitest run --nope", "option nope"},
			{"eslint nope", "target nope"},
			{"tsc -p nope", "target nope"},
		}...)
	}
	p.mistakes(cases)
}

func TestMistakesWithCargo(t *testing.T) {
	newCargoProject(t, tk.Files{
		"Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false\n",
		"src/lib.rs": "#[test]\nfn adds() {}\n",
	}).mistakes([][2]string{
		{"cargo test nope", "tests nope"},
		{"cargo test -q -p shop -- --exact nope", "tests nope"},
		{"cargo test -p nope", "target nope"},
		{"cargo test --test nope", "target nope"},
		{"cargo test --features nope", "target nope"},
		{"cargo test --nope", "option nope"},
		{"cargo tset", "target tset"},
		{"cargo test -q adds", ""},
	})
}

func FuzzMistakes(f *testing.F) {
	f.Add("go vet ./midleware", "stat /shop/midleware: directory not found")
	f.Add("jest -t '('", "Tests:       1 skipped, 1 total")
	f.Add("make", "make: x: No such file or directory\nmake: *** [a] Error 127")
	f.Fuzz(func(t *testing.T, command, output string) {
		reader := mistakeReader{site: newSite("/shop", "/shop")}
		reader.site.command = command
		for line := range strings.SplitSeq(output, "\n") {
			reader.read(line)
		}
		if mistake := reader.find(Report{Runners: []string{"jest"}}); mistake != nil {
			tk.Equal(t, "the name is short", len(mistake.Name) <= maxName, true)
		}
		tk.Equal(t, "a mistake beside a failed test", reader.find(Report{Failed: 1}), nil)
		tk.Equal(t, "the program's name is short", len(UnstartedProgram(output).Name) <= maxName, true)
	})
}
