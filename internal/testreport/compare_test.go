package testreport

import (
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

func TestCompare(t *testing.T) {
	test := func(id string, status Status) Test { return Test{ID: id, Suite: "s", Name: id, Status: status} }
	revived := Test{ID: "revived", Suite: "broken", Status: Passed}
	base := Report{Broken: []Breakage{{Suite: "broken"}}, Tests: []Test{
		test("fixed", Failed), test("regressed", Passed), test("still", Failed),
		test("muted", Failed), test("gone", Passed), test("same", Passed),
	}}
	result := Report{Tests: []Test{
		test("fixed", Passed), test("regressed", Failed), test("still", Failed),
		test("muted", Skipped), test("new", Passed), test("same", Passed), revived,
	}}
	want := Comparison{
		Fixed: []Test{test("fixed", Passed), revived}, Regressed: []Test{test("regressed", Failed)},
		AlreadyFailing: []Test{test("still", Failed)}, NewlySkipped: []Test{test("muted", Skipped)},
		Vanished: []Test{test("gone", Passed)}, Added: []Test{test("new", Passed)},
	}
	tk.Equal(t, "whole reports", Compare(base, result), want)

	base.Partial, result.Partial, want.Added, want.Vanished = true, true, nil, nil
	tk.Equal(t, "partial reports", Compare(base, result), want)
}
