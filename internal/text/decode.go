// Package text turns bytes from people and programs into text that is safe to
// show and small enough to send.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

var errNotText = errors.New("this is not UTF-8, UTF-16 or GBK text; save it as UTF-8")

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// UnixLines ends every line with \n.
func UnixLines(s string) string { return lineEnds.Replace(s) }

// Decode reads a file as editors save it (UTF-8 or UTF-16, with or without a
// byte order mark, or GBK) and returns UTF-8 with \n line ends.
func Decode(data []byte) (string, error) {
	if enc := GuessEncoding(data); enc != UTF8 {
		decoded, err := enc.Codec().NewDecoder().Bytes(data)
		if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
			return "", errNotText
		}
		data = decoded
	}
	if !utf8.Valid(data) {
		return "", errNotText
	}
	if before, _, found := bytes.Cut(data, []byte{0}); found {
		return "", fmt.Errorf("line %d holds a NUL character; remove it, or save it as UTF-8 text", 1+bytes.Count(before, []byte("\n")))
	}
	return UnixLines(strings.TrimLeft(string(data), "\ufeff")), nil
}

// Unfence removes the Markdown code fence around a whole text, as it comes
// when copied from a chat. The lines keep their numbers.
func Unfence(s string) string {
	trimmed := strings.TrimSpace(s)
	fence := trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, "`"))]
	_, rest, _ := strings.Cut(trimmed, "\n")
	inside, closed := strings.CutSuffix(rest, "\n"+fence)
	if len(fence) < 3 || !closed {
		return s
	}
	before, _, _ := strings.Cut(s, fence)
	return before + "\n" + inside + "\n"
}

// Encoding names a way to store text.
type Encoding string

// The encodings that GuessEncoding tells apart.
const (
	UTF8    Encoding = "UTF-8"
	UTF16LE Encoding = "UTF-16LE"
	UTF16BE Encoding = "UTF-16BE"
	GBK     Encoding = "GBK"
)

// Codec converts between e and UTF-8. To it, a byte order mark is a character like any other.
func (e Encoding) Codec() encoding.Encoding {
	switch e {
	case UTF16LE:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case UTF16BE:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case GBK:
		return simplifiedchinese.GB18030 // which extends it
	}
	return encoding.Nop
}

// GuessEncoding returns UTF8 also for what it does not recognise.
func GuessEncoding(data []byte) Encoding {
	var zeros [2]int // at even and odd offsets: the high bytes of ASCII in UTF-16
	for i, b := range data {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return UTF16LE
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return UTF16BE
	case zeros[1] > zeros[0] && zeros[1] > len(data)/20:
		return UTF16LE
	case zeros[0] > zeros[1] && zeros[0] > len(data)/20:
		return UTF16BE
	case !utf8.Valid(data) && looksLikeGBK(data):
		return GBK
	}
	return UTF8
}

// looksLikeGBK tells Chinese from Latin-1, which often decodes as GBK too:
// both bytes of a common Chinese character are high, while an accented letter
// is mostly followed by ASCII.
func looksLikeGBK(data []byte) bool {
	var pairs, bothHigh int
	for i := 0; i+1 < len(data); i++ {
		if data[i] >= 0x80 {
			pairs++
			if i++; data[i] >= 0x80 {
				bothHigh++
			}
		}
	}
	return pairs > 0 && bothHigh*5 >= pairs*4
}
