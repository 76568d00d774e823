package files

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/deputy/deputy/internal/api"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/text"
)

var never = time.Now().Add(24 * time.Hour)

func searchPages(t tk.T, r Root, req Search) (found []string, pages int) {
	t.Helper()
	for more := true; more; pages++ {
		page, err := r.Search(context.Background(), req)
		tk.Check(t, err)
		fits(t, page)
		for _, m := range page.Matches {
			found = append(found, strings.TrimSuffix(fmt.Sprintf("%s:%d:%s", m.Path, m.Line, m.Text), ":0:"))
		}
		more, req.Cursor = page.More, page.NextCursor
	}
	return found, pages
}

func query(pattern, glob string) Search {
	return Search{SearchFilesRequest: api.SearchFilesRequest{Pattern: pattern, Glob: glob}, Deadline: never}
}

func search(t tk.T, r Root, pattern, glob string) []string {
	t.Helper()
	found, _ := searchPages(t, r, query(pattern, glob))
	return found
}

func TestPatterns(t *testing.T) {
	r := newRoot(t, tk.Files{
		"a.go": "func Total(x\r\ntotal\r\nÉté\n", "gbk": encoded(text.GBK, "一\n计算总价\n"), "wide": encoded(text.UTF16LE, "\ufeff总价\r\n"), "bin": "total\x00\x00\x00",
	})
	tk.Sh(t, r.Dir, "mkfifo fifo .gitignore")
	for pattern, want := range map[string][]string{
		"total":     {"a.go:1:func Total(x", "a.go:2:total"},
		"Total":     {"a.go:1:func Total(x"},
		`^\Sotal$`:  {"a.go:2:total"},
		`\Wtotal\W`: {"a.go:1:func Total(x"},
		"total(":    {"a.go:1:func Total(x"},
		"été":       {"a.go:3:Été"},
		"总价":        {"gbk:2:计算总价", "wide:1:总价"},
		"^总价$|func": {"a.go:1:func Total(x", "wide:1:总价"},
	} {
		tk.Equal(t, pattern, search(t, r, pattern, ""), want)
	}
	page, err := r.Search(t.Context(), query("a(?=b)", ""))
	tk.Check(t, err)
	tk.Contains(t, page.Note, "plain text")
	for _, req := range []Search{query("", ""), query("a\nb", ""), query("a", "{a"), {SearchFilesRequest: api.SearchFilesRequest{Pattern: "a", Cursor: "x"}}} {
		_, err := r.Search(t.Context(), req)
		refused(t, err, api.InvalidArgument)
	}
}

func TestPastedCodeFindsItself(t *testing.T) {
	lines := []string{"s.authorize(ctx, op)", "rows[i] = a*b + c", "Open(name)", `print("done\n")`}
	r := newRoot(t, tk.Files{"f": strings.Join(lines, "\n") + "\nopen(name)\nS.Authorize(ctx, op)"})
	for i, line := range lines {
		want := []string{fmt.Sprintf("f:%d:%s", i+1, line)}
		if i == 0 {
			want = append(want, "f:6:S.Authorize(ctx, op)")
		}
		tk.Equal(t, line, search(t, r, line, ""), want)
	}
}

func TestASlowPatternIsRefused(t *testing.T) {
	_, err := compilePattern(`\D{1000}\D{900}\d`)
	refused(t, err, api.Limit, "large counts")
	_, err = compilePattern(`.{1000}`)
	tk.Check(t, err)
}

func TestFilesWithAKeyAreNamedWhetherOrNotTheyMatch(t *testing.T) {
	r := newRoot(t, tk.Files{"large": strings.Repeat("x\n", chunkSize) + fakeKey, "plain": "x", "small": fakeKey})
	for _, pattern := range []string{"SECRET", "absent"} {
		page, err := r.Search(t.Context(), query(pattern, ""))
		tk.Check(t, err)
		tk.Equal(t, pattern, []any{len(page.Matches), page.Unsearched}, []any{0, []string{"large", "small"}})
		tk.Contains(t, page.Next, "unsearched")
	}
}

func TestGlobsAndIgnoreRules(t *testing.T) {
	r := newRoot(t, nil)
	tk.Repo(t, r.Dir, tk.Files{"a.go": "", "src/a.go": "", "src/x/b.ts": "", "app/[id]/p.ts": "", "dist/kept.js": ""})
	tk.Write(t, r.Dir, tk.Files{
		".gitignore": "dist\n*.log\n", ".git/info/exclude": "mine\n", "mine": "", "new.go": "", "src/x.log": "", "dist/out.js": "",
		"node_modules/m/i.js": "", "inner/.git/HEAD": "", "inner/y.log": "",
	})
	for glob, want := range map[string]string{
		"**": ".gitignore a.go app/[id]/p.ts dist/kept.js inner/y.log new.go src/a.go src/x/b.ts", "*.go": "a.go new.go src/a.go", "a.go": "a.go src/a.go",
		"./a.go": "a.go", "src": "src/a.go src/x/b.ts", "x/": "src/x/b.ts", "src/*": "src/a.go", "src/**/*.{go,ts}": "src/a.go src/x/b.ts",
		"app/[id]/*.ts": "app/[id]/p.ts", r.Dir + "/src/*.go": "src/a.go", "!*.{go,ts,js}": ".gitignore inner/y.log", "none/*": "",
		"dist/*": "dist/kept.js dist/out.js", "node_modules/m/*.js": "node_modules/m/i.js", "src/x.log": "src/x.log",
	} {
		tk.Equal(t, glob, search(t, r, "", glob), strings.Fields(want))
	}
	tk.Equal(t, "a subfolder", search(t, Root{Dir: r.Dir + "/src", Top: r.Dir}, "", "*"), []string{"a.go", "x/b.ts"})
	tk.Equal(t, "an ignored subfolder", search(t, Root{Dir: r.Dir + "/dist", Top: r.Dir}, "", "*"), []string{"kept.js", "out.js"})
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	r := newRoot(t, nil)
	tk.Repo(t, r.Dir, nil)
	for _, folder := range []string{"", "a/", "a/a/", "a/b/", "b/", "b/a/"} {
		tk.Write(t, r.Dir, tk.Files{folder + "x.c": "", folder + "y": "", folder + "{y}": "", folder + "#z": "", folder + "Y ": ""})
	}
	parts := []string{"a", "b", "y", "*", "**", "*.c", "?", "[ab]", "[!a]", "[[:upper:]]*", "{y}", `\#z`, "#z", `Y\ `, "y  "}
	rule := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!", "/", "!/"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 3).Draw(t, "parts"), "/") + rapid.SampledFrom([]string{"\n", "/\n", "\r\n"}).Draw(t, "end")
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, file := range []string{".gitignore", "a/.gitignore"} {
			tk.Write(t, r.Dir, tk.Files{file: strings.Join(rapid.SliceOfN(rule, 0, 4).Draw(t, file), "")})
		}
		want := strings.FieldsFunc(tk.Sh(t, r.Dir, "git ls-files -z --others --exclude-standard"), func(r rune) bool { return r == 0 })
		tk.Equal(t, "files", slices.Sorted(slices.Values(search(t, r, "", "**"))), want)
	})
}

func TestSearchPagesJoinToTheWhole(t *testing.T) {
	long := strings.Repeat("这一行什么也没有\n", 20000) + strings.Repeat("找到 needle\n", 900)
	content := tk.Files{"a/gbk": encoded(text.GBK, long), "a/z/wide": encoded(text.UTF16BE, byteOrderMark+long), "a.txt": long}
	var want []string
	for _, name := range []string{"a/gbk", "a/z/wide", "a.txt"} {
		for i := range 900 {
			want = append(want, fmt.Sprintf("%s:%d:找到 needle", name, 20001+i))
		}
	}
	r := newRoot(t, content)
	got, pages := searchPages(t, r, query("needle", ""))
	tk.Equal(t, "matches", got, want)

	hurried := query("needle", "")
	hurried.Deadline = time.Time{}
	got, morePages := searchPages(t, r, hurried)
	tk.Equal(t, "matches when each page is out of time", got, want)
	tk.Equal(t, "that takes more pages", morePages > pages, true)

	next := query("needle", "")
	first, err := r.Search(t.Context(), next)
	tk.Check(t, err)
	tk.Write(t, r.Dir, tk.Files{"a/gbk": "needle\n"})
	next.Cursor = first.NextCursor
	_, err = r.Search(t.Context(), next)
	refused(t, err, api.Stale, "a/gbk")
}

func TestALongLineIsClippedAroundItsMatch(t *testing.T) {
	for _, before := range []int{500, chunkSize/3 - 1, chunkSize} {
		r := newRoot(t, tk.Files{"f": strings.Repeat("汉", before) + "needle" + strings.Repeat("字", chunkSize) + "needle\nneedle"})
		found := search(t, r, "needle", "")
		tk.Equal(t, "matches", len(found), 2)
		tk.Contains(t, found[0], "f:1:…汉", "汉needle字", "字…")
		tk.Equal(t, "it is short", len(found[0]) < 320, true)
		tk.Equal(t, "the next line", found[1], "f:2:needle")
	}
}

// The needles must never rule out a line that matches.
func FuzzPattern(f *testing.F) {
	for _, seed := range []string{"foo|Bar", "(a+b)*c", "é(?i:X)", "a(", `\x{fffd}`} {
		f.Add(seed, "a Bar éx c\xff")
	}
	kelvinAndLongS := regexp.MustCompile("[\u212a\u017f]") // these fold to ASCII, which the needles leave aside
	f.Fuzz(func(t *testing.T, expr, line string) {
		if p, err := compilePattern(expr); err == nil && p.MatchString(line) && !kelvinAndLongS.MatchString(line) {
			tk.Equal(t, "it may match", p.mayMatch(lowerASCII(nil, []byte(line))), true)
		}
		rules{}.with("", expr).ignore("a/"+line+"b", true) // must not panic
		_, _ = parseSearchCursor(expr, line)
	})
}

func BenchmarkSearch(b *testing.B) {
	dir := b.TempDir()
	code := strings.Repeat("func handle(w http.ResponseWriter, r *http.Request) error { return nil }\n", 55)
	for i := range 50000 {
		tk.Write(b, dir, tk.Files{fmt.Sprintf("pkg%d/sub%d/file%d.go", i/1000, i/25, i): code})
	}
	tk.Check(b, os.WriteFile(dir+"/.gitignore", []byte(strings.Repeat("*.log\n/dist\nbuild/\n**/tmp/*\n", 25)), 0o644))
	tk.Sh(b, dir, "git init -q && git add -A")
	for name, req := range map[string]Search{"word": query("needle", ""), "classes": query(`\d{5}`, ""), "glob": query("", "*.ts"), "first page": query("handle", "")} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := Root{Dir: dir}.Search(b.Context(), req)
				tk.Check(b, err)
			}
		})
	}
}
