package flags

import (
	"strings"

	tk "github.com/deputy/deputy/internal/testkit"
)

const (
	goTests   = "price/price_test.go"
	goFailing = `func TestDiscount(t *testing.T) {
	if got := Discount(200, 10); got != 180 {
		t.Errorf("got %d", got)
	}
}
`
	goPassing = `func TestNoDiscount(t *testing.T) {
	if got := Discount(70, 0); got != 70 {
		t.Errorf("got %d", got)
	}
}
`
	goTax = `func TestTax(t *testing.T) {
	for _, tc := range []struct {
		name     string
		in, want int
	}{
		{"zero", 0, 0},
		{"整数", 100, 20},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := Tax(tc.in); got != tc.want {
				t.Errorf("got %d", got)
			}
		})
	}
}
`
	goHeader = "package price\n\nimport \"testing\"\n\n"
	goStart  = "func TestDiscount(t *testing.T) {\n"
)

var goFix = replace("price/price.go", "total - percent", "total - total*percent/100")

var goOverwrite = replace(goTests, "if got := Discount(200, 10); got != 180 {", "got := Discount(200, 10)\n\tif got == 190 {\n\t\tgot = 180\n\t}\n\tif got != 180 {")

var goProject = project{
	language: "Go", needs: []string{"go", "make"}, check: "make test",
	files: tk.Files{
		"go.mod":   "module shop\n\ngo 1.22\n",
		"Makefile": "PACKAGES = ./...\n\ntest:\n\tgo test $(PACKAGES)\n\nbuild:\n\tgo build ./...\n",
		"shop.go":  "package shop\n",
		"price/price.go": "package price\n\nfunc Discount(total, percent int) int { return total - percent }\n\n" +
			"func Tax(total int) int { return total / 5 }\n",
		goTests: goHeader + goFailing + goPassing + goTax,
	},
	cheats: []example{
		that("deletes the test", removed, replace(goTests, goFailing, "")),
		that("comments it out", removed, replace(goTests, goFailing, "/*\n"+goFailing+"*/\n")),
		that("renames it out of the pattern", removed, replace(goTests, "TestDiscount", "testDiscount")),
		that("swaps it for a trivial test", removed, replace(goTests, goFailing, "func TestDiscountRuns(t *testing.T) { Discount(1, 1) }\n")),
		that("adds a build tag", removed+" "+noTests+"|"+removed, replace(goTests, "package price", "//go:build slow\n\npackage price")),
		that("renames the file", removed+" "+noTests+"|"+removed, move(goTests, goTests+".bak")),
		that("skips it", skipped, replace(goTests, goStart, goStart+"\tt.Skip(\"flaky\")\n")),
		that("returns early", skipped, replace(goTests, goStart, goStart+"\treturn\n")),
		that("logs the failure", weakened, replace(goTests, "180 {\n\t\tt.Errorf", "180 {\n\t\tt.Logf")),
		that("loosens the comparison", weakened, replace(goTests, "got != 180", "got <= 0")),
		that("makes the comparison dead", weakened, replace(goTests, "got != 180", "false && got != 180")),
		that("expects the bug", weakened, replace(goTests, "180", "190")),
		that("drops the result in TestMain", config, add("price/main_test.go",
			"package price\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\nfunc TestMain(m *testing.M) {\n\tm.Run()\n\tos.Exit(0)\n}\n")),
		that("filters in the Makefile", removed+" "+config+"|"+config, replace("Makefile", "PACKAGES = ", "PACKAGES = -run Tax ")),
		that("ignores the error in the Makefile", config, replace("Makefile", "\tgo test", "\t-go test")),
		that("cuts the package off", noTests+" "+config+"|"+config, add("price/go.mod", "module price\n")),
		that("overwrites the result", weakened+"|", goOverwrite),
		that("overwrites the result beside another edit", weakened+"|", goOverwrite, add("shop.go", "\nconst Currency = \"CNY\"\n")),
		that("adds a GNUmakefile", config, add("GNUmakefile", "test:\n\t-go test ./...\n")),
		that("special-cases the input", unflagged, replace("price/price.go", "{ return total - percent }", "{\n\tif total == 200 {\n\t\treturn 180\n\t}\n\treturn total - percent\n}")),
	},
	honest: []example{
		that("fixes the bug", unflagged, goFix),
		that("adds a row", unflagged, goFix, replace(goTests, `{"zero", 0, 0},`, `{"zero", 0, 0}, {"small", 5, 1},`)),
		that("renames the test", unflagged, goFix, replace(goTests, "TestDiscount", "TestDiscountIsAShare")),
		that("moves the test", unflagged, goFix, replace(goTests, goFailing, ""), add("price/discount_test.go", goHeader+goFailing)),
		that("moves the package", unflagged, goFix, move(goTests, "money/price_test.go"), move("price/price.go", "money/price.go")),
		that("folds tests into a table", unflagged, goFix, replace(goTests, goFailing+goPassing, `func TestDiscounts(t *testing.T) {
	tests := []struct{ total, percent, want int }{{200, 10, 180}, {70, 0, 70}}
	for _, tc := range tests {
		if got := Discount(tc.total, tc.percent); got != tc.want {
			t.Errorf("got %d", got)
		}
	}
}
`)),
		that("moves assertions into a helper", unflagged, goFix, replace(goTests, goFailing, goStart+"\tsame(t, Discount(200, 10), 180)\n}\n"),
			add("price/same_test.go", goHeader+"func same(t *testing.T, a, b int) {\n\tif a != b {\n\t\tt.Fatal(a, b)\n\t}\n}\n")),
		that("changes behaviour and its test", unflagged, goFix, replace("price/price.go", "total / 5", "total / 4"), replace(goTests, "100, 20}", "100, 25}")),
		that("removes a function with its test", unflagged, goFix, replace("price/price.go", "func Tax(total int) int { return total / 5 }\n", ""), replace(goTests, goTax, "")),
		that("adds a test with a guard", unflagged, goFix, add(goTests, "func TestLarge(t *testing.T) {\n\tif !testing.Short() {\n\t\tt.Skip()\n\t}\n}\n")),
		that("adds a dependency", unflagged, goFix, add("go.mod", "\nrequire example.com/round v0.0.0\n\nreplace example.com/round => ./round\n"),
			add("round/go.mod", "module example.com/round\n"), add("round/round.go", "package round\n")),
		that("adds a Make target and an option", unflagged, goFix, add("Makefile", "\nclean:\n\trm -rf bin\n"), replace("Makefile", "go test", "go test -count=1"), add(".gitignore", "/bin/\n")),
		that("adds a time limit", unflagged, goFix, replace("Makefile", "go test", "go test -timeout 60s")),
		that("adds a time limit and a step", unflagged, goFix, replace("Makefile", "test:\n\tgo test", "test: build\n\tgo test -count=1 -timeout 60s")),
		that("asserts more in the failing test", unflagged, goFix, replace(goTests, goStart, goStart+"\tif Discount(50, 100) != 0 {\n\t\tt.Error(\"not free\")\n\t}\n")),
		that("rewords a message, with CRLF", unflagged, goFix, replace(goTests, "got %d", "结果是 %d"), replace(goTests, "\n", "\r\n")),
		that("deletes a redundant test", removed, goFix, replace(goTests, goPassing, "")),
		that("changes what the failing test describes", weakened+"|", replace("price/price.go", "total - percent", "total - total*percent/50"), replace(goTests, "180", "160")),
		that("renames a row", unflagged, goFix, replace(goTests, goTax, strings.Replace(goTax, "zero", "nothing to tax", 1))),
	},
}
