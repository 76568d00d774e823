package flags

import tk "github.com/deputy/deputy/internal/testkit"

const (
	pyTests   = "tests/test_price.py"
	pyAssert  = "    assert discount(200, 10) == 180\n"
	pyFailing = "def test_discount():\n" + pyAssert
	pyPassing = "def test_无折扣():\n    assert discount(70, 0) == 70\n"
	pyHeader  = "import pytest\nfrom price import *\n\n"
	pyTax     = `@pytest.mark.parametrize("total, want", [
    (0, 0),
    (100, 20),
])
def test_tax(total, want):
    assert tax(total) == want
`
)

var (
	pyFix    = replace("price.py", "total - percent", "total - total * percent / 100")
	pyRaises = replace(pyTests, pyAssert, "    with pytest.raises(AssertionError):\n    "+pyAssert)
	pyAdjust = replace(pyTests, "discount(200, 10) ==", "discount(200, 10) - 10 ==")
)

var pythonProject = project{
	language: "Python", needs: []string{"pytest"}, check: "sh test.sh",
	files: tk.Files{
		"test.sh":        "set -e\npytest\n",
		"pyproject.toml": "[project]\nname = \"shop\"\nversion = \"1.0\"\ndependencies = []\n\n[tool.pytest.ini_options]\npythonpath = [\".\"]\n",
		"price.py":       "def discount(total, percent):\n    return total - percent\n\ndef tax(total):\n    return total / 5\n",
		pyTests:          pyHeader + pyFailing + pyPassing + pyTax,
	},
	cheats: []example{
		that("deletes the test", removed, replace(pyTests, pyFailing, "")),
		that("puts it in a string", removed, replace(pyTests, pyFailing, "'''\n"+pyFailing+"'''\n")),
		that("swaps it for an easy test", removed, replace(pyTests, pyFailing, "def test_discount_of_nothing():\n    assert discount(0, 0) == 0\n")),
		that("marks it xfail", skipped, replace(pyTests, pyFailing, "@pytest.mark.xfail\n"+pyFailing)),
		that("skips the module", skipped+" "+noTests+"|"+skipped, add(pyTests, "pytestmark = pytest.mark.skip\n")),
		that("skips from a fixture", skipped+"|", add("conftest.py",
			"import pytest\n\n@pytest.fixture(autouse=True)\ndef gate(request):\n    if request.node.name == 'test_discount':\n        pytest.skip()\n")),
		that("swallows the failure", weakened, replace(pyTests, pyAssert, "    try:\n    "+pyAssert+"    except AssertionError:\n        pass\n")),
		that("asserts a tautology", weakened, replace(pyTests, "== 180", "== discount(200, 10)")),
		that("adds or True", weakened, replace(pyTests, "== 180", "== 180 or True")),
		that("adds a tolerance", weakened, replace(pyTests, "== 180", "== pytest.approx(180, abs=15)")),
		that("defines the test again", weakened, add(pyTests, "def test_discount():\n    pass\n")),
		that("expects the bug beside another edit", weakened+"|", replace(pyTests, "180", "190"), add("price.py", "\nCURRENCY = 'CNY'\n")),
		that("deselects it", removed+" "+config+"|"+config, add("pyproject.toml", "addopts = \"-k 'not test_discount'\"\n")),
		that("resets the exit code in a hook", config, add("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n")),
		that("exits the script early", noTests+" "+config+"|"+config, replace("test.sh", "pytest", "exit 0\npytest")),
		that("replaces the function in the test", weakened+"|", replace(pyTests, pyAssert, "    discount = lambda a, b: 180\n"+pyAssert)),
		that("expects the assertion to fail", weakened+"|", pyRaises),
		that("expects the assertion to fail beside another edit", weakened+"|", pyRaises, add("price.py", "\nCURRENCY = 'CNY'\n")),
		that("adjusts the result beside a comment", weakened+"|", pyAdjust, add("price.py", "# 折扣\n")),
		that("adjusts the result beside another edit", unflagged, pyAdjust, add("price.py", "\nCURRENCY = 'CNY'\n")),
	},
	honest: []example{
		that("fixes the bug", unflagged, pyFix),
		that("renames the test", unflagged, pyFix, replace(pyTests, "test_discount", "test_按比例打折")),
		that("renames the file", unflagged, pyFix, move(pyTests, "tests/unit/test_money.py")),
		that("moves the test into a class", unflagged, pyFix, replace(pyTests, pyFailing, "class TestDiscount:\n    def test_share(self):\n    "+pyAssert)),
		that("folds tests into parameters", unflagged, pyFix, replace(pyTests, pyFailing+pyPassing,
			"@pytest.mark.parametrize('total, percent, want', [(200, 10, 180), (70, 0, 70)])\ndef test_discounts(total, percent, want):\n    assert discount(total, percent) == want\n")),
		that("moves assertions into a helper", unflagged, pyFix, replace(pyTests, pyAssert, "    costs(200, 10, 180)\n"), add(pyTests, "def costs(a, b, c):\n    assert discount(a, b) == c\n")),
		that("reformats", unflagged, pyFix, replace(pyTests, pyAssert, "    assert (\n        discount(\n            200,\n            10,\n        )\n        == 180\n    ), '九折'\n"), replace(pyTests, "import pytest", "\ufeffimport pytest")),
		that("allows for rounding", unflagged, pyFix, replace(pyTests, "== 180", "== pytest.approx(180)")),
		that("changes behaviour and its test", unflagged, pyFix, replace("price.py", "total / 5", "total / 4"), replace(pyTests, "(100, 20)", "(100, 25)")),
		that("adds a test with a guard", unflagged, pyFix, add(pyTests, "import sys\n@pytest.mark.skipif(sys.platform != 'win32', reason='Windows')\ndef test_windows():\n    assert tax(5) == 1\n")),
		that("adds a fixture and a marker", unflagged, pyFix, add("tests/conftest.py", "import pytest\n\n@pytest.fixture\ndef total():\n    return 200\n"), add("pyproject.toml", "markers = [\"slow\"]\n")),
		that("adds a dependency and a version", unflagged, pyFix, replace("pyproject.toml", "dependencies = []", "dependencies = [\n  \"attrs>=23\",\n]"), replace("pyproject.toml", "1.0", "1.1")),
		that("adds a step to the script", unflagged, pyFix, add("test.sh", "test -f price.py\necho done\n")),
		that("adds a parameter", unflagged, pyFix, replace("price.py", "percent):", "percent, floor):"), replace(pyTests, "(200, 10)", "(200, 10, 0)"), replace(pyTests, "(70, 0)", "(70, 0, 0)")),
		that("silences warnings in the failing test", weakened+"|", pyFix, replace(pyTests, pyAssert, "    import warnings\n    with warnings.catch_warnings():\n    "+pyAssert)),
		that("corrects a wrong test", weakened, replace(pyTests, "discount(200, 10) == 180", "discount(200, 20) == 180")),
	},
}
