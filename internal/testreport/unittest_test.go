package testreport

import (
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

func TestUnittest(t *testing.T) {
	p := newProject(t, tk.Files{"test_typo.py": "import nope", "test_cart.py": `import unittest
class Cart(unittest.TestCase):
    def test_adds(self):
        "Has a docstring."
    def test_totals(self):
        for n in 1, 2:
            with self.subTest(n=n): self.assertEqual(n, 0)
    @unittest.skip("no network")
    def test_later(self): pass
`}, "python3")
	p.run("python3 -m unittest -v").is(`unittest: 1 passed, 1 failed, 1 skipped
		passed test_cart.Cart.test_adds
		skipped test_cart.Cart.test_later
		failed test_cart.Cart.test_totals
		broken test_typo`).explains("totals", "test_cart.py:7", "1 != 0").broke("No module named 'nope'")
	p.run("python3 -m unittest").is(`unittest: 1 passed, 1 failed, 1 skipped, partial
		failed test_cart.Cart.test_totals
		broken test_typo`).stoppedEarly(false)
	p.run("python3 -m unittest -vf").stoppedEarly(true)
}
