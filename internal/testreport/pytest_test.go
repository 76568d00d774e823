package testreport

import (
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

const pythonTests = `import pytest
class TestCart:
    @pytest.mark.parametrize("n", [0, "a - [b]"])
    def test_total(self, n):
        print("PASSED tests/x.py::ghost")
        assert n == 0
@pytest.mark.skip(reason="no network")
def test_skip(): pass
@pytest.mark.xfail
def test_xfail(): assert 0
@pytest.fixture
def dirty():
    yield
    raise ValueError("left a mess")
def test_teardown(dirty): pass
def test_中文(): pass
`

func TestPytest(t *testing.T) {
	p := newProject(t, tk.Files{"tests/test_cart.py": pythonTests}, "pytest")
	p.JUnit = []string{"out/*.xml"}
	for _, o := range []outcome{
		p.run("pytest"), p.run("PYTHONPATH=src pytest -q"), p.run("pytest -q -s --color=yes --tb=short"),
		p.run("pytest -q -n2"), p.run("pytest --strict-config -W error --junitxml=out/r.xml"), p.unaided("pytest -vv -rA"),
	} {
		o.is(`pytest: 2 passed, 2 failed, 2 skipped
			passed tests/test_cart.py::TestCart::test_total[0]
			failed tests/test_cart.py::TestCart::test_total[a - [b]]
			skipped tests/test_cart.py::test_skip
			failed tests/test_cart.py::test_teardown
			skipped tests/test_cart.py::test_xfail
			passed tests/test_cart.py::test_中文`).
			explains("[b]]", "tests/test_cart.py:6", "assert 'a - [b]' == 0").
			explains("test_teardown", "tests/test_cart.py:14", "ValueError: left a mess").stoppedEarly(false)
		tk.Equal(t, "the exit code", o.exit, 1)
	}
	p.unaided("pytest -q -k 'not teardown'").is(`pytest: 2 passed, 1 failed, 2 skipped, partial
		failed tests/test_cart.py::TestCart::test_total[a - [b]]`)
	p.unaided("pytest -q -k TestCart --junitxml=out/r.xml").is(`pytest, JUnit: 1 passed, 1 failed, 0 skipped
		passed tests.test_cart.TestCart.test_total[0]
		failed tests.test_cart.TestCart.test_total[a - [b]]`)
	p.run("pytest -x").is(`pytest: 1 passed, 1 failed, 0 skipped, partial
		passed tests/test_cart.py::TestCart::test_total[0]
		failed tests/test_cart.py::TestCart::test_total[a - [b]]`).stoppedEarly(true)
	p.run("pytest -q --maxfail=1 -n2").stoppedEarly(true)
	p.run("pytest -q -k nothing").is("pytest: 0 passed, 0 failed, 0 skipped")

	tk.Contains(t, p.run("pytest --collect-only -q -o verbosity_test_cases=auto").output, "tests/test_cart.py::test_skip\n")

	p.Env["PYTEST_ADDOPTS"] = "-k 中文"
	p.run("pytest -q").is("pytest: 1 passed, 0 failed, 0 skipped\npassed tests/test_cart.py::test_中文")
	tk.Equal(t, "the exit code without a terminal", p.run("pytest -p no:terminal").exit, 0)
}

func TestPytestBreakage(t *testing.T) {
	p := newProject(t, tk.Files{
		"a/test_a.py": "import nope", "b/conftest.py": "import nada", "c/test_c.py": "",
		"d/test_d.py": "import os\ndef test_a(): pass\ndef test_b(): os._exit(0)",
	}, "pytest")
	p.run("pytest -q a").is("pytest: 0 passed, 0 failed, 0 skipped, partial\nbroken a/test_a.py").broke("No module named 'nope'").stoppedEarly(true)
	p.run("pytest -q b").is("pytest: 0 passed, 0 failed, 0 skipped, partial\nbroken b/conftest.py").broke("No module named 'nada'")
	p.run("pytest c").is("pytest: 0 passed, 0 failed, 0 skipped")
	p.run("cd d && pytest").is("pytest: 1 passed, 0 failed, 0 skipped, partial\npassed d/test_d.py::test_a")
}

func TestPythonLinters(t *testing.T) {
	p := newProject(t, tk.Files{"src/a.py": "import os\n\n\ndef f() -> int:\n    return ''\n"}, "ruff", "mypy")
	for _, format := range []string{"full", "concise"} {
		p.run("ruff check --select F --output-format " + format).
			is(": 0 passed, 0 failed, 0 skipped\nproblem src/a.py:1").complains("F401 `os` imported but unused")
	}
	p.run("mypy src").is(": 0 passed, 0 failed, 0 skipped\nproblem src/a.py:5").complains("Incompatible return value")
	p.run("true && cd src && ruff check --select F").is(": 0 passed, 0 failed, 0 skipped\nproblem src/a.py:1")
}
