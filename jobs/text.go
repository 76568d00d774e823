package jobs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/paging"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/text"
)

// textFile is a text that is read a page at a time.
type textFile struct {
	text.Source
	io.Closer
}

// openText takes a file that has not been written yet for an empty one.
func openText(path string) (textFile, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return textOf(""), nil
	}
	if err != nil {
		return textFile{}, err
	}
	return textIn(f)
}

// textIn takes f over.
func textIn(f *os.File) (textFile, error) {
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return textFile{}, errors.Join(err, f.Close())
	}
	return textFile{text.Source{SectionReader: io.NewSectionReader(f, 0, size)}, f}, nil
}

func textOf(s string) textFile {
	r := strings.NewReader(s)
	return textFile{text.Source{SectionReader: io.NewSectionReader(r, 0, r.Size())}, io.NopCloser(r)}
}

// maskedText masks each page with a look at what lies around it.
type maskedText struct {
	text.Source
	secrets *redact.Masker
}

func (t maskedText) PageAt(offset int64, limit int) (text.Page, error) {
	page, err := t.Source.PageAt(offset, limit)
	if err != nil {
		return page, err
	}
	from := max(0, offset-redact.Reach)
	window, err := io.ReadAll(io.NewSectionReader(t, from, page.Next+redact.Reach-from))
	if err != nil {
		return text.Page{}, err
	}
	start, end := offset-from, page.Next-from
	page.Text = text.Valid(string(t.secrets.Between(window[:start], window[start:end], window[end:])))
	return page, nil
}

type paged interface {
	Size() int64
	PageAt(offset int64, limit int) (text.Page, error)
}

func pageAt(t paged, cursor string, limit int) (text.Page, error) {
	offset, err := paging.Number(cursor)
	if err != nil || offset > t.Size() {
		return text.Page{}, api.BadCursor(cursor)
	}
	return t.PageAt(offset, limit)
}

func pagingOf(page text.Page) api.Paging {
	return api.Paging{NextCursor: strconv.FormatInt(page.Next, 10), More: page.More}
}
