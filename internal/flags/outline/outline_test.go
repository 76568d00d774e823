package outline

import (
	"fmt"
	"strings"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

var samples = []struct{ file, source, want string }{
	{"a_test.go", "package a\nvar s = `func TestNo(t *testing.T) {`\nfunc Testify() {}\nfunc Test中文(t *testing.T) {\n\tif f('}') != 1 { t.Fatal() }\n}\n" +
		"func ExampleA() {}\nfunc ExampleB() {\n\t// Output: 1\n}\n", "Test中文:4:1 ExampleB:8:1"},
	{"test_a.py", "'''\ndef test_no(): pass\n'''\nclass TestA:\n    async def test_b(self):  # )\n        assert f(\n'#') == \\\n 1 and g()\n    def test_c(self): assert r'\\'('\n" +
		"@pytest.fixture\ndef test_data(): pass\n", "TestA::test_b:5:2 TestA::test_c:9:1"},
	{"a.test.tsx", "// it('no', () => {})\nconst s = `${`it('no', () => {`}`, r = /[/(]'/;\ndescribe('a', function () {\n  it(\"b\", async (): Promise<void> => {\n" +
		"    expect(<p>it's {1 / 2}</p>).toBe(r.test('x'))\n  })\n  test.each`\n a\n`('c', () => expect(f()).toBe(1))\n})\n", "a > b:4:1 a > c:7:1"},
	{"lib.rs", "fn f<'a>(c: char) { c == '{'; r#\"#[test] \" fn no() {\"#; }\n#[tokio::test]\nasync fn a() { assert!(f('a')); }\n", "a:3:1"},
}

func TestStringsAndCommentsAreNotCode(t *testing.T) {
	for _, sample := range samples {
		file, ok := Parse(sample.file, sample.source)
		var got []string
		for _, test := range file.Tests {
			got = append(got, fmt.Sprintf("%s:%d:%d", test.Name, test.Line, len(test.Assertions)))
		}
		tk.Equal(t, sample.file+" parses", ok, true)
		tk.Equal(t, "name, line and assertions in "+sample.file, strings.Join(got, " "), sample.want)
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		Settings(source, "test", "verbose")
		for _, sample := range samples {
			file, _ := Parse(sample.file, source)
			for _, test := range file.Tests {
				if test.Line < 1 || test.Line > 1+strings.Count(source, "\n") {
					t.Errorf("%s: %s is on line %d", sample.file, test.Name, test.Line)
				}
			}
		}
	})
}
