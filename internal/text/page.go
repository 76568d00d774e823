package text

import (
	"errors"
	"io"
	"unicode/utf8"
)

// PageLimit is the most text in a page: it leaves room for the other fields of a 16 KB reply.
const PageLimit = 15 << 10

// Page is a piece of a longer text.
type Page struct {
	Text  string
	Start int64
	Next  int64 // the offset at which the following page starts
	More  bool
}

// Source is a text too long to hold in memory.
type Source struct {
	*io.SectionReader
	// Growing means that it is still being written, so that an unfinished
	// character at its end must wait for its other bytes.
	Growing bool
}

// PageAt returns at most limit bytes from offset, but at least one character.
func (s Source) PageAt(offset int64, limit int) (Page, error) {
	window, end, err := s.read(offset, limit+utf8.UTFMax)
	if err != nil {
		return Page{}, err
	}
	cut := 0
	for cut < len(window) {
		_, size := utf8.DecodeRuneInString(window[cut:])
		if cut > 0 && cut+size > limit {
			break
		}
		cut += size
	}
	raw := Head(window[:cut], PageLimit)
	next := offset + int64(len(raw))
	return Page{Text: Valid(raw), Start: offset, Next: next, More: next < end}, nil
}

// LastPage returns at most limit bytes from the end, from a line start if there is one.
func (s Source) LastPage(limit int) (Page, error) {
	offset := max(0, s.Size()-int64(limit+2*utf8.UTFMax))
	window, end, err := s.read(offset, limit+2*utf8.UTFMax)
	if err != nil {
		return Page{}, err
	}
	raw := LastLines(window, min(limit, PageLimit))
	return Page{Text: Valid(raw), Start: end - int64(len(raw)), Next: end}, nil
}

// read returns up to n bytes, and the offset at which the readable text ends.
func (s Source) read(offset int64, n int) (window string, end int64, err error) {
	buf := make([]byte, n)
	n, err = s.ReadAt(buf, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", 0, err
	}
	buf, end = buf[:n], s.Size()
	if s.Growing && offset+int64(n) == end {
		for i := max(0, n-utf8.UTFMax+1); i < n; i++ {
			if !utf8.FullRune(buf[i:]) {
				return string(buf[:i]), offset + int64(i), nil
			}
		}
	}
	return string(buf), end, nil
}
