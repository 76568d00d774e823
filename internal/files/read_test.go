package files

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deputy/deputy/internal/api"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/text"
)

func fits(t tk.T, reply any) {
	t.Helper()
	if size := api.Size(reply); size > api.MaxReply {
		t.Fatalf("a reply has %d bytes", size)
	}
}

func read(t tk.T, r Root, req api.ReadFileRequest) api.FilePage {
	t.Helper()
	page, err := r.Read(context.Background(), req, api.FilePage{})
	tk.Check(t, err)
	fits(t, page)
	return page
}

// readAll joins the pages, and checks that each knows its first line.
func readAll(t tk.T, r Root, req api.ReadFileRequest) string {
	t.Helper()
	var whole strings.Builder
	for line := max(req.StartLine, 1); ; {
		page := read(t, r, req)
		if whole.WriteString(*page.Text); *page.Text != "" {
			tk.Equal(t, "the first line", page.StartLine, line)
		}
		if !page.More {
			return whole.String()
		}
		line += strings.Count(*page.Text, "\n")
		req = api.ReadFileRequest{Path: req.Path, Cursor: page.NextCursor}
	}
}

func TestPagesJoinToTheWhole(t *testing.T) {
	r := newRoot(t, nil)
	rapid.Check(t, func(t *rapid.T) {
		content := "计算订单的总价 first\n"
		for range rapid.IntRange(0, 8).Draw(t, "runs") {
			unit := rapid.SampledFrom([]string{"a", "汉", "😀", "\n", "行\r\n", `"<\`, "\u0a0a\u0100\u0a00", "one line\n"}).Draw(t, "unit")
			content += strings.Repeat(unit, rapid.SampledFrom([]int{1, 7, 3000, 9001}).Draw(t, "count"))
		}
		enc := rapid.SampledFrom([]text.Encoding{text.UTF8, text.UTF16LE, text.UTF16BE, text.GBK}).Draw(t, "encoding")
		stored := encoded(enc, byteOrderMark+content)
		if enc == text.GBK {
			content = strings.NewReplacer("😀", "哭", "\u0a0a\u0100\u0a00", "字").Replace(content)
			stored = encoded(enc, content)
		}
		tk.Write(t, r.Dir, tk.Files{"f": stored})
		lines := slices.Collect(strings.Lines(content))
		first := read(t, r, api.ReadFileRequest{Path: "f"})
		tk.Equal(t, "the facts", []any{first.Encoding, first.Lines, first.SHA256}, []any{string(enc), len(lines), sum([]byte(stored))})
		tk.Equal(t, "the whole is the file", readAll(t, r, api.ReadFileRequest{Path: "f"}) == content, true)

		start := rapid.IntRange(1, len(lines)).Draw(t, "start")
		end := rapid.IntRange(start, len(lines)+1).Draw(t, "end")
		want := strings.Join(lines[start-1:min(end, len(lines))], "")
		tk.Equal(t, "the range is those lines", readAll(t, r, api.ReadFileRequest{Path: "f", StartLine: start, EndLine: end}) == want, true)
	})
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"", "a\r\nb", "\xff\xfea\x00\x00", "\xbc\xc6\xcb\xe3\x81", "caf\xe9\n", "\x89PNG\x00"} {
		f.Add([]byte(seed), "1.1.0.abc")
	}
	f.Fuzz(func(t *testing.T, unit []byte, cursor string) {
		data := slices.Repeat(unit, 1+20000/(1+len(unit)))
		_, _ = ReadStored(t.Context(), data, nil, api.ReadFileRequest{Cursor: cursor + sum(data)[:12]}, api.FilePage{}) // must not panic
		doc, err := parse("f", data)
		if err != nil || doc.encoding == binary {
			return
		}
		var whole strings.Builder
		for page := (api.FilePage{Paging: api.Paging{More: true}}); page.More; whole.WriteString(*page.Text) {
			page, err = ReadStored(t.Context(), data, nil, api.ReadFileRequest{Cursor: page.NextCursor}, api.FilePage{})
			tk.Check(t, err)
			fits(t, page)
		}
		tk.Equal(t, "the pages are the text", whole.String() == text.Valid(doc.text), true)
	})
}

func TestReadDescribesWhatItCannotShow(t *testing.T) {
	r := newRoot(t, tk.Files{"logo": "\x89PNG\r\n\x1a\n\x00\x00", "latin": "caf\xe9 x\n", "empty": "", "src/main.go": "a\n", "huge": ""})
	tk.Sh(t, r.Dir, "mkfifo fifo")
	tk.Check(t, os.Truncate(r.Dir+"/huge", maxRead+1))
	logo := read(t, r, api.ReadFileRequest{Path: "logo"})
	tk.Equal(t, "the logo", *logo.File, api.File{Size: 10, SHA256: logo.SHA256, Encoding: "binary", MediaType: "image/png"})
	latin := read(t, r, api.ReadFileRequest{Path: "latin"})
	tk.Equal(t, "Latin-1", latin.Encoding+" "+*latin.Text, "unknown caf\ufffd x\n")
	tk.Equal(t, "an empty file", *read(t, r, api.ReadFileRequest{Path: "empty"}).Text, "")
	for _, c := range []struct {
		req  api.ReadFileRequest
		code api.Code
		says string
	}{
		{api.ReadFileRequest{Path: "fifo"}, api.InvalidArgument, "FIFO"},
		{api.ReadFileRequest{Path: "huge"}, api.Limit, "1GB"},
		{api.ReadFileRequest{Path: "src/mian.go"}, api.NotFound, `did you mean "main.go"?`},
		{api.ReadFileRequest{Path: `src\main.go`}, api.NotFound, "with /"},
		{api.ReadFileRequest{Path: "latin", StartLine: 2}, api.InvalidArgument, "has 1 line"},
		{api.ReadFileRequest{Path: "latin", StartLine: -1}, api.InvalidArgument, "no range"},
		{api.ReadFileRequest{Path: "latin", Cursor: "x"}, api.InvalidArgument, "cursor"},
		{api.ReadFileRequest{Path: "src", Cursor: "x"}, api.InvalidArgument, "cursor"},
	} {
		_, err := r.Read(t.Context(), c.req, api.FilePage{})
		refused(t, err, c.code, c.says)
	}
}

func TestALargeLineNeedsLittleMemoryAndItsCursorGoesStale(t *testing.T) {
	r := newRoot(t, tk.Files{"f": strings.Repeat("汉", 10<<20)})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	page := read(t, r, api.ReadFileRequest{Path: "f"})
	runtime.ReadMemStats(&after)
	tk.Equal(t, "under 2 MB were allocated", after.TotalAlloc-before.TotalAlloc < 2<<20, true)

	next := api.ReadFileRequest{Path: "f", Cursor: page.NextCursor}
	tk.Eventually(t, "the survey is kept", func() bool { return read(t, r, next).More && len(surveys.known) > 0 })
	tk.Sh(t, r.Dir, "touch -r f time; printf abc | dd of=f conv=notrunc; touch -r time f")
	_, err := r.Read(t.Context(), next, api.FilePage{})
	refused(t, err, api.Stale)
}

func TestAFolderComesInPages(t *testing.T) {
	content := tk.Files{}
	var want, got []string
	for i := range 700 {
		want = append(want, fmt.Sprintf("文件-%04d", i))
		content["d/"+want[i]] = ""
	}
	r := newRoot(t, content)
	pages := 0
	for page := (api.FilePage{Paging: api.Paging{More: true}}); page.More; pages++ {
		page = read(t, r, api.ReadFileRequest{Path: "d/", Cursor: page.NextCursor})
		for _, entry := range page.Entries {
			got = append(got, entry.Name)
		}
	}
	tk.Equal(t, "names", got, want)
	tk.Equal(t, "pages", pages, 2)
}

func TestPathsMayStartAtTheRepositorysTop(t *testing.T) {
	top := newRoot(t, tk.Files{"web/a": "a", "web/src/b": "b", "other": "o"}).Dir
	r := Root{Dir: top + "/web", Top: top}
	for _, name := range []string{"src/b", "web/src/b", top + "/web/src/b"} {
		tk.Equal(t, name, read(t, r, api.ReadFileRequest{Path: name}).Path, "src/b")
	}
	tk.Equal(t, "a glob from the top", search(t, r, "", "web/src/*"), []string{"src/b"})
	_, err := r.Read(t.Context(), api.ReadFileRequest{Path: "../other"}, api.FilePage{})
	refused(t, err, api.Forbidden)
}
