package testreport

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	tk "github.com/deputy/deputy/internal/testkit"
)

const junitXML = `<testsuites><testsuite name="outer"><testsuite name="inner">
  <testcase name="合计"><failure message="got 1">stack</failure></testcase></testsuite>
  <testcase name="adds"><system-out>` + "\x1b" + `[0m</system-out></testcase>
  <testcase classname="shop.Cart" name="dies" file="Cart.java" line="7"><error><![CDATA[NullPointer]]></error></testcase>
  <testcase classname="shop.Cart" name="later"><skipped/></testcase>
</testsuite></testsuites>`

func TestJUnit(t *testing.T) {
	p := newProject(t, tk.Files{"out/stale.xml": `<testsuite><testcase name="planted"/></testsuite>`})
	p.JUnit = []string{"./out/**/*.xml", "out/r.xml"}
	for _, e := range []struct {
		label string
		encoding.Encoding
	}{
		{"UTF-8", unicode.UTF8}, {"utf8", unicode.UTF8BOM}, {"GB2312", simplifiedchinese.GBK},
		{"UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}, {"UTF-16", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
	} {
		encoded, err := e.NewEncoder().String(`<?xml version="1.0" encoding="` + e.label + `"?>` + junitXML)
		tk.Check(t, err)
		tk.Write(t, p.Root, tk.Files{"source": encoded})
		p.run("cp source out/r.xml").is(`JUnit: 1 passed, 2 failed, 1 skipped
			failed inner.合计
			passed outer.adds
			failed shop.Cart.dies
			skipped shop.Cart.later`).explains("合计", ":0", "got 1").explains("dies", "Cart.java:7", "NullPointer")
	}
	p.run("true").is(": 0 passed, 0 failed, 0 skipped")
	tk.Equal(t, "passes beside another runner's", p.run(`echo 1..1; echo ok 1 other; cp source out/new.xml`).Passed, 2)
}

func TestUnreadableJUnit(t *testing.T) {
	for script, why := range map[string]string{
		"echo '<testsuite><testcase' >r.xml":         "unexpected EOF",
		"echo '<html/>' >r.xml":                      "no <testsuite>",
		"mkfifo r.xml":                               "not a regular file",
		"touch other; ln -s other r.xml":             "a link",
		"dd of=r.xml seek=400000 count=0 </dev/null": "larger than",
		"yes '<a>' | head -n 200 >r.xml":             "too deeply",
	} {
		root := tk.Dir(t)
		w, err := Watch(Options{Root: root, Dir: root, Scratch: tk.Dir(t), JUnit: []string{"*.xml"}})
		tk.Check(t, err)
		tk.Sh(t, root, script)
		_, err = w.Write([]byte("1..1\nok 1 a\n"))
		tk.Check(t, err)
		report, err := w.Finish()
		tk.Fails(t, err, "report r.xml", why)
		tk.Equal(t, "passed, and partial", []any{report.Passed, report.Partial}, []any{1, true})
	}
	_, err := Watch(Options{JUnit: []string{"["}})
	tk.Fails(t, err, "not a valid glob")
}

func FuzzJUnit(f *testing.F) {
	f.Add(junitXML)
	f.Add(`<?xml version="1.0" encoding="GBK"?><testsuite><testcase name="a"><error message="collection failure"/></testcase></testsuite>`)
	f.Fuzz(func(t *testing.T, xml string) {
		s := newSite("/repo", "/repo")
		if r, err := parseJUnit(s, strings.NewReader(xml)); err == nil {
			checkSound(t, s.report(withJUnit(nil, []*run{r})))
		}
	})
}
