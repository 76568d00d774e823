package files

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Nearly any text with high bytes decodes as GBK, so what counts is whether the result reads as Chinese.
// The first byte of a character is its row in the table of GB2312.
const (
	firstHanziRow = 0xb0
	lastHangulRow = 0xc8 // of EUC-KR, whose syllables start at firstHanziRow too
	lastKanjiRow  = 0xcf // of the common ones in EUC-JP, likewise
	lastHanziRow  = 0xd7 // of the 3,755 common ones
	firstCell     = 0xa1
	firstLetter   = 0xc0 // of Latin-1, CP1251 and KOI8, beyond ASCII

	// Chinese with this many different hanzi hardly ever keeps to the rows of hangul, or to the bytes of letters.
	enoughForRows, enoughForLetters = 10, 6
	enoughToWrite                   = 4
)

// gbkReading counts what a sample holds if it is GBK. A row of one character counts once.
type gbkReading struct {
	all, common, kana, broken int
	oddAsUTF8                 int      // among the common ones
	hanzi                     []string // the first different ones
	lastRow                   byte     // of any common hanzi
	beyondLetters             bool
}

func readAsGBK(sample []byte) (g gbkReading) {
	var previous []byte
	for i := 0; i+1 < len(sample); i++ { // a last byte may be half of a character
		if sample[i] < utf8.RuneSelf {
			continue
		}
		switch pair := sample[i : i+2]; {
		case pair[0] == 0x80 || pair[0] == 0xff || pair[1] < '0' || pair[1] == 0xff:
			g.broken++
		case slices.Equal(pair, previous):
			i++
		default:
			before, after := byteAt(sample, i-1), byteAt(sample, i+2)
			g.add(pair, before, after)
			previous = pair
			i++
		}
	}
	return g
}

func (g *gbkReading) add(pair []byte, before, after byte) {
	g.all++
	inWord := isASCIILetter(before) || isASCIILetter(after)
	switch row := pair[0]; {
	case pair[1] < firstCell:
	case inWord && max(before, after) < utf8.RuneSelf: // accented letters, as in AÇÃO
	case row == 0xa4 || row == 0xa5:
		g.kana++
	case row == 0xa1 || row == 0xa3: // punctuation
		g.common++
	case row >= firstHanziRow && row <= lastHanziRow:
		g.common++
		g.lastRow = max(g.lastRow, row)
		g.beyondLetters = g.beyondLetters || min(row, pair[1]) < firstLetter
		if len(g.hanzi) < enoughForRows && !slices.Contains(g.hanzi, string(pair)) {
			g.hanzi = append(g.hanzi, string(pair))
		}
		if r, _ := utf8.DecodeRune(pair); !inWord && !unicode.Is(everyday, r) {
			g.oddAsUTF8++
		}
	}
}

// likely reports whether the sample is better shown as GBK than not at all.
func (g gbkReading) likely() bool {
	korean := len(g.hanzi) >= enoughForRows && g.lastRow <= lastHangulRow
	cyrillic := len(g.hanzi) >= enoughForLetters && !g.beyondLetters
	return 2*g.common > g.all && 5*g.kana < g.all && 20*g.broken <= g.all && !korean && !cyrillic
}

// certain reports whether there is enough evidence to write GBK.
func (g gbkReading) certain() bool {
	return g.likely() && 3*g.common >= 2*g.all && len(g.hanzi) >= enoughToWrite && g.lastRow > lastKanjiRow && g.beyondLetters
}

// rivalsUTF8 reports whether a sample that passes for UTF-8 makes more sense as GBK.
// Being all common hanzi is not enough, since é, © and да are too.
func (g gbkReading) rivalsUTF8() bool {
	return g.common == g.all && g.broken == 0 && g.oddAsUTF8 > 0
}

// everyday has the two-byte characters of UTF-8 that text uses away from any ASCII letter.
var everyday = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0xa0, Hi: 0xff, Stride: 1},   // Latin-1
	{Lo: 0x391, Hi: 0x3ce, Stride: 1}, // Greek
	{Lo: 0x400, Hi: 0x45f, Stride: 1}, // Cyrillic
	{Lo: 0x531, Hi: 0x587, Stride: 1}, // Armenian
	{Lo: 0x5d0, Hi: 0x5ea, Stride: 1}, // Hebrew
}}

func byteAt(data []byte, i int) byte {
	if i < 0 || i >= len(data) {
		return 0
	}
	return data[i]
}

func isASCIILetter(b byte) bool { return b < utf8.RuneSelf && unicode.IsLetter(rune(b)) }

func hasHanzi(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return unicode.Is(unicode.Han, r) })
}
