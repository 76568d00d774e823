package logfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	tk "github.com/deputy/deputy/internal/testkit"
)

func TestPagesAreWhatWasWrittenLessOneGap(t *testing.T) {
	parent := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(parent, "")
		tk.Check(t, err)
		path, limit := filepath.Join(dir, "out.log"), rapid.Int64Range(40, 400).Draw(t, "limit")
		var whole strings.Builder
		for _, sizes := range rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, 60), 0, 5), 1, 4).Draw(t, "writes of each writer") {
			w, err := Append(path, limit)
			tk.Check(t, err)
			for _, size := range sizes {
				chunk := strings.Repeat(fmt.Sprint(whole.Len(), "\n"), size)
				whole.WriteString(chunk)
				_, err := w.Write([]byte(chunk))
				tk.Check(t, err)
			}
			tk.Equal(t, "size", w.Size(), int64(whole.Len()))
			tk.Check(t, w.Close())
		}
		var onDisk int64
		for name, content := range tk.Tree(t, dir) {
			tk.Equal(t, name+" is a part", IsPart(name), true)
			onDisk += int64(len(content))
		}
		tk.Equal(t, "it is within the limit", onDisk <= limit, true)

		l, err := Open(path)
		tk.Check(t, err)
		defer func() { tk.Check(t, l.Close()) }()
		var dropped int64
		for at, more := int64(0), true; more; {
			page, err := l.PageAt(at, rapid.IntRange(1, 90).Draw(t, "page"))
			tk.Check(t, err)
			if page.Text != whole.String()[at:page.Next] {
				tk.Contains(t, page.Text, fmt.Sprint("dropped ", page.Next-at, " bytes"))
				tk.Equal(t, "the one gap follows the start, and leaves the end", dropped == 0 && at == limit/2 && l.Size()-page.Next >= limit/4, true)
				dropped = page.Next - at
			}
			at, more = page.Next, page.More
			tk.Equal(t, "more", more, at < int64(whole.Len()))
		}
		tk.Equal(t, "bytes kept and dropped", onDisk+dropped, int64(whole.Len()))
		end, err := End(path, 0, 8)
		tk.Check(t, err)
		tk.Equal(t, "the end", strings.HasSuffix(whole.String(), end) && (end != "") == (whole.Len() > 0), true)
	})
}
