package text

import (
	"encoding/json"
	"io"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	utf "golang.org/x/text/encoding/unicode"

	tk "github.com/deputy/deputy/internal/testkit"
)

func TestDecodeReadsWhatEditorsSave(t *testing.T) {
	const want = "goal: 修复登录，然后测试\nchecks: go test\n"
	for name, enc := range map[string]encoding.Encoding{
		"UTF-8": utf.UTF8, "UTF-8 with BOM": utf.UTF8BOM, "GBK": simplifiedchinese.GBK,
		"UTF-16LE": utf.UTF16(utf.LittleEndian, utf.UseBOM), "UTF-16LE without BOM": utf.UTF16(utf.LittleEndian, utf.IgnoreBOM),
		"UTF-16BE": utf.UTF16(utf.BigEndian, utf.UseBOM), "UTF-16BE without BOM": utf.UTF16(utf.BigEndian, utf.IgnoreBOM),
	} {
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			saved, err := enc.NewEncoder().String(strings.ReplaceAll(want, "\n", lineEnd))
			tk.Check(t, err)
			got, err := Decode([]byte(saved))
			tk.Check(t, err)
			tk.Equal(t, name, got, want)
		}
	}
}

func TestDecodeDoesNotGuess(t *testing.T) {
	for _, data := range []string{"r\xe9sum\xe9s and na\xefve text", "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "\xff\xfea\x00\x00\xd8"} {
		_, err := Decode([]byte(data))
		tk.Fails(t, err, "save it as UTF-8")
	}
}

func TestPlain(t *testing.T) {
	for in, want := range map[string]string{
		"\x1b[1;31mred\x1b[0m\t中文\r\n":         "red\t中文\n",
		"\x1b]8;;http://x\x1b\\link\x1b]8;;\a": "link",
		"\x1b[32mok\x1b(B\x1b[m":               "ok",
		"10%\r20%":                             "10%\n20%",
		"\x1b]never closed\nnext":              "]never closed\nnext",
		"a\x00\b\u009b\u202eb\xff":             "ab\ufffd",
	} {
		tk.Equal(t, in, Plain(in), want)
	}
}

func TestChoices(t *testing.T) {
	known := []string{"codex", "claude"}
	tk.Equal(t, "a slip", Choices("Cluade", known), `did you mean "claude"?`)
	tk.Equal(t, "no slip", Choices("gemini", known), "use one of: codex, claude")
}

func source(s string) Source {
	return Source{SectionReader: io.NewSectionReader(strings.NewReader(s), 0, int64(len(s)))}
}

func TestAGrowingTextKeepsBackHalfACharacter(t *testing.T) {
	growing := source("ok " + "中"[:2])
	growing.Growing = true
	page, err := growing.PageAt(0, 100)
	tk.Check(t, err)
	tk.Equal(t, "from the start", page, Page{Text: "ok ", Next: 3})
	page, err = growing.LastPage(100)
	tk.Check(t, err)
	tk.Equal(t, "from the end", page, Page{Text: "ok ", Next: 3})
}

func TestLastPageStartsAtALine(t *testing.T) {
	page, err := source("first line\nsecond\nthird\n").LastPage(18)
	tk.Check(t, err)
	tk.Equal(t, "page", page, Page{Text: "second\nthird\n", Start: 11, Next: 24})
}

func encodedSize(s string) int {
	data, _ := json.Marshal(s)
	return len(data) - 2
}

func seed(f *testing.F) {
	for _, s := range []string{"", "plain\ntext\n", "中文😀\n\xe4\xb8\xff\x80\x80", strings.Repeat("<\x01\"", 9000), "\x1b[2J\x1b]0;x\a", "\xff\xfea\x00"} {
		for _, limit := range []uint16{0, 1, 7, 60000} {
			f.Add(s, limit)
		}
	}
}

func FuzzPagesJoinToTheWhole(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, s string, limit uint16) {
		var joined strings.Builder
		for page := (Page{More: true}); page.More; {
			var err error
			page, err = source(s).PageAt(page.Next, int(limit))
			tk.Check(t, err)
			if encodedSize(page.Text) > PageLimit || (page.More && page.Text == "") {
				t.Fatalf("a page of %d bytes", encodedSize(page.Text))
			}
			joined.WriteString(page.Text)
		}
		whole := string([]rune(s))
		tk.Equal(t, "the pages", joined.String(), whole)

		last, err := source(s).LastPage(int(limit))
		tk.Check(t, err)
		if !strings.HasSuffix(whole, last.Text) || encodedSize(last.Text) > min(int(limit), PageLimit) {
			t.Fatalf("the last page is %q", last.Text)
		}
	})
}

func FuzzShortenedTextFitsAndIsPlain(f *testing.F) {
	seed(f)
	f.Fuzz(func(t *testing.T, s string, n uint16) {
		limit := int(n) + len(Gap)
		for _, short := range []string{Clip(s, limit), Abridge(s, limit), LastLines(s, limit), Line(s, limit)} {
			if encodedSize(short) > limit || (utf8.ValidString(s) && !utf8.ValidString(short)) {
				t.Fatalf("%q does not fit %d", short, limit)
			}
		}
		if plain := Plain(s); !utf8.ValidString(plain) || strings.ContainsFunc(plain, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("%q is not plain", plain)
		}
		if decoded, err := Decode([]byte(s)); err == nil && (!utf8.ValidString(decoded) || strings.ContainsAny(decoded, "\x00\r")) {
			t.Fatalf("decoded to %q", decoded)
		}
	})
}

func TestAmong(t *testing.T) {
	const list = "tests test\n\t-t ab aab"
	for word := range strings.FieldsSeq(list) {
		tk.Equal(t, word, Among(word, list), true)
	}
	for _, word := range []string{"", " ", "t", "est", "a", "b", "tests test", "ab ", list} {
		tk.Equal(t, word, Among(word, list), false)
	}
}

func TestNameWords(t *testing.T) {
	for _, name := range []string{"API_KEY", "api-key", "apiKey", "api:key2"} {
		tk.Equal(t, name, NameWords(name), []string{"api", "key"})
	}
}
