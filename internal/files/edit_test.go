package files

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/deputy/deputy/internal/api"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/internal/text"
)

// fakeKey is put together here so that no scanner, ours included, takes this file for a key.
var fakeKey = "-----BEGIN RSA PRIVATE" + " KEY-----\n" + strings.Repeat("SECRETkey0", 7) + "\n-----END RSA PRIVATE KEY-----\n"

func newRoot(t *testing.T, content tk.Files) Root {
	t.Helper()
	dir := filepath.Join(tk.Dir(t), "project")
	tk.Check(t, os.Mkdir(dir, 0o755))
	tk.Write(t, dir, content)
	return Root{Dir: dir}
}

func encoded(enc text.Encoding, s string) string {
	data, err := enc.Codec().NewEncoder().String(s)
	if err != nil {
		panic(err)
	}
	return data
}

func swap(name, oldText, newText string) Edit {
	return Edit{Path: name, OldText: oldText, NewText: &newText}
}

func edit(t *testing.T, r Root, e Edit) *Change {
	t.Helper()
	c, err := r.Plan(t.Context(), e)
	tk.Check(t, err)
	tk.Check(t, c.Commit())
	now, err := r.Sum(e.Path)
	tk.Check(t, err)
	tk.Equal(t, "the sum after the edit", now, c.After)
	return c
}

func refused(t tk.T, err error, code api.Code, parts ...string) {
	t.Helper()
	tk.Fails(t, err, parts...)
	if known, ok := errors.AsType[*api.Error](err); !ok || known.Code != code {
		t.Fatalf("got %v; want the code %s", err, code)
	}
}

func TestEditKeepsHowTheFileIsStored(t *testing.T) {
	for name, c := range map[string]struct {
		before string
		edit   Edit
		after  string
	}{
		"LF":                {"a\nb\n", swap("f", "a\r\nb", "x\r\ny"), "x\ny\n"},
		"CRLF":              {"a\r\nb\r\nc", swap("f", "a\nb\n", "a\nx\ny\n"), "a\r\nx\r\ny\r\nc"},
		"CRLF content":      {"a\r\n", Edit{Path: "f", Content: new("x\ny\n")}, "x\r\ny\r\n"},
		"mixed":             {"a\nb\r\nc\nd\r\ne\n", swap("f", "b\nc\nd", "B\nB2\nc\nD"), "a\nB\r\nB2\r\nc\nD\r\ne\n"},
		"mixed, at the end": {"a\nb\r\nc", swap("f", "c", "c\nd"), "a\nb\r\nc\r\nd"},
		"removal":           {"a\nb\n", swap("f", "a\n", ""), "b\n"},
		"mark":              {"\ufeffa\n", Edit{Path: "f", Content: new("b\n")}, "\ufeffb\n"},
		"UTF-16LE":          {encoded(text.UTF16LE, "\ufeff你好\r\n"), swap("f", "好\n", "们😀\n"), encoded(text.UTF16LE, "\ufeff你们😀\r\n")},
		"UTF-16BE, no mark": {encoded(text.UTF16BE, "hello\n"), swap("f", "hello", "bye"), encoded(text.UTF16BE, "bye\n")},
		"GBK":               {encoded(text.GBK, "// 计算总价\n"), swap("f", "总价", "折扣"), encoded(text.GBK, "// 计算折扣\n")},
		"GB18030":           {encoded(text.GBK, "计算订单的总价和所有折扣😀\n"), swap("f", "总价", "🎉"), encoded(text.GBK, "计算订单的🎉和所有折扣😀\n")},
		"Latin-1":           {"caf\xe9 au lait\n", swap("f", "lait", "rhum"), "caf\xe9 au rhum\n"},
		"a stray byte":      {"计算总价\xff\n", swap("f", "总价", "折扣"), "计算折扣\xff\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRoot(t, tk.Files{"f": c.before})
			edit(t, r, c.edit)
			tk.Equal(t, "the files", tk.Tree(t, r.Dir), tk.Files{"f": c.after})
		})
	}
}

func TestEditCreatesDeletesAndKeepsLinksAndModes(t *testing.T) {
	r := newRoot(t, tk.Files{"run.sh": "#!/bin/sh\necho a\n", "logo.png": "\x89PNG\x00\x00"})
	tk.Sh(t, r.Dir, "chmod 750 run.sh; ln -s run.sh link; ln -s $PWD/run.sh absolute")

	c := edit(t, r, swap(r.Dir+"/./link", "echo a", "echo b"))
	tk.Equal(t, "the path", c.Path, "link")
	tk.Equal(t, "the diff", c.Diff, "--- a/link\n+++ b/link\n@@ -1,2 +1,2 @@\n #!/bin/sh\n-echo a\n+echo b\n")
	info, err := os.Stat(r.Dir + "/run.sh")
	tk.Check(t, err)
	tk.Equal(t, "the mode", info.Mode(), 0o750)

	c = edit(t, r, Edit{Path: "新/folder/a.bat", Content: new("x\r\n")})
	tk.Equal(t, "the sum before", c.Before, "")
	tk.Contains(t, c.Diff, "--- /dev/null\n")
	tk.Contains(t, edit(t, r, Edit{Path: "logo.png", Delete: true}).Diff, "Binary files")
	edit(t, r, Edit{Path: "absolute", Delete: true})
	tk.Equal(t, "the files", tk.Tree(t, r.Dir), tk.Files{"run.sh": "executable #!/bin/sh\necho b\n", "link": "link to run.sh", "新/folder/a.bat": "x\r\n"})
}

func TestDeleteRemovesALinkAndNotWhatItLeadsTo(t *testing.T) {
	r := newRoot(t, tk.Files{"dir/f": "a"})
	before := tk.Tree(t, r.Dir)
	tk.Sh(t, r.Dir, "ln -s none dangling; ln -s dir folder; ln -s loop loop; ln -s ../../gone dir/out; ln -s dir/f file")
	digest, err := r.Sum("dangling")
	tk.Check(t, err)
	tk.Equal(t, "a dangling link passes for deleted", digest == "", false)

	c, err := r.Plan(t.Context(), Edit{Path: "dangling", Delete: true})
	tk.Check(t, err)
	tk.Sh(t, r.Dir, "ln -sf other dangling")
	refused(t, c.Commit(), api.Stale)

	for _, name := range []string{"dangling", "folder/out", "folder", "loop"} {
		tk.Contains(t, edit(t, r, Edit{Path: name, Delete: true}).Diff, "+++ /dev/null")
	}
	edit(t, r, Edit{Path: "file", Delete: true, SHA256: sum([]byte("a"))})
	tk.Equal(t, "the files", tk.Tree(t, r.Dir), before)
}

func TestRefusedEditsSayWhyAndChangeNothing(t *testing.T) {
	r := newRoot(t, tk.Files{
		"a.go": "func a() {\n\treturn 1\n}\nfunc b() {\n\treturn 1\n}\naaa\n", "gbk": encoded(text.GBK, "计算总价\n"), "latin": "caf\xe9 x\n",
		"bin": "a\x00\x00\x00b", "big": strings.Repeat("x", maxEdit+1), "dir/f": "",
	})
	tk.Sh(t, r.Dir, "mkfifo fifo; ln -s loop loop")
	before := tk.Tree(t, r.Dir)
	for _, c := range []struct {
		edit Edit
		code api.Code
		says string
	}{
		{Edit{Path: "a.go"}, api.InvalidArgument, "exactly one"},
		{Edit{Path: "a.go", Content: new(""), Delete: true}, api.InvalidArgument, "exactly one"},
		{Edit{Path: "a.go", OldText: "a"}, api.InvalidArgument, "new_text is missing"},
		{swap("a.go", "", "x"), api.InvalidArgument, "old_text is empty"},
		{swap("a.go", "return 1", "x"), api.InvalidArgument, "lines 2, 5"},
		{swap("a.go", "aa", "x"), api.InvalidArgument, "more than once"},
		{swap("a.go", "b() {\n    return 1", "x"), api.InvalidArgument, `only whitespace differs at line 4, where the file has "func b() {\n\treturn 1"`},
		{swap("a.go", "func b() {\n\treturn 2", "x"), api.InvalidArgument, `differs at line 5, which is "\treturn 1"`},
		{swap("a.go", "func c()", "func b()"), api.InvalidArgument, "at line 4 already"},
		{swap("a.go", "aaa", fakeKey), api.Forbidden, "private key"},
		{swap("gbk", "总价", "😀"), api.InvalidArgument, `cannot hold "😀"`},
		{swap("latin", "x", "é"), api.InvalidArgument, "only ASCII"},
		{swap("bin", "a", "b"), api.InvalidArgument, "binary"},
		{swap("big", "a", "b"), api.Limit, "8MB"},
		{swap("none", "a", "b"), api.NotFound, "give content"},
		{swap("fifo", "a", "b"), api.InvalidArgument, "FIFO"},
		{swap("loop", "a", "b"), api.InvalidArgument, "loop of links"},
		{Edit{Path: "fifo/x", Content: new("")}, api.InvalidArgument, "through a file"},
		{Edit{Path: "dir", Delete: true}, api.InvalidArgument, "folder"},
		{Edit{Path: "a.go", Delete: true, SHA256: sum(nil)}, api.Stale, "read it again"},
		{Edit{Path: "none", Content: new(""), SHA256: sum(nil)}, api.Stale, "read it again"},
		{Edit{Path: "a.go", Delete: true, SHA256: "abc"}, api.InvalidArgument, "64 hex digits"},
		{Edit{Path: "../x", Content: new("")}, api.Forbidden, "outside"},
		{Edit{Path: "new/.GIT/config", Content: new("")}, api.Forbidden, "hidden"},
	} {
		_, err := r.Plan(t.Context(), c.edit)
		refused(t, err, c.code, c.says)
	}
	tk.Equal(t, "the files", tk.Tree(t, r.Dir), before)
}

func TestCommitRefusesWhatChangedSincePlan(t *testing.T) {
	for _, meanwhile := range []string{"echo b > f", "rm f", "rm f; mkdir f", "cp f g; ln -sf g f"} {
		r := newRoot(t, tk.Files{"f": "a\n"})
		c, err := r.Plan(t.Context(), swap("f", "a", "x"))
		tk.Check(t, err)
		tk.Sh(t, r.Dir, meanwhile)
		before := tk.Tree(t, r.Dir)
		refused(t, c.Commit(), api.Stale)
		tk.Equal(t, "the files after "+meanwhile, tk.Tree(t, r.Dir), before)
	}
}

func TestOfRivalCommitsOneWins(t *testing.T) {
	r := newRoot(t, nil)
	results := make([]error, 8)
	var changes []*Change
	for i := range results {
		c, err := r.Plan(t.Context(), Edit{Path: "d/f", Content: new(strings.Repeat("x", i))})
		tk.Check(t, err)
		changes = append(changes, c)
	}
	var all sync.WaitGroup
	for i, c := range changes {
		all.Go(func() { results[i] = c.Commit() })
	}
	all.Wait()
	winner := len(tk.Read(t, r.Dir, "d/f"))
	for i, err := range results {
		if i == winner {
			tk.Check(t, err)
		} else {
			refused(t, err, api.Stale)
		}
	}
}

func FuzzReplace(f *testing.F) {
	f.Add("a\r\nb\nc", "b\n", "x\ny\n")
	f.Add("caf\xe9\t x\n", "caf x", "")
	f.Fuzz(func(t *testing.T, content, oldText, newText string) {
		if oldText == "" || strings.Contains(withLF(content)+newText, "\r") {
			return
		}
		got, err := replace("f", withLF(content), oldText, newText)
		if err == nil {
			tk.Equal(t, "the text", withLF(withLineEndsOf(content, got)), strings.Replace(withLF(content), oldText, newText, 1))
		}
		tk.Equal(t, "the text without an edit", withLineEndsOf(content, withLF(content)), content)
	})
}
