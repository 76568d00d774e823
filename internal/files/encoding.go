package files

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/deputy/deputy/internal/text"
)

// Besides the encodings of package text, a file can have these.
const (
	binary  text.Encoding = "binary"
	unknown text.Encoding = "unknown" // text of which only the ASCII can be read
)

const (
	byteOrderMark = "\ufeff"
	sampleSize    = 16 << 10
)

// encodingOf judges a whole file by two samples.
func encodingOf(data []byte) text.Encoding {
	if enc := encodingOfStart(data); enc != "" {
		return enc
	}
	if enc := encodingBeyondASCII(data); enc != "" {
		return enc
	}
	return text.UTF8
}

// encodingOfStart recognises UTF-16 and binary files, and returns "" for others.
func encodingOfStart(data []byte) text.Encoding {
	sample := data[:min(len(data), sampleSize)]
	var enc text.Encoding
	if bytes.IndexByte(sample, 0) >= 0 || bytes.HasPrefix(sample, []byte("\xff\xfe")) || bytes.HasPrefix(sample, []byte("\xfe\xff")) {
		if enc = text.GuessEncoding(sample); enc != text.UTF16LE && enc != text.UTF16BE {
			return binary
		}
		sample = decode(enc, sample)
	}
	controls := 0
	for _, b := range sample {
		if b < '\a' || (b > '\r' && b < '\x1a') {
			controls++
		}
	}
	if bytes.IndexByte(sample, 0) >= 0 || bytes.HasPrefix(sample, []byte("%PDF-")) || (controls > 4 && controls > len(sample)/20) {
		return binary
	}
	return enc
}

// encodingBeyondASCII judges by what follows the first byte that is not ASCII, and returns "" if there is none.
func encodingBeyondASCII(data []byte) text.Encoding {
	sample := sampleBeyondASCII(data)
	if sample == nil {
		return ""
	}
	var good, bad int
	for rest, previous := sample, rune(0); len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if size > 2 || (size == 2 && r != previous) { // a row of one GBK character can be valid UTF-8
			good++
		} else if r == utf8.RuneError && (len(sample) < sampleSize || utf8.FullRune(rest)) {
			bad++
		}
		rest, previous = rest[size:], r
	}
	if good >= 2*bad { // a stray byte does not make it another encoding
		if g := readAsGBK(sample); g.rivalsUTF8() && g.certain() && 2*g.oddAsUTF8 > g.all {
			return text.GBK
		}
		return text.UTF8
	}
	if readAsGBK(sample).likely() {
		return text.GBK
	}
	return unknown
}

// sampleBeyondASCII starts one byte early, to show whether the first such character is part of a word.
func sampleBeyondASCII(data []byte) []byte {
	start := firstBeyondASCII(data)
	if start < 0 {
		return nil
	}
	return data[max(0, start-1):min(len(data), start+sampleSize)]
}

func firstBeyondASCII(data []byte) int {
	return slices.IndexFunc(data, func(b byte) bool { return b >= utf8.RuneSelf })
}

// decode returns data as UTF-8, or as it is if there is nothing to convert it with.
func decode(enc text.Encoding, data []byte) []byte {
	if !converted(enc) {
		return data
	}
	decoded, _ := enc.Codec().NewDecoder().Bytes(data) // these decoders replace what they cannot read
	return decoded
}

func converted(enc text.Encoding) bool {
	return enc == text.UTF16LE || enc == text.UTF16BE || enc == text.GBK
}
